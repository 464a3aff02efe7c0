#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "tests/arrow/calls.h"
#include "tests/arrow/column.h"

namespace tamis::arrow_test {
namespace {

Cells generate_boolean_cells(Random& random, size_t length) {
  const uint64_t eighths = random.generate_index(9);
  Cells mask(length);
  for (Cell& row : mask) row = cell(chance(random, eighths));
  return with_random_nulls(random, mask);
}

Cells random_bytes(Random& random, size_t length, size_t width) {
  Cells rows(length);
  for (Cell& row : rows) {
    std::string bytes;
    while (bytes.size() < width) bytes += cell(random.generate_word()).value_or("");
    row = bytes.substr(0, width);
  }
  return with_random_nulls(random, rows);
}

TEST(TrueCount, AgreesWithCountingRowByRow) {
  for (int seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const Cells rows = generate_boolean_cells(random, random_length(random));
    Column mask("b", rows, random_storage(random));
    ASSERT_EQ(true_count(mask).count, std::count(rows.begin(), rows.end(), cell(true))) << seed;
  }
}

TEST(TrueCount, IgnoresSetBitsBesideTheSlice) {
  Column inside_a_byte("b", cells<bool>({true, true, false, true, true, true, true}));
  EXPECT_EQ(true_count(inside_a_byte).count, 6U);
  Column across_bytes("b", Cells(10, cell(true)), {.offset = 3});
  EXPECT_EQ(true_count(across_bytes).count, 10U);
}

TEST(Filter, AgreesWithFilteringRowByRow) {
  int seed = 0;
  for (const auto& [format, width] : fixed_width_formats()) {
    const bool is_boolean = format == std::string("b");
    for (int trial = 0; trial < (is_boolean ? 60 : 8); ++trial) {
      Random random(++seed);
      const size_t length = random_length(random);
      const Cells keep = generate_boolean_cells(random, length);
      const Cells rows =
          is_boolean ? generate_boolean_cells(random, length) : random_bytes(random, length, width);
      Cells expected;
      for (size_t i = 0; i < length; ++i) {
        if (keep[i] == cell(true)) expected.push_back(rows[i]);
      }
      Column values(format, rows, random_storage(random));
      Column mask("b", keep, random_storage(random));
      const Outcome outcome = filter(values, mask);
      ASSERT_TRUE(gives(outcome, expected)) << format << ", seed " << seed;
      ASSERT_EQ(outcome.format, format);
    }
  }
}

TEST(Filter, DropsANullMaskEntryWithASetBitUnderIt) {
  Column values("i", cells<int32_t>({1, 2}));
  Column mask("b", cells<bool>({true, kNull}));
  EXPECT_TRUE(gives(filter(values, mask), cells<int32_t>({1})));
  EXPECT_EQ(true_count(mask).count, 1U);
}

TEST(Filter, TakesColumnsAtDifferentOffsets) {
  Column values("b", cells<bool>({true, kNull, false, false, true}), {.offset = 3});
  Column mask("b", cells<bool>({true, true, kNull, true, false}), {.offset = 6});
  EXPECT_TRUE(gives(filter(values, mask), cells<bool>({true, kNull, false})));
}

TEST(Filter, TakesASliceOfASlice) {
  Cells rows;
  for (int16_t i = 0; i < 9; ++i) rows.push_back(i == 7 ? kNull : cell(i));
  Column values("s", rows, {.offset = 5, .counts_nulls = false});
  values.array.offset += 6;
  values.array.length -= 6;
  Column mask("b", Cells(3, cell(true)));
  EXPECT_TRUE(gives(filter(values, mask), cells<int16_t>({6, kNull, 8})));
}

TEST(Filter, TakesOffsetsPast32Bits) {
  Column values("c", cells<int8_t>({1, kNull, 3}), {.offset = (uint64_t{1} << 32) + 5});
  Column mask("b", cells<bool>({kNull, true, true}), {.offset = (uint64_t{1} << 33) + 2});
  EXPECT_TRUE(gives(filter(values, mask), cells<int8_t>({kNull, 3})));
  EXPECT_EQ(true_count(mask).count, 2U);
}

TEST(Filter, TakesNoBuffersAtLengthZero) {
  Column values("l", {}, {.offset = 7});
  Column mask("b", {}, {.offset = 9, .counts_nulls = false});
  EXPECT_TRUE(gives(filter(values, mask), {}));
  EXPECT_EQ(true_count(mask).count, 0U);
}

TEST(Filter, TakesDecimalsAtAnOddAddress) {
  Column values("d:38,2", cells<Int128>({-1, 2, Int128{3} << 100}), {.slack = 1});
  Column mask("b", cells<bool>({true, false, true}));
  EXPECT_TRUE(gives(filter(values, mask), cells<Int128>({-1, Int128{3} << 100})));
}

TEST(Filter, TrustsANullCountOfZeroOverTheValidityBuffer) {
  Column values("c", cells<int8_t>({kNull}), {.fill_value = 7});
  values.array.null_count = 0;
  Column mask("b", cells<bool>({true}));
  EXPECT_TRUE(gives(filter(values, mask), cells<int8_t>({7})));
}

TEST(Filter, CopiesNameMetadataAndFlags) {
  const std::string metadata("\2\0\0\0\1\0\0\0k\3\0\0\0a\0b\0\0\0\0\0\0\0\0", 24);
  std::string borrowed_name = "price";
  std::string borrowed_metadata = metadata;
  Column values("l", cells<int64_t>({1}));
  values.schema.name = borrowed_name.c_str();
  values.schema.metadata = borrowed_metadata.data();
  values.schema.flags = 0;
  Column mask("b", cells<bool>({true}));
  ArrowSchema schema;
  ArrowArray array;
  ASSERT_EQ(tamis_arrow_filter(values, mask, nullptr, {&schema, &array}, nullptr), TAMIS_OK);
  array.release(&array);
  std::ranges::fill(borrowed_name, '?');
  std::ranges::fill(borrowed_metadata, '?');

  EXPECT_STREQ(schema.name, "price");
  EXPECT_EQ(std::string(schema.metadata, metadata.size()), metadata);
  EXPECT_EQ(schema.flags, 0);
  schema.release(&schema);
}

TEST(Filter, AddsNoNameOrMetadata) {
  Column column("b", cells<bool>({true}));
  const Outcome outcome = filter(column, column);
  EXPECT_EQ(outcome.name, kNull);
  EXPECT_FALSE(outcome.has_metadata);
  EXPECT_EQ(outcome.flags, ARROW_FLAG_NULLABLE);
}

TEST(Filter, AllocatesOnceForEachStruct) {
  Column values("i", cells<int32_t>({1, kNull}));
  Column mask("b", cells<bool>({true, true}));
  EXPECT_EQ(filter(values, mask).allocations, 2);
}

}  // namespace
}  // namespace tamis::arrow_test
