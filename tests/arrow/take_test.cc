#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <numeric>
#include <string>
#include <vector>

#include "tests/arrow/borrowed_column.h"
#include "tests/arrow/reading.h"
#include "tests/arrow/seeds.h"
#include "tests/arrow/take_properties.h"

namespace tamis::arrow_test {
namespace {

TEST(TakeProperties, AnyColumn) { for_each_seed(1500, check_random_take); }

TEST(TakeProperties, AnyChunks) { for_each_seed(1500, check_random_chunked_take); }

TEST(TakeProperties, CorruptRows) {
  int rejected_count = 0;
  for_each_seed(1000, [&](InputSource& source) { rejected_count += check_corrupt_take(source); });
  EXPECT_GT(rejected_count, 0);
}

TEST(TakeProperties, InvalidStructure) { for_each_seed(300, check_invalid_take); }

class Take : public testing::Test {
 protected:
  static constexpr int64_t kNullIndex = INT64_MIN;

  ~Take() override { release_output(); }

  // Fails with TAMIS_NO_MEMORY if an allocation exceeds 1 MiB.
  tamis_status take_chunks(ArrowSchema* schema, std::vector<ArrowArray> chunks,
                           const std::vector<int64_t>& rows, uint32_t flags = 0) {
    release_output();
    std::vector<uint8_t> validity(rows.size() / 8 + 1);
    for (size_t i = 0; i < rows.size(); ++i) validity[i / 8] |= (rows[i] != kNullIndex) << i % 8;
    BorrowedColumn indices("l", std::ssize(rows), {validity.data(), rows.data()});
    indices.array.null_count = -1;
    const tamis_take_options options = {
        sizeof options,
        flags,
        {[](void*, size_t size) { return size > 1 << 20 ? nullptr : std::malloc(size); },
         [](void*, void* block, size_t) { std::free(block); }, nullptr}};
    return tamis_arrow_take_chunked(schema, chunks.data(), chunks.size(), indices, &options,
                                    {&schema_, &array_}, &error_);
  }

  tamis_status take_rows(tamis_column values, const std::vector<int64_t>& rows,
                         uint32_t flags = 0) {
    return take_chunks(values.schema, {*values.array}, rows, flags);
  }

  // Adds a chunk with int8 indices that has each of the int64 `entries` once.
  void add_dictionary_chunk(const std::vector<int64_t>& entries, const char* format = "l") {
    static const std::vector<int8_t> kKeys = [] {
      std::vector<int8_t> keys(128);
      std::iota(keys.begin(), keys.end(), 0);
      return keys;
    }();
    const int64_t length = std::ssize(entries);
    BorrowedColumn& dictionary = columns_.emplace_back(
        format, length, std::vector<const void*>{nullptr, entries_.emplace_back(entries).data()});
    BorrowedColumn& keys =
        columns_.emplace_back("c", length, std::vector<const void*>{nullptr, kKeys.data()});
    keys.set_dictionary(dictionary);
    chunks_.push_back(keys.array);
  }

  tamis_status take_dictionaries(const std::vector<int64_t>& rows) {
    return take_chunks(&columns_.back().schema, chunks_, rows);
  }

  template <class T>
  static std::vector<T> get_values(const ArrowArray& array) {
    const auto* values = static_cast<const T*>(array.buffers[1]);
    return {values, values + array.length};
  }

  void release_output() {
    if (array_.release != nullptr) array_.release(&array_);
    if (schema_.release != nullptr) schema_.release(&schema_);
  }

