#include "tests/arrow/aggregate_comparison.h"
#include "tests/arrow/aggregate_properties.h"
#include "tests/arrow/streams/check.h"

namespace tamis::arrow_test {
namespace {

// Every function is compared with the reference, on the input rows, and with Arrow C++ where that
// has it. The counts say which columns can be summed.
Oracle check_sums(const ArrayPtr& column, harness::Random& random) {
  InputSource source(random.generate_word());
  const bool is_summed = check_aggregates(source, Exported(*column));
  const bool has_arrow_sum = compare_aggregates(column, random).contains("sum");
  if (has_arrow_sum) return Oracle::kArrowKernel;
  return is_summed ? Oracle::kInputRows : Oracle::kNone;
}

const bool kIsRegistered = register_check("sum, with the other aggregates", check_sums);

}  // namespace
}  // namespace tamis::arrow_test
