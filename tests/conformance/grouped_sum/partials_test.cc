// Partial totals: the stored format, corrupt input, and overflow in merges.

#include <gtest/gtest.h>

#include <cstring>
#include <format>
#include <sstream>
#include <string>
#include <vector>

#include "tests/conformance/grouped_sum/guarded_sum.h"
#include "tests/harness/argument_test.h"
#include "tests/specs/grouped_sum.h"

namespace tamis::harness {
namespace {

using Bytes = std::vector<uint8_t>;

constexpr uint32_t kWrap = TAMIS_SUM_WRAP;
constexpr uint32_t kExact = TAMIS_SUM_EXACT;
constexpr uint32_t kCounts = TAMIS_SUM_COUNTS;
constexpr uint32_t kWiden = TAMIS_SUM_WIDEN;

// Parses hexadecimal bytes. "ff*3" stands for "ff ff ff".
Bytes parse_bytes(const std::string& text) {
  Bytes bytes;
  std::istringstream stream(text);
  for (std::string token; stream >> token;) {
    bytes.insert(bytes.end(), token.size() > 2 ? std::stoul(token.substr(3)) : 1,
                 static_cast<uint8_t>(std::stoul(token, nullptr, 16)));
  }
  return bytes;
}

struct Exported {
  Bytes totals;
  uint8_t validity = 0;
  std::vector<uint64_t> counts = {};