  static constexpr int32_t kNumbers[] = {10, 20, 30};
  BorrowedColumn numbers_{"i", 3, {nullptr, kNumbers}};
  std::deque<BorrowedColumn> columns_;
  std::deque<std::vector<int64_t>> entries_;
  std::vector<ArrowArray> chunks_;
  ArrowSchema schema_{};
  ArrowArray array_{};
  tamis_error error_{};
};

TEST_F(Take, ReportsThePositionOfAnIndexOutOfRange) {
  EXPECT_EQ(take_rows(numbers_, {0, kNullIndex, -1, 3}), TAMIS_OUT_OF_RANGE);
  EXPECT_STREQ(error_.message,
               "indices: the index at position 2 (-1) is out of range for row_count (3)");
  EXPECT_EQ(error_.index, 2U);
  EXPECT_EQ(array_.release, nullptr);
  // A column of the null type reads no index, but they are checked all the same.
  EXPECT_EQ(take_rows(BorrowedColumn("n", 2, {}), {2}), TAMIS_OUT_OF_RANGE);
}

TEST_F(Take, NullIndexIntoNoChunks) {
  ASSERT_EQ(take_chunks(&numbers_.schema, {}, {kNullIndex, kNullIndex}), TAMIS_OK);
  EXPECT_EQ(array_.null_count, 2);
  EXPECT_EQ(schema_.flags, ARROW_FLAG_NULLABLE);
  EXPECT_EQ(take_chunks(&numbers_.schema, {}, {0}), TAMIS_OUT_OF_RANGE);
  EXPECT_EQ(take_chunks(nullptr, {}, {}), TAMIS_INVALID);
}

TEST_F(Take, RejectsACyclicSchemaWithoutChunks) {
  BorrowedColumn batch("+s", 3, {nullptr}, {numbers_, numbers_});
  std::ranges::fill(batch.child_schemas, &batch.schema);
  EXPECT_EQ(take_chunks(&batch.schema, {}, {}), TAMIS_UNSUPPORTED);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "TAMIS_MAX_DEPTH", error_.message);
}

TEST_F(Take, NullIndexIntoARecordBatch) {
  BorrowedColumn batch("+s", 3, {nullptr}, {numbers_});
  ASSERT_EQ(take_rows(batch, {2, kNullIndex}), TAMIS_OK);
  EXPECT_EQ(array_.null_count, 1);
  ASSERT_EQ(take_rows(batch, {2, kNullIndex}, TAMIS_TAKE_RECORD_BATCH), TAMIS_OK);
  EXPECT_EQ(array_.null_count, 0);
  EXPECT_EQ(array_.children[0]->null_count, 1);
  EXPECT_EQ(schema_.flags, 0);
  EXPECT_EQ(schema_.children[0]->flags, ARROW_FLAG_NULLABLE);

  EXPECT_EQ(take_rows(numbers_, {0}, TAMIS_TAKE_RECORD_BATCH), TAMIS_INVALID);
  const uint8_t validity = 0b101;
  batch.buffers[0] = &validity;
  batch.array.null_count = 1;
  EXPECT_EQ(take_rows(batch, {0}, TAMIS_TAKE_RECORD_BATCH), TAMIS_INVALID);
}

TEST_F(Take, RejectsOtherOptionsAndIndices) {
  EXPECT_EQ(take_rows(numbers_, {0}, TAMIS_FILTER_HAND_OVER), TAMIS_INVALID);
  const tamis_take_options options = {0, TAMIS_TAKE_HAND_OVER, {}};
  EXPECT_EQ(tamis_arrow_take(numbers_, numbers_, &options, {&schema_, &array_}, &error_),
            TAMIS_INVALID);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "sizeof(tamis_take_options)", error_.message);
  EXPECT_EQ(tamis_arrow_take(numbers_, BorrowedColumn("f", 1, {nullptr, kNumbers}), nullptr,
                             {&schema_, &array_}, &error_),
            TAMIS_INVALID);
  EXPECT_STREQ(error_.message, "indices: schema.format must be an integer type, got \"f\"");
}

TEST_F(Take, NamesThePathOfMalformedInput) {
  const int32_t offsets[] = {0, 9, 2};
  BorrowedColumn strings("u", 2, {nullptr, offsets, "ab"});
  strings.schema.name = "city";
  BorrowedColumn batch("+s", 2, {nullptr}, {strings});
  EXPECT_EQ(take_chunks(&batch.schema, {batch.array, batch.array}, {2}), TAMIS_INVALID);
  EXPECT_STREQ(
      error_.message,
      "chunks: city: row 0 of chunk 1 has offsets 0 to 9, which are not a range within 2 bytes");
  EXPECT_EQ(take_chunks(&batch.schema, {batch.array, {}}, {}), TAMIS_INVALID);
  EXPECT_STREQ(error_.message, "chunks[1]: array is released (array.release is NULL)");
}

