"""What the tools read from the checkout that they run in."""

import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from tools.registry.sources import PUBLIC_HEADER, ROOT
from tools.vendoring.output import read_file


def read_version() -> str:
    header = (ROOT / PUBLIC_HEADER).read_text(encoding="utf-8")
    return str(re.findall(r'#define TAMIS_VERSION "(.+)"', header)[0])


def read_commit() -> str:
    """Returns HEAD, with "-dirty" if a tracked file differs from it, or else "unknown"."""
    root = Path(os.environ.get("BUILD_WORKSPACE_DIRECTORY", ROOT))
    with suppress(OSError, subprocess.CalledProcessError):  # Such as a missing git.
        if not (root / ".git").exists():  # git would answer for an enclosing repository.
            return read_file(root / "tamis.h")[1].commit  # The release archive records it there.
        # Unlike `git describe --dirty`, this never rewrites the index.
        command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno"]
        lines = subprocess.check_output(command, cwd=root).splitlines()
        commit = lines[0].removeprefix(b"# branch.oid ").decode()
        return commit if all(line.startswith(b"#") for line in lines) else f"{commit}-dirty"
    return "unknown"
