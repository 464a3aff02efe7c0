// Against Arrow C++: it validates every output, and its own take gives the expected rows.

#include "tests/arrow/take_arrow_cpp.h"

#include <arrow/compute/api_vector.h>
#include <arrow/compute/initialize.h>
#include <arrow/datum.h>
#include <gtest/gtest.h>

#include "tests/arrow/reading.h"
#include "tests/arrow/tree.h"

namespace tamis::arrow_test {
namespace {

// Null rows are skipped, since a union can store a null in any child.
std::vector<std::string> get_row_texts(const arrow::Array& array,
                                       const std::vector<int64_t>& rows) {
  std::vector<std::string> texts = row_texts(Exported(array));
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] < 0 && texts.at(i).ends_with("null")) texts[i].clear();
  }
  return texts;
}

TEST(ArrowCppTake, TakesRandomColumnsAlike) {
  require_ok(arrow::compute::Initialize());
  constexpr int kSeedCount = 3000;
  int compared_count = 0;
  for (int seed = 0; seed < kSeedCount; ++seed) {
    SCOPED_TRACE(seed);
    InputSource source(seed);
    const TreePtr tree = random_tree(source, random_row_count(source), {.is_unusual = false});
    // Arrow C++ rejects nested run-end encoding.
    const ArrayPtr values = arrow::ImportArray(&tree->array, &tree->schema).ValueOr(nullptr);
    if (values == nullptr) continue;
    harness::Random random = source.make_random();
    const int64_t row_count = values->length();
    const std::vector<int64_t> rows = generate_rows(random, row_count / 2 + 1, row_count);
    const ArrayPtr indices = make_indices(rows);
    const ArrayPtr actual = take_chunks(
        seed % 2 == 0
            ? arrow::ArrayVector{values}
            : arrow::ArrayVector{values->Slice(0, row_count / 3), values->Slice(row_count / 3)},
        *indices, seed % 3 == 0 ? TAMIS_TAKE_HAND_OVER : 0);
    ASSERT_NO_THROW(require_ok(actual->ValidateFull())) << *values->type();
    const arrow::Result<arrow::Datum> expected = arrow::compute::Take(values, indices);
    if (expected.status().IsNotImplemented()) continue;
    ASSERT_EQ(get_row_texts(*actual, rows), get_row_texts(*get_value(expected).make_array(), rows))
        << *values->type();
    ++compared_count;
  }
  EXPECT_GT(compared_count, kSeedCount / 2);
}

}  // namespace
}  // namespace tamis::arrow_test
