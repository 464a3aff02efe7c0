"""Reads the files of kernels/."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

# Under Bazel this is the runfiles, which hold only what the target lists as data.
ROOT = Path(__file__).parents[2]

PUBLIC_HEADER = "kernels/tamis.h"
REGISTRY = "kernels/registry.bzl"
UNITY_SOURCE = "kernels/unity.cc"


def read_sources() -> dict[str, str]:
    """Returns each source file by its path from the root, with LF line endings and no BOM."""
    return {
        path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8-sig")
        for path in (ROOT / "kernels").rglob("[!.]*")
        if path.suffix in (".bzl", ".cc", ".h")
    }


def find_functions(header: str) -> set[str]:
    """Returns the names of the C functions that the text `header` declares."""
    return set(re.findall(r"^\w[\w *]* (tamis_\w+)\(", header, re.MULTILINE))


def find_api_functions(sources: Mapping[str, str], directories: Iterable[str]) -> set[str]:
    return find_functions("".join(sources[f"kernels/{name}/api.h"] for name in directories))
