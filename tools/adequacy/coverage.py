"""Line coverage of kernels/, merged over all instruction sets. It fails on an unexplained gap."""

import gzip
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tools.adequacy.suite import (
    ARCHS,
    LLVM_BIN,
    PACKAGE_DIRECTORY,
    SUITE_CPUS,
    Suite,
    map_in_parallel,
)
from tools.emulators.cpu import CPUS, RUNFILES, Cpu

Counts = dict[str, Counter[int]]  # How often each line of each file ran.
Span = tuple[tuple[int, int], tuple[int, int]]  # From one line and column to another.
CODE, SKIPPED, GAP = 0, 2, 3  # Kinds of region in llvm-cov's export.


def build_tests(suite: Suite) -> None:
    flags = ["-fprofile-instr-generate", "-fcoverage-mapping"]
    if errors := suite.compile_kernels(flags):
        sys.exit(errors)
    cross = [
        "-Wl,-u,__llvm_profile_runtime",
        *map(str, RUNFILES.parent.glob("cross_runtimes/**/*.a")),
    ]
    for arch in ARCHS:
        suite.link_tests(arch, flags if arch == CPUS["native"].arch else cross)


def run_tests(suite: Suite, cpu: Cpu) -> None:
    script = "set -e\n"
    for test in suite.get_tests(cpu):
        # Compressed, since it leaves Bochs through a serial port.
        profile = shlex.quote(str(suite.output_directory / f"{cpu.arch}.{cpu.name}.{test}"))
        command = suite.format_command(cpu, test, is_sampling=bool(cpu.emulator))
        script += f"LLVM_PROFILE_FILE={profile} {command}\ngzip {profile}\n"
    status, output = suite.run_script(cpu, script)
    if status != 0:
        sys.exit(f"{output}\nthe tests fail on {cpu.name}")


def get_span(region: list[int]) -> Span:
    return (region[0], region[1]), (region[2], region[3])


@cache
def read_lines(file: str) -> list[str]:
    return (RUNFILES / file).read_text().splitlines()


def list_spans(regions: list[list[int]]) -> Iterator[tuple[Span, int | None]]:
    """Each span of a function, before those that it encloses, and its count if it has code."""
    starts = {get_span(region)[0] for region in regions if region[5] == 0}
    code: list[Span] = []
    for region in regions:
        count, macro, _, kind = region[4:]
        begin, end = get_span(region)
        if macro != 0:
            continue
        if kind == CODE:
            code.append((begin, end))
            yield (begin, end), count
        elif kind == SKIPPED:
            yield (begin, end), None
        elif kind == GAP and count == 0 and end not in starts:
            # What follows a certain return has no region of its own.
            yield (end, min(last for _, last in code if last > end)), 0


def count_function_lines(file: str, regions: list[list[int]], bodies: set[Span]) -> dict[int, int]:
    """How often each line's first word ran, or a region that starts later in the line."""
    own = get_span(regions[0])
    lambdas = [body for body in bodies if own[0] < body[0] and body[1] < own[1]]
    lines: dict[int, int] = {}
    for (begin, end), count in list_spans(regions):
        for number in range(begin[0], end[0] + 1):
            text = read_lines(file)[number - 1]
            start = (number, len(text) - len(text.lstrip()) + 1)
            if re.match(r"\s*(//|#|}?$)", text) or any(a < start < b for a, b in lambdas):
                continue
            if count is not None:
                lines[number] = count if begin <= start else max(count, lines.get(number, 0))
            elif begin <= start < end:
                lines.pop(number, None)
    return lines


def add_counts(suite: Suite, arch: str, counts: Counts) -> None:
    profiles = []
    for packed in suite.output_directory.glob(f"{arch}.*.gz"):
        profiles.append(packed.with_suffix(""))
        profiles[-1].write_bytes(gzip.decompress(packed.read_bytes()))
    merged = suite.directory / f"{arch}.profdata"
    subprocess.run([LLVM_BIN / "llvm-profdata", "merge", *profiles, "-o", merged], check=True)
    # Every program holds all the kernels.
    export = [str(LLVM_BIN / "llvm-cov"), "export", f"-instr-profile={merged}"]
    program = suite.get_program(arch, suite.tests[0])
    report = json.loads(subprocess.check_output([*export, str(program)]))
    # llvm-cov's own view of a file lets one instantiation of a template hide the others' counts.
    functions = defaultdict(list)
    for function in report["data"][0]["functions"]:
        file = os.path.relpath(function["filenames"][0], suite.directory.resolve())
        if file in suite.files:
            functions[file].append(function["regions"])
    for file, each in functions.items():
        bodies = {get_span(regions[0]) for regions in each}
        for regions in each:
            counts[file].update(count_function_lines(file, regions, bodies))


def find_gaps(lines: dict[int, int]) -> Iterator[int]:
    """The first line of each span that never ran."""
    has_run = True
    for number in sorted(lines):
        if has_run and lines[number] == 0:
            yield number
        has_run = lines[number] != 0


def main() -> int:
    reasons = tomllib.loads((PACKAGE_DIRECTORY / "coverage_gaps.toml").read_text())
    counts: Counts = defaultdict(Counter)
    with tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR")) as directory:
        suite = Suite(Path(directory))
        build_tests(suite)
        map_in_parallel(lambda cpu: run_tests(suite, cpu), SUITE_CPUS)
        for arch in ARCHS:
            add_counts(suite, arch, counts)

    problems = 0
    for file, lines in sorted(counts.items()):
        for number in find_gaps(lines):
            text = read_lines(file)[number - 1].strip()
            reason = reasons.get(file, {}).pop(text, None)  # Each explains one gap.
            problems += reason is None
            print(f"{file}:{number}: {text}\n  {reason or 'NEVER RAN, AND IS NOT EXPLAINED'}")
    every = [count for lines in counts.values() for count in lines.values()]
    print(f"{len(every) - every.count(0)} of {len(every)} lines ran; {problems} gaps unexplained")
    return int(problems != 0 or not every)


if __name__ == "__main__":
    sys.exit(main())
