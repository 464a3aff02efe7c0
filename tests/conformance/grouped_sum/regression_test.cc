// Known kinds of fault, each by its smallest input, and invalid arguments.

#include <gtest/gtest.h>

#include <array>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <functional>
#include <utility>

#include "tests/conformance/grouped_sum/guarded_sum.h"
#include "tests/harness/argument_test.h"
#include "tests/harness/examples.h"
#include "tests/specs/grouped_sum.h"

namespace tamis::specs {
namespace {

// Sums `values` into one group on each variant, by each form of groups. They stand alone, and then
// among enough nulls to reach the vector loops.
void sum_by_every_form(tamis_type type, uint32_t flags, const void* values, uint64_t count,
                       uint8_t validity, const std::function<void(const GuardedSum&)>& check) {
  for (const uint32_t length : {count, uint64_t{72}, uint64_t{300}}) {
    const GuardedBytes column(length * get_byte_width(type) +
                              1);  // So it starts at an odd address.
    std::memset(column.data(), 0x7F, column.size());
    std::memcpy(column.data(), values, count * get_byte_width(type));
    const GuardedBytes valid((length + 7) / 8);
    valid[0] = validity;
    const GuardedArray<uint32_t> ids(length);
    const GuardedArray<uint32_t> rows(length);
    for (uint32_t row = 0; row < length; ++row) rows[row] = row;
    const GuardedArray<uint32_t> offsets{0, length};
    const tamis_span span{rows.data(), length};
    for (const tamis_groups& groups :
         {tamis_by_ids(TAMIS_UINT32, ids.data()),
          tamis_by_lists(TAMIS_UINT32, rows.data(), length, TAMIS_UINT32, offsets.data(), 1),
          tamis_by_spans(TAMIS_UINT32, &span, 1), tamis_by_runs(TAMIS_UINT32, offsets.data(), 1),
          tamis_ungrouped()}) {
      for_each_variant(kGroupedSumSpec, "a sum",
                       {{"form", static_cast<uint64_t>(groups.form)}, {"length", length}}, [&] {
                         GuardedSum sum(type, flags, 1);
                         sum.add(column.data(), {valid.data(), 0}, length, groups);
                         check(sum);
                       });
    }
  }
}

template <class T>
void expect_sum(tamis_type type, uint32_t flags, std::initializer_list<T> values, uint8_t validity,
                std::initializer_list<T> total) {
  sum_by_every_form(type, flags, values.begin(), values.size(), validity,
                    [&](const GuardedSum& sum) { sum.expect(total); });
}

void expect_float_sum(std::initializer_list<double> values, uint8_t validity,
                      std::initializer_list<double> total) {
  expect_sum(TAMIS_FLOAT64, 0, values, validity, total);
  expect_sum(TAMIS_FLOAT64, TAMIS_SUM_EXACT, values, validity, total);
}

TEST(GroupedSumRegression, OutputBitsBesideTheRange) {
  for_each_variant(kGroupedSumSpec, [&] {
    const GuardedBytes validity{0xFF};
    const GuardedArray<int64_t> sums(3);
    const tamis_sum_output out{sums.data(), {validity.data(), 2}, nullptr, 3};
    expect_ok(tamis_sum_finish(GuardedSum(TAMIS_INT64, 0, 3).get(), &out, nullptr));
    validity.expect({0b1110'0011});
  });
}

// The choice of tiles samples the last row index of a list, which here precedes an unreadable page.
TEST(GroupedSumRegression, LongListsOfAdjacentRows) {
  constexpr uint32_t kLength = 300;
  const GuardedArray<int64_t> values(kLength);
  const GuardedArray<uint32_t> rows(kLength);
  for (uint32_t row = 0; row < kLength; ++row) values[row] = rows[row] = row;
  const tamis_span spans[] = {{rows.data(), kLength}, {rows.data(), kLength}};
  for_each_variant(kGroupedSumSpec, [&] {
    GuardedSum sum(TAMIS_INT64, 0, 2);
    sum.add(values.data(), {}, kLength, tamis_by_spans(TAMIS_UINT32, spans, 2));
    const GuardedArray<int64_t> sums(2);
    const tamis_sum_output out{sums.data(), {}, nullptr, 2};
    expect_ok(tamis_sum_finish(sum.get(), &out, nullptr));
    sums.expect({44'850, 44'850});
  });
}

// Only the values of the scattered lists are prefetched.
TEST(GroupedSumRegression, ScatteredEmptyAndClusteredListsInALargeColumn) {
  constexpr uint32_t kRowCount = 1 << 22;
  constexpr uint32_t kListCount = 30;
  const GuardedArray<int64_t> values(kRowCount);
  std::vector<uint32_t> rows;
  std::vector<uint32_t> offsets{0};
  std::vector<int64_t> expected(kListCount);
  for (uint32_t list = 0; list < kListCount; ++list) {
    for (uint32_t i = 0; i < (list % 3 == 1 ? 0 : 12); ++i) {
      rows.push_back(100 * list + i * (list % 3 == 0 ? 300'000 : 2));
      expected[list] += values[rows.back()] = rows.back();
    }
    offsets.push_back(static_cast<uint32_t>(rows.size()));
  }
  for_each_variant(kGroupedSumSpec, [&] {
    GuardedSum sum(TAMIS_INT64, 0, kListCount);
    sum.add(values.data(), {}, kRowCount,
            tamis_by_lists(TAMIS_UINT32, rows.data(), rows.size(), TAMIS_UINT32, offsets.data(),
                           kListCount));
    std::vector<int64_t> actual(kListCount);
    const tamis_sum_output out{actual.data(), {}, nullptr, kListCount};
    expect_ok(tamis_sum_finish(sum.get(), &out, nullptr));
    EXPECT_EQ(actual, expected);
  });
}

// SVE sums the top 16 bits apart from the others, whose sum wraps after 2^16 entries.
TEST(GroupedSumRegression, ListOfMoreThan2To16Entries) {
  constexpr int64_t kEntryCount = (1 << 16) + 24;
  const GuardedArray<int64_t> values{-1};
  const GuardedArray<uint32_t> rows(kEntryCount);
  const tamis_span span{rows.data(), kEntryCount};
  for_each_variant(kGroupedSumSpec, [&] {
    GuardedSum sum(TAMIS_INT64, 0, 1);
    sum.add(values.data(), {}, 1, tamis_by_spans(TAMIS_UINT32, &span, 1));
    sum.expect<int64_t>({-kEntryCount});
  });
}

// AArch64 reads the bitmap in 32-bit words, of which the last would here cross an unreadable page.
TEST(GroupedSumRegression, ListsThatReachTheLastByteOfTheBitmap) {
  constexpr uint32_t kLength = 40;
  const GuardedArray<int64_t> values(kLength);
  const GuardedArray<uint32_t> rows(kLength);
  for (uint32_t i = 0; i < kLength; ++i) {
    values[i] = i;
    rows[i] = i ^ 1;
  }
  const GuardedBytes validity{0xFF, 0xFF, 0xFF, 0xFF, 0x7F};
  const tamis_span span{rows.data(), kLength};
  for_each_variant(kGroupedSumSpec, [&] {
    GuardedSum sum(TAMIS_INT64, 0, 1);
    sum.add(values.data(), {validity.data(), 0}, kLength, tamis_by_spans(TAMIS_UINT32, &span, 1));
    sum.expect<int64_t>({38 * 39 / 2});
  });
}

TEST(GroupedSumRegression, LengthZeroTouchesNothing) {
  const GuardedBytes empty(0);
  for (uint8_t* p : {empty.data(), static_cast<uint8_t*>(nullptr)}) {
    const tamis_bits bits{p, 5};
    for_each_variant(kGroupedSumSpec, [&] {
      GuardedSum sum(TAMIS_FLOAT64, 0, 1);
      for (tamis_groups groups :
           {tamis_by_ids(TAMIS_INT8, p), tamis_by_runs(TAMIS_INT32, p, 0),
            tamis_by_lists(TAMIS_INT32, p, 0, TAMIS_INT32, p, 0), tamis_ungrouped()}) {
        groups.filter = bits;
        sum.add(p, bits, 0, groups);
      }
      sum.expect<double>({});
    });
  }
}

// Only the pages of four rows are touched.
template <class Value, class Row>
void check_large_row_indices(tamis_type type, tamis_type row_type, uint64_t last_row) {
  const uint64_t length = last_row + 1;
  const GuardedArray<Value> values(length);
  const GuardedBytes validity(length / 8 + 1);
  const uint64_t row_indices[] = {5, 1 << 28, k2To32 / 2, last_row};
  for (int i = 0; i < 4; ++i) {
    values[row_indices[i]] = 1 << 4 * i;
    if (i != 0) validity[row_indices[i] / 8] = static_cast<uint8_t>(1 << row_indices[i] % 8);
  }
  for (const int64_t repeat_count : {1, 12, 75}) {
    const GuardedArray<Row> rows(4 * repeat_count);
    for (int64_t i = 0; i < 4 * repeat_count; ++i) rows[i] = static_cast<Row>(row_indices[i % 4]);
    const tamis_span span{rows.data(), static_cast<uint64_t>(4 * repeat_count)};
    const GuardedArray<tamis_span> spans{span, span, {}};
    const tamis_groups groups = tamis_by_spans(row_type, spans.data(), 3);
    for_each_variant(kGroupedSumSpec, [&] {
      GuardedSum sum(type, 0, 3);
      sum.add(values.data(), {}, length, groups);
      sum.add(values.data(), {validity.data(), 0}, length, groups);
      GuardedSum total(type, 0, 1);
      expect_ok(tamis_sum_merge(total.get(), sum.get(), {TAMIS_UINT8, GuardedBytes(3).data(), {}},
                                nullptr));
      total.expect<Value>({static_cast<Value>(2 * repeat_count * (0x1111 + 0x1110))});
    });
  }
}

TEST(GroupedSumRegression, RowIndicesPast2To28And2To31) {
  check_large_row_indices<int64_t, uint32_t>(TAMIS_INT64, TAMIS_UINT32, k2To32 / 2 + 9);
  check_large_row_indices<double, uint64_t>(TAMIS_FLOAT64, TAMIS_UINT64,
                                            is_sampling() ? k2To32 / 2 + 9 : k2To32 + 9);
}

// Short lists of int64 are gathered, and those of int32 concatenated.
TEST(GroupedSumRegression, NegativeRowIndexInAColumnPast2To31) {
  const GuardedArray<int64_t> values(k2To32 / 2 + 1);
  for (const uint64_t length : {1, 50, 300}) {
    const GuardedArray<int32_t> rows(length);
    rows[0] = INT32_MIN;
    const tamis_span span{rows.data(), length};
    const tamis_groups groups = tamis_by_spans(TAMIS_INT32, &span, 1);
    for (const tamis_type type : {TAMIS_INT32, TAMIS_INT64}) {
      const tamis_values column{type, values.data(), {}};
      for_each_variant(kGroupedSumSpec, [&] {
        GuardedSum sum(type, 0, 1);
        expect_equal("the status",
                     tamis_sum_update(sum.get(), &column, 1, k2To32 / 2 + 1, &groups, nullptr),
                     TAMIS_OUT_OF_RANGE);
      });
    }
  }
}

// As a uint8_t, the last offset would be in order and in range.
TEST(GroupedSumRegression, NegativeOffsetAfterTheHighestOfItsType) {
  constexpr uint64_t kLength = 200;
  const GuardedArray<int64_t> values(kLength);
  const GuardedArray<int8_t> offsets{0, 100, INT8_MAX, INT8_MIN};
  const tamis_values column{TAMIS_INT64, values.data(), {}};
  const tamis_groups groups = tamis_by_runs(TAMIS_INT8, offsets.data(), 3);
  for_each_variant(kGroupedSumSpec, [&] {
    GuardedSum sum(TAMIS_INT64, 0, 3);
    tamis_error error{};
    expect_equal("the status", tamis_sum_update(sum.get(), &column, 1, kLength, &groups, &error),
                 TAMIS_INVALID);
    expect_equal("the index of the invalid run", error.index, 2);
  });
}

TEST(GroupedSumRegression, UnspecifiedValueUnderANull) {
  expect_float_sum({1, INFINITY, 2}, 0b101, {3});
  expect_float_sum({1, NAN, 2}, 0b101, {3});
  expect_sum<int64_t>(TAMIS_INT64, 0, {1, INT64_MAX, 2}, 0b101, {3});
}

TEST(GroupedSumRegression, AllNullIsNotZero) {
  expect_sum<int64_t>(TAMIS_INT64, 0, {1, -1}, 0b00, {});
  expect_sum<int64_t>(TAMIS_INT64, 0, {1, -1}, 0b11, {0});
  expect_float_sum({1, -1}, 0b00, {});
  expect_float_sum({1, -1}, 0b11, {0.0});
  expect_float_sum({-0.0, 0.0, -0.0}, 0b101, {-0.0});
}

TEST(GroupedSumRegression, OverflowIsCheckedOnTheTotal) {
  constexpr int64_t kMax = INT64_MAX;
  const int64_t wraps_back[] = {kMax, kMax, kMax, kMax};
  sum_by_every_form(TAMIS_INT64, 0, wraps_back, 4, 0b1111, &GuardedSum::expect_overflow);
  expect_sum<int64_t>(TAMIS_INT64, TAMIS_SUM_WRAP, {kMax, kMax, kMax, kMax}, 0b1111, {-4});
  expect_sum<int64_t>(TAMIS_INT64, 0, {kMax, 1, -1}, 0b111, {kMax});

  constexpr Int128 kTenToThe19 = 10'000'000'000'000'000'000U;
  for (const Int128 sign : {1, -1}) {
    const Int128 nines = sign * (kTenToThe19 * kTenToThe19 - 1);
    const Int128 one_over[] = {nines, sign};
    sum_by_every_form(TAMIS_DECIMAL128, 0, one_over, 2, 0b11, &GuardedSum::expect_overflow);
    const Int128 wraps_into_range[] = {nines, nines, nines};
    sum_by_every_form(TAMIS_DECIMAL128, 0, wraps_into_range, 3, 0b111,
                      &GuardedSum::expect_overflow);
    expect_sum(TAMIS_DECIMAL128, 0, {nines, nines, -nines}, 0b111, {nines});
  }
}

TEST(GroupedSumRegression, Decimal256HasUpTo76Digits) {
  using Words = std::array<uint64_t, 4>;
  constexpr Words kNines{UINT64_MAX, 0x7775'A5F1'7195'0FFF, 0x0764'B4AB'E865'2979,
                         0x161B'CCA7'1199'15B5};
  constexpr Words kMinusNines{1, ~kNines[1], ~kNines[2], ~kNines[3]};
  constexpr Words kMinusOne{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
  expect_sum<Words>(TAMIS_DECIMAL256, 0, {kNines, kNines, kMinusNines}, 0b111, {kNines});
  expect_sum<Words>(TAMIS_DECIMAL256, 0, {kMinusNines, kMinusOne}, 0b01, {kMinusNines});
  const Words one_over[] = {kNines, {1}, kMinusNines, kMinusOne};
  sum_by_every_form(TAMIS_DECIMAL256, 0, one_over, 4, 0b0011, &GuardedSum::expect_overflow);
  sum_by_every_form(TAMIS_DECIMAL256, 0, one_over, 4, 0b1100, &GuardedSum::expect_overflow);
}

// 1, 2, 3 and 4.
TEST(GroupedSumRegression, Float16IsNotReadAsAWiderFloat) {
  const uint16_t values[] = {0x3C00, 0x4000, 0x4200, 0x4400};
  for (const uint32_t flags : {0U, uint32_t{TAMIS_SUM_EXACT}}) {
    sum_by_every_form(TAMIS_FLOAT16, flags, values, 4, 0b1111,
                      [](const GuardedSum& sum) { sum.expect({10.0}); });
  }
}

TEST(GroupedSumRegression, InfinityStaysInfinite) {
  expect_float_sum({INFINITY, 1}, 0b11, {INFINITY});
}

TEST(GroupedSumRegression, ExactSumsAreRoundedOnce) {
  const auto expect = [](std::initializer_list<double> values, double total) {
    expect_sum(TAMIS_FLOAT64, TAMIS_SUM_EXACT, values, (1 << values.size()) - 1, {total});
  };
  expect({0x1p53, 1}, 0x1p53);
  expect({0x1p53 + 2, 1}, 0x1p53 + 4);
  expect({0x1p53, 1, DBL_TRUE_MIN}, 0x1p53 + 2);
  expect({-0x1p53 - 2, -1, DBL_TRUE_MIN}, -0x1p53 - 2);
  expect({DBL_MAX, DBL_MAX, DBL_TRUE_MIN, -DBL_MAX, -DBL_MAX}, DBL_TRUE_MIN);
  expect({DBL_MAX, 0x1p970, -DBL_TRUE_MIN}, DBL_MAX);
  expect({DBL_MAX, 0x1p970}, INFINITY);
}

// The first exponent has the highest position in a limb, so 1,024 such values overflow it.
TEST(GroupedSumRegression, ExactSumsCarryToTheNextLimb) {
  const std::vector<uint32_t> ids(4096);
  for (const double value :
       {0x1.fffffffffffffp129, -0x1.fffffffffffffp129, 0x1.fffffffffffffp128}) {
    const std::vector<double> values(ids.size(), value);
    for (const tamis_groups& groups : {tamis_by_ids(TAMIS_UINT32, ids.data()), tamis_ungrouped()}) {
      for_each_variant(kGroupedSumSpec, [&] {
        GuardedSum sum(TAMIS_FLOAT64, TAMIS_SUM_EXACT, 1);
        sum.add(values.data(), {}, values.size(), groups);
        sum.expect({4096 * value});
      });
    }
  }
}

// The last run's vector extends past the block, so ASan reports a buffer without padding.
TEST(GroupedSumRegression, ShortRunsOfDecimalsThatFillABlock) {
  constexpr uint32_t kRunCount = 128;
  const std::vector<Int128> values(4 * kRunCount, 3);
  std::vector<uint32_t> offsets(kRunCount + 1);
  for (uint32_t run = 0; run <= kRunCount; ++run) offsets[run] = 4 * run;
  for_each_variant(kGroupedSumSpec, [&] {
    GuardedSum sum(TAMIS_DECIMAL128, 0, kRunCount);
    sum.add(values.data(), {}, values.size(),
            tamis_by_runs(TAMIS_UINT32, offsets.data(), kRunCount));
    std::vector<Int128> totals(kRunCount);
    const tamis_sum_output out{totals.data(), {}, nullptr, kRunCount};
    expect_ok(tamis_sum_finish(sum.get(), &out, nullptr));
    EXPECT_TRUE(totals == std::vector<Int128>(kRunCount, 12));
  });
}

// In row order these would give 2, and exactly they give 4.
TEST(GroupedSumRegression, CancellingSumIsTheSameAtAnyAddress) {
  constexpr double kRows[] = {0x1p60, 1, 1, -0x1p60, 1, 0, 0, 1};
  const GuardedBytes memory(64 + sizeof kRows);
  for (uint64_t shift = 0; shift <= 64; ++shift) {
    std::memcpy(&memory[shift], kRows, sizeof kRows);
    for_each_variant(kGroupedSumSpec, [&] {
      GuardedSum sum(TAMIS_FLOAT64, 0, 1);
      sum.add(&memory[shift], {}, 8, tamis_ungrouped());
      sum.expect({0.0});
    });
  }
}

// The ids are uint8, because 32-bit and 64-bit ids have a separate loop for fewer than 64 rows.
TEST(GroupedSumRegression, BlockOfIdsUsesLanesFrom64Rows) {
  constexpr double kRows[64] = {0x1p60, 1, 1, -0x1p60, 1, 0, 0, 1};
  constexpr uint8_t kIds[64] = {};
  for (const uint64_t length : {63, 64}) {
    for_each_variant(kGroupedSumSpec, [&] {
      GuardedSum sum(TAMIS_FLOAT64, 0, 1);
      sum.add(kRows, {}, length, tamis_by_ids(TAMIS_UINT8, kIds));
      sum.expect({length < 64 ? 2.0 : 0.0});
    });
  }
}

TEST(GroupedSumRegression, DecimalsAtAnOddAddress) {
  constexpr Int128 kLarge = Int128{1} << 100;
  expect_sum<Int128>(TAMIS_DECIMAL128, 0, {kLarge, -3, kLarge}, 0b111, {2 * kLarge - 3});
  expect_sum<Int128>(TAMIS_DECIMAL128, 0, {5, -3, -7}, 0b111, {-5});
}

// Each batch has groups of its own, and comes once by ids and once by runs.
TEST(GroupedSumCosts, BatchesOf1024RowsInto10MillionGroups) {
  constexpr uint32_t kRows = 1024;
  constexpr uint64_t kBatches = 5;
  const uint64_t group_count = is_sampling() ? 100'000 : 10'000'000;
  const auto first_group = [&](uint64_t batch) {
    return (group_count - kRows) / (kBatches - 1) * batch;
  };
  const GuardedArray<int64_t> values(kRows);
  const GuardedArray<uint32_t> ids(kRows);
  const GuardedArray<uint32_t> offsets(kRows + 1);
  for (uint32_t row = 0; row < kRows; ++row) values[row] = offsets[row + 1] = row + 1;

  for_each_variant(kGroupedSumSpec, [&] {
    GuardedSum sum(TAMIS_INT64, TAMIS_SUM_COUNTS, group_count);
    for (uint64_t batch = 0; batch < kBatches; ++batch) {
      for (uint32_t row = 0; row < kRows; ++row) ids[row] = first_group(batch) + row;
      tamis_groups runs = tamis_by_runs(TAMIS_UINT32, offsets.data(), kRows);
      runs.first_group = first_group(batch);
      const uint64_t pages = count_touched_pages(sum.memory(), [&] {
        sum.add(values.data(), {}, kRows, tamis_by_ids(TAMIS_UINT32, ids.data()));
        sum.add(values.data(), {}, kRows, runs);
      });
      EXPECT_GE(pages, 1);
      EXPECT_LE(pages, 7);
    }

    const GuardedArray<int64_t> sums(group_count);
    const GuardedBytes validity(group_count / 8);
    const tamis_sum_output out{sums.data(), {validity.data(), 0}, nullptr, group_count};
    expect_ok(tamis_sum_finish(sum.get(), &out, nullptr));
    expect_equal("the valid groups", tamis_count({validity.data(), 0}, group_count),
                 kBatches * kRows);
    for (uint64_t i = 0; i < kBatches * kRows; ++i) {
      expect_equal("a total", sums[first_group(i / kRows) + i % kRows], 2 * values[i % kRows]);
    }
  });
}

TEST(GroupedSumCosts, SizeOfASumRisesInFewSmallSteps) {
  uint64_t increase_count = 0;
  uint64_t previous_size = tamis_sum_size(TAMIS_FLOAT64, 0, 1024);
  for (uint64_t groups = 1024; groups <= 16 * 1024; ++groups) {
    const uint64_t size = tamis_sum_size(TAMIS_FLOAT64, 0, groups);
    ASSERT_TRUE(size >= previous_size && size <= previous_size + previous_size / 8) << groups;
    increase_count += size != std::exchange(previous_size, size);
  }
  EXPECT_LE(increase_count, 4 * 16);
  const uint64_t exact = tamis_sum_size(TAMIS_FLOAT64, TAMIS_SUM_EXACT, 1 << 20);
  EXPECT_EQ(exact >> 20, 544);
}

constexpr uint8_t kBits[] = {0b1011};
constexpr tamis_mask kMask{{kBits, 0}, {}};
constexpr int64_t kValues[] = {1, 2, 3, 4};
constexpr int32_t kAscending[] = {0, 1, 2, 3, 4};

class GroupedSumArguments : public ArgumentTest {
 protected:
  tamis_status update(const tamis_groups& groups,
                      tamis_values column = {TAMIS_INT64, kValues, {}}) {
    return tamis_sum_update(sum_.get(), &column, 1, 4, &groups, &error_);
  }

  void expect_nothing_added() {
    uint8_t validity = 0;
    const tamis_sum_output out{out_, {&validity, 0}, nullptr, 2};
    expect_ok(tamis_sum_finish(sum_.get(), &out, nullptr));
    EXPECT_EQ(validity, 0);
  }

  GuardedSum sum_{TAMIS_INT64, 0, 2};
};

TEST_F(GroupedSumArguments, OfStartAndGrow) {
  tamis_sum sum{};
  const auto expect_rejected = [&](tamis_type type, uint32_t flags, uint64_t groups,
                                   tamis_status status, const char* substring) {
    expect_error(tamis_sum_start(&sum, type, flags, groups, out_, sizeof out_, &error_), status,
                 substring);
    EXPECT_EQ(tamis_sum_size(type, flags, groups), 0);
    EXPECT_EQ(tamis_partial_width(type, flags) == 0, groups == 1);
  };
  expect_rejected(0, 0, 1, TAMIS_INVALID, "type (0)");
  expect_rejected(99, 0, 1, TAMIS_INVALID, "type (99)");
  expect_rejected(TAMIS_INT64, 0x41, 1, TAMIS_INVALID, "unknown bits 0x40");
  expect_rejected(TAMIS_INT64, TAMIS_SUM_WRAP | TAMIS_SUM_WIDEN, 1, TAMIS_INVALID,
                  "mutually exclusive");
  expect_rejected(TAMIS_DECIMAL32, TAMIS_SUM_WRAP, 1, TAMIS_UNSUPPORTED,
                  "unsupported for type TAMIS_DECIMAL32");
  expect_rejected(TAMIS_INT64, 0, TAMIS_MAX_GROUPS + 1, TAMIS_UNSUPPORTED,
                  "TAMIS_MAX_GROUPS (4294967040)");
  EXPECT_GT(tamis_sum_size(TAMIS_INT64, 0, TAMIS_MAX_GROUPS), 8 * TAMIS_MAX_GROUPS);

  const uint64_t size = tamis_sum_size(TAMIS_INT64, 0, 5);
  expect_error(tamis_sum_start(nullptr, TAMIS_INT64, 0, 5, out_, size, &error_), TAMIS_INVALID,
               "sum is NULL");
  expect_error(tamis_sum_start(&sum, TAMIS_INT64, 0, 5, nullptr, size, &error_), TAMIS_INVALID,
               "memory is NULL");
  expect_error(tamis_sum_start(&sum, TAMIS_INT64, 0, 5, out_, size - 1, &error_), TAMIS_TOO_SMALL,
               "group_count (5)");
  expect_error(tamis_sum_grow(&sum, 5, out_, size, &error_), TAMIS_INVALID, "not been started");
  uint8_t* memory = sum_.memory().data();
  expect_error(tamis_sum_grow(sum_.get(), 1, memory, sum_.memory().size(), &error_), TAMIS_INVALID,
               "group_count (1) is less than sum->group_count (2)");
  expect_error(tamis_sum_grow(sum_.get(), 5, memory, sum_.memory().size(), &error_),
               TAMIS_TOO_SMALL, "group_count (5)");
  EXPECT_EQ(sum_.get()->group_count, 2);
  EXPECT_EQ(sum_.get()->memory, memory);
}

TEST_F(GroupedSumArguments, FailedStartLeavesTheSumNotStarted) {
  tamis_sum sum;
  std::memset(&sum, 0xEE, sizeof sum);
  EXPECT_EQ(tamis_sum_start(&sum, TAMIS_INT64, 0, 5, out_, 1, nullptr), TAMIS_TOO_SMALL);
  expect_error(tamis_sum_finish(&sum, nullptr, &error_), TAMIS_INVALID, "not been started");
}

TEST_F(GroupedSumArguments, FailedGrowNeverKeepsFreedMemory) {
  GuardedSum sum(TAMIS_INT64, 0, 1);
  sum.add(kValues, {}, 4, tamis_ungrouped());
  const uint64_t size = sum.memory().size();
  const auto grow_sum = [&](uint64_t group_count, void* memory, uint64_t given_size) {
    return tamis_sum_grow(sum.get(), group_count, memory, given_size, &error_);
  };

  // realloc failed, so the previous memory is still allocated.
  expect_error(grow_sum(9, nullptr, 4096), TAMIS_INVALID, "memory is NULL");
  sum.expect<int64_t>({10});

  // The memory did not move.
  expect_error(grow_sum(9, sum.memory().data(), size), TAMIS_TOO_SMALL, "group_count (9)");
  sum.expect<int64_t>({10});

  // The caller frees its copy and keeps the previous block, or realloc has freed that one.
  for (const bool keeps_previous_block : {true, false}) {
    std::memcpy(out_, sum.memory().data(), size);
    expect_error(grow_sum(9, out_, size), TAMIS_TOO_SMALL, "group_count (9)");
    void* const blocks[] = {sum.memory().data(), out_};
    std::memset(blocks[keeps_previous_block], 0xEE, size);
    expect_error(tamis_sum_finish(sum.get(), nullptr, &error_), TAMIS_INVALID, "has no memory");
    expect_ok(grow_sum(1, blocks[!keeps_previous_block], size));
    sum.expect<int64_t>({10});
  }

  // realloc freed the memory, or its end, because tamis_sum_size returned 0 or a smaller size.
  for (const uint64_t group_count : {TAMIS_MAX_GROUPS + 1, uint64_t{0}}) {
    const uint64_t new_size = tamis_sum_size(TAMIS_INT64, 0, group_count);
    EXPECT_NE(grow_sum(group_count, new_size == 0 ? nullptr : out_, new_size), TAMIS_OK);
    expect_error(tamis_sum_finish(sum.get(), nullptr, &error_), TAMIS_INVALID, "has no memory");
    expect_ok(grow_sum(1, out_, size));
    sum.expect<int64_t>({10});
  }
}

TEST_F(GroupedSumArguments, SumsMustNotShareMemory) {
  const tamis_groups all = tamis_ungrouped();
  const tamis_values column{TAMIS_INT64, kValues, {}};
  const tamis_values columns[] = {column, column, column};
  GuardedSum other(TAMIS_INT64, 0, 2);
  tamis_sum sums[] = {*sum_.get(), *other.get(), *sum_.get()};
  expect_error(tamis_sum_update(sums, columns, 3, 4, &all, &error_), TAMIS_INVALID,
               "sums[0] and sums[2] share memory");
  expect_nothing_added();

  const uint64_t size = tamis_sum_size(TAMIS_INT64, 0, 2);
  for (const uint64_t offset : {size - 1, size}) {
    expect_ok(tamis_sum_start(&sums[0], TAMIS_INT64, 0, 2, out_, size, nullptr));
    expect_ok(tamis_sum_start(&sums[1], TAMIS_INT64, 0, 2, out_ + offset, size, nullptr));
    const tamis_status expected = offset < size ? TAMIS_INVALID : TAMIS_OK;
    EXPECT_EQ(tamis_sum_merge(&sums[0], &sums[1], {}, nullptr), expected);
    EXPECT_EQ(tamis_sum_merge(&sums[1], &sums[0], {}, nullptr), expected);
  }
}

TEST_F(GroupedSumArguments, OfColumns) {
  const tamis_groups all = tamis_ungrouped();
  const tamis_values columns[] = {{TAMIS_INT64, kValues, {}}, {TAMIS_INT64, kValues, {}}};
  expect_ok(tamis_sum_update(nullptr, nullptr, 0, 4, nullptr, &error_));
  expect_error(tamis_sum_update(nullptr, columns, 1, 4, &all, &error_), TAMIS_INVALID,
               "sums is NULL");
  expect_error(tamis_sum_update(sum_.get(), nullptr, 1, 4, &all, &error_), TAMIS_INVALID,
               "columns is NULL");
  expect_error(tamis_sum_update(sum_.get(), columns, 1, 4, nullptr, &error_), TAMIS_INVALID,
               "groups is NULL");
  expect_error(update(all, {TAMIS_UINT64, kValues, {}}), TAMIS_INVALID,
               "columns[0].type (TAMIS_UINT64) must equal sums[0].type (TAMIS_INT64)");
  expect_error(update(all, {TAMIS_INT64, nullptr, {}}), TAMIS_INVALID, "columns[0].data is NULL");
  tamis_sum sums[] = {*sum_.get(), {}};
  expect_error(tamis_sum_update(sums, columns, 2, 4, &all, &error_), TAMIS_INVALID,
               "not been started");
  GuardedSum larger(TAMIS_INT64, 0, 3);
  sums[1] = *larger.get();
  expect_error(tamis_sum_update(sums, columns, 2, 4, &all, &error_), TAMIS_INVALID,
               "sums[1].group_count (3)");
  expect_nothing_added();
}

TEST_F(GroupedSumArguments, OfGroups) {
  expect_error(update({}), TAMIS_INVALID, "groups.form (0)");
  expect_error(update(tamis_by_ids(TAMIS_FLOAT32, kAscending)), TAMIS_INVALID,
               "groups.indices.type must be an integer type, got TAMIS_FLOAT32");
  expect_error(update(tamis_by_ids(TAMIS_INT32, nullptr)), TAMIS_INVALID,
               "groups.indices.data is NULL");
  expect_error(update(tamis_by_lists(0, kAscending, 4, TAMIS_INT32, kAscending, 2)), TAMIS_INVALID,
               "groups.indices.type must be an integer type, got 0");
  expect_error(update(tamis_by_lists(TAMIS_INT32, nullptr, 4, TAMIS_INT32, kAscending, 2)),
               TAMIS_INVALID, "groups.indices.data is NULL");
  expect_error(update(tamis_by_lists(TAMIS_INT32, kAscending, 4, 0, kAscending, 2)), TAMIS_INVALID,
               "groups.offsets.type must be an integer type, got 0");
  expect_error(update(tamis_by_runs(TAMIS_INT32, nullptr, 2)), TAMIS_INVALID,
               "groups.offsets.data is NULL");
  expect_error(update(tamis_by_runs(TAMIS_INT32, kAscending, 3)), TAMIS_INVALID,
               "groups.list_count (3)");
  expect_error(update(tamis_by_spans(TAMIS_INT32, nullptr, 2)), TAMIS_INVALID, "spans is NULL");
  const tamis_span span{kAscending, 1};
  expect_error(update(tamis_by_spans(TAMIS_DECIMAL32, &span, 1)), TAMIS_INVALID,
               "groups.indices.type must be an integer type, got TAMIS_DECIMAL32");

  tamis_groups groups = tamis_by_spans(TAMIS_INT32, &span, 1);
  groups.indices.validity = kMask.bits;
  expect_error(update(groups), TAMIS_INVALID, "groups.indices.validity requires");
  groups = tamis_by_ids(TAMIS_INT32, kAscending);
  groups.first_group = 1;
  expect_error(update(groups), TAMIS_INVALID, "first_group");
  groups.first_group = 0;
  groups.offsets.validity = kMask.bits;
  expect_error(update(groups), TAMIS_INVALID, "groups.offsets.validity must be absent");
  groups = tamis_ungrouped();
  for (const uint64_t first : {uint64_t{2}, uint64_t{3}, UINT64_MAX}) {
    groups.first_group = first;
    expect_error(update(groups), TAMIS_INVALID, "exceeds group_count (2)");
  }
  groups = tamis_ungrouped();
  groups.list_count = 2;
  expect_error(update(groups), TAMIS_INVALID, "must be 1 for TAMIS_UNGROUPED, got 2");
  expect_nothing_added();
}

TEST_F(GroupedSumArguments, InvalidIndicesAreNamed) {
  const int8_t indices[] = {0, 1, -5, 0};
  expect_error(update(tamis_by_ids(TAMIS_INT8, indices)), TAMIS_OUT_OF_RANGE,
               "row 2 has group id -5", 2);
  expect_error(update(tamis_by_ids(TAMIS_UINT8, indices)), TAMIS_OUT_OF_RANGE,
               "row 2 has group id 251", 2);
  expect_error(update(tamis_by_runs(TAMIS_INT8, indices, 2)), TAMIS_INVALID,
               "run 1 has offsets 1 to -5", 1);
  expect_error(update(tamis_by_lists(TAMIS_INT8, indices, 1, TAMIS_INT32, kAscending, 2)),
               TAMIS_INVALID, "list 1 has offsets 1 to 2", 1);
  const int32_t offsets[] = {0, 1, 4};
  expect_error(update(tamis_by_lists(TAMIS_INT8, indices, 4, TAMIS_INT32, offsets, 2)),
               TAMIS_OUT_OF_RANGE, "list 1 has row index -5", 1);
  // The first is under a null, and the second is the first row past the end.
  const int8_t rows[] = {0, 1, -5, 4};
  tamis_groups groups = tamis_by_lists(TAMIS_INT8, rows, 4, TAMIS_INT32, offsets, 2);
  groups.indices.validity = kMask.bits;
  expect_error(update(groups), TAMIS_OUT_OF_RANGE, "list 1 has row index 4,", 1);
  GuardedSum other(TAMIS_INT64, 0, 4);
  expect_error(tamis_sum_merge(sum_.get(), other.get(), {TAMIS_INT8, indices, {}}, &error_),
               TAMIS_OUT_OF_RANGE, "mapping[2] (-5) is out of range", 2);
}

TEST_F(GroupedSumArguments, OfOutputs) {
  uint64_t counts[2];
  for (const auto write : {tamis_sum_finish, tamis_sum_export}) {
    const auto write_to = [&](tamis_sum_output out) { return write(sum_.get(), &out, &error_); };
    expect_error(write(nullptr, nullptr, &error_), TAMIS_INVALID, "not been started");
    expect_error(write(sum_.get(), nullptr, &error_), TAMIS_INVALID, "NULL");
    expect_error(write_to({nullptr, {}, nullptr, 2}), TAMIS_INVALID, "NULL");
    expect_error(write_to({out_, {}, nullptr, 1}), TAMIS_TOO_SMALL, "out->capacity (1)");
    expect_error(write_to({out_, {}, counts, 2}), TAMIS_INVALID, "TAMIS_SUM_COUNTS");
  }
  const tamis_groups all = tamis_ungrouped();
  const tamis_sum_output out{counts, {}, nullptr, 2};
  expect_error(tamis_grouped_sum({TAMIS_INT64, kValues, {}}, 4, &all, 1, 0, out_, 1, &out, &error_),
               TAMIS_TOO_SMALL, "size (1)");
}

TEST_F(GroupedSumArguments, OfMergeAndImport) {
  GuardedSum counted(TAMIS_INT64, TAMIS_SUM_COUNTS, 2);
  expect_error(tamis_sum_merge(nullptr, sum_.get(), {}, &error_), TAMIS_INVALID,
               "not been started");
  expect_error(tamis_sum_merge(sum_.get(), nullptr, {}, &error_), TAMIS_INVALID,
               "not been started");
  expect_error(tamis_sum_merge(sum_.get(), sum_.get(), {}, &error_), TAMIS_INVALID, "overlaps");
  expect_error(tamis_sum_merge(sum_.get(), counted.get(), {}, &error_), TAMIS_INVALID,
               "from->flags (0x4)");
  expect_error(tamis_sum_merge(sum_.get(), GuardedSum(TAMIS_INT32, 0, 2).get(), {}, &error_),
               TAMIS_INVALID, "from->type (TAMIS_INT32)");
  const tamis_partials partials{kValues, {}, nullptr, 2};
  expect_error(tamis_sum_import(nullptr, partials, {}, &error_), TAMIS_INVALID, "not been started");
  expect_error(tamis_sum_import(sum_.get(), {nullptr, {}, nullptr, 2}, {}, &error_), TAMIS_INVALID,
               "totals is NULL");
  expect_error(tamis_sum_import(counted.get(), partials, {}, &error_), TAMIS_INVALID,
               "counts is NULL");
  expect_error(tamis_sum_import(sum_.get(), partials, {TAMIS_FLOAT32, kAscending, {}}, &error_),
               TAMIS_INVALID, "mapping.type must be an integer type, got TAMIS_FLOAT32");
  expect_nothing_added();
}

}  // namespace
}  // namespace tamis::specs