TEST_F(Take, MemoryFollowsTheOutput) {
  constexpr int64_t kItemCount = int64_t{1} << 36;
  const int64_t offsets[] = {0, 1, 1 + kItemCount};
  BorrowedColumn nulls("n", 1 + kItemCount, {});
  BorrowedColumn lists("+L", 2, {nullptr, offsets}, {nulls});
  ASSERT_EQ(take_chunks(&lists.schema, {lists.array, lists.array}, {1, 0, 3}), TAMIS_OK);
  EXPECT_EQ(array_.children[0]->length, 2 * kItemCount + 1);
}

TEST_F(Take, RepeatedListsOverflowTheirOffsets) {
  const int32_t offsets[] = {0, 1 << 30};
  BorrowedColumn nulls("n", 1 << 30, {});
  EXPECT_EQ(take_rows(BorrowedColumn("+l", 1, {nullptr, offsets}, {nulls}), {0, 0}),
            TAMIS_OVERFLOW);
  EXPECT_EQ(error_.index, 1U);
}

TEST_F(Take, OverlappingListViewsKeepTheWholeChild) {
  constexpr int32_t kItemCount = 1 << 16;
  std::vector<int32_t> numbers(kItemCount);
  std::iota(numbers.begin(), numbers.end(), 0);
  const int32_t offsets[] = {0, 1, 2};
  const int32_t sizes[] = {kItemCount, kItemCount - 1, kItemCount};  // The last is out of range.
  BorrowedColumn items("i", kItemCount, {nullptr, numbers.data()});
  BorrowedColumn lists("+vl", 3, {nullptr, offsets, sizes}, {items});
  ASSERT_EQ(take_chunks(&lists.schema, {lists.array, lists.array}, {4, kNullIndex, 0, 1}),
            TAMIS_OK);
  EXPECT_EQ(get_values<int32_t>(array_), (std::vector<int32_t>{kItemCount + 1, 0, 0, 1}));
  EXPECT_EQ(static_cast<const int32_t*>(array_.buffers[2])[0], kItemCount - 1);
  ASSERT_EQ(array_.children[0]->length, 2 * kItemCount);
  EXPECT_EQ(get_values<int32_t>(*array_.children[0])[kItemCount + 1], 1);

  // Copies of these lists would overflow their offsets.
  std::vector<int64_t> rows(40000, 1);
  ASSERT_EQ(take_rows(lists, rows), TAMIS_OK);
  EXPECT_EQ(get_values<int32_t>(*array_.children[0]), numbers);
  rows.push_back(2);
  EXPECT_EQ(take_rows(lists, rows), TAMIS_INVALID);
  EXPECT_EQ(error_.index, 40000U);
}

TEST_F(Take, ReportsAListViewOutsideItsChild) {
  const int32_t offsets[] = {0, 3};
  const int32_t sizes[] = {1, 1};
  EXPECT_EQ(take_rows(BorrowedColumn("+vl", 2, {nullptr, offsets, sizes}, {numbers_}), {0, 1}),
            TAMIS_INVALID);
  EXPECT_EQ(error_.index, 1U);
  EXPECT_TRUE(std::string(error_.message).contains("row 1")) << error_.message;
}

TEST_F(Take, ANullIndexIntoAUnionNeedsAChild) {
  const int8_t type_ids[] = {0, 0, 0};
  EXPECT_EQ(take_rows(BorrowedColumn("+us:", 0, {type_ids}), {kNullIndex}), TAMIS_INVALID);
  EXPECT_TRUE(std::string(error_.message).contains("without children")) << error_.message;
  // No child is nullable, so the first takes the null.
  ASSERT_EQ(take_rows(BorrowedColumn("+us:0", 3, {type_ids}, {numbers_}), {1, kNullIndex}),
            TAMIS_OK);
  EXPECT_EQ(array_.children[0]->null_count, 1);
}

