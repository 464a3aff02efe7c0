"""Checks the cache model: it must rank loops as their timings on this machine do.

The model runs the AArch64 build with this machine's cache sizes. The timer runs the native build of
the same source, on the same inputs. They exceed a usual L3 cache, which the model lacks.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from itertools import combinations, groupby
from typing import NamedTuple

from bench.arm.cycles import model_cycles
from bench.arm.host import read_data_caches
from bench.arm.timer import add_timer_flags, time_cases
from bench.arm.traces import NEON, OUT_OF_L3, CacheSizes, record_traces
from bench.harness.results import Case
from bench.harness.tables import format_table

# Times or model values are tied unless their ratio reaches this. Values below MIN_VALUE are equal.
MIN_RATIO = 1.2
MIN_VALUE = 0.05
# With --check, the share of the pairs ranked by both that L2 misses must rank as the timings do.
MIN_AGREEMENT = 0.8

TIME = "ns, measured"
L2_MISSES = "L2 misses"


class Sample(NamedTuple):
    case: str
    implementation: str
    values: dict[str, float]  # Per row: TIME, and each model.


def rank_pair(first: float, second: float) -> int:
    """Returns 1 if `first` is clearly greater, -1 if `second` is, and 0 for a tie."""
    ratio = max(first, MIN_VALUE) / max(second, MIN_VALUE)
    return (ratio >= MIN_RATIO) - (ratio <= 1 / MIN_RATIO)


def count_agreements(samples: list[Sample], model: str) -> tuple[int, int, int]:
    """Returns how many pairs `model` ranks as the timings do, ranks in reverse, and ties.

    A pair is two implementations of one case whose times are not tied.
    """
    products = [
        time_rank * rank_pair(first.values[model], second.values[model])
        for _, group in groupby(samples, lambda sample: sample.case)
        for first, second in combinations(group, 2)
        if (time_rank := rank_pair(first.values[TIME], second.values[TIME]))
    ]
    return products.count(1), products.count(-1), products.count(0)


def collect_samples(cases: list[Case], sizes: CacheSizes) -> Iterator[Sample]:
    times = {
        (case["benchmark"], case["name"], "tamis" if key.startswith("tamis") else key[:-3]): ns
        for case in cases
        for key, ns in case["ns"].items()  # A baseline's key ends with "//1".
    }
    traces = record_traces(NEON, [OUT_OF_L3], {"host": sizes})
    cycles = model_cycles(NEON.cores[0], traces)
    for trace in traces:
        name = trace.implementation if trace.role == "baseline" else "tamis"
        l1_misses, l2_misses, l2_fills = (n / trace.unit_count for n in trace.cache_counts["host"])
        yield Sample(
            f"{trace.benchmark.removesuffix(f', {OUT_OF_L3}')}, {trace.case}",
            name,
            {
                TIME: times[trace.benchmark, trace.case, name],
                L2_MISSES: l2_misses,
                "L2 fills": l2_fills,
                "L1 misses": l1_misses,
                "N1 cycles": cycles[trace],
            },
        )


def read_host_sizes() -> CacheSizes:
    caches = read_data_caches()
    sizes = CacheSizes(*caches.get(1, (0, 0)), *caches.get(2, (0, 0)))
    if not all(sizes):
        raise ValueError(f"Linux must report the size and the ways of L1 and L2, got {caches}")
    return sizes


def print_ranking(samples: list[Sample]) -> None:
    rows = [
        {"Case": case, "Implementation": name} | {key: f"{x:.2f}" for key, x in values.items()}
        for case, name, values in samples
    ]
    columns = ("Pairs ranked as timed", "Reversed", "Tied")
    agreements = [
        {"Model": model}
        | dict(zip(columns, map(str, count_agreements(samples, model)), strict=True))
        for model in samples[0].values
        if model != TIME
    ]
    print(format_table(rows), format_table(agreements), sep="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser("tools/bazel run //bench/arm:ranking --", description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help=f"fail if L2 misses agree on less than {MIN_AGREEMENT}"
    )
    add_timer_flags(parser)
    arguments = parser.parse_args()
    try:
        sizes = read_host_sizes()
        run = time_cases(arguments, "arm", OUT_OF_L3, "best")
        samples = list(collect_samples(run["cases"], sizes))
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    caches = f"{sizes.l1_bytes >> 10} KiB of L1 and {sizes.l2_bytes >> 10} KiB of L2"
    print(f"\nPer row, on {run['cpu']} with {caches}. All but the time are models.\n")
    print_ranking(samples)
    agreed_count, reversed_count, _ = count_agreements(samples, L2_MISSES)
    agreement = agreed_count / max(agreed_count + reversed_count, 1)
    if arguments.check and agreement < MIN_AGREEMENT:
        sys.exit(f"error: the agreement of L2 misses ({agreement:.2f}) is below {MIN_AGREEMENT}")


if __name__ == "__main__":
    main()
