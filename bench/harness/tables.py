"""Markdown tables of results, for the terminal and for the manual."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from bench.harness.results import Case, Score, group_by_benchmark, violates_limits
from tabulate import tabulate  # type: ignore[import-untyped]

type Row = dict[str, str]


def format_table(rows: Sequence[Row]) -> str:
    """The keys are the headers. Columns without a value are omitted."""
    headers = [
        key for key in {key: 0 for row in rows for key in row} if any(row.get(key) for row in rows)
    ]
    cells = [[row.get(key, "") for key in headers] for row in rows]
    return str(tabulate(cells, headers, tablefmt="github", disable_numparse=True))


def format_number(value: float | None) -> str:
    if not value:
        return ""
    return f"{value:.3g}" if abs(value) < 999 else f"{value:,.0f}"


def format_time(ns: float | None) -> str:
    if not ns:
        return ""
    scale, unit = next(
        pair for pair in [(1e6, "ms"), (1e3, "us"), (1, "ns")] if ns >= pair[0] or pair[0] == 1
    )
    return f"{format_number(ns / scale)} {unit}"


def format_with_limit(value: float | None, limit: float) -> str:
    return (format_number(value) + (f" ({format_number(limit)})" if limit else "")).strip()


def format_score(score: Score) -> Row:
    status = {"Status": score["status"].replace("missed", "**missed**")}
    if "target" not in score:
        return {"Modelled target": score["benchmark"], "Value": score["candidate"]} | status
    target = score["target"]
    row = {
        "Benchmark": score["benchmark"],
        "Candidate": score["candidate"],
        "Baseline": ", ".join(target["baselines"]),
        "Its time": format_time(score.get("baseline_ns")),
        "tamis": format_time(score.get("candidate_ns")),
        "Per": score["unit"],
    }
    if limit := target["max_added_ns"]:
        added_ns = score.get("candidate_ns", 0) - score.get("baseline_ns", 0)
        return row | {"Added ns (limit)": format_with_limit(added_ns, limit)} | status
    worst_ratio = score.get("worst_ratio") if len(score["comparisons"]) > 1 else None
    row["Ratio (target)"] = format_with_limit(score.get("ratio"), target["min_mean_ratio"])
    row["Worst (target)"] = format_with_limit(worst_ratio, target["min_worst_ratio"])
    return row | status


def format_scores(scores: Iterable[Score]) -> str:
    """Scores with different columns get separate tables."""
    groups = groupby(map(format_score, scores), key=list)
    return "\n\n".join(format_table(list(rows)) for _, rows in groups)


def format_summary(scores: Iterable[Score]) -> str:
    statuses = [score["status"] for score in scores]
    met_count = statuses.count("met")
    return f"{met_count} of {met_count + statuses.count('missed')} targets met"


def format_comparisons(scores: Iterable[Score], only_losses: bool) -> str:
    """A loss is a case that violates a limit on each case."""
    rows = [
        {
            "Benchmark": score["benchmark"],
            "Case": each["case"],
            "Candidate": score["candidate"],
            "Baseline": each["baseline"],
            "Its time": format_time(each["baseline_ns"]),
            "tamis": format_time(each["candidate_ns"]),
            "Ratio": f"{each['ratio']:.2f}",
        }
        for score in scores
        for each in score.get("comparisons", [])
        if not only_losses or violates_limits(each, score["target"])
    ]
    return format_table(rows)


def format_cases(all_cases: Iterable[Case]) -> str:
    """A table for each benchmark, with the time of every implementation in every case."""
    return "\n\n".join(
        format_table(
            [
                {f"{case['benchmark']}, per {case['unit']}": case["name"]}
                | {
                    key.removesuffix("/1").rstrip("/"): format_time(ns)
                    for key, ns in case["ns"].items()
                }
                for case in cases
            ]
        )
        for cases in group_by_benchmark(all_cases)
    )


def list_breadth_rows(all_cases: Iterable[Case]) -> list[Row]:
    """A row for each function and interface: times, then bandwidths, then speedups of threads."""
    rows = []
    for cases in group_by_benchmark(all_cases):
        for implementation in dict.fromkeys(
            key.rpartition("/")[0] for case in cases for key in case["ns"]
        ):
            interface, _, variant = implementation.removeprefix("tamis ").partition("/")
            times, bandwidths, speedups = {}, {}, {}
            for case in cases:
                by_threads = {
                    int(key.rpartition("/")[2]): ns
                    for key, ns in case["ns"].items()
                    if key.startswith(f"{implementation}/")
                }
                if (ns := by_threads.pop(1, None)) is None:
                    continue
                times[case["name"]] = format_time(ns)
                if case["name"].split()[0].endswith("M"):
                    bandwidths[f"GB/s, {case['name']}"] = format_number(case["bytes_per_unit"] / ns)
                for threads, parallel_ns in by_threads.items():
                    speedups[f"{threads} threads, {case['name']}"] = (
                        f"{threads * ns / parallel_ns:.2f}x"
                    )
            names = {
                "Function": cases[0]["benchmark"],
                "Interface": interface if variant else "",
                "Variant": variant,
            }
            rows.append(names | times | bandwidths | speedups)
    return rows