TEST_F(Take, RejectsInputPastItsLimits) {
  BorrowedColumn indices("i", 0, {nullptr, nullptr});
  const tamis_column out{&schema_, &array_};
  EXPECT_EQ(tamis_arrow_take_chunked(&numbers_.schema, &numbers_.array, TAMIS_MAX_CHUNK_COUNT + 1,
                                     indices, nullptr, out, &error_),
            TAMIS_UNSUPPORTED);
  indices.set_dictionary(numbers_);
  EXPECT_EQ(tamis_arrow_take(numbers_, indices, nullptr, out, &error_), TAMIS_UNSUPPORTED);

  add_dictionary_chunk({1}, "C");
  add_dictionary_chunk({2, 3}, "C");
  chunks_[1].dictionary->length = int64_t{1} << 31;
  EXPECT_EQ(take_dictionaries({0, 1}), TAMIS_UNSUPPORTED);
  EXPECT_TRUE(std::string(error_.message).contains("more than 2147483647 entries"));
}

TEST_F(Take, UnifiesDictionaries) {
  add_dictionary_chunk({7, 8});
  add_dictionary_chunk({});
  add_dictionary_chunk({9, 7, 6});
  ASSERT_EQ(take_dictionaries({3, 2, 0, 1}), TAMIS_OK);
  EXPECT_EQ(get_values<int8_t>(array_), (std::vector<int8_t>{0, 2, 0, 1}));
  EXPECT_EQ(get_values<int64_t>(*array_.dictionary), (std::vector<int64_t>{7, 8, 9, 6}));
}

TEST_F(Take, KeepsADictionaryThatEachChunkHasACopyOf) {
  add_dictionary_chunk({7, 8, 7});
  add_dictionary_chunk({7, 8, 7});
  ASSERT_EQ(take_dictionaries({5, 1}), TAMIS_OK);
  EXPECT_EQ(get_values<int8_t>(array_), (std::vector<int8_t>{2, 1}));
  EXPECT_EQ(get_values<int64_t>(*array_.dictionary), (std::vector<int64_t>{7, 8, 7}));
}

TEST_F(Take, KeepsBothZerosOfFloatDictionaries) {
  add_dictionary_chunk({0}, "g");
  add_dictionary_chunk({INT64_MIN}, "g");
  ASSERT_EQ(take_dictionaries({1, 0}), TAMIS_OK);
  EXPECT_EQ(get_values<int64_t>(*array_.dictionary), (std::vector<int64_t>{0, INT64_MIN}));
}

TEST_F(Take, DropsUnusedEntriesBeforeIndicesOverflow) {
  for (int64_t entry = 0; entry < 2000; ++entry) add_dictionary_chunk({entry});
  ASSERT_EQ(take_dictionaries({1999, kNullIndex, 5, 1999}), TAMIS_OK);
  EXPECT_EQ(get_values<int64_t>(*array_.dictionary), (std::vector<int64_t>{5, 1999}));
  EXPECT_EQ(get_values<int8_t>(array_)[3], 1);
  std::vector<int64_t> rows(128);
  std::iota(rows.begin(), rows.end(), 1000);
  EXPECT_EQ(take_dictionaries(rows), TAMIS_OK);
  rows.push_back(0);
  EXPECT_EQ(take_dictionaries(rows), TAMIS_OVERFLOW);
}

TEST_F(Take, PreservesTheOrderOfDictionariesOrFails) {
  add_dictionary_chunk({3, 1});
  add_dictionary_chunk({3, 1, 2});
  columns_.back().schema.flags = ARROW_FLAG_DICTIONARY_ORDERED;
  ASSERT_EQ(take_dictionaries({4}), TAMIS_OK);
  EXPECT_EQ(get_values<int64_t>(*array_.dictionary), (std::vector<int64_t>{3, 1, 2}));
  add_dictionary_chunk({1, 3});
  columns_.back().schema.flags = ARROW_FLAG_DICTIONARY_ORDERED;
  EXPECT_EQ(take_dictionaries({4}), TAMIS_UNSUPPORTED);
}

}  // namespace
}  // namespace tamis::arrow_test
