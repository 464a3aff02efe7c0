"""Times the compilation of the vendored source at -O2, with each compiler and architecture."""

import argparse
import os
import subprocess
import sys

from bench.harness.tables import format_table

LIMIT_SECONDS = 60


def measure_cpu_seconds(compiler: str, source: str) -> float:
    start = os.times().children_user
    flags = ["-std=c++20", "-O2", "-fno-exceptions", "-fno-rtti"]
    subprocess.run([compiler, *flags, "-c", source, "-o", os.devnull], check=True)
    return os.times().children_user - start


def main() -> int:
    parser = argparse.ArgumentParser("tools/bazel run //bench/compile_time --", description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a target is missed")
    arguments = parser.parse_args()
    builds = dict(build.split("=", 1) for build in os.environ["TAMIS_BUILDS"].split(";"))
    times = {
        name: measure_cpu_seconds(compiler, os.environ["TAMIS_SOURCE"])
        for name, compiler in builds.items()
    }
    rows = [
        {"Build": name, "CPU seconds (limit)": f"{seconds:.0f} ({LIMIT_SECONDS})"}
        for name, seconds in times.items()
    ]
    met_count = sum(seconds <= LIMIT_SECONDS for seconds in times.values())
    print(f"{format_table(rows)}\n\n{met_count} of {len(times)} targets met")
    return int(arguments.check and met_count != len(times))


if __name__ == "__main__":
    sys.exit(main())
