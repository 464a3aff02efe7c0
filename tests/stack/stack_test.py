"""Each public function uses at most 64 KiB of stack, on every variant.

Usage: stack_test.py COMPILER FLAG...
"""

import re
import sys
import tempfile
import unittest
from pathlib import Path

from tests.stack.call_graph import CallGraph, compile_sections

COMPILER = [*sys.argv[1:], "-std=c++20", "-I."]
LIMIT = 64 << 10
MAX_DEPTH = int(re.search(r"TAMIS_MAX_DEPTH (\d+)", Path("kernels/arrow/api.h").read_text())[1])


def find_deepest_chains(source):
    graph = CallGraph(
        compile_sections(COMPILER, source),
        is_entry_point=lambda symbol: symbol.startswith("tamis_"),
        # Only the Arrow layer recurses: once for each level of a column.
        get_recursion_limit=lambda symbol: MAX_DEPTH if "5arrow" in symbol else 0,
    )
    return {name: graph.find_deepest_chain(name) for name in sorted(graph.entry_points)}


def measure_snippet(code):
    with tempfile.TemporaryDirectory() as directory:
        source = Path(directory, "snippet.cc")
        source.write_text("void consume(char*);\n" + code)
        return find_deepest_chains(source)["tamis_run"].size


class StackTest(unittest.TestCase):
    def test_library_is_within_limit(self):
        chains = find_deepest_chains(Path("kernels/unity.cc"))
        self.assertIn("tamis_sum_update", chains)
        for name, chain in chains.items():
            print(f"{chain.size:6} {name}")
            with self.subTest(name):
                self.assertLessEqual(chain.size, LIMIT, "\n".join(dict.fromkeys(chain.functions)))

    def test_frames_behind_a_function_table_are_counted(self):
        size = measure_snippet("""
            static void run_small() {}
            static void run_large() { char buffer[40000]; consume(buffer); }
            void (*table[])() = {run_small, run_large};
            extern "C" void tamis_run(int i) { char buffer[40000]; table[i](); consume(buffer); }
        """)
        self.assertTrue(80_000 < size < 81_000, size)

    def test_recursive_frames_are_counted(self):
        code = """
            namespace %s {
            void visit(int n) { char buffer[2000]; if (n) visit(n - 1); consume(buffer); }
            }
            extern "C" void tamis_run(int n) { %s::visit(n); }
        """
        self.assertGreater(measure_snippet(code % ("arrow", "arrow")), 2000 * MAX_DEPTH)
        with self.assertRaisesRegex(ValueError, "no recursion limit"):
            measure_snippet(code % ("other", "other"))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
