#include <gtest/gtest.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

#include "tests/arrow/borrowed_column.h"
#include "tests/arrow/group_by_properties.h"
#include "tests/arrow/heap.h"
#include "tests/arrow/reading.h"
#include "tests/arrow/seeds.h"
#include "tests/arrow/tree.h"
#include "tests/harness/argument_test.h"

namespace tamis::arrow_test {
namespace {

using Integers = std::vector<int64_t>;

constexpr uint32_t kFirstColumn[] = {0};
constexpr tamis_aggregate kCountRows[] = {{TAMIS_AGGREGATE_COUNT_ROWS, 0, 0}};

Integers read_integers(tamis_column column) {
  Integers values;
  for (int64_t row = 0; row < column.array->length; ++row)
    values.push_back(static_cast<int64_t>(integer_at(column, row)));
  return values;
}

Integers read_results(const spans::GroupBy& group_by, int64_t column) {
  spans::OwnedColumn out;
  EXPECT_EQ(group_by.finish(out), TAMIS_OK);
  return read_integers(child_of(out.get(), column));
}

struct IntegerBatch {
  explicit IntegerBatch(Integers own_values, const char* format = "l")
      : values(std::move(own_values)),
        column(format, std::ssize(values), {nullptr, values.data()}),
        batch("+s", std::ssize(values), {nullptr}, {column}) {
    column.schema.name = "shop";
  }

