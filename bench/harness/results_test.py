import json
import unittest
from typing import Any

from bench.harness import results, tables


def make_target(**fields: Any) -> Any:
    limits = {"min_mean_ratio": 0, "min_worst_ratio": 0, "max_added_ns": 0}
    return {"baselines": ["a", "b"], "level": "best", "variant": "avx2"} | limits | fields


def make_cases(targets: list[Any], *all_times: dict[str, float]) -> list[Any]:
    common = {"benchmark": "sum", "unit": "row", "interfaces": ["C"], "targets": targets}
    return [common | {"name": f"case {i}", "ns": times} for i, times in enumerate(all_times)]


def evaluate(*targets: Any) -> list[results.Score]:
    """The ratios are 8 against baseline b and 0.5 against baseline a, so their mean is 2."""
    first = {"tamis C/avx2/1": 100.0, "a//1": 900, "b//1": 800}
    second = {"tamis C/avx2/1": 100.0, "a//1": 50}
    return results.evaluate_targets(make_cases(list(targets), first, second))


class TargetTest(unittest.TestCase):
    def assert_status(self, expected: str, **fields: Any) -> None:
        self.assertEqual([s["status"] for s in evaluate(make_target(**fields))], [expected])

    def test_each_case_uses_its_fastest_baseline(self) -> None:
        [score] = evaluate(make_target())
        self.assertEqual([each["baseline"] for each in score["comparisons"]], ["b", "a"])
        self.assertAlmostEqual(score["ratio"], 2)
        self.assertEqual(score["worst_ratio"], 0.5)

    def test_each_limit_can_be_met_and_missed(self) -> None:
        self.assert_status("")
        self.assert_status("met", min_mean_ratio=1.99, min_worst_ratio=0.5, max_added_ns=50)
        self.assert_status("missed", min_mean_ratio=2.01)
        self.assert_status("missed", min_mean_ratio=1, min_worst_ratio=0.51)
        self.assert_status("missed", max_added_ns=49)

    def test_a_missing_level_or_baseline_is_not_run(self) -> None:
        self.assert_status("not run", min_mean_ratio=1, level="avx512", variant="")
        self.assert_status("not run", min_mean_ratio=1, baselines=["c"])

    def test_levels_with_one_variant_count_once(self) -> None:
        scores = evaluate(
            make_target(min_mean_ratio=1),
            make_target(min_mean_ratio=1, level="avx2"),
            make_target(min_mean_ratio=3),
            make_target(min_mean_ratio=1, level="avx512", variant=""),
        )
        self.assertEqual(tables.format_summary(scores), "1 of 2 targets met")
        self.assertFalse(results.check_scores(scores))

    def test_a_build_may_be_five_percent_slower(self) -> None:
        for old_ns, expected in [(96, "met"), (94, "missed")]:
            times = {"tamis C/avx2/1": 100.0, "old C/avx2/1": old_ns}
            [score] = results.evaluate_builds(make_cases([make_target()], times))
            self.assertEqual(score["status"], expected)

    def test_parsing_skips_failed_cases(self) -> None:
        runs = [
            {"label": json.dumps({"name": "good"}), "real_time": 5, "a//1": 2},
            {"error_occurred": True},
        ]
        expected = [{"name": "good", "ns": {"a//1": 2}}]
        self.assertEqual(results.parse_cases({"benchmarks": runs}), expected)


if __name__ == "__main__":
    unittest.main()
