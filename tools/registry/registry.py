"""Parses kernels/registry.bzl."""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from tools.registry.sources import REGISTRY


class RegistryError(Exception):
    """A name is not in the registry, or the registry contradicts the sources."""


@dataclass(frozen=True)
class Registry:
    dependencies: Mapping[str, list[str]]  # Of each kernel and layer, in topological order.
    kernels: list[str]  # The entries that have variant tables.
    core_directories: list[str]  # In every build.
    core_api_directories: list[str]  # Those of them that have an api.h.

    @property
    def api_directories(self) -> list[str]:
        return [*self.core_api_directories, *self.dependencies]

    def select_subset(self, names: Iterable[str]) -> Self:
        """Returns the registry of `names` and their transitive dependencies."""
        selected = _sort_topologically(names, self.dependencies)
        return replace(
            self,
            dependencies={
                name: self.dependencies[name] for name in self.dependencies if name in selected
            },
            kernels=[name for name in self.kernels if name in selected],
        )


def parse_registry(sources: Mapping[str, str]) -> Registry:
    """Returns the registry among `sources`, after checking it against their directories."""
    variables = {
        ast.unparse(statement.targets[0]): ast.literal_eval(statement.value)
        for statement in ast.parse(sources[REGISTRY], REGISTRY).body
        if isinstance(statement, ast.Assign)
    }
    core = list(variables["CORE"])
    entries = variables["KERNELS"] | variables["LAYERS"]
    for name in entries:
        if f"kernels/{name}/api.h" not in sources:
            raise RegistryError(f"{REGISTRY} lists {name!r}, but kernels/{name}/api.h is missing")
    for path in sources:
        _, *directories, _ = path.split("/")
        if directories and directories[0] not in (*core, *entries):
            raise RegistryError(f"the directory of {path} is not in {REGISTRY}")
    ordered = _sort_topologically(entries, entries)
    return Registry(
        {name: entries[name] for name in ordered},
        list(variables["KERNELS"]),
        core,
        [name for name in core if f"kernels/{name}/api.h" in sources],
    )


def _sort_topologically(
    names: Iterable[str], dependencies: Mapping[str, list[str]], chain: tuple[str, ...] = ()
) -> list[str]:
    """Returns `names` in their own order, each after its transitive dependencies."""
    ordered = []
    for name in names:
        if name not in dependencies:
            raise RegistryError(f"unknown kernel {name!r}; expected {', '.join(dependencies)}")
        if name in chain:
            raise RegistryError(f"dependency cycle: {' -> '.join((*chain, name))}")
        ordered += [*_sort_topologically(dependencies[name], dependencies, (*chain, name)), name]
    return list(dict.fromkeys(ordered))
