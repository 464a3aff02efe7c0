"""Runs the tracer under QEMU, and reads what each implementation executed."""

import json
import os
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import NamedTuple

# Among the runfiles. It finds its libraries from its real path.
_QEMU = (Path(__file__).parents[3] / "plugin_qemu/bin/qemu-execve-aarch64").resolve()

# In the name of each benchmark that the cache model runs, and the other models do not.
OUT_OF_CACHE = "out of cache"
# In the name of the same benchmarks at 16 times the size, which only ranking.py runs.
OUT_OF_L3 = "out of L3"


@dataclass(frozen=True)
class Machine:
    """A CPU of QEMU, and the cores of llvm-mca that have its instructions."""

    name: str
    qemu_cpu: str
    cores: tuple[str, ...]


NEON = Machine("NEON", "neoverse-n1", ("neoverse-n1", "tsv110"))
# Not "max": there the C library copies by FEAT_MOPS instructions, which these cores lack.
SVE_128 = Machine("SVE 128", "neoverse-n2", ("neoverse-n2", "neoverse-v2"))
SVE_256 = Machine("SVE 256", "neoverse-v1,sve-default-vector-length=32", ("neoverse-v1",))
SVE_512 = Machine("SVE 512", "a64fx", ("a64fx",))
MACHINES = (NEON, SVE_128, SVE_256, SVE_512)


class CacheSizes(NamedTuple):
    l1_bytes: int
    l1_way_count: int
    l2_bytes: int
    l2_way_count: int


# docs/arm.md has the sources.
CACHE_SIZES = {
    core: CacheSizes(64 << 10, 4, l2_kib << 10, 8)
    for core, l2_kib in {
        "neoverse-n1": 1024,
        "tsv110": 512,
        "neoverse-n2": 1024,
        "neoverse-v2": 2048,
        "neoverse-v1": 1024,
    }.items()
}


class CacheCounts(NamedTuple):
    """As cache.h defines them."""

    l1_misses: int
    l2_misses: int
    l2_fills: int


@dataclass(frozen=True)
class Loop:
    iteration_count: int
    code: bytes

    @property
    def instruction_count(self) -> int:
        return self.iteration_count * len(self.code) // 4


@dataclass(frozen=True, eq=False)
class Trace:
    """One implementation on one case."""

    machine: Machine
    benchmark: str
    unit: str
    case: str
    implementation: str
    role: str  # "baseline", "selected" for the variant that dispatch selects, or "variant".
    unit_count: int
    instruction_count: int
    loops: list[Loop]  # By descending instruction count.
    cache_counts: dict[str, CacheCounts]  # By the keys of record_traces' `caches`.


def record_traces(
    machine: Machine, name_parts: Iterable[str], caches: Mapping[str, CacheSizes]
) -> list[Trace]:
    """Traces each benchmark whose name contains each part, or lacks it if that starts with "!"."""
    plugin = "./plugin.so" + "".join(
        ",cache=" + ":".join(map(str, sizes)) for sizes in caches.values()
    )
    output = subprocess.check_output(
        [str(_QEMU), "-cpu", machine.qemu_cpu, "-plugin", plugin, "./tracer_aarch64", *name_parts],
        cwd=Path(__file__).parent,
        env={"PATH": os.environ["PATH"]},
    )
    traces = []
    for description, counts in batched(map(json.loads, output.splitlines()), 2, strict=True):
        counts["loops"] = [Loop(count, bytes.fromhex(code)) for count, code in counts["loops"]]
        counts["loops"].sort(key=lambda loop: (-loop.instruction_count, loop.code))
        counts["cache_counts"] = {
            name: CacheCounts(*each)
            for name, each in zip(caches, counts["cache_counts"], strict=True)
        }
        traces.append(Trace(machine, **description, **counts))
    return traces
