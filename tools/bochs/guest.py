"""Runs a command in a Linux guest under Bochs, which unlike QEMU emulates AVX-512."""

import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tools.bochs.libraries import copy_libraries

_HERE = Path(__file__).parent
_SYSTEM = _HERE.parents[2] / "bochs"  # The @bochs repository, among the runfiles.
_BOOT_LOADER = ["/usr/lib/ISOLINUX/isolinux.bin", "/usr/lib/syslinux/modules/bios/ldlinux.c32"]


class GuestError(Exception):
    """The guest did not get as far as reporting the command's status."""


def run(model: str, command: list[str], inputs: list[Path], shared: list[Path]) -> int:
    """Runs `command` on Bochs's CPU `model`, prints its output, and returns its exit status.

    The guest has the same working directory, and copies of `inputs` and `shared` at the same
    paths. Files that the command writes in the `shared` folders are copied back when it ends.
    """
    shared = [Path(os.path.normpath(folder.absolute())) for folder in shared]
    with tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR")) as name:
        work = Path(name)
        _fill_root(work / "root", command, inputs, shared)
        _make_disc(work)
        _boot(work, model)
        return _collect(work, shared)


def _files(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        yield from filter(Path.is_file, path.rglob("*")) if path.is_dir() else [path]


def _fill_root(root: Path, command: list[str], inputs: list[Path], shared: list[Path]) -> None:
    def inside(path: Path) -> Path:
        return root / os.path.normpath(path.absolute()).lstrip("/")

    for folder in [Path.cwd(), *shared]:
        inside(folder).mkdir(parents=True, exist_ok=True)
    files = set(_files([*inputs, *shared]))
    for file in files:
        inside(file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, inside(file))
        inside(file).chmod(file.stat().st_mode | 0o200)
        os.utime(inside(file), (0, 0))  # Older than anything that the command writes.
    copy_libraries(files, root)
    shutil.copy(_SYSTEM / "busybox", root)
    shutil.copy(_HERE / "init.sh", root / "init")
    (root / "shared").write_text("".join(f".{folder}\0" for folder in shared))
    (root / "command").write_text(
        f"cd {shlex.quote(str(Path.cwd()))} && {shlex.join(command)}\necho $? >/status\n"
    )


def _make_disc(work: Path) -> None:
    disc = work / "disc"
    disc.mkdir()
    for file in [*_BOOT_LOADER, _HERE / "isolinux.cfg", _SYSTEM / "vmlinuz"]:
        shutil.copy(str(file), disc)
    archive = "find . -print0 | cpio --quiet --null --create --format=newc >../disc/initrd"
    subprocess.run(archive, shell=True, cwd=work / "root", check=True)
    bootable = ["-b", "isolinux.bin", "-no-emul-boot", "-boot-load-size", "4", "-boot-info-table"]
    image = ["xorrisofs", "-o", "boot.iso", *bootable, "disc"]
    subprocess.run(image, cwd=work, check=True, capture_output=True)


def _boot(work: Path, model: str) -> None:
    reader, writer = os.pipe()
    settings = (_HERE / "bochsrc").read_text()
    (work / "bochsrc").write_text(settings.format(model=model, console=f"/dev/fd/{writer}"))
    (work / "debugger").write_text("continue\n")  # Debian's Bochs starts in its debugger.
    with (
        (work / "bochs.out").open("w") as messages,
        subprocess.Popen(
            ["bochs-bin", "-q", "-f", "bochsrc", "-rc", "debugger"],
            cwd=work,
            env=os.environ | {"TERM": "dumb"},
            pass_fds=[writer],
            stdin=subprocess.DEVNULL,
            stdout=messages,
            stderr=messages,
        ) as bochs,
        os.fdopen(reader, "rb") as console,
    ):
        os.close(writer)
        try:
            for line in console:
                sys.stdout.buffer.write(line)
                sys.stdout.buffer.flush()
        except BaseException:
            bochs.kill()
            raise


def _collect(work: Path, shared: list[Path]) -> int:
    """Bochs's own exit status is 1 whatever happened, so only the guest's report counts."""
    try:
        with tarfile.open(work / "results.tar", ignore_zeros=True) as results:
            files = {Path("/", f.name): s.read() for f in results if (s := results.extractfile(f))}
        status = int(files[Path("/status")])
    except (OSError, tarfile.TarError, KeyError, ValueError) as error:
        messages = (work / "bochs.out").read_text(errors="replace")
        raise GuestError(f"the guest reported no exit status. Bochs said:\n{messages}") from error
    for path, content in files.items():
        if ".." not in path.parts and any(path.is_relative_to(folder) for folder in shared):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    return status
