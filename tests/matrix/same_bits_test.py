"""Every variant, on every platform, gives the same bits for the same inputs.

PROGRAMS names conformance tests. Each hashes all its results for a common set of seeds.
"""

import os
import subprocess
import unittest
from pathlib import Path

from tools.evidence import logs


def run_common_seeds(program):
    # Bazel's other variables would have each program report as if it were this test.
    env = {name: os.environ[name] for name in ["PATH", "TEST_TMPDIR"]}
    command = [program, "--gtest_filter=*.CommonSeeds"]
    done = subprocess.run(command, env=env, stdout=subprocess.PIPE, errors="replace")
    if done.returncode != 0:
        raise AssertionError(f"{program} failed:\n{done.stdout}")
    return logs.Run(program, done.stdout)


class SameBits(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.runs = [run_common_seeds(program) for program in os.environ["PROGRAMS"].split()]

    def test_digests_agree(self):
        problems = logs.find_digest_mismatches(self.runs)
        self.assertFalse(problems, "\n".join(problems))

    def test_every_variant_went_into_a_digest(self):
        compared = {
            variant
            for run in self.runs
            for variant in run.parse_case_counts()
            if variant.kernel in dict(run.parse_digests())
        }
        shipped = logs.read_variants(Path("tests/matrix").glob("variants_*.txt"))
        self.assertEqual(compared, set(shipped))


if __name__ == "__main__":
    unittest.main()
