"""tamis.h compiles before and after the other headers that define Arrow's C structs."""

import itertools
import os
import subprocess
import sys
import unittest
from pathlib import Path

DATA_INTERFACE = """
#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4
struct ArrowSchema { const char* format; void (*release)(struct ArrowSchema*); };
struct ArrowArray { long long length; void (*release)(struct ArrowArray*); };
"""
STREAM_INTERFACE = "struct ArrowArrayStream { void* private_data; };\n"
STATISTICS_KEY = '#define ARROW_STATISTICS_KEY_ROW_COUNT_EXACT "ARROW:row_count:exact"\n'


def add_guard(macro, text):
    return f"#ifndef {macro}\n#define {macro}\n{text}#endif\n"


def add_flag_guard(text):
    return f"#ifndef ARROW_FLAG_DICTIONARY_ORDERED\n{text}#endif\n"


GUARDED_STREAM = add_guard("ARROW_C_STREAM_INTERFACE", STREAM_INTERFACE)

# Each stand-in has the guards of the real header, and abridged structs.
STAND_INS = {
    "arrow_abi": add_guard("ARROW_C_DATA_INTERFACE", DATA_INTERFACE + STATISTICS_KEY)
    + GUARDED_STREAM
    + "extern char key[sizeof ARROW_STATISTICS_KEY_ROW_COUNT_EXACT];\n",
    "nanoarrow_and_duckdb": add_flag_guard(
        add_guard("ARROW_C_DATA_INTERFACE", DATA_INTERFACE) + GUARDED_STREAM
    ),
    "older_duckdb": add_flag_guard(DATA_INTERFACE + STREAM_INTERFACE),
    "specification": add_guard("ARROW_C_DATA_INTERFACE", DATA_INTERFACE) + GUARDED_STREAM,
}

PROGRAM = """
extern struct ArrowSchema schema;
extern struct ArrowArray array;
extern char sizes[sizeof schema + sizeof array + sizeof(struct ArrowArrayStream)];
int run_filter(struct ArrowSchema* s, struct ArrowArray* a);
int run_filter(struct ArrowSchema* s, struct ArrowArray* a) {
  const PREFIX_column column = {s, a};
  return PREFIX_arrow_filter(column, column, NULL, column, NULL) + ARROW_FLAG_NULLABLE;
}
"""

COMPILERS = [["gcc", "-xc", "-std=c99"], ["clang++", "-xc++", "-std=c++20"]]
VENDOR_TOOL = sys.argv.pop()


class IncludeOrderTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.directory = Path(os.environ["TEST_TMPDIR"])
        for prefix in ["tamis", "one", "two"]:
            command = [VENDOR_TOOL, cls.directory / prefix, f"--prefix={prefix}"]
            subprocess.run(command, check=True)

    def assert_compiles(self, headers, prefixes):
        source = "#include <stdint.h>\n" + "".join(headers)
        for prefix in prefixes:
            source += PROGRAM.replace("PREFIX", prefix).replace("run_", f"run_{prefix}_")
        flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only", "-I", self.directory]
        for compiler in COMPILERS:
            result = subprocess.run(
                [*compiler, *flags, "-"], input=source, text=True, capture_output=True, check=False
            )
            self.assertEqual(result.returncode, 0, result.stderr)

    def test_either_order_with_another_header(self):
        for name, stand_in in STAND_INS.items():
            for headers in itertools.permutations(['#include "tamis/tamis.h"\n', stand_in]):
                with self.subTest(name, is_tamis_first=headers[1] == stand_in):
                    self.assert_compiles(headers, ["tamis"])

    def test_two_prefixed_copies_around_another_header(self):
        for index in range(3):
            headers = ['#include "one/tamis.h"\n', '#include "two/tamis.h"\n']
            headers.insert(index, STAND_INS["nanoarrow_and_duckdb"])
            with self.subTest(index=index):
                self.assert_compiles(headers, ["one", "two"])


if __name__ == "__main__":
    unittest.main()
