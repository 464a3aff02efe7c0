"""Links the tests with a modified copy of kernels/, and runs them on every instruction set."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.emulators.cpu import CPUS, RUNFILES, Cpu
from tools.registry.sources import UNITY_SOURCE

PACKAGE_DIRECTORY = Path(__file__).absolute().parent
# They run every variant, and SVE with a partial vector, at its shortest length and at the length
# from which some loops apply. The fastest come first.
SUITE_CPUS = [CPUS[name] for name in ("native", "sve2_384", "sve2_128", "sve2_512", "icelake")]
ARCHS = ["x86_64", "aarch64"]
WORKER_COUNT = os.process_cpu_count() or 1

_MANIFESTS = {arch: json.loads((PACKAGE_DIRECTORY / f"{arch}.json").read_text()) for arch in ARCHS}
_MANIFEST = _MANIFESTS["x86_64"]
LLVM_BIN = Path(_MANIFEST["llvm"], "bin")

# Generated, or only checks at compile time.
_EXCLUDED_FILES = [UNITY_SOURCE, "kernels/variant_tables.h", "kernels/base/compiler.cc"]
# Its C++ layer is compiled into the tests, which the tools link unchanged.
_PUBLIC_HEADER = "/api.h"


def map_in_parallel[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    with ThreadPoolExecutor(WORKER_COUNT) as pool:
        return list(pool.map(function, items))


class Suite:
    def __init__(self, directory: Path, test_pattern: str = "") -> None:
        self.tests: list[str] = [t for t in _MANIFEST["tests"] if re.search(test_pattern, t)]
        self.directory = directory
        self.output_directory = directory / "results"
        shutil.copytree(RUNFILES / "kernels", directory / "kernels", copy_function=shutil.copyfile)
        paths = (str(path.relative_to(directory)) for path in directory.glob("kernels/**/*"))
        self.files = sorted(
            path
            for path in paths
            if path.endswith((".cc", ".h"))
            and not path.endswith(_PUBLIC_HEADER)
            and path not in _EXCLUDED_FILES
        )

    def get_tests(self, cpu: Cpu) -> list[str]:
        """Bochs is so slow that it runs only the specs."""
        return [test for test in self.tests if not cpu.is_bochs or test in _MANIFEST["spec_tests"]]

    def get_program(self, arch: str, test: str) -> Path:
        return self.directory / f"{test}.{arch}"

    def compile_kernels(self, flags: Sequence[str]) -> str:
        """Compiles the unity source for each architecture, and returns the errors."""

        def compile_for_arch(arch: str) -> str:
            command = [*_MANIFESTS[arch]["compile"], "-std=c++20", "-O1", "-DNDEBUG", "-w", "-I."]
            command += [*flags, "-ferror-limit=0", "-c", UNITY_SOURCE, "-o", f"{arch}.o"]
            result = subprocess.run(command, cwd=self.directory, capture_output=True, text=True)
            return "" if result.returncode == 0 else result.stderr or f"{command[0]} failed"

        return "".join(map_in_parallel(compile_for_arch, ARCHS))

    def link_tests(self, arch: str, flags: Sequence[str] = ()) -> None:
        for test in self.tests:
            inputs = _MANIFESTS[arch]["tests"][test]
            command = [*_MANIFESTS[arch]["link"], self.directory / f"{arch}.o", *inputs, *flags]
            command += ["-lstdc++", "-lm", "-o", self.get_program(arch, test)]
            subprocess.run(command, cwd=RUNFILES, check=True)

    def format_command(self, cpu: Cpu, test: str, is_sampling: bool = True) -> str:
        env = ["TAMIS_TEST_LONG=0"] if is_sampling else ["-u", "TAMIS_TEST_LONG"]
        options = ["--gtest_fail_fast"]
        if cpu.is_bochs:
            env += _MANIFEST["bochs_env"]
            options.append("--gtest_filter=-*Exhaustive.*:*Costs.*")
        elif cpu.emulator and test == "arrow_test":
            # Of the code that has variants, only the sum program is reached by no spec.
            options.append("--gtest_filter=*InOnePass*")
        program = cpu.command(self.get_program(cpu.arch, test))
        return f"env {shlex.join(env)} {program} {shlex.join(options)}"

    def run_script(self, cpu: Cpu, script: str) -> tuple[int, str]:
        """Returns the exit status and output of `script`, which may write to `output_directory`."""
        self.output_directory.mkdir(exist_ok=True)
        programs = [self.get_program(cpu.arch, test) for test in self.get_tests(cpu)]
        inputs = [RUNFILES / "fuzz/corpus", *programs]
        return cpu.run("ulimit -c 0\n" + script, [], inputs, self.output_directory)
