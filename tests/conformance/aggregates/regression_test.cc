// Cases with literal results, the stored format, and invalid arguments.

#include <gtest/gtest.h>

#include <array>
#include <cfloat>
#include <cstring>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "tests/harness/argument_test.h"

namespace tamis::specs {
namespace {

using spans::by_ids;
using spans::kValueType;
using spans::make_column;

constexpr tamis_aggregate kSum{TAMIS_AGGREGATE_SUM, 0, 0};
constexpr tamis_aggregate kMean{TAMIS_AGGREGATE_MEAN, 0, 0};
constexpr tamis_aggregate kMin{TAMIS_AGGREGATE_MIN, 0, 0};
constexpr tamis_aggregate kMax{TAMIS_AGGREGATE_MAX, 0, 0};
constexpr tamis_aggregate kCount{TAMIS_AGGREGATE_COUNT, 0, 0};
constexpr tamis_aggregate kCountRows{TAMIS_AGGREGATE_COUNT_ROWS, 0, 0};

class AggregatesCalls : public harness::ArgumentTest {
 protected:
  tamis_status create(tamis_value_type type, const std::vector<tamis_aggregate>& list,
                      uint64_t group_count = 2) {
    const tamis_status status = aggregates_.create({&type, 1}, list, nullptr, &error_);
    return status == TAMIS_OK ? tamis_aggregates_grow(get(), group_count, &error_) : status;
  }

  tamis_aggregates* get() const { return aggregates_.get(); }

  tamis_status update(const tamis_array& column, const std::vector<int32_t>& ids) {
    return aggregates_.update({&column, 1}, by_ids(ids), nullptr, &error_);
  }

  template <class T>
  std::vector<T> finish(uint64_t index) {
    std::vector<T> results(tamis_aggregates_get_group_count(get()));
    EXPECT_EQ(aggregates_.finish(index, 0, results, {}, &error_), TAMIS_OK) << error_.message;
    return results;
  }

  uint32_t get_record_width(tamis_value_type type, const std::vector<tamis_aggregate>& list) {
    EXPECT_EQ(create(type, list), TAMIS_OK);
    return tamis_aggregates_get_record_format(get()).record_width;
  }

  tamis_status import_records(const std::vector<uint64_t>& words, tamis_values mapping = {}) {
    const tamis_record_format format = tamis_aggregates_get_record_format(get());
    const tamis_partial_state state{format, words.data(), 8 * words.size() / format.record_width,
                                    nullptr};
    return tamis_aggregates_import(get(), &state, mapping, &error_);
  }

  std::vector<uint64_t> export_records() {
    const uint64_t group_count = tamis_aggregates_get_group_count(get());
    std::vector<uint64_t> words(group_count *
                                tamis_aggregates_get_record_format(get()).record_width / 8);
    EXPECT_EQ(
        tamis_aggregates_export(get(), 0, group_count, words.data(), 8 * words.size(), &error_),
        TAMIS_OK);
    return words;
  }

