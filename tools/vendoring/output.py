"""Reads and writes vendored files in a user's directory without harming anything else there."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from tools.vendoring.banner import SIGNATURE, Origin, add_banner, split_banner


def read_file(path: Path) -> tuple[str, Origin]:
    """Returns what write_files was given; raises OSError if anything else is there."""
    if not _path_exists(path):
        raise FileNotFoundError(f"{path} is missing")
    is_plain_file = path.is_file() and not path.is_symlink()
    # Neither CRLF line endings nor a BOM count as an edit.
    text = path.read_text(encoding="utf-8-sig", errors="replace") if is_plain_file else ""
    if SIGNATURE not in text:
        raise FileExistsError(f"{path} was not written by this tool")
    if not (parts := split_banner(text)):
        raise FileExistsError(f"{path} has been edited")
    return parts


def write_files(directory: Path, files: Mapping[str, str], origin: Origin) -> None:
    """Writes each file under a banner, creating the directory; raises OSError and writes none."""
    ancestor = next(path for path in (directory, *directory.parents) if _path_exists(path))
    if not ancestor.is_dir():
        raise NotADirectoryError(f"{ancestor} is not a directory")
    for path in filter(_path_exists, (directory / name for name in files)):
        try:
            read_file(path)
        except FileExistsError as error:
            raise FileExistsError(f"{error}; move it away first") from None

    # Staged on the same file system, so that all that is left to do is to rename.
    with tempfile.TemporaryDirectory(dir=ancestor, prefix=".tamis-") as staging:
        for name, text in files.items():
            Path(staging, name).write_text(add_banner(text, origin), "utf-8", newline="\n")
        directory.mkdir(parents=True, exist_ok=True)
        for name in files:
            Path(staging, name).replace(directory / name)


def _path_exists(path: Path) -> bool:
    return path.is_symlink() or path.exists()
