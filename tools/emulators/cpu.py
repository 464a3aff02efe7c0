"""Runs shell scripts whose programs execute on one CPU of the matrix."""

import json
import os
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

RUNFILES = Path(__file__).absolute().parents[2]

_running: set[subprocess.Popen[str]] = set()


@dataclass(frozen=True, eq=False)
class Cpu:
    name: str
    arch: str
    emulator: list[str]
    env: dict[str, str]

    @property
    def is_bochs(self) -> bool:
        return self.emulator[:1] == ["bochs"]

    def command(self, program: Path, argv0: str = "") -> str:
        """The words that start `program` in a script. Under QEMU, `argv0` is its own name."""
        if self.is_bochs or not self.emulator:
            return shlex.quote(str(program))
        rename = f"-0 {argv0}" if argv0 else ""
        return f"{shlex.join(self.emulator)} {rename} {shlex.quote(str(program))}"

    @contextmanager
    def start(
        self, script: str, arguments: Sequence[str], inputs: Sequence[Path], shared: Path
    ) -> Iterator[subprocess.Popen[str]]:
        """Runs `script`, which may read `inputs`, and read and write in the folder `shared`."""
        env = {"TAMIS_DISABLE": ""} | self.env
        exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in env.items())
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "script")
            # Written by a child, since a thread that forks meanwhile would keep it busy.
            subprocess.run(
                ["install", "/dev/stdin", file],
                input=f"#!/bin/sh\n{exports}{script}\n",
                text=True,
                check=True,
            )
            command = [str(file), *arguments]
            if self.is_bochs:
                files = [*(f"--input={path}" for path in inputs), f"--share={shared}"]
                command = [
                    str(RUNFILES / "tools/bochs/bochs"),
                    *self.emulator[1:],
                    *files,
                    *command,
                ]
            with subprocess.Popen(
                command,
                cwd=RUNFILES,
                env=os.environ
                | {"BUILD_WORKING_DIRECTORY": str(RUNFILES), "RUNFILES_DIR": str(RUNFILES.parent)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                start_new_session=True,
            ) as process:
                _running.add(process)
                try:
                    yield process
                except BaseException:
                    _interrupt(process)
                    raise
                finally:
                    _running.remove(process)

    def run(
        self, script: str, arguments: Sequence[str], inputs: Sequence[Path], shared: Path
    ) -> tuple[int, str]:
        """Like `start`, but waits, and returns the exit status and the output."""
        with self.start(script, arguments, inputs, shared) as process:
            output = process.communicate()[0]
        return process.returncode, output


def _interrupt(process: subprocess.Popen[str]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGINT)


def interrupt_all() -> None:
    for process in list(_running):
        _interrupt(process)


CPUS = {
    name: Cpu(name, **fields)
    for name, fields in json.loads((RUNFILES / "tools/emulators/cpus.json").read_text()).items()
}
