"""Puts faults into kernels/, and fails unless the tests catch each one that can change a result."""

import argparse
import os
import re
import sys
import tempfile
import tomllib
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path

from tools.adequacy import rules
from tools.adequacy.rules import Mutant
from tools.adequacy.suite import (
    ARCHS,
    PACKAGE_DIRECTORY,
    SUITE_CPUS,
    WORKER_COUNT,
    Suite,
    map_in_parallel,
)
from tools.emulators.cpu import Cpu
from tools.user_paths import resolve_user_path

MIN_MUTANT_COUNT = 200
# A test that has used this much CPU time is in an endless loop. The unchanged ones must not.
CPU_SECONDS = 120
SAMPLED_NATIVE_CPU_SECONDS = 15
# These checks trap, so they need no run-time library, and work under every emulator.
SANITIZER_FLAGS = ["-fsanitize=bounds,shift", "-fsanitize-trap=all"]
# What the name of a file for one instruction set holds.
INSTRUCTION_SETS = {
    "AVX-512": "512",
    "AVX2": "avx2|pext",
    "SSE4": "sse4|x86",
    "SVE": "sve",
    "NEON": "neon",
    "portable": "portable",
}

Mutants = dict[int, Mutant]
Reach = dict[Cpu, dict[str, set[int]]]  # The mutants that each test executes.


def get_instruction_set(file: str) -> str:
    return next(
        (name for name, word in INSTRUCTION_SETS.items() if re.search(word, file)), "shared"
    )


def depends_on_isa(file: str) -> bool:
    """Other code is the same on every CPU, so an emulator would only repeat the native run."""
    return file.endswith("-inl.h") or get_instruction_set(file) != "shared"


def format_cpu_limit(cpu: Cpu, is_sampling: bool = True) -> str:
    is_short = is_sampling and not cpu.emulator
    return f"ulimit -t {SAMPLED_NATIVE_CPU_SECONDS if is_short else CPU_SECONDS}"


def build_mutants(suite: Suite, per_file: int, only: str) -> Mutants:
    sources = {file: (suite.directory / file).read_text() for file in suite.files}
    chosen = [
        mutant
        for file, source in sources.items()
        if re.search(only, file)
        for mutant in rules.choose(
            list(rules.mutants_of(file, source)),
            per_file if get_instruction_set(file) == "shared" else 3 * per_file,
        )
    ]
    mutants = dict(enumerate(chosen, start=1))
    # Parsing alone finds most of the mutants that do not compile, in a fraction of the time.
    for mode in ("-fsyntax-only", "-c"):
        while True:
            print(f"compiling {len(mutants)} mutants with {mode}", flush=True)
            for file, source in sources.items():
                own = {number: mutant for number, mutant in mutants.items() if mutant.file == file}
                (suite.directory / file).write_text(rules.with_switches(source, own))
            errors = suite.compile_kernels(
                [mode, *SANITIZER_FLAGS, f"-include{PACKAGE_DIRECTORY}/switch.h"]
            )
            if not errors:
                break
            invalid = find_quoted_mutants(errors) & mutants.keys()
            if not invalid:
                sys.exit(errors)
            mutants = {number: mutants[number] for number in mutants if number not in invalid}
    map_in_parallel(suite.link_tests, ARCHS)
    return mutants


def find_quoted_mutants(errors: str) -> set[int]:
    """Searches the source lines that Clang quotes under its errors, not those under its notes."""
    lines = "".join(re.findall(r"error: .*\n((?: +\d* \|.*\n)+)", errors))
    return set(map(int, re.findall(r"is_on\((\d+)\)", lines)))


def find_reach(suite: Suite, cpu: Cpu) -> dict[str, set[int]]:
    script = "".join(
        f"echo '== {test}'; {suite.format_command(cpu, test)}\n" for test in suite.get_tests(cpu)
    )
    status, output = suite.run_script(cpu, f"set -e; {format_cpu_limit(cpu)}\n{script}")
    if status != 0:
        sys.exit(f"{output}\nthe tests fail on {cpu.name} with no mutant")
    logs = re.split(r"^== \w+$", output, flags=re.M)[1:]
    return {
        test: set(map(int, re.findall(r"^reached (\d+)$", log, flags=re.M)))
        for test, log in zip(suite.get_tests(cpu), logs, strict=True)
    }


