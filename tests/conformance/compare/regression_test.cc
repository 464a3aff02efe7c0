// Known kinds of fault, each by its smallest input, and invalid arguments.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string_view>
#include <vector>

#include "tests/harness/argument_test.h"
#include "tests/harness/examples.h"
#include "tests/harness/float_environments.h"
#include "tests/specs/compare.h"

namespace tamis::specs {
namespace {

using spans::make_column;

// Returns one of T, F and N (null) for each row of the left operand.
std::string evaluate_to_text(const tamis_predicate& predicate) {
  uint8_t bits[8]{};
  uint8_t validity[8]{};
  const uint64_t length = predicate.left.array.length;
  expect_ok(tamis_compare(&predicate, 0, length, {}, {{bits, 0}, {validity, 0}}, nullptr));
  std::string text;
  for (uint64_t row = 0; row < length; ++row)
    text += "NFxT"[2 * int{reference::Bits{bits}[row]} + int{reference::Bits{validity}[row]}];
  return text;
}

TEST(CompareRegression, NullInAListOrABoundIsUnknown) {
  const std::array values{1, 5, 9};
  const std::array list{5, 9};
  const uint8_t first_only = 0b01;
  const tamis_operand left{make_column(values), false};
  const tamis_operand items{make_column(list, {&first_only, 0}), false};
  const tamis_operand five{make_column(std::span(list).first(1)), true};
  const tamis_operand null{{.type = TAMIS_NULL, .length = 1}, true};
  for_each_variant(kCompareSpec, [&] {
    EXPECT_EQ(evaluate_to_text({TAMIS_IN, 0, left, items, {}, nullptr}), "NTN");
    EXPECT_EQ(evaluate_to_text({TAMIS_NOT_IN, 0, left, items, {}, nullptr}), "NFN");
    EXPECT_EQ(evaluate_to_text({TAMIS_BETWEEN, 0, left, five, null, nullptr}), "FNN");
    EXPECT_EQ(evaluate_to_text({TAMIS_NOT_BETWEEN, 0, left, five, null, nullptr}), "TNN");
  });
}

TEST(CompareRegression, ZerosAndNansInBothOrders) {
  const std::array<double, 4> values{-NAN, -0.0, 0.0, NAN};
  const tamis_operand left{make_column(values), false};
  const tamis_operand zero{make_column(std::span(values).subspan(2, 1)), true};
  constexpr uint32_t kTotal = TAMIS_COMPARE_TOTAL_ORDER;
  for_each_variant(kCompareSpec, [&] {
    EXPECT_EQ(evaluate_to_text({TAMIS_LESS_EQUAL, 0, left, zero, {}, nullptr}), "FTTF");
    EXPECT_EQ(evaluate_to_text({TAMIS_NOT_EQUAL, 0, left, left, {}, nullptr}), "TFFT");
    EXPECT_EQ(evaluate_to_text({TAMIS_LESS, kTotal, left, zero, {}, nullptr}), "TTFF");
    EXPECT_EQ(evaluate_to_text({TAMIS_EQUAL, kTotal, left, left, {}, nullptr}), "TTTT");
  });
}

TEST(CompareRegression, SubnormalsAndNansInEveryFloatEnvironment) {
  std::vector<float> values(128, std::numeric_limits<float>::denorm_min());
  values[1] = std::numeric_limits<float>::signaling_NaN();
  const std::vector<float> zeros(128);
  for_each_float_environment(kCompareSpec, [&] {
    uint8_t out[16];
    expect_ok(spans::compare(values, TAMIS_GREATER, zeros, {}, {out, 0}));
    EXPECT_EQ(tamis_count({out, 0}, 128), 127);
    expect_ok(spans::compare(values, TAMIS_GREATER, 0.0F, {}, {out, 0}));
    EXPECT_EQ(tamis_count({out, 0}, 128), 127);
  });
}

TEST(CompareRegression, RowsBeyond32Bits) {
  const GuardedArray<int16_t> values(k2To32 + 128);
  values[k2To32 + 65] = 7;
  const int16_t scalar = 7;
  const tamis_predicate predicate{
      .comparison = TAMIS_EQUAL,
      .left = {make_column(std::span(values.data(), k2To32 + 128)), false},
      .right = {make_column(std::span(&scalar, 1)), true}};
  for_each_variant(kCompareSpec, [&] {
    const GuardedArray<uint64_t> out(2);
    expect_ok(tamis_compare(&predicate, k2To32, 128, {},
                            {{reinterpret_cast<uint8_t*>(out.data()), 0}, {}}, nullptr));
    out.expect({0, 2});
  });
}

TEST(CompareRegression, StringLengthsThatAreEqualIn32Bits) {
  const GuardedBytes bytes(k2To32 + 64);
  std::array<int64_t, 65> offsets{};
  offsets.fill(k2To32 + 1);
  offsets[0] = 0;
  const std::array<int64_t, 2> one_byte{0, 1};
  const std::span data(bytes.data(), bytes.size());
  const tamis_operand left{make_column(offsets, data), false};
  const tamis_operand right{make_column(one_byte, data), true};
  for_each_variant(kCompareSpec, [&] {
    EXPECT_EQ(evaluate_to_text({TAMIS_EQUAL, 0, left, right, {}, nullptr})[0], 'F');
    EXPECT_EQ(evaluate_to_text({TAMIS_GREATER, 0, left, right, {}, nullptr})[0], 'T');
  });
}

TEST(CompareRegression, ASparseSelectionReadsOnlyItsRows) {
  constexpr uint64_t kLength = 1 << 16;
  const GuardedBytes values(16 * kLength);
  const std::array<uint64_t, 2> zero{};
  const tamis_predicate predicate{
      .comparison = TAMIS_EQUAL,
      .left = {{.type = TAMIS_DECIMAL128, .length = kLength, .data = values.data()}, false},
      .right = {{.type = TAMIS_DECIMAL128, .length = 1, .data = zero.data()}, true}};
  for_each_variant(kCompareSpec, [&] {
    std::vector<uint8_t> mask(kLength / 8);
    mask[100] = mask[5000] = 4;
    const auto refine_mask = [&] {
      expect_ok(
          tamis_compare(&predicate, 0, kLength, {mask.data(), 0}, {{mask.data(), 0}, {}}, nullptr));
    };
    EXPECT_EQ(count_touched_pages(values, refine_mask), 2);
    EXPECT_EQ(spans::count(mask), 2);
  });
}

// Plain numbers take blocks of 65,536 rows, and then a partial word.
TEST(CompareRegression, LongColumnsWithDenseAndSparseSelections) {
  constexpr uint64_t kLength = 65536 + 129 * 64 + 8;
  std::vector<int64_t> values(kLength);
  for (uint64_t row = 7; row < kLength; row += 8) values[row] = 1;
  const std::vector<int8_t> bytes(values.begin(), values.end());
  for_each_variant(kCompareSpec, [&] {
    std::vector<uint8_t> mask(kLength / 8);
    expect_ok(spans::compare(bytes, TAMIS_LESS, 1, {}, {mask.data(), 0}));
    EXPECT_EQ(mask, std::vector<uint8_t>(kLength / 8, 0x7F));
    std::vector<uint8_t> expected(kLength / 8);
    for (size_t i = 0; i < mask.size(); ++i) {
      mask[i] = i % 8 == 7 || i + 1 == mask.size() ? 0x81 : 0;
      expected[i] = mask[i] & 0x80;
    }
    expect_ok(spans::compare(values, TAMIS_EQUAL, 1, {mask.data(), 0}, {mask.data(), 0}));
    EXPECT_EQ(mask, expected);
  });
}

// The loop loads 4 bytes of a bitmap for each index. Here the bitmap ends at a guard page.
TEST(CompareRegression, LookupsInALargeDictionaryStayInsideItsValidity) {
  constexpr uint64_t kEntryCount = 1003;
  constexpr uint64_t kOffset = 13;
  constexpr uint64_t kLength = 1024;
  const GuardedArray<uint8_t> validity((kOffset + kEntryCount) / 8);
  std::vector<int32_t> entries(kEntryCount);
  for (uint64_t i = 0; i < kEntryCount; ++i) {
    entries[i] = static_cast<int32_t>(i % 5);
    if (i % 3 != 1) validity[(kOffset + i) / 8] |= 1 << (kOffset + i) % 8;
  }
  const tamis_array dictionary = make_column(entries, {validity.data(), kOffset});
  const auto check_indices = [&]<class Index>(std::vector<Index> indices) {
    std::vector<uint8_t> selection(kLength / 8);
    std::vector<uint8_t> expected(kLength / 8);
    for (uint64_t row = 0; row < kEntryCount; ++row) {
      const uint64_t index = kEntryCount - 1 - row;
      indices[row] = static_cast<Index>(index);
      selection[row / 8] |= 1 << row % 8;
      if (index % 3 != 1 && index % 5 < 2) expected[row / 8] |= 1 << row % 8;
    }
    tamis_predicate predicate{.comparison = TAMIS_LESS,
                              .left = {make_column(indices), false},
                              .right = {make_column(std::span(entries).subspan(2, 1)), true}};
    predicate.left.array.dictionary = &dictionary;
    for_each_variant(kCompareSpec, [&] {
      std::vector<uint8_t> mask(kLength / 8);
      std::vector<uint8_t> out_validity(kLength / 8);
      expect_ok(tamis_compare(&predicate, 0, kLength, {selection.data(), 0},
                              {{mask.data(), 0}, {out_validity.data(), 0}}, nullptr));
      EXPECT_EQ(mask, expected);
    });
  };
  // The rows after the last entry are not selected, and keep an index that is out of range.
  check_indices(std::vector<int16_t>(kLength, -1));
  check_indices(std::vector<int32_t>(kLength, -1));
}

// If the prefixes of its first views are all equal, a block skips the pass that compares prefixes.
TEST(CompareRegression, AnInvalidViewAfterACommonPrefixFailsOnlyIfItIsUndecided) {
  constexpr uint64_t kLength = 1024;
  const std::string text = "aaaaaaaaaaaaaaaab" + std::string(32, ' ');
  const void* buffer = text.data();
  const int64_t size = std::ssize(text);
  constexpr uint32_t kPrefix = 0x61616161;
  std::vector<std::array<uint32_t, 4>> views(kLength);
  for (uint32_t row = 0; row < kLength; ++row) views[row] = {16, kPrefix, 0, row % 2};
  const auto make_views = [&](uint64_t length) -> tamis_array {
    return {.type = TAMIS_BINARY_VIEW,
            .length = length,
            .data = views.data(),
            .buffers = &buffer,
            .buffer_sizes = &size,
            .buffer_count = 1};
  };
  const tamis_predicate predicate{.comparison = TAMIS_GREATER,
                                  .left = {make_views(kLength), false},
                                  .right = {make_views(1), true}};
  for_each_variant(kCompareSpec, [&] {
    std::vector<uint8_t> mask(kLength / 8);
    tamis_error error;
    const auto compare_with_last_view = [&](uint32_t prefix, uint32_t offset) {
      views.back() = {16, prefix, 0, offset};
      std::ranges::fill(mask, 0);
      return tamis_compare(&predicate, 0, kLength, {}, {{mask.data(), 0}, {}}, &error);
    };
    const std::vector<uint8_t> expected(kLength / 8, 0xAA);
    expect_ok(compare_with_last_view(kPrefix, 1));
    EXPECT_EQ(mask, expected);
    expect_ok(compare_with_last_view(kPrefix + 1, 1000));
    EXPECT_EQ(mask, expected);
    EXPECT_EQ(compare_with_last_view(kPrefix, 1000), TAMIS_INVALID);
    EXPECT_EQ(error.index, kLength - 1);
  });
}

// The offsets of 64 rows are checked together: first the outermost two, and then their order.
TEST(CompareRegression, EachOffsetOfAWordIsChecked) {
  constexpr uint64_t kLength = 64;
  const std::string text(10 * kLength, 'a');
  std::vector<int64_t> valid_offsets(kLength + 1);
  for (uint64_t i = 0; i <= kLength; ++i) valid_offsets[i] = static_cast<int64_t>(10 * i);
  for_each_variant(kCompareSpec, [&] {
    for (const uint64_t row : {0, 37, 63}) {
      std::vector<int64_t> offsets = valid_offsets;
      offsets[row + 1] = std::ssize(text) + 1;
      const tamis_predicate predicate{.comparison = TAMIS_LESS,
                                      .left = {make_column(offsets, text), false},
                                      .right = {make_column(valid_offsets, text), false}};
      uint8_t mask[kLength / 8];
      tamis_error error{};
      EXPECT_EQ(tamis_compare(&predicate, 0, kLength, {}, {{mask, 0}, {}}, &error), TAMIS_INVALID);
      EXPECT_EQ(error.index, row);
    }
  });
}

TEST(CompareRegression, AWholeWordOfDictionaryStringsEqualsAColumn) {
  std::vector<int32_t> indices(64);
  std::vector<int32_t> offsets{0};
  std::string text;
  std::string expected;
  for (uint64_t row = 0; row < 64; ++row) {
    indices[row] = row % 3 == 0 ? 1 : 0;
    text += row % 2 == 0 ? "bc" : "a";
    offsets.push_back(static_cast<int32_t>(text.size()));
    expected += (row % 3 == 0) == (row % 2 == 0) ? 'T' : 'F';
  }
  const std::array entry_offsets{0, 1, 3};
  const std::string entries = "abc" + std::string(64, ' ');
  text += std::string(64, ' ');
  const tamis_array dictionary = make_column(entry_offsets, entries);
  tamis_predicate predicate{.comparison = TAMIS_EQUAL,
                            .left = {make_column(indices), false},
                            .right = {make_column(offsets, text), false}};
  predicate.left.array.dictionary = &dictionary;
  for_each_variant(kCompareSpec, [&] { EXPECT_EQ(evaluate_to_text(predicate), expected); });
}

TEST(CompareSpans, EachOverloadRefinesAMask) {
  const std::vector<int16_t> values{1, 2, 3, 4, 5};
  uint8_t mask = 0xE0;
  expect_ok(spans::compare_between(values, 1, 5, {}, {&mask, 0}, TAMIS_COMPARE_EXCLUDE_UPPER));
  EXPECT_EQ(mask, 0xEF);
  expect_ok(
      spans::compare(values, TAMIS_NOT_IN, std::array<int16_t, 1>{2}, {&mask, 0}, {&mask, 0}));
  EXPECT_EQ(mask, 0xED);
  expect_ok(spans::compare(values, TAMIS_GREATER, 1, {&mask, 0}, {&mask, 0}));
  EXPECT_EQ(mask, 0xEC);
  expect_ok(spans::compare(values, TAMIS_LESS, std::vector<int16_t>(5, 4), {&mask, 0}, {&mask, 0}));
  EXPECT_EQ(mask, 0xE4);
}

class CompareArguments : public ArgumentTest {
 protected:
  tamis_status call_compare(uint64_t first_row = 0, uint64_t length = 3) {
    return tamis_compare(&predicate_, first_row, length, {}, {{out_, 0}, {}}, &error_);
  }

