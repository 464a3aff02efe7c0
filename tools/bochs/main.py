"""Runs a command in a Linux guest under Bochs, and exits with its status."""

import argparse
import os
import sys
from pathlib import Path

from tools.bochs import guest
from tools.user_paths import resolve_user_path


def main() -> int:
    parser = argparse.ArgumentParser(prog="bochs", description=__doc__)
    parser.add_argument("--model", default="corei7_icelake_u", help="default: %(default)s")
    parser.add_argument(
        "--input",
        action="append",
        default=[],
        type=Path,
        help="a file or folder to copy into the guest; the program itself always is",
    )
    parser.add_argument(
        "--share",
        action="append",
        default=[],
        type=Path,
        help="a folder to copy into the guest, and back when the command ends",
    )
    parser.add_argument("program", type=Path)
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()

    os.chdir(resolve_user_path())
    command = [str(options.program.absolute()), *options.arguments]
    try:
        return guest.run(options.model, command, [options.program, *options.input], options.share)
    except (guest.GuestError, OSError) as error:
        sys.exit(f"bochs: {error}")


if __name__ == "__main__":
    sys.exit(main())
