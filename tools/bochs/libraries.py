"""Gives the guest the shared libraries that the dynamic loader resolves for its programs."""

import json
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

_LOADER = "/lib64/ld-linux-x86-64.so.2"
_TOOLS = json.loads(Path(__file__).with_name("tools.json").read_text())


def copy_libraries(files: Iterable[Path], root: Path) -> None:
    """Copies into root/lib every library that one of `files` loads, directly or not."""
    (root / "lib").mkdir(exist_ok=True)
    (root / "lib64").symlink_to("lib")
    libraries = {name: path for file in files for name, path in _list_libraries(file).items()}
    for name, path in libraries.items():
        # Debug information is most of libstdc++, and the guest reads its disc slowly.
        strip = [_TOOLS["strip"], "--strip-debug", path, "-o", root / "lib" / name]
        subprocess.run(strip, check=True)


def _list_libraries(file: Path) -> dict[str, Path]:
    """Returns the path of each library by name; none for a script, data or a static program."""
    with file.open("rb") as stream:
        header = stream.read(4096)  # PT_INTERP follows the program headers.
    if not header.startswith(b"\x7fELF") or _LOADER.encode() not in header:
        return {}
    command = [*_TOOLS["emulator"], _LOADER, "--list", file.resolve()]
    listing = subprocess.run(command, capture_output=True, text=True)
    if listing.returncode != 0:
        raise OSError(listing.stderr.strip())
    paths = re.findall(r"^\t(?:\S+ => )?(/.*) \(0x\w+\)$", listing.stdout, re.MULTILINE)
    return {Path(path).name: _resolve_in_sysroot(path) for path in paths}


def _resolve_in_sysroot(path: str) -> Path:
    """QEMU looks for a path in the sysroot first, which is its last argument."""
    sysroot = _TOOLS["emulator"][-1] if _TOOLS["emulator"] else ""
    return Path(sysroot + path) if Path(sysroot + path).exists() else Path(path)
