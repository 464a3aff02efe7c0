#include <arrow/array/builder_primitive.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>

#include "tests/arrow/streams/check.h"

namespace tamis::arrow_test {
namespace {

Oracle check_filter(const ArrayPtr& column, harness::Random& random) {
  Oracle oracle = Oracle::kArrowKernel;
  for (const uint64_t true_eighths : {0, 1, 4, 7, 8}) {
    arrow::BooleanBuilder builder;
    std::vector<int64_t> rows;
    for (int64_t row = 0; row < column->length(); ++row) {
      const bool is_true = random.generate_index(8) < true_eighths;
      if (is_true) rows.push_back(row);
      require_ok(is_true || row % 3 != 0 ? builder.Append(is_true) : builder.AppendNull());
    }
    const ArrayPtr mask = get_value(builder.Finish());
    const arrow::Result<arrow::Datum> expected = arrow::compute::Filter(column, mask);
    if (expected.status().IsNotImplemented()) oracle = Oracle::kInputRows;
    for (const uint32_t flags : {0U, uint32_t{TAMIS_FILTER_HAND_OVER}}) {
      const ArrayPtr actual = filter_array(*column, *mask, flags);
      require_rows(*actual, *column, rows);
      if (oracle == Oracle::kArrowKernel) require_equal(*actual, *get_value(expected).make_array());
    }
  }
  return oracle;
}

const bool kIsRegistered = register_check("filter", check_filter);

}  // namespace
}  // namespace tamis::arrow_test
