"""Bounds the stack usage of functions from their assembly, without running them."""

import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

# A variant table leads to a function that may delegate to another variant's, and that to a helper.
MAX_NESTED_INDIRECT_CALLS = 3
# Allowances for the C library, whose frames are not in the assembly.
PRINTF_BYTES = 4096
OTHER_EXTERNAL_BYTES = 256
MAX_SVE_VECTOR_BYTES = 256
RETURN_ADDRESS_BYTES = 8

SYMBOL = r"[A-Za-z_.$][\w.$]*"


@dataclass
class Section:
    """One function or one object."""

    name: str
    frame_bytes: int | None = None  # None for an object.
    callees: set[str] = field(default_factory=set)
    references: set[str] = field(default_factory=set)
    has_indirect_call: bool = False


@dataclass(frozen=True, order=True)
class CallChain:
    size: int
    functions: tuple[str, ...]


def compile_sections(compiler: Sequence[str], source: Path) -> dict[str, Section]:
    """Compiles `source`, and returns the section that defines each symbol."""
    with tempfile.TemporaryDirectory() as directory:
        assembly = Path(directory, "out.s")
        flags = ["-S", "-fstack-usage", "-ffunction-sections", "-fdata-sections"]
        subprocess.run([*compiler, *flags, source, "-o", assembly], check=True)
        frame_sizes = parse_frame_sizes(assembly.with_suffix(".su").read_text())
        sections = parse_assembly(assembly.read_text(), frame_sizes)
    if next(frame_sizes, None) is not None:
        raise ValueError("-fstack-usage lists more functions than the assembly has")
    return sections


def parse_frame_sizes(stack_usage: str) -> Iterator[int]:
    """Yields the sizes in the order of the assembly. GCC's names are not those of the symbols."""
    for line in stack_usage.splitlines():
        name, size, qualifier = line.split("\t")
        if qualifier == "dynamic":
            raise ValueError(f"the frame size of {name} is unbounded")
        yield int(size)


def parse_assembly(assembly: str, frame_sizes: Iterator[int]) -> dict[str, Section]:
    sections_by_name: dict[str, Section] = {}
    sections_by_symbol: dict[str, Section] = {}
    aliases = {}
    section = Section("")
    for line in assembly.splitlines():
        if match := re.match(r"\s+\.section\s+([^,\s]+)|\s+(\.text|\.data|\.bss)$", line):
            name = match[1] or match[2]
            section = sections_by_name.setdefault(name, Section(name.removeprefix(".text.")))
        elif match := re.match(rf"({SYMBOL}):", line):
            sections_by_symbol[match[1]] = section
        elif match := re.match(rf"\s*(?:\.set\s+)?({SYMBOL})\s*(?:,| = )\s*({SYMBOL})$", line):
            aliases[match[1]] = match[2]
        elif re.match(r"\s+\.cfi_startproc", line):
            section.frame_bytes = next(frame_sizes) + RETURN_ADDRESS_BYTES
        elif re.match(r"\s+(callq?\s+\*|blr\s)", line):
            section.has_indirect_call = True
        elif match := re.match(rf"\s+(?:callq?|jmp|bl?)\s+({SYMBOL})", line):
            if not match[1].startswith(".L"):
                section.callees.add(match[1])
        elif match := re.match(r"\s+(?:addvl\s+sp, sp, #-(\d+)|andq\s+\$-(\d+), %rsp)", line):
            # Clang reports neither the SVE part of a frame nor the padding that aligns it.
            extra_bytes = int(match[1]) * MAX_SVE_VECTOR_BYTES if match[1] else int(match[2])
            section.frame_bytes = (section.frame_bytes or 0) + extra_bytes
        elif match := re.match(r"\s+(?:\.quad|\.xword|[a-z]\w*)\s+(.*)", line):
            section.references.update(re.findall(r"[A-Za-z_.][\w.$]*", match[1]))
    return sections_by_symbol | {
        alias: sections_by_symbol[symbol]
        for alias, symbol in aliases.items()
        if symbol in sections_by_symbol
    }


class CallGraph:
    """Finds the deepest call chain from each entry point.

    The root of a call is the innermost entry point or indirectly called function on the stack. An
    indirect call may reach any function whose address the code below its root can obtain.
    """

    def __init__(
        self,
        sections: dict[str, Section],
        is_entry_point: Callable[[str], bool],
        get_recursion_limit: Callable[[str], int],
    ) -> None:
        self.sections = sections
        self.entry_points = set(filter(is_entry_point, sections))
        self.get_recursion_limit = get_recursion_limit
        self.find_deepest_chain = cache(self._find_deepest_chain)

    def find_indirect_targets(self, root: str) -> set[str]:
        targets: set[str] = set()
        visited = {root}
        pending = [root]
        while pending:
            section = self.sections[pending.pop()]
            references = {
                symbol
                for symbol in section.references
                if self.sections.get(symbol, section) is not section
            }
            targets |= {
                symbol for symbol in references if self.sections[symbol].frame_bytes is not None
            }
            callees = {symbol for symbol in section.callees if symbol in self.sections}
            pending += (references | (callees - self.entry_points)) - visited
            visited.update(pending)
        return targets

    def find_recursive_calls(self, root: str) -> set[tuple[str, str]]:
        """Returns the back edges of a depth-first search of the direct calls."""
        back_edges = set()
        finished = set()

        def visit_function(caller: str, active: frozenset[str]) -> None:
            for callee in sorted(self.sections[caller].callees):
                if callee in active:
                    back_edges.add((caller, callee))
                elif callee in self.sections and callee not in finished:
                    visit_function(callee, active | {callee})
            finished.add(caller)

        visit_function(root, frozenset([root]))
        return back_edges

    def _find_deepest_chain(self, root: str, indirect_depth: int = 0) -> CallChain:
        recursive_calls = self.find_recursive_calls(root)

        @cache
        def find_indirect_chain() -> CallChain:
            targets = self.find_indirect_targets(root)
            chains = (self.find_deepest_chain(target, indirect_depth + 1) for target in targets)
            return max(chains, default=CallChain(0, ()))

        @cache
        def find_chain(function: str, recursion_depth: int) -> CallChain:
            if function not in self.sections:
                size = PRINTF_BYTES if "printf" in function else OTHER_EXTERNAL_BYTES
                return CallChain(size, (function,))
            if function in self.entry_points and function != root:
                return self.find_deepest_chain(function)
            section = self.sections[function]
            chains = [CallChain(0, ())]
            for callee in section.callees:
                if (function, callee) not in recursive_calls:
                    chains.append(find_chain(callee, recursion_depth))
                elif self.get_recursion_limit(callee) == 0:
                    raise ValueError(f"{callee} is recursive, and has no recursion limit")
                elif recursion_depth < self.get_recursion_limit(callee):
                    chains.append(find_chain(callee, recursion_depth + 1))
            if section.has_indirect_call and indirect_depth < MAX_NESTED_INDIRECT_CALLS:
                chains.append(find_indirect_chain())
            deepest = max(chains)
            size = (section.frame_bytes or 0) + deepest.size
            return CallChain(size, (function, *deepest.functions))

        return find_chain(root, 0)
