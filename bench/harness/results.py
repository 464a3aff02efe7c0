"""The timer's measurements, and their evaluation against targets. All types here are JSON."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from statistics import geometric_mean
from typing import Any, Literal, NotRequired, TypedDict

type Status = Literal["met", "missed", "not run", ""]

# The lowest ratio of a new build to an old one that is not a regression.
MIN_BUILD_RATIO = 0.95


class Limits(TypedDict):
    """A limit of 0 is unset."""

    min_mean_ratio: float
    min_worst_ratio: float
    max_added_ns: float


class Target(Limits):
    baselines: list[str]
    level: str
    variant: str  # Empty if the CPU lacks `level`.


class Case(TypedDict):
    benchmark: str
    name: str
    unit: str
    bytes_per_unit: float
    interfaces: list[str]
    targets: list[Target]
    versions: dict[str, str]
    unsupported_baselines: list[str]  # Those that need another CPU.
    ns: dict[str, float]  # Per unit, by "IMPLEMENTATION/VARIANT/THREADS".


class Comparison(TypedDict):
    """One case against its fastest baseline."""

    case: str
    baseline: str
    baseline_ns: float
    candidate_ns: float
    ratio: float


class Score(TypedDict):
    """One target over all its cases. Times and `ratio` are geometric means.

    An Arm model's has only `status`, a description in `benchmark` and a value in `candidate`.
    """

    benchmark: str
    candidate: str
    status: Status
    unit: NotRequired[str]
    target: NotRequired[Target]
    baseline_ns: NotRequired[float]
    candidate_ns: NotRequired[float]
    ratio: NotRequired[float]
    worst_ratio: NotRequired[float]
    comparisons: NotRequired[list[Comparison]]


def parse_cases(report: dict[str, Any]) -> list[Case]:
    """Returns the cases that succeeded, from Google Benchmark's JSON."""
    return [
        json.loads(run["label"]) | {"ns": {key: ns for key, ns in run.items() if "/" in key}}
        for run in report["benchmarks"]
        if not run.get("error_occurred")
    ]


def group_by_benchmark(cases: Iterable[Case]) -> Iterator[list[Case]]:
    return (list(group) for _, group in groupby(cases, lambda case: case["benchmark"]))


def compare_cases(cases: list[Case], candidate: str, baselines: list[str]) -> list[Comparison]:
    """`candidate` and `baselines` are keys of Case["ns"]. Skips cases that lack either side."""
    comparisons: list[Comparison] = []
    for case in cases:
        times = case["ns"]
        measured = [(times[key], key) for key in baselines if key in times]
        if measured and candidate in times:
            baseline_ns, baseline = min(measured)
            comparisons.append(
                {
                    "case": case["name"],
                    "baseline": baseline.partition("/")[0],
                    "baseline_ns": baseline_ns,
                    "candidate_ns": times[candidate],
                    "ratio": baseline_ns / times[candidate],
                }
            )
    return comparisons


def violates_limits(comparison: Comparison, limits: Limits) -> bool:
    added_ns = comparison["candidate_ns"] - comparison["baseline_ns"]
    return comparison["ratio"] < limits["min_worst_ratio"] or 0 < limits["max_added_ns"] < added_ns


def compute_score(
    case: Case, candidate: str, target: Target, comparisons: list[Comparison]
) -> Score:
    score: Score = {
        "benchmark": case["benchmark"],
        "candidate": candidate,
        "status": "not run",
        "unit": case["unit"],
        "target": target,
        "comparisons": comparisons,
    }
    if not comparisons:
        return score
    score["baseline_ns"] = geometric_mean(each["baseline_ns"] for each in comparisons)
    score["candidate_ns"] = geometric_mean(each["candidate_ns"] for each in comparisons)
    score["ratio"] = score["baseline_ns"] / score["candidate_ns"]
    score["worst_ratio"] = min(each["ratio"] for each in comparisons)
    if score["ratio"] < target["min_mean_ratio"] or any(
        violates_limits(each, target) for each in comparisons
    ):
        score["status"] = "missed"
    elif target["min_mean_ratio"] or target["min_worst_ratio"] or target["max_added_ns"]:
        score["status"] = "met"
    else:
        score["status"] = ""
    return score


def list_candidates(cases: list[Case]) -> Iterator[tuple[Target, str, str, str]]:
    """Yields (target, display name, key without its build, thread count) for one benchmark."""
    thread_counts = {key.rpartition("/")[2] for case in cases for key in case["ns"]}
    for target in cases[0]["targets"]:
        for interface in cases[0]["interfaces"]:
            for threads in sorted(thread_counts or {"1"}, key=int):
                name = f"{interface}, {target['variant'] or target['level']}"
                name += "" if threads == "1" else f", {threads} threads"
                yield target, name, f"{interface}/{target['variant']}/{threads}", threads


def evaluate_targets(all_cases: Iterable[Case]) -> list[Score]:
    """ISA levels that select the same variant share one score."""
    scores: dict[str, Score] = {}
    for cases in group_by_benchmark(all_cases):
        for target, name, key, threads in list_candidates(cases):
            baselines = [f"{baseline}//{threads}" for baseline in target["baselines"]]
            comparisons = compare_cases(cases, f"tamis {key}", baselines)
            identity = json.dumps([cases[0]["benchmark"], name, {**target, "level": ""}])
            scores.setdefault(identity, compute_score(cases[0], name, target, comparisons))
    return list(scores.values())


def evaluate_builds(all_cases: Iterable[Case]) -> list[Score]:
    """Scores each benchmark's candidates against the same implementation in the old build."""
    scores = []
    for cases in group_by_benchmark(all_cases):
        candidates = {key: (target, name) for target, name, key, _ in list_candidates(cases)}
        for key, (target, name) in candidates.items():
            if comparisons := compare_cases(cases, f"tamis {key}", [f"old {key}"]):
                regression: Target = {
                    **target,
                    "baselines": ["old build"],
                    "min_mean_ratio": MIN_BUILD_RATIO,
                    "min_worst_ratio": 0,
                    "max_added_ns": 0,
                }
                scores.append(compute_score(cases[0], name, regression, comparisons))
    return scores


def require_times(all_cases: Iterable[Case], requires_candidates: bool) -> None:
    """Raises if no case of a benchmark timed an implementation that its targets need here."""
    errors = []
    for cases in group_by_benchmark(all_cases):
        first = cases[0]
        targets = [target for target in first["targets"] if target["variant"]]
        expected = {name for target in targets for name in target["baselines"]}
        if targets and requires_candidates:
            expected |= {f"tamis {interface}" for interface in first["interfaces"]}
        timed = {key.partition("/")[0] for case in cases for key in case["ns"]}
        if missing := sorted(expected - timed - set(first["unsupported_baselines"])):
            errors.append(f"no case of {first['benchmark']!r} has a time for {missing}")
    if errors:
        raise ValueError("; ".join(errors))


def check_scores(scores: Iterable[Score]) -> bool:
    """Returns whether every evaluated target is met. Raises if none was evaluated."""
    statuses = {score["status"] for score in scores}
    if not statuses & {"met", "missed"}:
        raise ValueError("--check evaluated no target: none with a limit ran")
    return "missed" not in statuses
