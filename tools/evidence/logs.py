"""What the conformance tests print."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Variant(NamedTuple):
    kernel: str
    name: str


@dataclass(frozen=True)
class Run:
    """One run of a test that passed."""

    label: str
    log: str

    def parse_case_counts(self) -> Counter[Variant]:
        cases: Counter[Variant] = Counter()
        pattern = r"^evidence kernel=(\w+) variant=(\w+) cases=(\d+)$"
        for kernel, name, count in re.findall(pattern, self.log, re.MULTILINE):
            cases[Variant(kernel, name)] += int(count)
        return cases

    def parse_digests(self) -> list[tuple[str, str]]:
        """Each kernel, with the hash of its results on the inputs that all platforms share."""
        return re.findall(r"^digest kernel=(\w+) ([0-9a-f]+)$", self.log, re.MULTILINE)


def read_variants(tables: Iterable[Path]) -> list[Variant]:
    """Merges the tables that list_variants.cc printed on each architecture, kernel by kernel."""
    names: defaultdict[str, set[str]] = defaultdict(set)
    for table in tables:
        for kernel, name in map(str.split, table.read_text().splitlines()):
            names[kernel].add(name)
    return [Variant(kernel, name) for kernel in names for name in sorted(names[kernel])]


def find_digest_mismatches(runs: Iterable[Run]) -> list[str]:
    """Describes each kernel whose results are not the same bits in all runs."""
    labels: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        for kernel, digest in run.parse_digests():
            labels[kernel][digest].append(run.label)
    return [
        f"{kernel} gives different bits:"
        + "".join(f"\n  {digest} in {' '.join(where)}" for digest, where in by_digest.items())
        for kernel, by_digest in labels.items()
        if len(by_digest) > 1
    ]