  spans::Aggregates aggregates_;
};

TEST_F(AggregatesCalls, MeanDoesNotOverflow) {
  ASSERT_EQ(create(kValueType<int64_t>, {kMean}), TAMIS_OK);
  const std::vector<int64_t> integers{INT64_MAX, INT64_MAX, INT64_MIN, INT64_MIN};
  ASSERT_EQ(update(make_column(integers), {0, 0, 1, 1}), TAMIS_OK);
  EXPECT_EQ(finish<double>(0), (std::vector{0x1p63, -0x1p63}));

  for (const uint32_t flags : {0U, uint32_t{TAMIS_SUM_EXACT}}) {
    ASSERT_EQ(create(kValueType<double>, {{TAMIS_AGGREGATE_MEAN, 0, flags}}), TAMIS_OK);
    const std::vector<double> floats{DBL_MAX, DBL_MAX, DBL_TRUE_MIN, 3 * DBL_TRUE_MIN};
    ASSERT_EQ(update(make_column(floats), {0, 0, 1, 1}), TAMIS_OK);
    EXPECT_EQ(finish<double>(0), (std::vector{DBL_MAX, 2 * DBL_TRUE_MIN}));
  }
}

TEST_F(AggregatesCalls, MeanOfDecimalsHasTheirScale) {
  ASSERT_EQ(create({TAMIS_DECIMAL32, 0, 2, TAMIS_AS_STORED}, {kMean}), TAMIS_OK);
  const std::vector<int32_t> hundredths{150, 200, 10};
  tamis_array column = make_column(hundredths);
  column.type = TAMIS_DECIMAL32;
  ASSERT_EQ(update(column, {0, 0, 1}), TAMIS_OK);
  EXPECT_EQ(finish<double>(0), (std::vector{1.75, 0.1}));
}

TEST_F(AggregatesCalls, AggregatesOfOneColumnShareFields) {
  for (const tamis_value_type type : {kValueType<int32_t>, kValueType<double>}) {
    const uint32_t mean_width = get_record_width(type, {kMean});
    EXPECT_EQ(get_record_width(type, {kCount, kMean, kSum, kSum}), mean_width);
    EXPECT_EQ(get_record_width(type, {kMin, kMax, kMin}), 16);
  }
}

TEST_F(AggregatesCalls, StaysUsableAfterOverflowAndInvalidIds) {
  ASSERT_EQ(create(kValueType<int64_t>, {kSum, kCountRows}), TAMIS_OK);
  const std::vector<int64_t> values{INT64_MAX, 5, 1};
  expect_error(update(make_column(values), {1, 1, 2}), TAMIS_OUT_OF_RANGE, "group id 2", 2);
  std::array<int64_t, 1> sums{};
  expect_error(aggregates_.finish(0, 1, sums, {}, &error_), TAMIS_OVERFLOW, "sum of group 1", 1);
  ASSERT_EQ(update(make_column(std::vector<int64_t>{-6}), {1}), TAMIS_OK);
  EXPECT_EQ(finish<int64_t>(0), (std::vector<int64_t>{0, INT64_MAX - 1}));
  EXPECT_EQ(finish<int64_t>(1), (std::vector<int64_t>{0, 3}));
}

TEST_F(AggregatesCalls, ReportsTheOverflowOfAnIntegerOf128Bits) {
  ASSERT_EQ(create({TAMIS_FIXED_BINARY, 16, 0, TAMIS_AS_UINT128}, {kSum}), TAMIS_OK);
  const std::vector<uint64_t> words(4, UINT64_MAX);
  const tamis_array column{
      .type = TAMIS_FIXED_BINARY, .width = 16, .length = 2, .data = words.data()};
  ASSERT_EQ(update(column, {1, 1}), TAMIS_OK);
  const tamis_result_buffers out{out_, 2, {}, nullptr, 0};
  expect_error(tamis_aggregates_finish(get(), 0, 0, 2, &out, &error_), TAMIS_OVERFLOW, "group 1",
               1);
  // A total of 2^254 also exceeds the 76 digits of the field.
  ASSERT_EQ(import_records({0, 1, 0, 1, 0, 1, uint64_t{1} << 62, (1 << 30) + 1}), TAMIS_OK);
  expect_error(tamis_aggregates_finish(get(), 0, 0, 1, &out, &error_), TAMIS_OVERFLOW, "group 0");
}

TEST_F(AggregatesCalls, GrowsInAmortizedLinearTime) {
  uint64_t total_size = 0;
  const tamis_allocator allocator{[](void* context, size_t size) {
                                    *static_cast<uint64_t*>(context) += size;
                                    return std::malloc(size);
                                  },
                                  [](void*, void* block, size_t) { std::free(block); },
                                  &total_size};
  ASSERT_EQ(aggregates_.create({}, std::array{kCountRows}, &allocator), TAMIS_OK);
  for (uint64_t group_count = 1; group_count <= 4000; ++group_count)
    ASSERT_EQ(tamis_aggregates_grow(get(), group_count, nullptr), TAMIS_OK);
  EXPECT_LT(total_size, 4 * 8 * 4000);
  ASSERT_EQ(tamis_aggregates_remove_first(get(), 4000, nullptr), TAMIS_OK);
  EXPECT_LT(tamis_aggregates_get_memory_size(get()), 2000);
  aggregates_ = {};
}

// Later releases must import these words.
TEST_F(AggregatesCalls, RecordsOfVersion1) {
  constexpr uint64_t kLowest = uint64_t{1} << 63;
  const std::vector<uint64_t> integer_records{
      // ~min, max; the total, its upper word and its count; the row count.
      6, uint64_t{1} << 40, (uint64_t{1} << 40) - 7, 257, 2, 2, kLowest, kLowest, 0, 0, 0, 0};
  ASSERT_EQ(create(kValueType<int64_t>, {kCountRows, kMax, kMean, kSum}), TAMIS_OK);
  const tamis_record_format format = tamis_aggregates_get_record_format(get());
  EXPECT_EQ(format.version, 1);
  EXPECT_EQ(format.record_width, 48);
  EXPECT_EQ(format.fingerprint, 0xD8A7'7A7A'1D3B'3430);
  ASSERT_EQ(update(make_column(std::vector<int64_t>{-7, int64_t{1} << 40}), {0, 0}), TAMIS_OK);
  EXPECT_EQ(export_records(), integer_records);
  ASSERT_EQ(import_records(integer_records), TAMIS_OK);
  EXPECT_EQ(finish<int64_t>(3), (std::vector<int64_t>{(int64_t{1} << 41) - 14, 0}));

  // The total of the small floats and its count; that of the large ones, over 2^65; padding.
  const std::vector<uint64_t> float_records{
      0x3FF8'0000'0000'0000, 2, 0x7BD0'0000'0000'0000, 0, kLowest, 0, kLowest, 0};
  ASSERT_EQ(create(kValueType<double>, {kMean}), TAMIS_OK);
  ASSERT_EQ(update(make_column(std::vector{1.5, 0x1p1023}), {0, 0}), TAMIS_OK);
  EXPECT_EQ(export_records(), float_records);
  ASSERT_EQ(import_records(float_records), TAMIS_OK);
  EXPECT_EQ(finish<double>(0), (std::vector{0x1p1022, 0.0}));
}

TEST_F(AggregatesCalls, ImportRejectsOtherFormatsAndCorruptRecords) {
  ASSERT_EQ(create(kValueType<int32_t>, {kMin, kCountRows}), TAMIS_OK);
  const std::vector<uint64_t> empty_records = export_records();
  tamis_partial_state state{tamis_aggregates_get_record_format(get()), empty_records.data(), 2,
                            nullptr};
  ++state.format.version;
  expect_error(tamis_aggregates_import(get(), &state, {}, &error_), TAMIS_INVALID,
               "from.format.version must be 1, got 2");
  --state.format.version;
  spans::Aggregates other;
  ASSERT_EQ(other.create(std::array{kValueType<uint32_t>}, std::array{kMin, kCountRows}), TAMIS_OK);
  expect_error(tamis_aggregates_import(other.get(), &state, {}, &error_), TAMIS_INVALID,
               "fingerprint");
  expect_error(tamis_aggregates_merge(get(), other.get(), {}, &error_), TAMIS_INVALID,
               "fingerprint");
  expect_error(tamis_aggregates_merge(get(), get(), {}, &error_), TAMIS_INVALID, "overlap");
  // The second record's minimum, 5, is above its maximum.
  expect_error(import_records({~uint64_t{1}, 1, 1, 0, ~uint64_t{5}, 4, 1, 0}), TAMIS_INVALID, "1",
               1);
  EXPECT_EQ(export_records(), empty_records);
}

TEST_F(AggregatesCalls, ImportAcceptsExactlyThePossibleTotalsAndCounts) {
  constexpr uint64_t kMinInt32 = -(uint64_t{1} << 31);
  constexpr uint64_t kNull = uint64_t{1} << 63;
  struct Case {
    tamis_type type;
    std::vector<uint64_t> record;  // The total and the count; then any large total.
    tamis_status expected;
  };
  const Case cases[] = {{TAMIS_INT32, {0, 0, 0, 0}, TAMIS_OK},
                        {TAMIS_INT32, {0, 0, 1, 0}, TAMIS_INVALID},
                        {TAMIS_INT32, {0, 1, 0, 0}, TAMIS_INVALID},
                        {TAMIS_INT32, {INT32_MAX, 1, 1, 0}, TAMIS_OK},
                        {TAMIS_INT32, {uint64_t{INT32_MAX} + 1, 1, 1, 0}, TAMIS_INVALID},
                        {TAMIS_INT32, {kMinInt32, 0, 1, 0}, TAMIS_OK},
                        {TAMIS_INT32, {kMinInt32 - 1, 0, 1, 0}, TAMIS_INVALID},
                        {TAMIS_UINT8, {510, 2, 2, 0}, TAMIS_OK},
                        {TAMIS_UINT8, {511, 2, 2, 0}, TAMIS_INVALID},
                        {TAMIS_UINT64, {UINT64_MAX, 0, 1, 0}, TAMIS_INVALID},
                        {TAMIS_INT64, {uint64_t{1} << 32, 1, 1, 0}, TAMIS_INVALID},
                        {TAMIS_FLOAT64, {kNull, 0, kNull, 0}, TAMIS_OK},
                        {TAMIS_FLOAT64, {kNull, 1, kNull, 0}, TAMIS_INVALID},
                        {TAMIS_FLOAT64, {0, 0, kNull, 0}, TAMIS_INVALID}};
  for (const auto& [type, record, expected] : cases) {
    ASSERT_EQ(create({type, 0, 0, TAMIS_AS_STORED}, {kMean}), TAMIS_OK);
    EXPECT_EQ(import_records(record), expected) << testing::PrintToString(record);
  }
}

TEST_F(AggregatesCalls, DecimalsMayBeStoredNarrowerButNotWider) {
  ASSERT_EQ(create({TAMIS_DECIMAL64, 0, 2, TAMIS_AS_STORED}, {kMean}), TAMIS_OK);
  const std::vector<int32_t> cents{-150, 250, 0, 0, 0, 0, 0, 0};
  tamis_array column = make_column(cents);
  column.length = 2;
  expect_error(update(column, {0, 1}), TAMIS_INVALID, "TAMIS_INT32");
  column.type = TAMIS_DECIMAL128;
  expect_error(update(column, {0, 1}), TAMIS_INVALID, "TAMIS_DECIMAL128");
  column.type = TAMIS_DECIMAL32;
  ASSERT_EQ(update(column, {0, 1}), TAMIS_OK);
  EXPECT_EQ(finish<double>(0), (std::vector{-1.5, 2.5}));
}

// The default allocator grows by realloc, which can change the alignment of the block.
TEST_F(AggregatesCalls, GrowthKeepsTheGroups) {
  ASSERT_EQ(create(kValueType<int32_t>, {kMax, kCountRows}), TAMIS_OK);
  std::vector<int32_t> expected;
  for (int32_t group = 0; group < 20'000; group += 1 + group / 2) {
    expected.resize(static_cast<size_t>(group));
    expected.push_back(-group);
    ASSERT_EQ(tamis_aggregates_grow(get(), expected.size(), &error_), TAMIS_OK);
    ASSERT_EQ(update(make_column(std::vector{-group}), {group}), TAMIS_OK);
  }
  EXPECT_EQ(finish<int32_t>(0), expected);
}

// Such records are prefetched.
TEST_F(AggregatesCalls, UpdatesRecordsBeyondTheCache) {
  constexpr int32_t kGroupCount = 180'000;
  ASSERT_EQ(create(kValueType<int32_t>, {kSum, kMin, kCountRows}, kGroupCount), TAMIS_OK);
  std::vector<int32_t> ids(1003);
  for (size_t row = 0; row < ids.size(); ++row)
    ids[row] = static_cast<int32_t>(row * 179'999 % kGroupCount);
  ASSERT_EQ(update(make_column(ids), ids), TAMIS_OK);
  for (const int32_t id : ids) {
    std::array<int64_t, 1> sum{};
    std::array<int32_t, 1> min{};
    ASSERT_EQ(aggregates_.finish(0, static_cast<uint64_t>(id), sum), TAMIS_OK);
    ASSERT_EQ(aggregates_.finish(1, static_cast<uint64_t>(id), min), TAMIS_OK);
    ASSERT_EQ(sum[0], id);
    ASSERT_EQ(min[0], id);
  }
}

// Each kind of field prefetches in its own loop, and merges do as well.
TEST_F(AggregatesCalls, CountsAndStringsBeyondTheCache) {
  constexpr int32_t kGroupCount = 40'000;
  std::vector<int32_t> ids(1003);
  std::vector<int32_t> offsets(ids.size() + 1);
  std::iota(offsets.begin(), offsets.end(), 0);
  std::vector<int64_t> expected_counts(kGroupCount);
  for (size_t row = 0; row < ids.size(); ++row) {
    ids[row] = static_cast<int32_t>(row * 7919 % kGroupCount);
    expected_counts[static_cast<size_t>(ids[row])] = 2;
  }
  const std::string letters(ids.size(), 'x');
  for (const std::vector<tamis_aggregate>& list : {std::vector{kCount}, {kCount, kMax}}) {
    spans::Aggregates other;
    for (int i = 0; i < 2; ++i) {
      other = std::exchange(aggregates_, {});
      ASSERT_EQ(create({TAMIS_BINARY, 0, 0, 0}, list, kGroupCount), TAMIS_OK);
      ASSERT_EQ(update(make_column(offsets, letters), ids), TAMIS_OK);
    }
    ASSERT_EQ(tamis_aggregates_merge(get(), other.get(), {}, &error_), TAMIS_OK);
    EXPECT_EQ(finish<int64_t>(0), expected_counts);
  }
  EXPECT_EQ(tamis_aggregates_get_byte_count(get(), 1, 0, kGroupCount), ids.size());
}

// Rows whose values are between the extrema are skipped by a loop with its own check.
TEST_F(AggregatesCalls, AMaximumFindsAnInvalidRowAnywhereInALongList) {
  ASSERT_EQ(create(kValueType<int64_t>, {kMax}, 1), TAMIS_OK);
  const std::vector<int64_t> values(1000, 7);
  const tamis_array column = make_column(values);
  for (uint64_t position = 0; position < values.size(); position += 37) {
    std::vector<uint32_t> rows(values.size());
    for (uint32_t i = 0; i < rows.size(); ++i) rows[i] = i * 331 % 1000;
    rows[position] = 1000;
    const tamis_span list{rows.data(), rows.size()};
    const tamis_groups groups = tamis_by_spans(TAMIS_UINT32, &list, 1);
    EXPECT_EQ(tamis_aggregates_update(get(), &column, values.size(), &groups, nullptr, nullptr),
              TAMIS_OUT_OF_RANGE);
  }
}

TEST_F(AggregatesCalls, AFailedImportUndoesAnEarlierCount) {
  ASSERT_EQ(create(kValueType<int8_t>, {kCount, kCountRows}, 1), TAMIS_OK);
  ASSERT_EQ(import_records({3, 3}), TAMIS_OK);
  for (const std::vector<uint64_t>& record :
       {std::vector<uint64_t>{INT64_MAX - 3, INT64_MAX}, {INT64_MAX, INT64_MAX - 3}}) {
    expect_error(import_records(record), TAMIS_OVERFLOW, "INT64_MAX");
    EXPECT_EQ(export_records(), (std::vector<uint64_t>{3, 3}));
  }
}

TEST_F(AggregatesCalls, RejectsAnUpdateNearTheRowLimit) {
  ASSERT_EQ(create(kValueType<int32_t>, {kMean}, 1), TAMIS_OK);
  for (int i = 0; i < 2; ++i) ASSERT_EQ(import_records({0, 1, uint64_t{1} << 62, 0}), TAMIS_OK);
  expect_error(update(make_column(std::vector{1}), {0}), TAMIS_OVERFLOW, "takes no more rows");
}

TEST_F(AggregatesCalls, ImportChecksTheStrings) {
  ASSERT_EQ(create({TAMIS_BINARY, 0, 0, 0}, {kMax}), TAMIS_OK);
  EXPECT_EQ(tamis_aggregates_get_column_type(get(), 0).type, TAMIS_BINARY);
  const std::vector<int32_t> offsets{0, 1, 2};
  tamis_array strings = make_column(offsets);
  const tamis_partial_state state{tamis_aggregates_get_record_format(get()), out_, 2, &strings};
  const auto import_state = [&] { return tamis_aggregates_import(get(), &state, {}, &error_); };
  expect_error(import_state(), TAMIS_INVALID, "from.strings[0] has type TAMIS_INT32 and length 3");
  const tamis_array entries = make_column(offsets, "ab");
  strings = entries;
  strings.bytes = nullptr;
  expect_error(import_state(), TAMIS_INVALID, "from.strings.bytes");
  strings = entries;
  strings.dictionary = &entries;
  expect_error(import_state(), TAMIS_INVALID, "must be an integer type");
  strings = make_column(offsets);
  strings.dictionary = &strings;
  expect_error(import_state(), TAMIS_UNSUPPORTED, "must not have a dictionary");
}

TEST_F(AggregatesCalls, ImportAddsNothingIfACountOverflows) {
  ASSERT_EQ(create(kValueType<int8_t>, {kCount, kCountRows}), TAMIS_OK);
  const std::array<uint8_t, 2> targets{1, 1};
  const tamis_values mapping{TAMIS_UINT8, targets.data(), {}};
  expect_error(import_records({3, INT64_MAX, 4, 1}, mapping), TAMIS_OVERFLOW, "INT64_MAX", 1);
  EXPECT_EQ(export_records(), std::vector<uint64_t>(4));
  ASSERT_EQ(import_records({3, INT64_MAX - 1, 4, 1}, mapping), TAMIS_OK);
  EXPECT_EQ(finish<int64_t>(1), (std::vector<int64_t>{0, INT64_MAX}));
  ASSERT_EQ(update(make_column(std::vector<int8_t>{1}), {1}), TAMIS_OK);
  std::array<int64_t, 2> counts{};
  expect_error(aggregates_.finish(1, 0, counts, {}, &error_), TAMIS_OVERFLOW, "count of group 1",
               1);
}

// An update can take a count above INT64_MAX, so the sum of two counts can wrap around to 0.
TEST_F(AggregatesCalls, MergeRejectsCountsWhoseSumWraps) {
  ASSERT_EQ(create(kValueType<int8_t>, {kCountRows}, 1), TAMIS_OK);
  ASSERT_EQ(import_records({INT64_MAX}), TAMIS_OK);
  ASSERT_EQ(update(make_column(std::vector<int8_t>{1, 1}), {0, 0}), TAMIS_OK);
  const spans::Aggregates other = std::exchange(aggregates_, {});
  ASSERT_EQ(create(kValueType<int8_t>, {kCountRows}, 1), TAMIS_OK);
  ASSERT_EQ(import_records({INT64_MAX}), TAMIS_OK);
  expect_error(tamis_aggregates_merge(get(), other.get(), {}, &error_), TAMIS_OVERFLOW, "INT64_MAX",
               0);
  expect_error(tamis_aggregates_merge(other.get(), get(), {}, &error_), TAMIS_OVERFLOW, "INT64_MAX",
               0);
  EXPECT_EQ(finish<int64_t>(0), std::vector<int64_t>{INT64_MAX});
}

TEST_F(AggregatesCalls, CreateNamesTheInvalidParameter) {
  constexpr tamis_value_type kIntegers = kValueType<int32_t>;
  constexpr tamis_value_type kIntervals{TAMIS_FIXED_BINARY, 8, 0, TAMIS_AS_INTERVAL};
  expect_error(create({}, {kSum}), TAMIS_INVALID, "column_types[0].type (0)");
  expect_error(create({TAMIS_INT64, 16, 0, TAMIS_AS_INT128}, {}), TAMIS_INVALID,
               "interpretation (3)");
  expect_error(create(kIntegers, {kSum, {7, 0, 0}}), TAMIS_INVALID, "list[1].function (7)");
  expect_error(create(kIntegers, {{TAMIS_AGGREGATE_MIN, 1, 0}}), TAMIS_INVALID,
               "list[0].column (1)");
  for (const tamis_aggregate aggregate : {tamis_aggregate{TAMIS_AGGREGATE_SUM, 0, TAMIS_SUM_COUNTS},
                                          {TAMIS_AGGREGATE_SUM, 0, TAMIS_SKIP_NAN},
                                          {TAMIS_AGGREGATE_MEAN, 0, TAMIS_SUM_WRAP},
                                          {TAMIS_AGGREGATE_MAX, 0, TAMIS_SUM_EXACT},
                                          {TAMIS_AGGREGATE_COUNT, 0, TAMIS_SKIP_NAN}})
    expect_error(create(kIntegers, {aggregate}), TAMIS_INVALID, "does not apply to function");
  expect_error(create(kIntegers, {{TAMIS_AGGREGATE_SUM, 0, TAMIS_SUM_WRAP | TAMIS_SUM_WIDEN}}),
               TAMIS_INVALID, "mutually exclusive");
  expect_error(create({TAMIS_BINARY, 0, 0, 0}, {kSum}), TAMIS_UNSUPPORTED, "a sum or a mean");
  expect_error(create(kIntervals, {kMean}), TAMIS_UNSUPPORTED, "a mean of intervals");
  expect_error(create(kIntervals, {kMax}), TAMIS_UNSUPPORTED, "an order");
  expect_error(create(kIntervals, {{TAMIS_AGGREGATE_SUM, 0, TAMIS_SUM_WRAP}}), TAMIS_UNSUPPORTED,
               "TAMIS_SUM_WRAP");
  expect_error(create(kIntegers, {kSum}, TAMIS_MAX_GROUPS + 1), TAMIS_UNSUPPORTED,
               "TAMIS_MAX_GROUPS");
  tamis_aggregates* out = nullptr;
  expect_error(
      tamis_aggregates_create(nullptr, 0, &kSum, TAMIS_MAX_AGGREGATES + 1, nullptr, &out, &error_),
      TAMIS_UNSUPPORTED, "aggregate_count (65537)");
  expect_error(tamis_aggregates_create(nullptr, 1, &kSum, 1, nullptr, &out, &error_), TAMIS_INVALID,
               "column_types");
  EXPECT_EQ(out, nullptr);
}

TEST_F(AggregatesCalls, InvalidColumnsAddNothing) {
  ASSERT_EQ(create(kValueType<int32_t>, {kSum, kCountRows}), TAMIS_OK);
  const std::vector<int32_t> values{7, 9};
  const std::vector<int8_t> indices{1, -1};
  expect_error(update(make_column(indices), {0, 0}), TAMIS_INVALID,
               "columns[0] has values of type TAMIS_INT8");
  expect_error(update(make_column(values), {0}), TAMIS_INVALID, "columns[0].length (2)");
  const tamis_array dictionary = make_column(values);
  tamis_array encoded = make_column(indices);
  encoded.dictionary = &dictionary;
  expect_error(update(encoded, {0, 0}), TAMIS_INVALID, "columns[0]: row 1 has index -1");
  EXPECT_EQ(finish<int64_t>(1), (std::vector<int64_t>{0, 0}));
}

TEST_F(AggregatesCalls, InvalidStringsAddNothingToAnyAggregate) {
  ASSERT_EQ(create({TAMIS_BINARY, 0, 0, 0}, {kCountRows, kMin, kMax}), TAMIS_OK);
  const std::vector<int32_t> offsets{0, 1, 4};
  tamis_array strings = make_column(offsets);
  strings.type = TAMIS_BINARY;
  strings.length = 2;
  strings.bytes = "abc";
  strings.byte_count = 3;
  expect_error(update(strings, {0, 1}), TAMIS_INVALID, "columns[0]: row 1 has offsets");
  EXPECT_EQ(finish<int64_t>(0), (std::vector<int64_t>{0, 0}));
  EXPECT_EQ(tamis_aggregates_get_byte_count(get(), 1, 0, 2), 0);
}

TEST_F(AggregatesCalls, OutputsAreChecked) {
  ASSERT_EQ(create(kValueType<int32_t>, {kSum}), TAMIS_OK);
  const tamis_result_buffers out{out_, 1, {}, nullptr, 0};
  expect_error(tamis_aggregates_finish(get(), 0, 0, 2, &out, &error_), TAMIS_TOO_SMALL,
               "out.capacity (1)");
  expect_error(tamis_aggregates_finish(get(), 0, 2, 1, &out, &error_), TAMIS_OUT_OF_RANGE,
               "from group 2");
  expect_error(tamis_aggregates_finish(get(), 1, 0, 1, &out, &error_), TAMIS_INVALID, "index (1)");
  const tamis_result_buffers no_data{nullptr, 1, {}, nullptr, 0};
  expect_error(tamis_aggregates_finish(get(), 0, 0, 1, &no_data, &error_), TAMIS_INVALID,
               "out.data is NULL");
  expect_error(tamis_aggregates_export(get(), 0, 2, out_, 31, &error_), TAMIS_TOO_SMALL,
               "size (31)");
  std::array<int32_t, 2> narrow_sums{};
  expect_error(aggregates_.finish(0, 0, narrow_sums, {}, &error_), TAMIS_INVALID,
               "tamis_type of out");
  EXPECT_EQ(tamis_aggregates_get_result_type(get(), 1).type, 0);
}

}  // namespace
}  // namespace tamis::specs