  Integers values;
  BorrowedColumn column;
  BorrowedColumn batch;
};

TEST(GroupBy, AgreesWithAnOrderedMapOnRandomKeys) { for_each_seed(600, check_random_group_by); }

TEST(GroupBy, NamesItsResults) {
  IntegerBatch input({});
  const tamis_aggregate aggregates[] = {{TAMIS_AGGREGATE_MEAN, 0, 0},
                                        {TAMIS_AGGREGATE_MAX, 0, 0},
                                        {TAMIS_AGGREGATE_COUNT_ROWS, 7, 0}};
  const char* const names[] = {nullptr, "100%s", nullptr};
  spans::GroupBy group_by;
  ASSERT_EQ(group_by.create(input.batch.schema, kFirstColumn, aggregates, names), TAMIS_OK);
  spans::OwnedColumn out;
  ASSERT_EQ(group_by.finish(out), TAMIS_OK);
  std::string text;
  for (const ArrowSchema* child : std::span(out.schema.children, out.schema.n_children))
    text += std::string(child->name) + ":" + child->format + " ";
  EXPECT_EQ(text, "shop:l mean(shop):g 100%s:l count_rows:l ");
}

TEST(GroupBy, FindsDistinctKeysWithoutAggregates) {
  IntegerBatch input({5, 3, 5, 9});
  spans::GroupBy source;
  spans::GroupBy target;
  ASSERT_EQ(source.create(input.batch.schema, kFirstColumn, {}), TAMIS_OK);
  ASSERT_EQ(target.create(input.batch.schema, kFirstColumn, {}), TAMIS_OK);
  ASSERT_EQ(source.add_batch(input.batch), TAMIS_OK);
  spans::OwnedColumn partial;
  const tamis_column outs[] = {partial.get()};
  ASSERT_EQ(source.export_partials(outs), TAMIS_OK);
  partial.array.offset = 1;
  partial.array.length = 2;
  ASSERT_EQ(target.import_partials(partial.get()), TAMIS_OK);
  EXPECT_EQ(read_results(target, 0), (Integers{3, 9}));
}

TEST(GroupBy, ReportsTheRowsAddedBeforeTheGroupLimit) {
  Integers keys(20'000);
  std::iota(keys.begin(), keys.end(), 0);
  IntegerBatch input(keys);
  spans::GroupBy group_by;
  ASSERT_EQ(group_by.create(input.batch.schema, kFirstColumn, kCountRows, {}, {{}, 0, 15'000, 0}),
            TAMIS_OK);
  tamis_error error;
  ASSERT_EQ(group_by.add_batch(input.batch, {}, &error), TAMIS_OVERFLOW);
  ASSERT_GT(error.index, 5000U);
  EXPECT_EQ(read_results(group_by, 0), Integers(keys.begin(), keys.begin() + error.index));

  // A caller emits the groups so far, and continues.
  ASSERT_EQ(tamis_arrow_group_by_remove_first(group_by.get(), error.index - 1, nullptr), TAMIS_OK);
  input.batch.array.offset = static_cast<int64_t>(error.index);
  input.batch.array.length -= input.batch.array.offset;
  ASSERT_EQ(group_by.add_batch(input.batch), TAMIS_OK);
  EXPECT_EQ(read_results(group_by, 0), Integers(keys.begin() + error.index - 1, keys.end()));
  EXPECT_EQ(read_results(group_by, 1), Integers(keys.size() + 1 - error.index, 1));
}

TEST(GroupBy, RejectsOtherTypesAndKeepsItsGroups) {
  IntegerBatch seconds({1, 2}, "tss:");
  IntegerBatch milliseconds({3}, "tsm:");
  const tamis_aggregate count[] = {{TAMIS_AGGREGATE_COUNT, 0, 0}};
  spans::GroupBy group_by;
  spans::GroupBy other;
  tamis_error error;
  ASSERT_EQ(group_by.create(seconds.batch.schema, kFirstColumn, kCountRows), TAMIS_OK);
  ASSERT_EQ(group_by.add_batch(seconds.batch), TAMIS_OK);
  EXPECT_EQ(group_by.add_batch(milliseconds.batch, {}, &error), TAMIS_INVALID);
  EXPECT_TRUE(std::string(error.message).starts_with("batch: shop: the keys (format \"tsm:\")"));

  // The keys of this merge are inserted before its aggregates are rejected.
  IntegerBatch later({7}, "tss:");
  ASSERT_EQ(other.create(later.batch.schema, kFirstColumn, count), TAMIS_OK);
  ASSERT_EQ(other.add_batch(later.batch), TAMIS_OK);
  EXPECT_EQ(group_by.merge(other), TAMIS_INVALID);
  EXPECT_EQ(group_by.merge(group_by), TAMIS_INVALID);
  seconds.values[0] = 8;
  ASSERT_EQ(group_by.add_batch(seconds.batch), TAMIS_OK);
  EXPECT_EQ(read_results(group_by, 0), (Integers{1, 2, 8}));
  EXPECT_EQ(read_results(group_by, 1), (Integers{1, 2, 1}));

  constexpr uint32_t kMissingColumn[] = {1};
  EXPECT_EQ(other.create(later.batch.schema, kMissingColumn, {}, {}, {}, &error), TAMIS_INVALID);
  EXPECT_STREQ(error.message, "query.keys[0] (1) must be less than schema.n_children (1)");
}

using GroupByArguments = harness::ArgumentTest;

TEST_F(GroupByArguments, AreNamed) {
  IntegerBatch input({1, 2});
  const std::vector<uint32_t> keys(TAMIS_MAX_KEY_COLUMNS + 1);
  const tamis_group_by_query query{keys.data(), keys.size(), nullptr, 0, nullptr, {}};
  tamis_arrow_group_by* raw = nullptr;
  expect_error(tamis_arrow_group_by_create(&input.batch.schema, &query, &raw, &error_),
               TAMIS_UNSUPPORTED, "query.key_count (257) exceeds");

  spans::GroupBy group_by;
  spans::GroupBy other;
  ASSERT_EQ(group_by.create(input.batch.schema, kFirstColumn, kCountRows), TAMIS_OK);
  ASSERT_EQ(other.create(input.batch.schema, {}, kCountRows), TAMIS_OK);
  expect_error(tamis_arrow_group_by_remove_first(other.get(), 1, &error_), TAMIS_INVALID,
               "has no keys");
  expect_error(tamis_arrow_group_by_remove_first(group_by.get(), 1, &error_), TAMIS_OUT_OF_RANGE,
               "group_count (1)");
  expect_error(group_by.merge(other, &error_), TAMIS_INVALID, "the key count of `from` (0)");
  ASSERT_EQ(other.create(IntegerBatch({}, "tss:").batch.schema, kFirstColumn, kCountRows),
            TAMIS_OK);
  expect_error(group_by.merge(other, &error_), TAMIS_INVALID, "from: the keys (format \"tss:\")");
  expect_error(group_by.add_batch(BorrowedColumn("+s", 0, {nullptr}), {}, &error_), TAMIS_INVALID,
               "array.n_children must be 1, got 0");
  expect_error(group_by.import_partials(input.batch, &error_), TAMIS_INVALID,
               "array.n_children must be 2, got 1");
  expect_error(group_by.export_partials({}, &error_), TAMIS_INVALID, "partition_count (0)");

  ArrowArrayStream stream{};
  expect_error(group_by.add_stream(stream, &error_), TAMIS_INVALID, "stream is released");
  stream.release = [](ArrowArrayStream*) {};
  stream.get_schema = [](ArrowArrayStream*, ArrowSchema*) { return EIO; };
  stream.get_next = [](ArrowArrayStream*, ArrowArray*) { return 0; };
  stream.get_last_error = [](ArrowArrayStream*) { return "no schema"; };
  expect_error(group_by.add_stream(stream, &error_), TAMIS_INVALID, "no schema");
}

TEST_F(GroupByArguments, AreValidatedForRawKeysAndMasks) {
  IntegerBatch input({1, 2});
  tamis_array* keys = nullptr;
  expect_error(tamis_arrow_key_array_create(input.batch, nullptr, &keys, &error_),
               TAMIS_UNSUPPORTED, "column: ");
  expect_error(tamis_arrow_key_array_create({}, nullptr, &keys, &error_), TAMIS_INVALID,
               "column: ");
  {
    const HeapWatch heap(-1);
    ASSERT_EQ(tamis_arrow_key_array_create(input.column, nullptr, &keys, &error_), TAMIS_OK);
    EXPECT_EQ(keys->data, input.values.data());
    tamis_arrow_key_array_destroy(keys);
    EXPECT_EQ(heap.live_blocks, 0);
  }

  const uint8_t bits = 0b101;
  BorrowedColumn mask("b", 3, {nullptr, &bits});
  const auto convert = [&](tamis_column column, uint64_t capacity) {
    return tamis_arrow_mask_to_bits(column, nullptr, {out_, 1}, capacity, &error_);
  };
  expect_error(convert(input.column, 3), TAMIS_INVALID, "mask: ");
  expect_error(convert(mask, 2), TAMIS_TOO_SMALL, "capacity (2)");
  ASSERT_EQ(convert(mask, 3), TAMIS_OK);
  EXPECT_EQ(out_[0], 0b1010);
  const int8_t index = 3;
  BorrowedColumn encoded("c", 1, {nullptr, &index});
  encoded.set_dictionary(mask);
  expect_error(convert(encoded, 3), TAMIS_INVALID, "mask: the index of row 0 (3)");
}

// A result of the first type could not hold the keys of the second.
TEST(GroupBy, RejectsKeysOfAnotherPrecisionScaleOrWidth) {
  for (const auto& [format, other_format] : {std::pair{"d:2,1,64", "d:18,1,64"},
                                             {"d:2,1,64", "d:2,0,64"},
                                             {"d:2,1,32", "d:2,1,64"},
                                             {"w:4", "w:8"}}) {
    IntegerBatch input({1}, format);
    spans::GroupBy group_by;
    ASSERT_EQ(group_by.create(input.batch.schema, kFirstColumn, kCountRows), TAMIS_OK);
    EXPECT_EQ(group_by.add_batch(input.batch), TAMIS_OK);
    EXPECT_EQ(group_by.add_batch(IntegerBatch({2}, other_format).batch), TAMIS_INVALID)
        << other_format;
  }
}

// Stored partial results depend on these values, which follow from docs/key_table.md.
TEST(GroupBy, ThePartitionsAndTheirFormatArePinned) {
  const uint8_t validity = 0b111011;
  const int32_t offsets[] = {0, 4, 4, 4, 8, 12, 35};
  const int64_t numbers[] = {10, 20, 30, 40, 50, 60};
  BorrowedColumn names("u", 6, {&validity, offsets, "OsloRomeOsloa name of over 16 bytes"});
  names.array.null_count = 1;
  BorrowedColumn ids("l", 6, {nullptr, numbers});
  BorrowedColumn batch("+s", 6, {nullptr}, {ids, names});
  constexpr uint32_t kKeys[] = {1, 0};
  spans::GroupBy group_by;
  ASSERT_EQ(group_by.create(batch.schema, kKeys, kCountRows), TAMIS_OK);
  ASSERT_EQ(group_by.add_batch(batch), TAMIS_OK);
  spans::OwnedColumn partials[5];
  std::vector<tamis_column> outs;
  outs.reserve(std::size(partials));
  for (spans::OwnedColumn& partial : partials) outs.push_back(partial.get());
  ASSERT_EQ(group_by.export_partials(outs), TAMIS_OK);

  std::vector<Integers> partitions;
  partitions.reserve(outs.size());
  for (const tamis_column out : outs) partitions.push_back(read_integers(child_of(out, 1)));
  EXPECT_EQ(partitions, (std::vector<Integers>{{60}, {40, 50}, {10, 20}, {}, {30}}));
  std::string text;
  for (const ArrowSchema* child : std::span(outs[0].schema->children, outs[0].schema->n_children))
    text += std::string(child->format) + " ";
  EXPECT_EQ(text, "u l +s ");
  EXPECT_STREQ(child_of(outs[0], 2).schema->name, "state");
}

TEST(GroupBy, ExportsARangeOfGroups) {
  IntegerBatch shops({7, 8, 9, 8, 9, 9, 5});
  spans::GroupBy source;
  ASSERT_EQ(source.create(shops.batch.schema, kFirstColumn, kCountRows), TAMIS_OK);
  ASSERT_EQ(source.add_batch(shops.batch), TAMIS_OK);
  spans::GroupBy target;
  ASSERT_EQ(target.create(shops.batch.schema, kFirstColumn, kCountRows), TAMIS_OK);
  for (const auto& [first_group, group_count] : {std::pair(1U, 2U), {4, 0}, {0, 1}}) {
    spans::OwnedColumn partial;
    ASSERT_EQ(source.export_partials(first_group, group_count, std::array{partial.get()}),
              TAMIS_OK);
    ASSERT_EQ(target.import_partials(partial.get()), TAMIS_OK);
  }
  EXPECT_EQ(read_results(target, 0), (Integers{8, 9, 7}));
  EXPECT_EQ(read_results(target, 1), (Integers{2, 3, 1}));

  spans::OwnedColumn partials[2];
  const tamis_column outs[] = {partials[0].get(), partials[1].get()};
  EXPECT_EQ(source.export_partials(3, 2, outs), TAMIS_OUT_OF_RANGE);
  ASSERT_EQ(source.export_partials(1, 3, outs), TAMIS_OK);
  EXPECT_EQ(partials[0].array.length + partials[1].array.length, 3);
}

// Converting all 2^17 values, instead of the rows, would exceed the allocator's limit.
TEST(GroupBy, EncodedBool8KeysTakeMemoryOnlyForTheirRows) {
  constexpr int32_t kValueCount = 1 << 17;
  const std::string metadata = encode_metadata({"ARROW:extension:name", "arrow.bool8"});
  std::vector<int8_t> bytes{2, 0, -1, 5, 1};
  bytes.resize(kValueCount);
  std::vector<uint8_t> validity(kValueCount / 8, 0xFF);
  validity[0] = 0b11110111;
  BorrowedColumn values("c", kValueCount, {validity.data(), bytes.data()});
  values.schema.metadata = metadata.data();
  values.array.null_count = 1;
  std::vector<int32_t> sequence(kValueCount + 1);
  std::iota(sequence.begin(), sequence.end(), 0);
  BorrowedColumn run_ends("i", kValueCount, {nullptr, &sequence[1]});
  BorrowedColumn runs("+r", 5, {}, {run_ends, values});
  BorrowedColumn indices("i", 5, {nullptr, sequence.data()});
  indices.set_dictionary(values);

  const tamis_allocator allocator{
      [](void*, size_t size) { return size > kValueCount / 16 ? nullptr : std::malloc(size); },
      [](void*, void* block, size_t) { std::free(block); }, nullptr};
  for (BorrowedColumn* keys : {&runs, &indices}) {
    BorrowedColumn batch("+s", 5, {nullptr}, {*keys});
    spans::GroupBy group_by;
    ASSERT_EQ(group_by.create(batch.schema, kFirstColumn, kCountRows, {}, {allocator, 0, 0, 0}),
              TAMIS_OK);
    tamis_error error;
    ASSERT_EQ(group_by.add_batch(batch, {}, &error), TAMIS_OK) << error.message;
    EXPECT_EQ(read_results(group_by, 1), (Integers{3, 1, 1}));
  }
}

TEST(GroupBy, DecodesInnerRunsWithoutExpandingThem) {
  constexpr int64_t kInnerLength = int64_t{1} << 40;
  constexpr int64_t kInnerEnds[] = {3, 4, kInnerLength + 2};
  constexpr int64_t kValues[] = {10, 20, 30};
  BorrowedColumn inner_ends("l", 3, {nullptr, kInnerEnds});
  BorrowedColumn values("l", 3, {nullptr, kValues});
  BorrowedColumn inner_runs("+r", kInnerLength, {}, {inner_ends, values});
  inner_runs.array.offset = 2;

  constexpr int32_t kOuterEnds[] = {1, 3, 4, 6};
  BorrowedColumn outer_ends("i", 4, {nullptr, kOuterEnds});
  BorrowedColumn outer_runs("+r", 6, {}, {outer_ends, inner_runs});

  // Row 4 is null, so its index is ignored.
  int64_t rows[] = {0, 0, 1, kInnerLength - 1, 1, -1, 2};
  constexpr uint8_t kValidity[] = {0b1011111};
  BorrowedColumn indices("l", 6, {kValidity, rows});
  indices.array.offset = indices.array.null_count = 1;
  indices.set_dictionary(inner_runs);

  const tamis_allocator allocator{
      [](void*, size_t size) { return size > (1 << 20) ? nullptr : std::malloc(size); },
      [](void*, void* block, size_t) { std::free(block); }, nullptr};
  constexpr tamis_aggregate kCountAndSum[] = {{TAMIS_AGGREGATE_COUNT, 0, 0},
                                              {TAMIS_AGGREGATE_SUM, 0, 0}};
  for (BorrowedColumn* keys : {&outer_runs, &indices}) {
    BorrowedColumn batch("+s", 6, {nullptr}, {*keys});
    spans::GroupBy group_by;
    ASSERT_EQ(group_by.create(batch.schema, kFirstColumn, kCountAndSum, {}, {allocator, 0, 0, 0}),
              TAMIS_OK);
    tamis_error error;
    ASSERT_EQ(group_by.add_batch(batch, {}, &error), TAMIS_OK) << error.message;
    const bool has_null = keys == &indices;
    EXPECT_EQ(read_results(group_by, 1), has_null ? (Integers{1, 2, 2, 0}) : (Integers{1, 2, 3}));
    Integers sums = read_results(group_by, 2);
    sums.resize(3);
    EXPECT_EQ(sums, (Integers{10, 40, has_null ? 60 : 90}));
    if (!has_null) continue;
    rows[1] = kInnerLength;
    EXPECT_EQ(group_by.add_batch(batch, {}, &error), TAMIS_INVALID);
  }
}

// Batches of the indices {0, 1, 1}. The first two share a dictionary, the third has another, and
// the fourth has the memory of the first with new contents. Then the stream ends with `end_code`.
struct DictionaryStream {
  static constexpr int8_t kIndices[] = {0, 1, 1};

  explicit DictionaryStream(int code) : end_code(code) {
    stream.get_schema = [](ArrowArrayStream* self, ArrowSchema* out) {
      *out = get_self(self).batches[0].batch.schema;
      return 0;
    };
    stream.get_next = [](ArrowArrayStream* self, ArrowArray* out) {
      DictionaryStream& source = get_self(self);
      *out = {};
      if (source.next_index == 4) return source.end_code;
      if (source.next_index == 3) source.batches[0].entries[1] = 40;
      *out = source.batches[source.next_index++ == 2 ? 1 : 0].batch.array;
      return 0;
    };
    stream.get_last_error = [](ArrowArrayStream*) { return "the disk is gone"; };
    stream.release = [](ArrowArrayStream*) {};
    stream.private_data = this;
  }

  static DictionaryStream& get_self(ArrowArrayStream* self) {
    return *static_cast<DictionaryStream*>(self->private_data);
  }

  struct Batch {
    Batch(int64_t first, int64_t second) : entries{first, second} {
      keys.set_dictionary(dictionary);
    }

    std::array<int64_t, 2> entries;
    BorrowedColumn dictionary{"l", 2, {nullptr, entries.data()}};
    BorrowedColumn keys{"c", 3, {nullptr, kIndices}};
    BorrowedColumn batch{"+s", 3, {nullptr}, {keys}};
  };

  int end_code;
  int next_index = 0;
  Batch batches[2] = {{10, 20}, {30, 10}};
  ArrowArrayStream stream{};
};

// The key table has cached the ids of the entries when the aggregates reject the first batch.
TEST(GroupBy, ForgetsTheDictionaryEntriesOfARejectedBatch) {
  const int64_t entries[] = {10, 20};
  int8_t indices[] = {0, 1};
  BorrowedColumn dictionary("l", 2, {nullptr, entries});
  BorrowedColumn keys("c", 2, {nullptr, indices});
  keys.set_dictionary(dictionary);
  int8_t value_indices[] = {0, 2};
  BorrowedColumn values("c", 2, {nullptr, value_indices});
  values.set_dictionary(dictionary);
  BorrowedColumn batch("+s", 2, {nullptr}, {keys, values});
  const tamis_aggregate sum[] = {{TAMIS_AGGREGATE_SUM, 1, 0}};
  spans::GroupBy group_by;
  ASSERT_EQ(group_by.create(batch.schema, kFirstColumn, sum), TAMIS_OK);
  ASSERT_EQ(group_by.add_batch(batch), TAMIS_INVALID);
  value_indices[1] = 1;
  std::swap(indices[0], indices[1]);
  batch.array.length = 1;
  ASSERT_EQ(group_by.add_batch(batch), TAMIS_OK);
  batch.array.length = 2;
  ASSERT_EQ(group_by.add_batch(batch), TAMIS_OK);
  EXPECT_EQ(read_results(group_by, 0), (Integers{20, 10}));
  EXPECT_EQ(read_results(group_by, 1), (Integers{20, 20}));
}

TEST(GroupBy, ReadsAStreamWhoseDictionariesChangeAndPassesItsErrorOn) {
  for (const auto& [code, status] :
       {std::pair{0, TAMIS_OK}, {EIO, TAMIS_INVALID}, {ENOMEM, TAMIS_NO_MEMORY}}) {
    DictionaryStream source(code);
    spans::GroupBy group_by;
    ASSERT_EQ(group_by.create(source.batches[0].batch.schema, kFirstColumn, kCountRows), TAMIS_OK);
    tamis_error error{};
    EXPECT_EQ(group_by.add_stream(source.stream, &error), status);
    EXPECT_EQ(std::string(error.message).ends_with("the disk is gone"), code != 0);
    EXPECT_EQ(error.index, code == 0 ? 0U : 12U);
    EXPECT_EQ(read_results(group_by, 0), (Integers{10, 20, 30, 40}));
    EXPECT_EQ(read_results(group_by, 1), (Integers{5, 4, 1, 2}));
    EXPECT_EQ(source.batches[0].batch.releases + source.batches[1].batch.releases, 4);
  }
}

// Both batches' dictionaries have the same views, and differ only in their last data buffer.
TEST(GroupBy, ComparesEveryBufferOfAStreamsDictionaries) {
  static constexpr int32_t kViews[] = {13, 0x78787878, 0, 0};
  static constexpr int64_t kSizes[] = {13};
  static constexpr std::array<int8_t, 64> kIndices{};
  struct Batch {
    explicit Batch(const char* bytes) : dictionary("vu", 1, {nullptr, kViews, bytes, kSizes}) {
      keys.set_dictionary(dictionary);
    }

    BorrowedColumn dictionary;
    BorrowedColumn keys{"c", 64, {nullptr, kIndices.data()}};
    BorrowedColumn batch{"+s", 64, {nullptr}, {keys}};
  };
  struct Source {
    Batch batches[2] = {Batch("xxxx, first  "), Batch("xxxx, second ")};
    size_t next_index = 0;
  } source;
  ArrowArrayStream stream{};
  stream.get_schema = [](ArrowArrayStream* self, ArrowSchema* out) {
    *out = static_cast<Source*>(self->private_data)->batches[0].batch.schema;
    return 0;
  };
  stream.get_next = [](ArrowArrayStream* self, ArrowArray* out) {
    auto& [batches, next_index] = *static_cast<Source*>(self->private_data);
    *out = next_index == 2 ? ArrowArray{} : batches[next_index++].batch.array;
    return 0;
  };
  stream.get_last_error = [](ArrowArrayStream*) { return ""; };
  stream.release = [](ArrowArrayStream*) {};
  stream.private_data = &source;
  spans::GroupBy group_by;
  ASSERT_EQ(group_by.create(source.batches[0].batch.schema, kFirstColumn, kCountRows), TAMIS_OK);
  ASSERT_EQ(group_by.add_stream(stream), TAMIS_OK);
  EXPECT_EQ(read_results(group_by, 1), (Integers{64, 64}));
}

}  // namespace
}  // namespace tamis::arrow_test
