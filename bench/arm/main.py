"""Models each NEON, SVE and SVE2 variant against the loops that engines use."""

import argparse
import json
import subprocess
import sys
from typing import TypedDict

from bench.arm.cycles import model_cycles
from bench.arm.report import (
    Measurements,
    ModelRow,
    format_models,
    print_loops,
    summarize_caches,
    summarize_models,
)
from bench.arm.targets import evaluate_models
from bench.arm.traces import CACHE_SIZES, MACHINES, OUT_OF_CACHE, OUT_OF_L3, Trace, record_traces
from bench.harness.results import Score, check_scores
from bench.harness.tables import format_scores, format_summary
from tools.user_paths import resolve_user_path

LEGEND = """
These are models, not timings: instructions under QEMU in the first four columns, and then
llvm-mca's cycles. Dispatch selects the variants in bold."""
CACHE_LEGEND = (
    """Modelled lines of the L2 cache: the misses that no prefetch covers, and all fills."""
)


class Results(TypedDict):
    models: list[ModelRow]
    caches: list[ModelRow]
    scores: list[Score]


def run_models(name_part: str = "", by_case: bool = False, prints_loops: bool = False) -> Results:
    instructions: Measurements = {}
    cycles: Measurements = {}
    cache_traces: list[Trace] = []
    for machine in MACHINES:
        print(f"modelling {', '.join(machine.cores)}", file=sys.stderr)
        traces = record_traces(machine, [name_part, f"!{OUT_OF_CACHE}", f"!{OUT_OF_L3}"], {})
        if caches := {core: CACHE_SIZES[core] for core in machine.cores if core in CACHE_SIZES}:
            cache_traces += record_traces(machine, [name_part, OUT_OF_CACHE], caches)
        if not traces and not cache_traces:
            raise ValueError(f"no benchmark has {name_part!r} in its name")
        if prints_loops:
            print_loops([trace for trace in traces if trace.role != "baseline"])
        instructions[machine.name] = {t: t.instruction_count / t.unit_count for t in traces}
        cycles |= {core: model_cycles(core, traces) if traces else {} for core in machine.cores}
    return {
        "models": summarize_models(instructions | cycles, by_case),
        "caches": summarize_caches(cache_traces),
        "scores": evaluate_models(instructions | cycles, cache_traces),
    }


def print_results(results: Results) -> None:
    for legend, rows in ((LEGEND, results["models"]), (CACHE_LEGEND, results["caches"])):
        if rows:
            print(legend, format_models(rows), sep="\n\n", end="\n\n")
    print(format_scores(results["scores"]), format_summary(results["scores"]), sep="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser("tools/bazel run //bench:arm --", description=__doc__)
    parser.add_argument(
        "text", nargs="?", default="", help="run only the benchmarks with this in their name"
    )
    parser.add_argument("--cases", action="store_true", help="print each case, not their mean")
    parser.add_argument("--loops", action="store_true", help="also list the hot loops of tamis")
    parser.add_argument("--check", action="store_true", help="fail if a target is missed")
    parser.add_argument(
        "--json", type=resolve_user_path, metavar="FILE", help="also write the results"
    )
    arguments = parser.parse_args()
    try:
        results = run_models(arguments.text.lower(), arguments.cases, arguments.loops)
        print_results(results)
        if arguments.json:
            arguments.json.write_text(json.dumps(results, indent=1))
        sys.exit(arguments.check and not check_scores(results["scores"]))
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.stderr or ''}error: {error.cmd[0]} failed")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
