"""The report claims only what passing tests showed."""

import json
import tempfile
import unittest
from pathlib import Path

from tools.evidence import build_events, logs, report

VARIANTS = [logs.Variant("count", name) for name in ["avx512", "neon", "portable"]]


def format_log(digest="ab", **cases):
    lines = [f"evidence kernel=count variant={name} cases={n}" for name, n in cases.items()]
    return "\n".join(["[ RUN      ] Count.CommonSeeds", f"digest kernel=count {digest}", *lines])


class Evidence(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a b%20")))
        self.events = []
        self.add_result("//:native", [], format_log(portable=1000))
        self.add_result("//:arm", ["emulated"], format_log(portable=20, neon=30))

    def add_result(self, label, tags, text, status="PASSED"):
        file = self.directory / str(len(self.events))
        file.write_text(text)
        outputs = [
            {"name": "test.xml", "uri": "file:///unused"},
            {"name": "test.log", "uri": file.as_uri()},
        ]
        self.events += [
            {"id": {"targetConfigured": {"label": label}}, "configured": {"tag": tags}},
            {
                "id": {"testResult": {"label": label}},
                "testResult": {"status": status, "testActionOutput": outputs},
            },
        ]

    def parse_events(self):
        return build_events.parse_build_events(map(json.dumps, self.events))

    def expect_report(self, verified, *lines):
        text, is_complete = report.format_report(VARIANTS, self.parse_events().test_results)
        actual = [" ".join(line.split()) for line in text.splitlines()]
        self.assertEqual(actual[-1], f"{verified} of 3 variants verified")
        self.assertEqual(is_complete, verified == 3)
        for line in lines:
            self.assertIn(line, actual)

    def test_cases_are_summed_by_platform(self):
        self.add_result("//:arm2", ["emulated"], format_log(neon=1200))
        self.add_result("//:bochs", ["bochs", "emulated"], format_log(avx512=7))
        self.expect_report(
            3,
            "count avx512 - - 7 in 1",
            "count neon - 1,230 in 2 -",
            "count portable 1,000 in 1 20 in 1 -",
        )

    def test_a_variant_that_did_not_run(self):
        self.expect_report(2, "count avx512 - - - DID NOT RUN")

    def test_no_cases_are_no_run(self):
        self.add_result("//:bochs", ["bochs"], format_log(avx512=0))
        self.expect_report(2, "count avx512 - - - DID NOT RUN")

    def test_a_failure_is_not_outweighed_by_passes(self):
        self.add_result("//:bochs", ["bochs"], format_log(avx512=7))
        self.add_result("//:other", ["bochs"], format_log(avx512=9), status="TIMEOUT")
        self.expect_report(0, "count avx512 - - 7 in 1", "//:other: TIMEOUT")

    def test_different_bits(self):
        self.add_result("//:bochs", ["bochs"], format_log("cd", avx512=7))
        self.expect_report(
            0, "count gives different bits:", "ab in //:native //:arm", "cd in //:bochs"
        )

    def test_a_target_that_did_not_build_counts_as_failed(self):
        self.events = [
            {"id": {kind: {"label": label}}, **payload}
            for kind, label, payload in [
                ("targetCompleted", "//:passed", {"completed": {"success": True}}),
                ("testSummary", "//:passed", {"testSummary": {"overallStatus": "PASSED"}}),
                ("testSummary", "//:failed", {"testSummary": {"overallStatus": "FAILED"}}),
                ("targetCompleted", "//:unbuilt", {"completed": {}}),
                ("testSummary", "//:unbuilt", {"aborted": {}}),
                ("targetConfigured", "//:unanalyzed", {"aborted": {"reason": "ANALYSIS_FAILURE"}}),
                ("targetCompleted", "//:incompatible", {"aborted": {"reason": "SKIPPED"}}),
            ]
        ]
        results = self.parse_events()
        self.assertEqual(results.passed_labels, {"//:passed"})
        self.assertEqual(results.failed_labels, {"//:failed", "//:unbuilt", "//:unanalyzed"})

    def test_the_tables_of_both_architectures_merge(self):
        tables = [self.directory / "x86", self.directory / "arm"]
        tables[0].write_text("count avx512\ncount portable\n")
        tables[1].write_text("count neon\ncount portable\n")
        self.assertEqual(logs.read_variants(tables), VARIANTS)


if __name__ == "__main__":
    unittest.main()
