// Nested layouts: every small mask, and the arguments that the generated cases do not reach.

#include <gtest/gtest.h>

#include <string>

#include "tests/harness/driver.h"
#include "tests/specs/compress_values.h"
#include "tests/specs/compress_values/nested.h"

namespace tamis::specs {
namespace {

TEST(NestedLayouts, EveryMaskOfUpTo7Rows) {
  InputSource source(1);
  for (uint64_t length = 0; length <= 7; ++length) {
    for (uint64_t bits = 0; bits < uint64_t{1} << length; ++bits) {
      const Mask mask = {generate_random_bitmap(source, length)};
      for (uint64_t row = 0; row < length; ++row) mask.bits.set(row, (bits >> row & 1) != 0);
      check_nested_layouts(source, mask, length);
    }
  }
}

class NestedArguments : public testing::Test {
 public:
  NestedArguments() { tamis_selection_init(&rows, {}, 1); }

  void expect_failure(tamis_status status, const std::string& message,
                      tamis_status expected = TAMIS_INVALID) {
    EXPECT_EQ(status, expected);
    EXPECT_TRUE(std::string(error.message).contains(message)) << error.message;
  }

  tamis_selection rows;
  tamis_selection child;
  tamis_error error = {};
  int32_t in[4] = {1, 1};
  int32_t out[4] = {};
  uint8_t scratch[96];
};

TEST_F(NestedArguments, OfLists) {
  expect_failure(tamis_select_lists(&rows, TAMIS_UINT32, in, 2, 0, out, scratch, &child, &error),
                 "offset_type must be TAMIS_INT32 or TAMIS_INT64, got TAMIS_UINT32");
  expect_failure(
      tamis_select_lists(&rows, TAMIS_INT32, nullptr, 2, 0, out, scratch, &child, &error),
      "offsets is NULL");
  expect_failure(tamis_select_lists(&rows, TAMIS_INT32, in, 2, 0, nullptr, scratch, &child, &error),
                 "out_offsets is NULL");
  expect_failure(tamis_select_lists(&rows, TAMIS_INT32, in, 2, 0, out, nullptr, &child, &error),
                 "scratch is NULL");
  expect_failure(tamis_select_list_views(&rows, TAMIS_INT32, in, nullptr, 2, 0, out, out + 2,
                                         scratch, &child, &error),
                 "sizes is NULL");
  expect_failure(tamis_select_list_views(&rows, TAMIS_INT32, in, in, 2, 0, out, nullptr, scratch,
                                         &child, &error),
                 "out_sizes is NULL");
  expect_failure(tamis_select_fixed_size_lists(&rows, 2, nullptr, &child, &error),
                 "scratch is NULL");
  tamis_selection_init(&rows, {}, 2);
  expect_failure(tamis_select_fixed_size_lists(&rows, uint64_t{1} << 63, scratch, &child, &error),
                 "overflows 64 bits", TAMIS_OVERFLOW);
}

TEST_F(NestedArguments, OfUnions) {
  const int8_t type_id = 0;
  expect_failure(tamis_select_union_child(nullptr, in, 1, 0, 2, 0, scratch, &child, &error),
                 "type_ids is NULL");
  expect_failure(tamis_select_union_child(&type_id, nullptr, 1, 0, 2, 0, scratch, &child, &error),
                 "offsets is NULL");
  expect_failure(tamis_select_union_child(&type_id, in, 1, 0, 2, 0, nullptr, &child, &error),
                 "scratch is NULL");
}

TEST_F(NestedArguments, OfRunEnds) {
  const auto select_runs = [&](tamis_run_ends runs, void* out_ends, void* memory) {
    return tamis_select_run_ends(&rows, runs, 0, out_ends, 1, nullptr, memory, &child, &error);
  };
  expect_failure(select_runs({TAMIS_INT8, in, 1, 0}, out, scratch), "got TAMIS_INT8");
  expect_failure(select_runs({TAMIS_UINT8, in, 1, 0}, out, scratch), "got TAMIS_UINT8");
  expect_failure(select_runs({TAMIS_INT32, in, 0, 0}, out, scratch), "runs.count (0)");
  expect_failure(select_runs({TAMIS_INT32, in, 1, UINT64_MAX}, out, scratch), "cannot cover");
  expect_failure(select_runs({TAMIS_INT32, in, 1, 1}, out, scratch), "run_ends[0] (1)");
  expect_failure(select_runs({TAMIS_INT32, nullptr, 1, 0}, out, scratch), "runs.ends is NULL");
  expect_failure(select_runs({TAMIS_INT32, in, 1, 0}, nullptr, scratch), "out_ends is NULL");
  expect_failure(select_runs({TAMIS_INT32, in, 1, 0}, out, nullptr), "scratch is NULL");
}

TEST_F(NestedArguments, OfViews) {
  tamis_array views = {.type = TAMIS_BINARY, .length = 1, .data = in};
  expect_failure(tamis_views_check(&views, &error), "got TAMIS_BINARY");
  views.type = TAMIS_BINARY_VIEW;
  tamis_view_buffer buffer = {nullptr, 1, 2, 0};
  expect_failure(tamis_views_compact(&views, &buffer, nullptr, nullptr, &error), "out is NULL");
  expect_failure(tamis_views_compact(&views, &buffer, out, nullptr, &error), "buffer.data is NULL");
  buffer.data = scratch;
  expect_failure(tamis_views_compact(&views, &buffer, out, nullptr, &error), "buffer.size (2)");
}

TEST(NestedLayouts, OffsetsPast32Bits) {
  constexpr int64_t kBase = int64_t{1} << 40;
  const int64_t offsets[] = {kBase, kBase + 1, kBase + 3, kBase + 5};
  const uint8_t mask = 0b101;
  tamis_selection rows;
  tamis_selection_init(&rows, {{&mask, 0}, {}}, 3);
  int64_t out[3];
  uint8_t scratch[128];
  ASSERT_EQ(tamis_select_lists(&rows, TAMIS_INT64, offsets, 2 * kBase, kBase, out, scratch, &rows,
                               nullptr),
            TAMIS_OK);
  EXPECT_EQ(out[2], kBase + 3);
  uint64_t items[4] = {};
  ASSERT_EQ(tamis_selection_pop_rows(&rows, items, 4), 3U);
  EXPECT_EQ(items[1], kBase + 3);
}

}  // namespace
}  // namespace tamis::specs