def run_mutants(
    suite: Suite, cpu: Cpu, mutants: Mutants, reach: Reach, explained: set[str], is_sampling: bool
) -> set[int]:
    lines = []
    for number, mutant in mutants.items():
        tests = [test for test in suite.get_tests(cpu) if number in reach[cpu][test]]
        # The test whose name is most like the directory's is the likeliest to fail.
        tests.sort(
            key=lambda test: -SequenceMatcher(a=test, b=Path(mutant.file).parent.name).ratio()
        )
        # Survivors pass every test that they run, and so take most of the time.
        if mutant.key in explained or not is_sampling:
            tests = tests[:1]
        runs = " && ".join(suite.format_command(cpu, test, is_sampling) for test in tests)
        if runs:
            lines.append(
                f"(export TAMIS_MUTANT={number}; {runs}) >/dev/null 2>&1 || echo killed {number}"
            )

    def run_batch(batch: list[str]) -> str:
        status, output = suite.run_script(
            cpu, "\n".join([format_cpu_limit(cpu, is_sampling), *batch])
        )
        if status != 0:
            sys.exit(f"{output}\ncould not run mutants on {cpu.name}")
        return output

    print(f"running {len(lines)} mutants on {cpu.name}", flush=True)
    outputs = map_in_parallel(
        run_batch, [lines[i::WORKER_COUNT] for i in range(min(WORKER_COUNT, len(lines)))]
    )
    return set(map(int, re.findall(r"^killed (\d+)$", "".join(outputs), flags=re.M)))


def find_survivors(suite: Suite, mutants: Mutants, explained: set[str]) -> Mutants:
    """Also takes out of `mutants` those that no test can turn on."""
    reach = dict(
        zip(
            SUITE_CPUS, map_in_parallel(lambda cpu: find_reach(suite, cpu), SUITE_CPUS), strict=True
        )
    )
    reached = {number for tests in reach.values() for some in tests.values() for number in some}
    # A switch does nothing at compile time. Any other line that never runs is a gap in coverage.
    for number in sorted(mutants.keys() - reached):
        print(f"{mutants[number].file}:{mutants[number].line}: never runs, so is left out")
        del mutants[number]
    alive = dict(mutants)
    tried: set[int] = set()
    # An equivalent mutant passes everything, so it is tried only once, in case it is not.
    for cpu, is_sampling in [*((cpu, True) for cpu in SUITE_CPUS), (SUITE_CPUS[0], False)]:
        due = {
            number: mutant
            for number, mutant in alive.items()
            if number not in tried
            or (mutant.key not in explained and (not is_sampling or depends_on_isa(mutant.file)))
        }
        for number in run_mutants(suite, cpu, due, reach, explained, is_sampling):
            del alive[number]
        tried.update(*reach[cpu].values())
    return alive


def print_report(mutants: Mutants, alive: Mutants, explained: set[str]) -> list[str]:
    """Prints the counts, and returns what is wrong."""
    for title, label in {
        "directory": lambda mutant: str(Path(mutant.file).parent),
        "instruction set": lambda mutant: get_instruction_set(mutant.file),
        "fault": lambda mutant: mutant.fault,
    }.items():
        made, left = (Counter(map(label, some.values())) for some in (mutants, alive))
        print(f"\n{title:24} mutants  killed")
        for name in sorted(made):
            print(f"{name:24} {made[name]:7} {made[name] - left[name]:7}")
    count = sum(mutant.key in explained for mutant in alive.values())
    print(f"\n{len(mutants)} mutants: {len(mutants) - len(alive)} killed, {count} explained")
    problems = []
    for number, mutant in mutants.items():
        name = f"{mutant.file}:{mutant.line}: {mutant.key} (TAMIS_MUTANT={number})"
        if number in alive and mutant.key not in explained:
            problems.append(f"{name} survived\n  was: {mutant.was}\n  now: {mutant.now}")
        elif number not in alive and mutant.key in explained:
            # No failure, since undefined behavior kills a mutant only in some runs.
            print(f"{name} is explained, but was killed")
    return problems


def main() -> int:
    caller = resolve_user_path()
    parser = argparse.ArgumentParser(prog="//tools/adequacy:mutants", description=__doc__)
    add = parser.add_argument
    add("--only", type=re.compile, default="", metavar="REGEX", help="mutate only these files")
    add("--tests", type=re.compile, default="", metavar="REGEX", help="run only these tests")
    add(
        "--per-file", type=int, default=2, help="an instruction set's file gets three times as many"
    )
    add(
        "--keep", type=caller.joinpath, metavar="DIRECTORY", help="a new directory for the programs"
    )
    options = parser.parse_args()
    explained = set(tomllib.loads((PACKAGE_DIRECTORY / "equivalent_mutants.toml").read_text()))

    with tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR")) as directory:
        suite = Suite(options.keep or Path(directory), options.tests.pattern)
        mutants = build_mutants(suite, options.per_file, options.only.pattern)
        problems = print_report(mutants, find_survivors(suite, mutants, explained), explained)
    if not mutants or (len(mutants) < MIN_MUTANT_COUNT and not options.only.pattern):
        problems.append(f"only {len(mutants)} mutants were made")
    print(*problems, sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as error:
        sys.exit(f"mutants: {error}")
