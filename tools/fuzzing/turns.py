"""What one fuzzer does on one CPU: fuzz for a while, shrink a finding, replay it, merge inputs."""

import hashlib
import random
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.emulators.cpu import RUNFILES, Cpu

# An input is a list of choices, of which few need more. Its buffers are far longer than it is.
_OPTIONS = ["-max_len=1024", "-len_control=0", "-timeout=120", "-print_funcs=0"]
_BOCHS_BOOT_SECONDS = 12
_SHRINK_SECONDS = 10


@dataclass(frozen=True)
class Outcome:
    runs: int
    edges: int
    failed: bool
    finding: bytes | None
    log: str


@dataclass(frozen=True)
class Turn:
    fuzzer: str  # Its path under fuzz/.
    cpu: Cpu

    @property
    def name(self) -> str:
        return Path(self.fuzzer).name

    def _run(self, arguments: Sequence[str | Path], shared: Path) -> tuple[int, str]:
        suffix = f"_{self.cpu.arch}" if self.cpu.emulator else ""
        program = RUNFILES / "fuzz" / (self.fuzzer + suffix)
        # To shrink and to merge, libFuzzer starts itself again by name.
        script = "exec " + self.cpu.command(program, argv0='"$0"') + ' "$@"'
        return self.cpu.run(script, [*_OPTIONS, *map(str, arguments)], [program], shared)

    def fuzz(self, corpus: Path, seconds: float) -> Outcome:
        """Adds what it finds to the folder `corpus` as it goes, or under Bochs when it ends."""
        with tempfile.TemporaryDirectory() as name:
            work = Path(name)
            folder = corpus
            if self.cpu.is_bochs:  # It would take too long over the whole corpus.
                seconds -= _BOCHS_BOOT_SECONDS
                folder = work / "sample"
                folder.mkdir()
                inputs = list(corpus.iterdir())
                for path in random.sample(inputs, min(len(inputs), max(1, int(5 * seconds)))):
                    shutil.copy(path, folder)
            finding = work / "finding"
            status, log = self._run(
                [
                    f"-max_total_time={max(1, round(seconds))}",
                    f"-exact_artifact_path={finding}",
                    "-report_slow_units=1000",
                    "-print_final_stats=1",
                    folder,
                ],
                work,
            )
            if folder != corpus:
                shutil.copytree(folder, corpus, dirs_exist_ok=True)
            found = finding.read_bytes() if finding.exists() else None
        return Outcome(
            _last(r"executed_units: (\d+)", log),
            _last(r" cov: (\d+)", log),
            status != 0,
            found,
            log,
        )

    def shrink(self, data: bytes) -> bytes:
        with tempfile.TemporaryDirectory() as name:
            work = Path(name)
            (work / "input").write_bytes(data)
            options = ["-minimize_crash=1", f"-max_total_time={_SHRINK_SECONDS}"]
            self._run([*options, f"-artifact_prefix={work}/", work / "input"], work)
            return min((path.read_bytes() for path in work.iterdir()), key=len)

    def file_name(self, data: bytes) -> str:
        return f"{self.name}.{self.cpu.name}.{hashlib.sha1(data).hexdigest()[:12]}"

    def replay(self, data: bytes) -> tuple[int, str]:
        with tempfile.TemporaryDirectory() as name:
            Path(name, "input").write_bytes(data)
            return self._run([Path(name, "input")], Path(name))

    def merge(self, into: Path, source: Path) -> tuple[int, str]:
        """Copies the smallest inputs of `source` that reach an edge which `into` does not."""
        return self._run(["-merge=1", "-use_counters=0", into, source], into)


def _last(pattern: str, log: str) -> int:
    return int([0, *re.findall(pattern, log)][-1])
