"""Writes the library as DIR/tamis.h and DIR/tamis.cc."""

import argparse
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tools.registry.registry import RegistryError
from tools.registry.sources import read_sources
from tools.user_paths import resolve_user_path
from tools.vendoring.amalgamate import PAIR, SourceError
from tools.vendoring.banner import Origin
from tools.vendoring.checkout import read_commit, read_version
from tools.vendoring.options import OptionError, Options, make_pair
from tools.vendoring.output import read_file, write_files


def write_pair(directory: Path, overrides: Mapping[str, str]) -> None:
    try:
        pair, options = make_pair(read_sources(), Options(**overrides))
        write_files(directory, pair, Origin(read_version(), read_commit(), options))
    except (OptionError, OSError, RegistryError, SourceError) as error:
        sys.exit(f"vendor: nothing written to {directory}: {error}")
    print(f"Wrote {' and '.join(pair)} to {directory}, with {options.kernels}")


def check_pair(directory: Path, overrides: Mapping[str, str]) -> None:
    """Compares code, so a commit that leaves the kernels alone makes no copy out of date."""
    try:
        copies = {name: read_file(directory / name) for name in PAIR}
        _, header_origin = copies["tamis.h"]
        pair, _ = make_pair(read_sources(), replace(header_origin.options, **overrides))
    except (OptionError, OSError, RegistryError, SourceError) as error:
        sys.exit(f"vendor: {error}")
    for name, (body, origin) in copies.items():
        if body != pair[name]:
            sys.exit(
                f"vendor: {directory / name} is out of date: it is version {origin.version}, "
                f"commit {origin.commit}, with --kernels={origin.options.kernels} "
                f"--prefix={origin.options.prefix}"
            )
    print(f"{' and '.join(pair)} in {directory} are up to date")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "dir", metavar="DIR", help="the directory to write to; created if it is missing"
    )
    parser.add_argument(
        "--kernels",
        metavar="LIST",
        action="append",
        help="only these entries of kernels/registry.bzl, and their dependencies",
    )
    parser.add_argument("--prefix", metavar="NAME", help="rename tamis_count to NAME_count, etc.")
    parser.add_argument(
        "--check",
        action="store_true",
        help="write nothing, and fail if the pair in DIR is edited or out of date",
    )
    arguments = parser.parse_args()
    if not arguments.dir:
        parser.error("DIR is empty")

    overrides = {}
    if arguments.kernels is not None:
        overrides["kernels"] = ",".join(arguments.kernels)
    if arguments.prefix is not None:
        overrides["prefix"] = arguments.prefix
    run_command = check_pair if arguments.check else write_pair
    run_command(resolve_user_path(arguments.dir), overrides)
