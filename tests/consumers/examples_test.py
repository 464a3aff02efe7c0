"""Compiles and runs each C and C++ example of the manual against the vendored pair."""

import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

OBJECT = sys.argv.pop()
COMPILERS = {"c": ["gcc", "-xc", "-std=c99"], "cpp": ["g++", "-xc++", "-std=c++20"]}
FLAGS = ["-pedantic", "-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers"]
# An example, and perhaps a block of what it prints.
BLOCK = re.compile(
    r"^ *```(c|cpp|c\+\+) *\n(.*?)^ *```(?:\s*```text\n(.*?)^```)?",
    re.DOTALL | re.IGNORECASE | re.MULTILINE,
)


def examples():
    for page in sorted([*Path().glob("*.md"), *Path("docs").glob("*.md")]):
        text = page.read_text()
        for block in BLOCK.finditer(text):
            line = text.count("\n", 0, block.start(2)) + 1
            yield page, line, "c" if block[1].lower() == "c" else "cpp", block[2], block[3]


class ExamplesTest(unittest.TestCase):
    def run_command(self, *command, **options):
        result = subprocess.run(command, capture_output=True, text=True, **options)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def test_every_example_builds_and_succeeds(self):
        program = Path(os.environ["TEST_TMPDIR"], "example")
        found = list(examples())
        self.assertTrue(found)
        for page, line, language, code, expected in found:
            with self.subTest(f"{page}:{line}"):
                self.run_command(
                    *[*COMPILERS[language], *FLAGS, "-Itests/vendor", "-o", program],
                    *["-", "-xnone", OBJECT, "-lm"],
                    input=f'#line {line} "{page}"\n{code}',
                )
                printed = self.run_command(program)
                if expected is not None:
                    self.assertEqual(printed, expected)


if __name__ == "__main__":
    unittest.main()
