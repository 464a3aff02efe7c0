"""A Bochs guest gets whichever libraries its programs load."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from tools.bochs.libraries import copy_libraries


class GuestLibrariesTest(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.guest = self.directory / "guest"
        self.guest.mkdir()
        self.link("libinner.so", "int inner(void) { return 0; }", "-shared")
        outer = "int inner(void); int outer(void) { return inner(); }"
        self.link("libouter.so", outer, "-shared", "-linner")
        self.link("program", "int outer(void); int main(void) { return outer(); }", "-louter")

    def link(self, name, source, *flags):
        command = [os.environ["CC"], "-fPIC", "-xc", "-", "-o", name, "-L.", "-Wl,-rpath,$ORIGIN"]
        subprocess.run([*command, *flags], input=source, text=True, cwd=self.directory, check=True)

    def test_copies_indirect_dependencies_and_the_loader(self):
        copy_libraries([self.directory / "program", Path(__file__)], self.guest)
        self.assertLessEqual(
            {"libouter.so", "libinner.so", "libc.so.6", "ld-linux-x86-64.so.2"},
            {path.name for path in (self.guest / "lib64").iterdir()},
        )

    def test_names_a_missing_library(self):
        (self.directory / "libinner.so").unlink()
        with self.assertRaisesRegex(OSError, r"libinner\.so"):
            copy_libraries([self.directory / "program"], self.guest)


if __name__ == "__main__":
    unittest.main()
