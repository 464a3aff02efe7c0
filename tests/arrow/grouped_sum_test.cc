#include <gtest/gtest.h>

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "tests/arrow/calls.h"
#include "tests/arrow/column.h"

namespace tamis::arrow_test {
namespace {

constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr const char* kIntegerFormats[] = {"c", "s", "i", "l", "C", "S", "I", "L"};

// Values are whole numbers of `bits` bits, so that every total is exact and in range.
struct SummedType {
  const char* format;
  const char* total_format;
  int bits;
};

constexpr SummedType kSummedTypes[] = {
    {"c", "l", 8},
    {"s", "l", 16},
    {"i", "l", 32},
    {"l", "l", 50},
    {"C", "L", 8},
    {"S", "L", 16},
    {"I", "L", 32},
    {"L", "L", 50},
    {"f", "g", 24},
    {"g", "g", 40},
    {"d:9,2,32", "d:38,2", 30},
    {"d:18,-3,64", "d:38,-3", 60},
    {"d:19,10", "d:38,10", 64},
    {"d:38,0,128", "d:38,0", 110},
};

using Numbers = std::vector<std::optional<Int128>>;

Cells encode(const std::string& format, const Numbers& numbers) {
  const uint64_t width = value_width(format);
  Cells rows;
  for (const std::optional<Int128>& number : numbers) {
    if (!number) {
      rows.emplace_back(kNull);
    } else if (format == "f") {
      rows.push_back(cell(static_cast<float>(*number)));
    } else if (format == "g") {
      rows.push_back(cell(static_cast<double>(*number)));
    } else {
      rows.push_back(cell(*number, width));
    }
  }
  return rows;
}

// From `low` to below `low + count`, with none, some or all null.
Numbers random_numbers(Random& random, size_t length, Int128 low, Int128 count) {
  Numbers numbers;
  for (const Cell& row : with_random_nulls(random, Cells(length, ""))) {
    const Int128 high_bits = Int128{random.generate_word() >> 1} << 64;
    const bool is_null = !row || count == 0;
    numbers.push_back(is_null ? kNull
                              : std::optional(low + (high_bits | random.generate_word()) % count));
  }
  return numbers;
}

Numbers random_values(Random& random, const SummedType& type) {
  const Int128 count = Int128{1} << type.bits;
  const bool is_unsigned = type.total_format[0] == 'L';
  return random_numbers(random, random_length(random), is_unsigned ? 0 : -count / 2, count);
}

void add(std::optional<Int128>& total, const std::optional<Int128>& value) {
  if (value) total = total.value_or(0) + *value;
}

testing::AssertionResult sums_by_random_ids(Random& random, const SummedType& type,
                                            const char* id_format) {
  const Numbers numbers = random_values(random, type);
  Numbers totals(random.generate_index(chance(random, 4) ? 6 : 128));
  const Numbers ids = random_numbers(random, numbers.size(), 0, totals.size());
  for (size_t row = 0; row < numbers.size(); ++row) {
    if (const auto& id = ids[row]) add(totals[*id], numbers[row]);
  }
  Column values(type.format, encode(type.format, numbers), random_storage(random));
  Column groups(id_format, encode(id_format, ids), random_storage(random));
  const Outcome outcome = grouped_sum(values, groups, totals.size());
  EXPECT_EQ(outcome.format, type.total_format);
  return gives(outcome, encode(type.total_format, totals));
}

testing::AssertionResult sums_by_random_lists(Random& random, const SummedType& type,
                                              const char* row_format) {
  const Numbers numbers = random_values(random, type);
  Numbers totals(random.generate_index(12));
  std::vector<int64_t> offsets = {static_cast<int64_t>(random.generate_index(5))};
  std::vector<bool> valid;
  while (valid.size() < totals.size()) {
    offsets.push_back(offsets.back() + static_cast<int64_t>(random.generate_index(40)));
    valid.push_back(chance(random, 7));
  }
  const size_t reach = std::min<size_t>(numbers.size(), value_width(row_format) == 1 ? 128 : 32768);
  const Numbers rows = random_numbers(random, offsets.back() + random.generate_index(3), 0, reach);
  for (size_t group = 0; group < totals.size(); ++group) {
    for (int64_t at = offsets[group]; valid[group] && at < offsets[group + 1]; ++at) {
      if (const auto& row = rows[at]) add(totals[group], numbers[*row]);
    }
  }
  Column values(type.format, encode(type.format, numbers), random_storage(random));
  Column items(row_format, encode(row_format, rows), random_storage(random));
  const char* list_format = chance(random, 4) ? "+l" : "+L";
  Column groups(list_format, offsets, valid, items, random_storage(random));
  const Outcome outcome = grouped_sum(values, groups, totals.size());
  EXPECT_EQ(outcome.format, type.total_format);
  return gives(outcome, encode(type.total_format, totals));
}

void for_every_pair_of_types(decltype(sums_by_random_ids) property) {
  int seed = 0;
  for (const SummedType& type : kSummedTypes) {
    for (const char* index_format : kIntegerFormats) {
      for (int trial = 0; trial < 2; ++trial) {
        Random random(++seed);
        ASSERT_TRUE(property(random, type, index_format))
            << type.format << " by " << index_format << ", seed " << seed;
      }
    }
  }
}

Outcome sum_as_one_group(const char* format, const Cells& rows, uint32_t flags = 0,
                         const Storage& storage = {}) {
  Column values(format, rows, storage);
  Column ids("c", Cells(rows.size(), cell(int8_t{0})));
  const tamis_options options = {.size = sizeof options, .flags = flags};
  return grouped_sum(values, ids, 1, {.options = &options});
}

TEST(GroupedSum, ByIdsAgreesWithAddingRowByRow) { for_every_pair_of_types(sums_by_random_ids); }

TEST(GroupedSum, ByListsAgreesWithAddingRowByRow) { for_every_pair_of_types(sums_by_random_lists); }

TEST(GroupedSum, CountsRowNumbersFromTheStartOfTheSlice) {
  Column values("i", cells<int32_t>({1, 10, 100}), {.offset = 11});
  Column rows("i", cells<int32_t>({99, 2, 0, 2, kNull, 99, 1}), {.offset = 6});
  Column lists("+l", {1, 5, 6, 6, 7}, {true, false, true, true}, rows, {.offset = 5});
  EXPECT_TRUE(gives(grouped_sum(values, lists, 4), cells<int64_t>({201, kNull, kNull, 10})));
}

TEST(GroupedSum, TakesRowNumbersPast32Bits) {
  constexpr int64_t kFar = int64_t{1} << 32;
  Column values("c", cells<int8_t>({3, 4}), {.offset = kFar});
  values.array.offset = 0;
  values.array.length += kFar;
  Column rows("l", cells<int64_t>({kFar + 1, kFar}));
  Column lists("+L", {0, 2}, {true}, rows);
  EXPECT_TRUE(gives(grouped_sum(values, lists, 1), cells<int64_t>({7})));
}

TEST(GroupedSum, TakesNoBuffersAtLengthZero) {
  Column values("g", {});
  Column ids("i", {});
  Column no_lists("+l", {0}, {}, ids);
  Column empty_list("+l", {0, 0}, {true}, ids);
  EXPECT_TRUE(gives(grouped_sum(values, ids, 0), {}));
  EXPECT_TRUE(gives(grouped_sum(values, ids, 2), {kNull, kNull}));
  EXPECT_TRUE(gives(grouped_sum(values, no_lists, 0), {}));
  EXPECT_TRUE(gives(grouped_sum(values, empty_list, 1), {kNull}));
}

TEST(GroupedSum, IgnoresInfinityUnderANull) {
  Column values("g", cells<double>({1, kInfinity, 2}), {.counts_nulls = false});
  const uint8_t validity = 0b101;
  values.array.buffers[0] = &validity;
  Column ids("c", cells<int8_t>({0, 0, 0}));
  EXPECT_TRUE(gives(grouped_sum(values, ids, 1), cells<double>({3})));
}

TEST(GroupedSum, TellsAllNullFromZero) {
  EXPECT_TRUE(gives(sum_as_one_group("l", {kNull, kNull}), {kNull}));
  EXPECT_TRUE(gives(sum_as_one_group("l", cells<int64_t>({1, -1})), cells<int64_t>({0})));
}

TEST(GroupedSum, KeepsInfinityAndNegativeZero) {
  EXPECT_TRUE(gives(sum_as_one_group("g", cells<double>({kInfinity, 1})), {cell(kInfinity)}));
  EXPECT_TRUE(gives(sum_as_one_group("f", cells<float>({-0.0F, kNull})), {cell(-0.0)}));
}

TEST(GroupedSum, JudgesOverflowOnTheTotal) {
  const Cells wraps_back(4, cell(kMax));
  EXPECT_EQ(sum_as_one_group("l", wraps_back).status, TAMIS_OVERFLOW);
  EXPECT_TRUE(gives(sum_as_one_group("l", wraps_back, TAMIS_SUM_WRAP), cells<int64_t>({-4})));
  EXPECT_TRUE(gives(sum_as_one_group("l", cells<int64_t>({kMax, 1, -1})), {cell(kMax)}));
}

TEST(GroupedSum, WidensIntegersToDecimals) {
  const Outcome outcome = sum_as_one_group("l", Cells(4, cell(kMax)), TAMIS_SUM_WIDEN);
  EXPECT_EQ(outcome.format, "d:38,0");
  EXPECT_TRUE(gives(outcome, {cell(Int128{kMax} * 4)}));
  EXPECT_TRUE(fails(sum_as_one_group("l", {}, TAMIS_SUM_WIDEN | TAMIS_SUM_WRAP), TAMIS_INVALID,
                    "mutually exclusive"));
}

TEST(GroupedSum, RoundsOnceIfExact) {
  EXPECT_TRUE(gives(sum_as_one_group("g", cells<double>({1e300, 1, -1e300})), {cell(0.0)}));
  EXPECT_TRUE(gives(sum_as_one_group("g", cells<double>({1e300, 1, -1e300}), TAMIS_SUM_EXACT),
                    {cell(1.0)}));
  EXPECT_TRUE(
      gives(sum_as_one_group("f", cells<float>({1e30F, 1, -1e30F}), TAMIS_SUM_EXACT), {cell(1.0)}));
}

TEST(GroupedSum, TakesOnlyTheRowsOfItsMask) {
  Column values("i", cells<int32_t>({1, 10, 100, 1000}));
  Column ids("c", cells<int8_t>({0, 99, 0, 1}));
  Column mask("b", cells<bool>({true, false, true, kNull}), {.offset = 5});
  tamis_options options = {.size = sizeof options, .sum_mask = mask};
  EXPECT_TRUE(gives(grouped_sum(values, ids, 2, {&options}), cells<int64_t>({101, kNull})));

  Column short_mask("b", cells<bool>({true}));
  options.sum_mask = short_mask;
  EXPECT_TRUE(fails(grouped_sum(values, ids, 2, {&options}), TAMIS_INVALID,
                    "options.sum_mask: array.length (1)"));
  options.sum_mask = ids;
  EXPECT_TRUE(fails(grouped_sum(values, ids, 2, {&options}), TAMIS_INVALID,
                    "options.sum_mask: schema.format"));
  options.sum_mask = {&mask.schema, nullptr};
  EXPECT_TRUE(fails(grouped_sum(values, ids, 2, {&options}), TAMIS_INVALID,
                    "options.sum_mask: array is NULL"));
}

TEST(GroupedSum, IgnoresTheFlagsOfFilters) {
  EXPECT_TRUE(gives(sum_as_one_group("l", {cell(kMax)}, TAMIS_FILTER_HAND_OVER), {cell(kMax)}));
}

TEST(GroupedSum, LimitsDecimalsTo38DigitsAtAnyAddress) {
  constexpr Int128 kTenToThe19 = 10'000'000'000'000'000'000U;
  constexpr Int128 kLargest = kTenToThe19 * kTenToThe19 - 1;
  EXPECT_TRUE(gives(sum_as_one_group("d:38,2", cells<Int128>({kLargest - 1, 1}), 0, {.slack = 1}),
                    {cell(kLargest)}));
  EXPECT_EQ(sum_as_one_group("d:38,2", cells<Int128>({kLargest, 1})).status, TAMIS_OVERFLOW);
}

TEST(GroupedSum, GivesTheSameFloatsHoweverTheyAreStored) {
  Random random(1);
  Cells rows;
  for (int i = 0; i < 300; ++i) {
    const double scale = chance(random, 4) ? 1 : 1e-12;
    rows.push_back(cell(scale * static_cast<double>(static_cast<int64_t>(random.generate_word()))));
  }
  const Cells expected = sum_as_one_group("g", rows).rows;
  for (int trial = 0; trial < 10; ++trial) {
    EXPECT_TRUE(gives(sum_as_one_group("g", rows, 0, random_storage(random)), expected));
  }
}

TEST(GroupedSum, KeepsTheNameButNotTheMetadata) {
  Column values("l", cells<int64_t>({0}));
  values.schema.name = "price";
  values.schema.metadata = "\0\0\0\0";
  values.schema.flags = 0;
  const Outcome outcome = grouped_sum(values, values, 1);
  EXPECT_EQ(outcome.name, "price");
  EXPECT_FALSE(outcome.has_metadata);
  EXPECT_EQ(outcome.flags, ARROW_FLAG_NULLABLE);
}

}  // namespace
}  // namespace tamis::arrow_test
