import re
import unittest

from tools.adequacy import rules
from tools.registry.sources import read_sources

SOURCE = """\
#define LIMIT (a < b)
constexpr int kSize = 4 + 4;
int total(const int* items, int count) {
  if (items == nullptr) return fail(error, "a + b");
  int sum = 0;  // a - b;
  for (int i = 0; i < count; ++i)
    sum += items[i] &
           kMask;
  return sum >> shift;
}
"""


def changes(source):
    return {(mutant.line, mutant.now) for mutant in rules.mutants_of("file.cc", source)}


class RulesTest(unittest.TestCase):
    def test_only_code_that_runs_is_changed(self):
        self.assertEqual(
            changes(SOURCE),
            {
                (4, "items != nullptr"),
                (4, "false"),
                (5, "(0 + 1)"),
                (6, "i <= count"),
                (7, "sum += items[i]"),
                (7, "sum -= items[i] & kMask"),
                (7, "0"),
                (9, "sum >> 1 >> shift"),
            },
        )

    def test_every_rule_matches_an_expression_of_the_kernels(self):
        expressions = "\n".join(
            {m.was for file, text in read_sources().items() for m in rules.mutants_of(file, text)}
        )
        unmatched = [
            pattern for _, pattern, _ in rules.RULES if not re.search(pattern, expressions)
        ]
        self.assertEqual(unmatched, [])

    def test_the_choice_survives_an_edit_elsewhere(self):
        def keys(source):
            return [m.key for m in rules.choose(list(rules.mutants_of("file.cc", source)), 3)]

        self.assertEqual(len(keys(SOURCE)), 3)
        self.assertEqual(keys(SOURCE), keys("// A new line.\n" + SOURCE.replace("total", "all")))

    def test_switches_keep_the_original_and_the_line_numbers(self):
        chosen = rules.choose(list(rules.mutants_of("file.cc", SOURCE)), 99)
        switched = rules.with_switches(SOURCE, dict(enumerate(chosen, start=1)))
        self.assertEqual(switched.count("is_on"), 5)
        self.assertEqual(
            switched.splitlines()[8],
            "  return (tamis_mutants::is_on(5) ? (sum >> 1 >> shift) : (sum >> shift));",
        )


if __name__ == "__main__":
    unittest.main()
