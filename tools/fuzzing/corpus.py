"""A corpus is committed as one file, with an input in hexadecimal on each line.

Run as a program, it unpacks such a file into a folder for libFuzzer.
"""

import hashlib
import sys
from pathlib import Path


def unpack(file: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for data in map(bytes.fromhex, file.read_text().split()):
        (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)  # As libFuzzer names it.


def pack(folder: Path, file: Path) -> None:
    file.write_text("".join(sorted(path.read_bytes().hex() + "\n" for path in folder.iterdir())))


if __name__ == "__main__":
    unpack(*map(Path, sys.argv[1:]))
