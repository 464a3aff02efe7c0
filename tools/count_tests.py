"""Prints 'N passed, N failed' for the test targets in a file of Bazel's JSON build events."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parent / ".."))
    from tools.evidence.build_events import parse_build_events

    results = parse_build_events(Path(sys.argv[1]).read_text().splitlines())
    print(f"{len(results.passed_labels)} passed, {len(results.failed_labels)} failed")
