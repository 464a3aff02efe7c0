// Prepared selections: exhaustive small cases, limits and invalid arguments.

#include "tests/specs/compress_values/selection.h"

#include <gtest/gtest.h>

#include <vector>

#include "tests/harness/argument_test.h"
#include "tests/harness/driver.h"
#include "tests/harness/examples.h"
#include "tests/specs/common/large_inputs.h"
#include "tests/specs/compress_values.h"

namespace tamis::specs {
namespace {

TEST(SelectionExhaustive, AllMasksOfUpTo10Rows) {
  enumerate_cases(2046 * 16, 32, [](InputSource& source, uint64_t i) {
    const uint64_t word = 2 + i / 16;  // Its highest set bit marks the length.
    const auto length = static_cast<uint64_t>(std::bit_width(word)) - 1;
    const Mask mask{generate_random_bitmap(source, length)};
    mask.bits.set_bits(0, word, length);
    check_selection_of_mask(source, mask, length);
  });
}

TEST(SelectionExhaustive, AllTriplesOfRangesOf4Rows) {
  std::vector<tamis_range> all;
  for (uint64_t end = 0; end <= 4; ++end) {
    for (uint64_t begin = 0; begin <= end; ++begin) all.push_back({begin, end});
  }
  enumerate_cases(15 * 15 * 15 * 8, 32, [&](InputSource& source, uint64_t i) {
    const tamis_range ranges[] = {all[i / 8 % 15], all[i / 8 / 15 % 15], all[i / 8 / 225]};
    check_selection_of_ranges(source, ranges, 4);
  });
}

// Long runs are indexed as ranges, which must be joined across blocks of 4,096 rows.
TEST(Selection, RunsBesideBlockBoundaries) {
  constexpr uint64_t kLength = 2 * 4096 + 70;
  enumerate_cases(9 * 100, 25, [](InputSource& source, uint64_t i) {
    const Mask mask{generate_random_bitmap(source, kLength)};
    const bool is_dense = source.generate_one_in(2);
    mask.bits.fill(0, kLength, is_dense);
    mask.bits.fill(3800, 4095 + i / 100 % 3, !is_dense);
    mask.bits.fill(8191 + i / 300, kLength - source.generate_index(3), !is_dense);
    check_selection_of_mask(source, mask, kLength);
  });
}

// An indexed sparse selection must not scan its mask again, so it works after that is unmapped.
TEST(Selection, SparseIndexReplacesTheMask) {
  constexpr uint64_t kLength = 1 << 20;
  const GuardedArray<int32_t> values(kLength + 1);
  values[kLength] = 1;
  const GuardedPages pages(kLength / 8);
  pages.begin()[0] = 1;
  pages.begin()[kLength / 8 - 1] = 0x80;
  tamis_selection selection;
  tamis_selection_init(&selection, {{pages.begin(), 0}, {}}, kLength);
  uint8_t index[8];
  tamis_selection_build_index(&selection, index, sizeof index);
  pages.protect_range(pages.begin(), pages.end());

  int32_t out[3] = {};
  uint8_t byte = 0;
  const tamis_bits validity{reinterpret_cast<const uint8_t*>(values.data()), 0};
  expect_ok(tamis_select_column(&selection, values.data() + 1, 4, validity, out, {&byte, 0}, 2,
                                nullptr, nullptr));
  EXPECT_EQ(out[1], 1);
  expect_ok(tamis_select_strings(&selection, {TAMIS_INT32, values.data(), "x", 1}, 0, out, &byte,
                                 {2, 1}, nullptr, nullptr));
  EXPECT_EQ(byte, 'x');
}

TEST(Selection, RowsPast2To32) {
  if (is_sampling()) GTEST_SKIP() << "emulated only with TAMIS_TEST_LONG=1";
  const LargeMask large_mask;
  tamis_selection selection;
  tamis_selection_init(&selection, large_mask.get_mask(), LargeMask::kLength);
  uint8_t index[64];
  tamis_selection_build_index(&selection, index, sizeof index);
  uint64_t row = 0;
  tamis_range range{};
  EXPECT_EQ(tamis_selection_pop_rows(&selection, &row, 1), 1);
  EXPECT_EQ(row, k2To32 / 2);
  EXPECT_EQ(tamis_selection_pop_ranges(&selection, &range, 1), 1);
  EXPECT_EQ(range.begin, k2To32 + 1);
  EXPECT_EQ(range.end, k2To32 + 2);
}

using SelectionArguments = ArgumentTest;

TEST_F(SelectionArguments, OfRanges) {
  tamis_selection selection;
  const auto initialize = [&](tamis_range second, uint64_t length) {
    const tamis_range ranges[] = {{0, 2}, second};
    const tamis_status status = tamis_selection_init_ranges(&selection, ranges, 2, length, &error_);
    EXPECT_EQ(selection.count, 0);
    return status;
  };
  expect_error(initialize({3, 2}, 4), TAMIS_OUT_OF_RANGE, "ranges[1] (3 to 2)", 1);
  expect_error(initialize({3, 5}, 4), TAMIS_OUT_OF_RANGE, "exceeds length (4)", 1);
  expect_error(initialize({1, UINT64_MAX}, UINT64_MAX), TAMIS_OVERFLOW, "ranges[1]", 1);
  expect_error(tamis_selection_init_ranges(&selection, nullptr, 1, 4, &error_), TAMIS_INVALID,
               "ranges is NULL");
}

TEST_F(SelectionArguments, OfColumns) {
  tamis_selection all;
  tamis_selection_init(&all, {}, 4);
  const uint8_t values[4] = {1, 2, 3, 4};
  expect_error(tamis_select_values(&all, nullptr, 1, out_, 4, &error_), TAMIS_INVALID,
               "values is NULL");
  expect_error(tamis_select_values(&all, values, 1, nullptr, 4, &error_), TAMIS_INVALID,
               "out is NULL");
  expect_error(tamis_select_values(&all, out_, 1, out_, 4, &error_), TAMIS_INVALID,
               "out overlaps values");
  expect_error(tamis_select_bits(&all, {values, 0}, {}, 4, nullptr, &error_), TAMIS_INVALID,
               "out is NULL");
  expect_error(tamis_select_bits(&all, {out_, 0}, {out_, 0}, 4, nullptr, &error_), TAMIS_INVALID,
               "out overlaps values");
  expect_error(tamis_select_column(&all, values, 1, {values, 0}, out_, {}, 4, nullptr, &error_),
               TAMIS_INVALID, "out_validity is NULL");
  expect_error(
      tamis_select_column(&all, nullptr, 1, {values, 0}, out_, {out_ + 8, 0}, 4, nullptr, &error_),
      TAMIS_INVALID, "values is NULL");
  EXPECT_EQ(out_[0], 0);
}

TEST_F(SelectionArguments, OfAppendedStrings) {
  const GuardedBytes data(INT32_MAX);
  const GuardedBytes out_data(uint64_t{INT32_MAX} + 1);
  const tamis_range ranges[] = {{0, 1}, {0, 1}};
  tamis_selection twice;
  expect_ok(tamis_selection_init_ranges(&twice, ranges, 2, 1, nullptr));
  int32_t offsets[] = {0, 2};
  const tamis_strings strings{TAMIS_INT32, offsets, data.data(), data.size()};
  const auto append = [&](uint64_t first_offset, uint64_t capacity) {
    return tamis_select_strings(&twice, strings, first_offset, out_, out_data.data(), {2, capacity},
                                nullptr, &error_);
  };
  expect_error(append(5, 4), TAMIS_INVALID, "first_offset (5) exceeds capacity.bytes (4)");
  expect_error(append(5, 8), TAMIS_TOO_SMALL, "first_offset + the selected byte count (9)");
  expect_error(append(INT32_MAX - 3, out_data.size()), TAMIS_OVERFLOW, "TAMIS_INT32");
  expect_ok(append(INT32_MAX - 4, out_data.size()));
  offsets[1] = INT32_MAX;
  expect_error(tamis_select_strings_size(&twice, strings, nullptr, &error_), TAMIS_OVERFLOW,
               "TAMIS_INT32");
}

}  // namespace
}  // namespace tamis::specs
