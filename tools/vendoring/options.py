"""What a user can choose about the pair: its kernels and its prefix."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from tools.registry.derived import generate_sources
from tools.registry.registry import parse_registry
from tools.vendoring.amalgamate import amalgamate

# The file names and the environment variable stay as they are.
_RENAMED = re.compile(r"\b(?:tamis_\w+|TAMIS_(?!DISABLE\b)\w+|tamis(?=::)|(?<=namespace )tamis\b)")


class OptionError(Exception):
    """The user asked for a pair that cannot be made."""


@dataclass(frozen=True)
class Options:
    """As the user typed them."""

    kernels: str | None = None  # None selects all of them.
    prefix: str = "tamis"


def make_pair(sources: Mapping[str, str], options: Options) -> tuple[dict[str, str], Options]:
    """Returns the pair by file name, and the one spelling of the options that make it."""
    registry = parse_registry(sources)
    if options.kernels is not None:
        names = options.kernels.lower().replace(",", " ").split()
        registry = registry.select_subset(names or [options.kernels])
    prefix = _parse_prefix(options.prefix)
    pair = amalgamate({**sources, **generate_sources(registry, sources)})
    return _rename(pair, prefix), Options(",".join(registry.dependencies), prefix)


def _parse_prefix(text: str) -> str:
    prefix = text.removesuffix("_")
    if not (prefix.isascii() and prefix.isidentifier()):
        raise OptionError(f"the prefix {text!r} is not a C identifier, such as acme")
    return prefix


def _rename(pair: Mapping[str, str], prefix: str) -> dict[str, str]:
    if prefix == Options.prefix:
        return dict(pair)
    taken = set(re.findall(r"\w+", "\n".join(pair.values())))

    def renamed(match: re.Match[str]) -> str:
        old = match[0]
        if old == "tamis":
            new = f"{prefix}_tamis"  # The bare prefix is likely to be the user's own namespace.
        else:
            new = (prefix.upper() if old.startswith("TAMIS") else prefix) + old[len("tamis") :]
        if new != old and new in taken:
            raise OptionError(f"the prefix {prefix!r} turns {old} into {new}, which tamis uses")
        return new

    return {name: _RENAMED.sub(renamed, text) for name, text in pair.items()}