  std::array<int32_t, 3> values_{0, 1, 2};
  tamis_predicate predicate_{.comparison = TAMIS_LESS,
                             .left = {make_column(values_), false},
                             .right = {make_column(std::span(values_).first(1)), true}};
};

TEST_F(CompareArguments, NullPointers) {
  expect_error(tamis_compare(nullptr, 0, 3, {}, {}, &error_), TAMIS_INVALID, "predicate");
  expect_error(tamis_compare(&predicate_, 0, 3, {}, {}, &error_), TAMIS_INVALID, "out.bits.data");
  EXPECT_EQ(tamis_compare(&predicate_, 0, 0, {}, {}, &error_), TAMIS_OK);
  EXPECT_EQ(tamis_compare_scratch_size(nullptr), 0);
  predicate_.right.array.data = nullptr;
  expect_error(call_compare(), TAMIS_INVALID, "right.data");
  predicate_.left.array.data = nullptr;
  expect_error(call_compare(), TAMIS_INVALID, "left.data");
}

TEST_F(CompareArguments, ComparisonsAndFlags) {
  for (const tamis_comparison comparison : {0, TAMIS_IS_NOT_NULL + 1}) {
    predicate_.comparison = comparison;
    expect_error(call_compare(), TAMIS_INVALID, "is not a tamis_comparison");
  }
  predicate_.comparison = TAMIS_LESS;
  for (const uint32_t flags : {1, 2, 4, 8}) {
    predicate_.flags = flags;
    expect_error(call_compare(), TAMIS_INVALID, "does not apply to comparison 3 of TAMIS_INT32");
  }
}

TEST_F(CompareArguments, Lengths) {
  expect_error(call_compare(1), TAMIS_INVALID, "first_row (1) + length (3) exceeds left.length");
  expect_error(call_compare(UINT64_MAX, 2), TAMIS_INVALID, "exceeds left.length (3)");
  predicate_.right.is_scalar = false;
  expect_error(call_compare(), TAMIS_INVALID, "exceeds right.length (1)");
  predicate_.right = {make_column(values_), true};
  expect_error(call_compare(), TAMIS_INVALID, "right.length (3) must be 1");
  const std::vector<int32_t> list(TAMIS_MAX_IN_LIST_LENGTH + 1);
  predicate_.comparison = TAMIS_IN;
  predicate_.right.array = make_column(list);
  expect_error(call_compare(), TAMIS_UNSUPPORTED, "right.length (257) exceeds");
  --predicate_.right.array.length;
  EXPECT_EQ(call_compare(), TAMIS_OK);
  expect_error(spans::compare(values_, TAMIS_LESS, list, {}, {out_, 0}, 0, &error_), TAMIS_INVALID,
               "right.size() (257) must equal values.size() (3)");
  expect_error(spans::compare(values_, TAMIS_BETWEEN, 1, {}, {out_, 0}, 0, &error_), TAMIS_INVALID,
               "upper");
}

TEST_F(CompareArguments, Types) {
  predicate_.right.array.type = TAMIS_UINT32;
  expect_error(call_compare(), TAMIS_INVALID, "the value type of right (TAMIS_UINT32)");
  predicate_.left.array.type = predicate_.right.array.type = TAMIS_FIXED_BINARY;
  predicate_.right.array.width = 4;
  expect_error(call_compare(), TAMIS_INVALID, "the width of right (4)");
  predicate_.comparison = TAMIS_BETWEEN;
  predicate_.left.array.type = TAMIS_NULL;
  predicate_.upper = {make_column(values_), false};
  expect_error(call_compare(), TAMIS_INVALID, "the value type of upper (TAMIS_INT32)");
}

TEST_F(CompareArguments, DictionaryIndices) {
  const tamis_array dictionary = make_column(std::span(values_).first(2));
  predicate_.left.array.dictionary = &dictionary;
  expect_error(call_compare(), TAMIS_OUT_OF_RANGE, "left: the index of row 2 (2)", 2);
  EXPECT_EQ(call_compare(0, 2), TAMIS_OK);
  predicate_.right.array.dictionary = &dictionary;
  values_[0] = -1;
  expect_error(call_compare(1, 1), TAMIS_OUT_OF_RANGE, "right: the index of row 0 (-1)");
}

TEST_F(CompareArguments, AScalarOnTheLeftOrAsTheUpperBoundHasAnInvalidIndex) {
  const tamis_array dictionary = make_column(std::span(values_).first(2));
  tamis_operand scalar{make_column(std::span(values_).last(1)), true};
  scalar.array.dictionary = &dictionary;
  predicate_.comparison = TAMIS_BETWEEN;
  predicate_.upper = scalar;
  expect_error(call_compare(), TAMIS_OUT_OF_RANGE, "upper: the index of row 0 (2)");
  predicate_ = {.comparison = TAMIS_LESS, .left = scalar, .right = predicate_.left};
  expect_error(call_compare(), TAMIS_OUT_OF_RANGE, "left: the index of row 0 (2)");
}

TEST_F(CompareArguments, NullIndicesIntoAnEmptyDictionaryAreValid) {
  const uint8_t no_rows = 0;
  const tamis_array dictionary{.type = TAMIS_INT32};
  predicate_.right = predicate_.left;
  predicate_.left.array.dictionary = &dictionary;
  predicate_.left.array.validity = {&no_rows, 0};
  out_[0] = 0b111;
  EXPECT_EQ(call_compare(), TAMIS_OK);
  EXPECT_EQ(out_[0], 0);
}

TEST_F(CompareArguments, OffsetsAndViews) {
  const std::string_view text = "abcdefghijklmnopqrstuvwxyz";
  const std::array offsets{0, 20, 27, 27};
  const tamis_array strings = make_column(offsets, text);
  predicate_.left.array.dictionary = &strings;
  predicate_.right.array = make_column(std::span(offsets).first(2), text);
  expect_error(call_compare(), TAMIS_INVALID, "left.dictionary: row 1", 1);
  values_ = {0, 0, 0};
  EXPECT_EQ(call_compare(), TAMIS_OK);
  predicate_.left.array = strings;
  expect_error(call_compare(), TAMIS_INVALID, "left: row 1", 1);

  const std::array<uint32_t, 4> view{20, 0x64636261, 0, 0};
  predicate_.left.array = {.type = TAMIS_BINARY_VIEW, .length = 1, .data = view.data()};
  expect_error(call_compare(0, 1), TAMIS_INVALID, "left: the view of row 0");
  predicate_.right.array = std::exchange(predicate_.left.array, strings);
  expect_error(call_compare(0, 1), TAMIS_INVALID, "right: the view of row 0");
  predicate_.right.is_scalar = false;
  expect_error(call_compare(0, 1), TAMIS_INVALID, "right: the view of row 0");
}

}  // namespace
}  // namespace tamis::specs
