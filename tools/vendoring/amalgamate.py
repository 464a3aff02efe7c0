"""Joins the sources of kernels/ into one header and one source file."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from tools.registry.derived import NOTICE
from tools.registry.sources import PUBLIC_HEADER, UNITY_SOURCE

PAIR = ("tamis.h", "tamis.cc")

_INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]*)"')
_OMITTED_LINE = re.compile(
    rf"\s*#\s*pragma\s+once\b|/[*/] (clang-format o|(BEGIN|END) GENERATED)|{re.escape(NOTICE)}"
)


class SourceError(Exception):
    """An include directive cannot be inlined."""


def amalgamate(sources: Mapping[str, str]) -> dict[str, str]:
    """Returns the text of each output file, given each source by its path from the root."""
    inliner = _Inliner(sources)
    header = inliner.flatten_root(PUBLIC_HEADER, has_markers=False)
    source = inliner.flatten_root(UNITY_SOURCE, has_markers=True)
    return {"tamis.h": header, "tamis.cc": source}


class _Inliner:
    """Replaces quoted includes with their text.

    A *-inl.h file is inlined where it is first included for each ISA. Any other file is emitted
    once, ahead of its first includer, so that its only copy is outside every #if and target region.
    """

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._sources = sources
        self._expanded_paths: set[str] = set()
        self._emitted_paths: set[str] = set()
        self._inl_paths: set[str] = set()  # Those inlined for the current ISA.
        self._include_stack: list[str] = []
        self._output: list[str] = []
        self._has_markers = False

    def flatten_root(self, path: str, *, has_markers: bool) -> str:
        """Returns the file with its includes in place, less the files of earlier calls."""
        self._output, self._has_markers = [], has_markers
        self._emitted_paths.add(path)
        for line in self._expand_file(path):  # Lazily, so that hoisted files land between lines.
            self._output.append(line)
        # Each omitted directive leaves the blank lines that were around it.
        return re.sub(r"\n{3,}", "\n\n", "\n".join(self._output)).strip() + "\n"

    def _expand_file(self, path: str) -> Iterator[str]:
        is_repeated = path in self._expanded_paths
        self._expanded_paths.add(path)
        self._include_stack.append(path)
        for number, line in enumerate(self._sources[path].splitlines(), start=1):
            if include := _INCLUDE.match(line):
                yield from self._expand_include(include[1], location=f"{path}:{number}")
            elif is_repeated and line.lstrip().startswith("//"):
                continue  # The first copy has the comments.
            elif not _OMITTED_LINE.match(line):
                if line == "#undef TAMIS_ISA":
                    self._inl_paths.clear()
                yield line
        self._include_stack.pop()

    def _expand_include(self, name: str, location: str) -> list[str]:
        relative_path = posixpath.normpath(posixpath.join(self._include_stack[-1], "..", name))
        path = relative_path if relative_path in self._sources else name
        if path not in self._sources:
            raise SourceError(f'{location}: "{name}" is not among the sources')
        if path in self._include_stack:
            raise SourceError(f'{location}: "{name}" includes itself')
        if path == PUBLIC_HEADER and self._include_stack == [UNITY_SOURCE]:
            return ['#include "tamis.h"']
        if path in self._emitted_paths or path in self._inl_paths:
            return []
        lines = ["", *self._expand_file(path), ""]
        if self._has_markers:
            lines = ["", f"// ---- {path}", *lines, f"// ---- end of {path}", ""]
        if path.endswith("-inl.h"):
            self._inl_paths.add(path)
            return lines
        self._emitted_paths.add(path)
        self._output += lines
        return []
