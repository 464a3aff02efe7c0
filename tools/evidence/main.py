"""Runs the conformance tests on every platform, and reports where each variant ran."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.evidence import build_events, logs, report

_TESTS = ["//tests/conformance/...", "//tests/matrix/..."]
_TABLES = Path(__file__).parents[2] / "tests/matrix"  # Among the runfiles.
_BAZEL_USAGE_ERROR = 2


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="tools/bazel run //tools:evidence --",
        usage="%(prog)s [BAZEL_OPTION...]",
        description=__doc__,
        epilog="Options, such as --config=long, go to `bazel test`. Its cached results count.",
    )
    _, options = parser.parse_known_args()
    workspace = os.environ.get("BUILD_WORKSPACE_DIRECTORY")
    if workspace is None:
        parser.error("start it with `bazel run`")

    with tempfile.NamedTemporaryFile("r") as file:
        command = ["tools/bazel", "test", "--keep_going", "--test_summary=terse", *options]
        command += [f"--build_event_json_file={file.name}", *_TESTS]
        status = subprocess.run(command, cwd=workspace, stdout=sys.stderr).returncode
        if status == _BAZEL_USAGE_ERROR:
            return status
        results = build_events.parse_build_events(Path(file.name).read_text().splitlines())

    variants = logs.read_variants(_TABLES.glob("variants_*.txt"))
    text, is_complete = report.format_report(variants, results.test_results, status)
    print(text)
    return 0 if is_complete else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
