"""Paths that a user types, for programs that `bazel run` starts in another directory."""

import os
from pathlib import Path


def resolve_user_path(name: str = ".") -> Path:
    """Resolves `name` against the user's working directory."""
    return Path(os.environ.get("BUILD_WORKING_DIRECTORY", "."), name).absolute()
