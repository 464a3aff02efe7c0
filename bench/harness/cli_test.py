import io
import os
import unittest
from contextlib import redirect_stderr, redirect_stdout
from typing import Any
from unittest import mock

from bench.harness import cli

TIMES = {"tamis C/avx2/1": 1.0, "loop//1": 3.0}


def make_target(*baselines: str, variant: str = "avx2", ratio: float = 2) -> dict[str, Any]:
    limits = {"min_mean_ratio": ratio, "min_worst_ratio": 0, "max_added_ns": 0}
    return {"baselines": list(baselines), "level": "best", "variant": variant} | limits


def run_command(
    command_line: str, *targets: dict[str, Any], times: dict[str, float] = TIMES
) -> tuple[object, str]:
    """Returns the exit status and stderr, with a mock timer that reports one case."""
    name = command_line.split()[0]
    case = {
        "benchmark": "sum",
        "name": "case",
        "unit": "row",
        "interfaces": ["C"],
        "targets": targets,
        "unsupported_baselines": ["NEON pairs"],
        "ns": times,
    }
    run = {"cases": [case], "failed_cases": [], "cpu": "", "variants": ""}
    with (
        mock.patch.dict(os.environ, TAMIS_COMMAND=name, TAMIS_COMPILER=""),
        mock.patch("sys.argv", command_line.split()),
        mock.patch.object(cli, "run_timer", return_value=run),
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()) as stderr,
    ):
        try:
            return cli.main(), stderr.getvalue()
        except SystemExit as error:
            return error.code, stderr.getvalue()


class ExitStatusTest(unittest.TestCase):
    def assert_error(self, result: tuple[object, str], expected_message: str) -> None:
        self.assertEqual(result[0], 2)
        self.assertIn(expected_message, result[1])

    def test_a_miss_fails_only_with_check(self) -> None:
        missed = make_target("loop", ratio=4)
        self.assertEqual(run_command("//bench", missed), (0, ""))
        self.assertEqual(run_command("//bench --check", missed), (1, ""))
        self.assertEqual(run_command("//bench/arrow:overhead", missed), (1, ""))

    def test_a_baseline_without_a_time_is_an_error(self) -> None:
        for command_line in ["//bench", "//bench --check", "//bench --check --filter=sum"]:
            result = run_command(command_line, make_target("loop", "misspelt"))
            self.assert_error(result, "no case of 'sum' has a time for ['misspelt']")

    def test_a_candidate_without_a_time_is_an_error(self) -> None:
        result = run_command("//bench", make_target("loop"), times={"loop//1": 3})
        self.assert_error(result, "has a time for ['tamis C']")

    def test_a_baseline_may_decline_the_filtered_cases_without_check(self) -> None:
        self.assertEqual(run_command("//bench --filter=sum", make_target("other")), (0, ""))

    def test_targets_for_another_cpu_are_skipped_but_do_not_satisfy_check(self) -> None:
        skipped = [make_target("NEON pairs"), make_target("other", variant="")]
        self.assertEqual(run_command("//bench --check", make_target("loop"), *skipped), (0, ""))
        self.assert_error(run_command("//bench --check", *skipped), "evaluated no target")

    def test_check_is_rejected_without_limits(self) -> None:
        self.assert_error(run_command("//bench --check --isa=avx2"), "--isa='avx2'")
        self.assert_error(run_command("//bench --check --baselines=loop"), "--baselines='loop'")
        self.assert_error(run_command("//bench:breadth --check"), "has none")

    def test_isa_disables_the_default_check_of_overhead(self) -> None:
        result = run_command("//bench/arrow:overhead --isa=avx2", make_target("loop", ratio=0))
        self.assertEqual(result, (0, ""))

    def test_compare_keeps_its_limit_with_isa(self) -> None:
        times = TIMES | {"old C/avx2/1": 0.5}
        result = run_command("//bench:compare old --check --isa=avx2", make_target(), times=times)
        self.assertEqual(result, (1, ""))


if __name__ == "__main__":
    unittest.main()
