"""Writes DIR/tamis-VERSION.tar.gz: the vendored pair, and all that Bazel, CMake and Cargo need."""

import argparse
import gzip
import io
import sys
import tarfile
from collections.abc import Mapping

from tools.registry.sources import ROOT, read_sources
from tools.user_paths import resolve_user_path
from tools.vendoring.banner import Origin, add_banner
from tools.vendoring.checkout import read_commit, read_version
from tools.vendoring.options import Options, make_pair


def released_files() -> dict[str, bytes]:
    # Bazel lists //:released in this file.
    paths = (ROOT / "tools/vendoring/released.txt").read_text().split()
    files = {path.removeprefix("./"): (ROOT / path).read_bytes() for path in paths}
    files["WORKSPACE"] = b'workspace(name = "tamis")\n'  # Ours names the test tools.
    pair, options = make_pair(read_sources(), Options())
    origin = Origin(read_version(), read_commit(), options)
    return files | {name: add_banner(body, origin).encode() for name, body in pair.items()}


def archive(top: str, files: Mapping[str, bytes]) -> bytes:
    """The same bytes for the same files: no times or owners are recorded."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for path, data in sorted(files.items()):
            member = tarfile.TarInfo(f"{top}/{path}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return gzip.compress(buffer.getvalue(), mtime=0)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bazel run //tools:release --", description=__doc__)
    parser.add_argument(
        "dir", metavar="DIR", help="the directory to write to; created if it is missing"
    )
    top = f"tamis-{read_version()}"
    path = resolve_user_path(parser.parse_args().dir) / f"{top}.tar.gz"
    try:
        data = archive(top, released_files())
        if not (path.is_file() and path.read_bytes() == data):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:  # Never in place of another file.
                file.write(data)
    except OSError as error:
        sys.exit(f"release: cannot write {path}: {error}")
    print(f"Wrote {path}")


if __name__ == "__main__":
    main()