  bool operator==(const Exported&) const = default;
};

Exported export_sum(GuardedSum& sum) {
  const tamis_sum& raw = *sum.get();
  Exported exported{Bytes(raw.group_count * tamis_partial_width(raw.type, raw.flags))};
  if ((raw.flags & kCounts) != 0) exported.counts.resize(raw.group_count);
  const tamis_sum_output out{
      exported.totals.data(), {&exported.validity, 0}, exported.counts.data(), raw.group_count};
  expect_ok(tamis_sum_export(&raw, &out, nullptr));
  return exported;
}

class GroupedSumPartials : public ArgumentTest {
 protected:
  tamis_status import_totals(GuardedSum& sum, const std::string& text,
                             const std::vector<uint64_t>& counts = {1}, const Bytes& mapping = {}) {
    const Bytes totals = parse_bytes(text);
    EXPECT_EQ(totals.size(),
              counts.size() * tamis_partial_width(sum.get()->type, sum.get()->flags));
    return tamis_sum_import(sum.get(), {totals.data(), {}, counts.data(), counts.size()},
                            {TAMIS_UINT8, mapping.data(), {}}, &error_);
  }
};

// Release 0.1.0 exported these bytes. Its five groups held {max, max, max}, {lowest, lowest, the
// least positive value}, no rows, {1 or infinity, 2} and {-0.0}.
struct StoredTotals {
  tamis_type type;
  std::vector<uint32_t> flag_sets;
  const char* totals;
};

TEST_F(GroupedSumPartials, StoredFormatImportsAndExportsUnchanged) {
  const std::vector<uint32_t> all{0, kWrap, kExact, kWiden};
  const std::vector<uint32_t> checked{0, kExact, kWiden};
  const std::vector<uint32_t> rounded{0, kWrap, kWiden};
  const StoredTotals cases[] = {
      {TAMIS_INT8, all, "7d 01 00*14  01 ff*15  00*16  03 00*15  00*16"},
      {TAMIS_INT16, all, "fd 7f 01 00*13  01 00 ff*14  00*16  03 00*15  00*16"},
      {TAMIS_INT32, all, "fd ff ff 7f 01 00*11  01 00*3 ff*12  00*16  03 00*15  00*16"},
      {TAMIS_INT64, checked, "fd ff*6 7f 01 00*7  01 00*7 ff*8  00*16  03 00*15  00*16"},
      {TAMIS_INT64, {kWrap}, "fd ff*6 7f 00*8  01 00*15  00*16  03 00*15  00*16"},
      {TAMIS_UINT8, all, "fd 02 00*14  01 00*15  00*16  03 00*15  00*16"},
      {TAMIS_UINT16, all, "fd ff 02 00*13  01 00*15  00*16  03 00*15  00*16"},
      {TAMIS_UINT32, all, "fd ff*3 02 00*11  01 00*15  00*16  03 00*15  00*16"},
      {TAMIS_UINT64, checked, "fd ff*7 02 00*7  01 00*15  00*16  03 00*15  00*16"},
      {TAMIS_UINT64, {kWrap}, "fd ff*7 00*8  01 00*15  00*16  03 00*15  00*16"},
      {TAMIS_FLOAT32, rounded, "00*3 e8 ff ff 07 48  00*3 e0 ff*3 c7  00*8  00*6 f0 7f  00*7 80"},
      {TAMIS_FLOAT32,
       {kExact},
       "00*147 f4 ff ff 0b 00*129  00*115 20 00*31 08 00 00 f8 ff*121 00*8  00*280  00*134 08 "
       "00*143 f0 7f  00*279 80"},
      {TAMIS_FLOAT64, rounded, "00*6 f0 7f  00*6 f0 ff  00*8  00*6 f0 7f  00*7 80"},
      {TAMIS_FLOAT64,
       {kExact},
       "00*255 a0 ff*6 0b 00*17  01 00*254 40 00*6 f8 ff*9 00*8  00*280  00*134 08 00*143 f0 7f  "
       "00*279 80"},
      {TAMIS_DECIMAL32, checked, "fd ff ff 7f 01 00*27  01 00*3 ff*28  00*32  03 00*31  00*32"},
      {TAMIS_DECIMAL64, checked, "fd ff*6 7f 01 00*23  01 00*7 ff*24  00*32  03 00*31  00*32"},
      {TAMIS_DECIMAL128, checked, "fd ff*14 7f 01 00*15  01 00*15 ff*16  00*32  03 00*31  00*32"},
      // These two types came later.
      {TAMIS_FLOAT16, rounded, "00*5 fd 07 41  00 f0 ff*3 fb ff c0  00*8  00*6 f0 7f  00*7 80"},
      {TAMIS_DECIMAL256, checked, "fd ff*30 7f 01 00*31  01 00*31 ff*32  00*64  03 00*63  00*64"},
  };
  for (const auto& [type, flag_sets, totals] : cases) {
    for (const uint32_t flags : flag_sets) {
      for (const uint32_t counts_flag : {0U, kCounts}) {
        SCOPED_TRACE(testing::Message() << "type " << type << ", flags " << (flags | counts_flag));
        Exported stored{parse_bytes(totals), 0b11011};
        if (counts_flag != 0) stored.counts = {3, 3, 0, 2, 1};
        const auto import_into = [&](GuardedSum& sum, tamis_bits validity) {
          return tamis_sum_import(
              sum.get(), {stored.totals.data(), validity, stored.counts.data(), 5}, {}, nullptr);
        };
        GuardedSum sum(type, flags | counts_flag, 5);
        ASSERT_EQ(import_into(sum, {&stored.validity, 0}), TAMIS_OK);
        EXPECT_EQ(export_sum(sum), stored);
        GuardedSum other(type, flags | counts_flag, 5);
        ASSERT_EQ(import_into(other, {}), TAMIS_OK) << "an export may omit the validity";
        EXPECT_EQ(export_sum(other).validity, counts_flag != 0 ? 0b11011 : 0b11111);
      }
    }
  }
}

// Each case is the last total that is accepted, and the first that is not possible.
TEST_F(GroupedSumPartials, ImpossibleTotalsAreRejected) {
  const struct {
    tamis_type type;
    uint32_t flags;
    uint64_t count;
    const char* possible;
    const char* impossible;
  } cases[] = {
      {TAMIS_INT8, kCounts, 2, "fe 00*15", "ff 00*15"},
      {TAMIS_INT8, kCounts, 2, "00 ff*15", "ff fe ff*14"},
      {TAMIS_INT8, kCounts, 0, "00*16", "01 00*15"},
      {TAMIS_INT8, 0, 1, "81 ff*7 7e 00*7", "82 ff*7 7e 00*7"},
      {TAMIS_INT64, 0, 1, "00*15 c0", "ff*7 7f 00*7 80"},
      {TAMIS_UINT16, kCounts, 1, "ff ff 00*14", "00 00 01 00*13"},
      {TAMIS_UINT64, 0, 1, "00*16", "ff*16"},
      {TAMIS_INT64, kWrap, 1, "ff*7 7f 00*8", "00*7 80 00*8"},
      {TAMIS_UINT64, kWrap, 1, "ff*8 00*8", "00*8 01 00*7"},
      {TAMIS_INT8, kWrap | kCounts, 1ULL << 56, "00*7 7f 00*8", "01 00*6 7f 00*8"},
      {TAMIS_INT8, kWrap | kCounts, (1ULL << 56) + 1, "ff*7 7f 00*8", "00*7 80 00*8"},
      {TAMIS_DECIMAL32, kCounts, 1, "ff*3 7f 00*28", "00*3 80 00*28"},
      {TAMIS_DECIMAL64, 0, 1, "01 00*31", "01 00*15 01 00*15"},
      {TAMIS_DECIMAL128, kCounts, 1, "ff*15 7f 00*16", "00*15 80 00*16"},
      {TAMIS_DECIMAL128, kCounts, 1, "00*15 80 ff*16", "ff*15 7f ff*16"},
      {TAMIS_DECIMAL128, 0, 1, "00*23 40 00*8", "00*24 01 00*7"},
      {TAMIS_DECIMAL256, kCounts, 1, "ff*31 7f 00*32", "00*31 80 00*32"},
      {TAMIS_DECIMAL256, 0, 1, "00*39 40 00*24", "00*63 01"},
      {TAMIS_FLOAT16, 0, 1, "00*6 70 3e", "00*6 60 3e"},  // 2^-24 and 2^-25
      {TAMIS_FLOAT16, kExact | kCounts, 1, "00*136 02 00*143", "00*136 04 00*143"},
      {TAMIS_FLOAT64, kCounts, 0, "00*8", "00*6 f0 3f"},
      {TAMIS_FLOAT32, 0, 1, "00*6 a0 36", "00*6 90 36"},  // 2^-149 and 2^-150
      {TAMIS_FLOAT32, kCounts, 1, "00*7 48", "01 00*6 48"},
      {TAMIS_FLOAT64, kExact, 1, "00*135 c8 00*144", "00*135 c8 00*136 01 00*7"},
      {TAMIS_FLOAT64, kExact, 1, "00*279 80", "01 00*278 80"},
      {TAMIS_FLOAT64, kExact, 1, "00*278 f8 7f", "00*278 e8 7f"},
      {TAMIS_FLOAT64, kExact, 1, "00*270 02 00*9", "00*270 04 00*9"},
      {TAMIS_FLOAT64, kExact | kCounts, 1, "00*262 02 00*17", "00*262 04 00*17"},
      {TAMIS_FLOAT32, kExact, 1, "00*115 20 00*164", "00*115 10 00*164"},
      {TAMIS_FLOAT32, kExact, 1, "00*280", "01 00*279"},
      {TAMIS_FLOAT32, kExact | kCounts, 1, "00*150 02 00*129", "00*150 04 00*129"},
      {TAMIS_FLOAT32, kExact, 1, "00*150 ff*122 00*8", "00*150 ff*121 fe 00*8"},
  };
  for (const auto& [type, flags, count, possible, impossible] : cases) {
    SCOPED_TRACE(testing::Message() << "type " << type << ", " << impossible);
    GuardedSum sum(type, flags, 2);
    const Exported empty = export_sum(sum);
    expect_error(import_totals(sum, std::string(possible) + " " + impossible, {count, count}),
                 TAMIS_INVALID, "from.totals[1] is corrupt", 1);
    EXPECT_EQ(export_sum(sum), empty);
    EXPECT_EQ(import_totals(sum, possible, {count}), TAMIS_OK);
    EXPECT_EQ(export_sum(sum).validity, count != 0 ? 0b01 : 0b00);
  }
}

TEST_F(GroupedSumPartials, RejectedImportPreservesTheSignOfZero) {
  GuardedSum sum(TAMIS_FLOAT64, kExact, 1);
  expect_ok(import_totals(sum, "00*279 80"));
  expect_error(import_totals(sum, "01 00*279  00*272 01 00*7", {1, 1}, {0, 0}), TAMIS_INVALID,
               "corrupt", 1);
  sum.expect({-0.0});
}

// Targets that are so far apart are prefetched.
TEST_F(GroupedSumPartials, ImportsIntoRecordsBeyondTheCache) {
  constexpr uint32_t kGroupCount = 40'000;
  std::vector<Int128> totals(100);
  std::vector<uint32_t> targets(totals.size());
  std::vector<int64_t> expected(kGroupCount);
  for (uint32_t g = 0; g < totals.size(); ++g) {
    targets[g] = g * 7919 % kGroupCount;
    totals[g] = expected[targets[g]] = g + 1;
  }
  GuardedSum sum(TAMIS_INT64, 0, kGroupCount);
  expect_ok(tamis_sum_import(sum.get(), {totals.data(), {}, nullptr, totals.size()},
                             {TAMIS_UINT32, targets.data(), {}}, &error_));
  std::vector<int64_t> actual(kGroupCount);
  const tamis_sum_output out{actual.data(), {}, nullptr, kGroupCount};
  expect_ok(tamis_sum_finish(sum.get(), &out, &error_));
  EXPECT_EQ(actual, expected);
}

TEST_F(GroupedSumPartials, CountsNeverWrap) {
  for (const tamis_type type : {TAMIS_INT64, TAMIS_FLOAT64, TAMIS_DECIMAL128}) {
    const std::string zero = "00*" + std::to_string(tamis_partial_width(type, kCounts)) + " ";
    const uint64_t value[2] = {};
    const tamis_values column{type, value, {}};
    const tamis_groups groups = tamis_ungrouped();
    GuardedSum sum(type, kCounts, 2);
    expect_ok(import_totals(sum, zero, {INT64_MAX}));
    const Exported before = export_sum(sum);
    expect_error(
        import_totals(sum, std::format("{0} {0} {0}", zero), {1, (1ULL << 63) - 1, 1}, {1, 0, 0}),
        TAMIS_OVERFLOW, "group 2 of from overflows the count of group 0", 2);
    EXPECT_EQ(export_sum(sum), before);
    expect_ok(tamis_sum_update(sum.get(), &column, 1, 1, &groups, nullptr));

    expect_ok(import_totals(sum, zero, {INT64_MAX}));
    expect_error(tamis_sum_update(sum.get(), &column, 1, 1, &groups, &error_), TAMIS_OVERFLOW,
                 "sums[0] takes no more rows");
    GuardedSum other(type, kCounts, 2);
    other.add(value, {}, 1, groups);
    expect_error(tamis_sum_merge(other.get(), sum.get(), {}, &error_), TAMIS_OVERFLOW, "count");
    EXPECT_EQ(export_sum(sum).counts[0], UINT64_MAX);
  }
}

// Twice each total is out of range.
TEST_F(GroupedSumPartials, TotalsNeverWrap) {
  const struct {
    tamis_type type;
    std::string total;
  } cases[] = {
      {TAMIS_INT8, "00*8 40 00*7"},        {TAMIS_INT64, "00*15 40"},
      {TAMIS_INT64, "00*15 c0"},           {TAMIS_UINT64, "00*15 40"},
      {TAMIS_DECIMAL32, "00*11 40 00*20"}, {TAMIS_DECIMAL64, "00*15 c0 ff*16"},
      {TAMIS_DECIMAL128, "00*23 40 00*8"}, {TAMIS_DECIMAL128, "00*23 c0 ff*8"},
      {TAMIS_FLOAT64, "00*270 02 00*9"},   {TAMIS_FLOAT64, "00*270 fe ff 00*8"},
      {TAMIS_FLOAT32, "00*158 02 00*121"}, {TAMIS_DECIMAL256, "00*39 40 00*24"},
  };
  for (const auto& [type, total] : cases) {
    SCOPED_TRACE(testing::Message() << "type " << type << ", " << total);
    GuardedSum sum(type, kExact, 2);
    const Exported empty = export_sum(sum);
    const std::string zero = "00*" + std::to_string(tamis_partial_width(type, kExact));
    expect_error(import_totals(sum, std::format("{0} {1} {1}", zero, total), {1, 1, 1}, {1, 0, 0}),
                 TAMIS_OVERFLOW, "overflows the total of group 0", 2);
    EXPECT_EQ(export_sum(sum), empty);

    expect_ok(import_totals(sum, total));
    GuardedSum other(type, kExact, 2);
    expect_ok(tamis_sum_merge(other.get(), sum.get(), {}, nullptr));
    expect_error(tamis_sum_merge(other.get(), sum.get(), {}, &error_), TAMIS_OVERFLOW, "total");
    EXPECT_EQ(export_sum(other), export_sum(sum));
    const tamis_values column{type, out_, {}};
    const tamis_groups groups = tamis_ungrouped();
    expect_error(tamis_sum_update(other.get(), &column, 1, 1, &groups, &error_), TAMIS_OVERFLOW,
                 "no more rows");
  }
}

// Four times each total is 0 modulo its width, which would finish as a valid sum.
TEST_F(GroupedSumPartials, RepeatedImportsNeverWrapBackIntoRange) {
  const struct {
    tamis_type type;
    const char* total;
    bool is_possible;
  } cases[] = {
      {TAMIS_INT64, "00*15 40", true},          {TAMIS_INT64, "00*15 c0", true},
      {TAMIS_UINT64, "00*15 40", true},         {TAMIS_UINT64, "00*15 c0", false},
      {TAMIS_DECIMAL128, "00*31 40", false},    {TAMIS_DECIMAL128, "00*31 c0", false},
      {TAMIS_FLOAT64, "00*271 40 00*8", false}, {TAMIS_FLOAT64, "00*271 c0 00*8", false},
  };
  for (const auto& [type, total, is_possible] : cases) {
    SCOPED_TRACE(testing::Message() << "type " << type << ", " << total);
    GuardedSum sum(type, type == TAMIS_FLOAT64 ? kExact : 0, 1);
    if (is_possible) expect_ok(import_totals(sum, total));
    const Exported before = export_sum(sum);
    for (int i = 0; i < 4; ++i) {
      EXPECT_EQ(import_totals(sum, total), is_possible ? TAMIS_OVERFLOW : TAMIS_INVALID);
    }
    EXPECT_EQ(export_sum(sum), before);
    if (is_possible) sum.expect_overflow();
  }
}

// The lowest 128 bits of the partial total of a group.
Int128 export_total(GuardedSum& sum, uint64_t group) {
  Int128 total = 0;
  const uint64_t width = tamis_partial_width(sum.get()->type, sum.get()->flags);
  std::memcpy(&total, &export_sum(sum).totals[group * width], sizeof total);
  return total;
}

// Totals from 2^92 on are stored in another form, to which no vector loop can add.
TEST_F(GroupedSumPartials, HugeTotalsTakeMoreRows) {
  constexpr uint32_t kLength = 300;
  const std::vector<uint32_t> ids(kLength);
  for (const tamis_type type : {TAMIS_INT64, TAMIS_DECIMAL128}) {
    const std::vector<int64_t> values(2 * kLength, -1);
    for (const Int128 sign : {1, -1}) {
      for (const int shift : {64, 91, 92, 93, 120}) {
        // For decimal128, the second word is huge.
        const bool is_decimal = type == TAMIS_DECIMAL128;
        const Int128 huge = sign << shift;
        const auto import_total = [&](GuardedSum& sum, Int128 total) {
          const Int128 wide[] = {static_cast<Int128>(static_cast<__uint128_t>(total) << 64),
                                 total >> 64};
          expect_ok(tamis_sum_import(sum.get(), {is_decimal ? wide : &total, {}, nullptr, 1}, {},
                                     nullptr));
        };
        GuardedSum sum(type, 0, 1);
        import_total(sum, huge);
        sum.add(values.data(), {}, kLength, tamis_by_ids(TAMIS_UINT32, ids.data()));
        sum.add(values.data(), {}, 7, tamis_by_ids(TAMIS_UINT32, ids.data()));
        sum.add(values.data(), {}, kLength, tamis_ungrouped());
        sum.add(values.data(), {}, 5, tamis_ungrouped());
        sum.expect_overflow();
        GuardedSum merged(type, 0, 1);
        import_total(merged, -huge);
        expect_ok(tamis_sum_merge(merged.get(), sum.get(), {}, nullptr));
        EXPECT_EQ(export_total(merged, 0), -612) << "shift " << shift;
      }
    }
  }
}

// Doubling by merges stands for 2^40 rows, more than a total can take without its carries.
TEST_F(GroupedSumPartials, TotalsOfVeryManyRowsStayExact) {
  for (const tamis_type type : {TAMIS_INT64, TAMIS_DECIMAL128}) {
    for (const int64_t value : {int64_t{0}, int64_t{-1}, INT64_MAX, INT64_MIN}) {
      const Int128 wide_value = value;
      GuardedSum first(type, kCounts, 2);
      GuardedSum second(type, kCounts, 2);
      first.add(&wide_value, {}, 1, tamis_ungrouped());
      uint64_t counts[] = {1, 0};
      const auto merge_into = [&](GuardedSum& into, GuardedSum& from) {
        expect_ok(tamis_sum_merge(into.get(), from.get(), {}, nullptr));
      };
      for (int step = 0; step < 30; ++step) {
        merge_into(second, first);
        merge_into(first, second);
        counts[1] += counts[0];
        counts[0] += counts[1];
        if (step != 18) continue;
        // This source is still light enough to be added word by word.
        GuardedSum repeated(type, kCounts, 2);
        for (int i = 0; i < 300; ++i) merge_into(repeated, first);
        EXPECT_EQ(export_total(repeated, 0), wide_value * counts[0] * 300);
        EXPECT_EQ(export_sum(repeated).validity, 0b01);
      }
      EXPECT_EQ(export_total(first, 0), wide_value * counts[0]);
      EXPECT_EQ(export_sum(first).counts, (std::vector<uint64_t>{counts[0], 0}));
      EXPECT_EQ(export_sum(first).validity, 0b01);
    }
  }
}

// Merges add words without carries while the weight allows it, so each update must add its weight.
TEST_F(GroupedSumPartials, TotalsOfIdsAndShortListsStayExactInRepeatedMerges) {
  constexpr uint32_t kGroupCount = 32;
  constexpr uint32_t kLength = 4 * kGroupCount;
  const std::vector<int64_t> values(kLength, 1);
  std::vector<uint32_t> indices(kLength);
  for (uint32_t row = 0; row < kLength; ++row) indices[row] = row % kGroupCount;
  std::vector<uint32_t> offsets(kGroupCount + 1);
  for (uint32_t g = 0; g <= kGroupCount; ++g) offsets[g] = 4 * g;
  for (const tamis_groups& groups : {tamis_by_ids(TAMIS_UINT32, indices.data()),
                                     tamis_by_lists(TAMIS_UINT32, indices.data(), kLength,
                                                    TAMIS_UINT32, offsets.data(), kGroupCount)}) {
    GuardedSum first(TAMIS_INT64, 0, kGroupCount);
    GuardedSum second(TAMIS_INT64, 0, kGroupCount);
    first.add(values.data(), {}, kLength, groups);
    int64_t first_total = 4;
    int64_t second_total = 0;
    for (int step = 0; step < 30; ++step) {
      expect_ok(tamis_sum_merge(second.get(), first.get(), {}, nullptr));
      expect_ok(tamis_sum_merge(first.get(), second.get(), {}, nullptr));
      second_total += first_total;
      first_total += second_total;
    }
    std::vector<int64_t> totals(kGroupCount);
    const tamis_sum_output out{totals.data(), {}, nullptr, kGroupCount};
    expect_ok(tamis_sum_finish(first.get(), &out, nullptr));
    EXPECT_EQ(totals, std::vector<int64_t>(kGroupCount, first_total)) << "form " << groups.form;
  }
}

// Each total is 2^63. Vector loops check several totals at once, and here none is in range.
TEST_F(GroupedSumPartials, FinishRejectsImportedTotalsThatAllOverflow) {
  constexpr uint64_t kGroupCount = 8;
  const std::vector<Int128> totals(kGroupCount, Int128{1} << 63);
  for (const tamis_type type : {TAMIS_INT32, TAMIS_INT64}) {
    GuardedSum sum(type, 0, kGroupCount);
    expect_ok(tamis_sum_import(sum.get(), {totals.data(), {}, nullptr, kGroupCount}, {}, nullptr));
    int64_t results[kGroupCount];
    const tamis_sum_output out{results, {}, nullptr, kGroupCount};
    for_each_variant(specs::kGroupedSumSpec, [&] {
      expect_error(tamis_sum_finish(sum.get(), &out, &error_), TAMIS_OVERFLOW, "overflows int64",
                   0);
    });
  }
}

// 2^64 - 1 values can add up to 3 * 2^125, but a record cannot store that total.
TEST_F(GroupedSumPartials, TotalsAbove2To126AreRejected) {
  GuardedSum sum(TAMIS_INT64, 0, 1);
  expect_ok(import_totals(sum, "00*15 40"));
  expect_error(import_totals(sum, "00*15 20"), TAMIS_OVERFLOW, "overflows the total of group 0", 0);
}

}  // namespace
}  // namespace tamis::harness
