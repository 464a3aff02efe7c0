"""Builds of the library as shared objects, for //bench:compare."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

# Aligned functions keep the speed of unchanged code from depending on the code before it.
FLAGS = ["-std=c++20", "-O2", "-DNDEBUG", "-falign-functions=64"]
# Calls within a build stay direct, as they are in a static link.
LINK_FLAGS = ["-shared", "-fPIC", "-fno-semantic-interposition", "-Wl,-Bsymbolic"]


def build_library(path: Path, compiler: str) -> Path:
    """`path` is a shared library, a directory with a vendored tamis.cc, or a checkout of tamis."""
    if path.is_file():
        return path
    sources = [each for each in (path / "tamis.cc", path / "kernels/unity.cc") if each.is_file()]
    if not sources:
        raise ValueError(f"build {path} is no file, and has no tamis.cc or kernels/unity.cc")
    command = [compiler, *FLAGS, f"-I{path}", str(sources[0])]
    version = subprocess.check_output([compiler, "--version"]) + str(FLAGS + LINK_FLAGS).encode()
    digest = hashlib.sha256(version + subprocess.check_output([*command, "-E", "-P"])).hexdigest()
    library = Path(os.environ["TAMIS_BUILD_CACHE"], f"{digest[:16]}.so")
    if not library.exists():
        print(f"compiling {sources[0]}", file=sys.stderr)
        library.parent.mkdir(parents=True, exist_ok=True)
        partial = library.with_suffix(f".{os.getpid()}")
        subprocess.check_call([*command, *LINK_FLAGS, "-o", partial])
        partial.replace(library)
    return library
