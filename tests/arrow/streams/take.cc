#include <arrow/array/concatenate.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/type_traits.h>

#include <algorithm>

#include "tests/arrow/streams/check.h"
#include "tests/arrow/take_arrow_cpp.h"

namespace tamis::arrow_test {
namespace {

// NOLINTNEXTLINE(misc-no-recursion): types are trees
bool has_nested_dictionary(const arrow::DataType& type) {
  if (type.id() == arrow::Type::DICTIONARY)
    return static_cast<const arrow::DictionaryType&>(type).value_type()->num_fields() != 0;
  for (const auto& field : type.fields()) {
    if (has_nested_dictionary(*field->type())) return true;
  }
  return false;
}

// Three chunks, of which the middle one is a copy with its own dictionaries and view buffers.
// Copies of nested dictionaries would be concatenated, and Arrow C++ compares dictionaries too.
arrow::ArrayVector split_column(const ArrayPtr& column, harness::Random& random) {
  const auto first_end = static_cast<int64_t>(random.generate_index(column->length() + 1));
  std::vector<int64_t> middle_rows;
  for (int64_t row = first_end; row < (first_end + column->length() + 1) / 2; ++row)
    middle_rows.push_back(row);
  return {column->Slice(0, first_end),
          take_chunks({column}, *make_indices(middle_rows),
                      has_nested_dictionary(*column->type()) ? TAMIS_TAKE_HAND_OVER : 0),
          column->Slice(first_end + std::ssize(middle_rows))};
}

Oracle check_take(const ArrayPtr& column, harness::Random& random) {
  Oracle oracle = Oracle::kArrowKernel;
  for (const int64_t length :
       {int64_t{0}, int64_t{1}, 2 * column->length(), column->length() + 3}) {
    std::vector<int64_t> rows = generate_rows(random, length, column->length());
    if (length == 2 * column->length()) std::erase(rows, -1);
    const ArrayPtr indices = make_indices(rows);
    const arrow::Result<arrow::Datum> expected = arrow::compute::Take(column, indices);
    if (expected.status().IsNotImplemented()) oracle = Oracle::kInputRows;
    // Arrow C++ stores a null in a union's first child, even if that is not nullable.
    const bool is_comparable = oracle == Oracle::kArrowKernel &&
                               (indices->null_count() == 0 || !arrow::is_union(column->type_id()));
    for (const arrow::ArrayVector& chunks :
         {arrow::ArrayVector{column}, split_column(column, random)}) {
      for (const uint32_t flags : {0U, uint32_t{TAMIS_TAKE_HAND_OVER}}) {
        const ArrayPtr actual = take_chunks(chunks, *indices, flags);
        require_rows(*actual, *column, rows);
        if (is_comparable) require_equal(*actual, *get_value(expected).make_array());
      }
    }
  }
  return oracle;
}

const bool kIsRegistered = register_check("take", check_take);

}  // namespace
}  // namespace tamis::arrow_test
