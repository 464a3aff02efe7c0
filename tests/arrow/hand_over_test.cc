// What the output of TAMIS_FILTER_HAND_OVER shares with its input, and so keeps allocated.

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/arrow/borrowed_column.h"
#include "tests/arrow/column.h"

namespace tamis::arrow_test {
namespace {

class HandOver : public testing::Test {
 public:
  HandOver() { encoded.set_dictionary(letters); }

  Column outer{"b", cells<bool>({true, false, true})};
  Column letters{"c", cells<int8_t>({'a', 'b', 'c'})};
  int8_t indices[3] = {2, 1, 0};
  BorrowedColumn encoded{"c", 3, {nullptr, indices}};
  std::string data = std::string(100'000, 'x');
  int64_t data_size = 100;
  std::array<int32_t, 4> view_rows[3] = {{20, 0x78787878, 0, 0}, {}, {13, 0x78787878, 0, 87}};
  BorrowedColumn views{"vu", 3, {nullptr, view_rows, data.data(), &data_size}};
  int32_t offsets[4] = {0, 1, 99'999, 100'000};
  BorrowedColumn long_strings{"u", 3, {nullptr, offsets, data.data()}};
};

TEST_F(HandOver, SharesViewDataAndDictionaries) {
  BorrowedColumn batch("+s", 3, {nullptr}, {views, encoded});
  {
    const FilterOutput out(batch, outer, TAMIS_FILTER_HAND_OVER);
    EXPECT_EQ(out.array.children[0]->buffers[2], data.data());
    EXPECT_EQ(out.array.children[1]->dictionary->buffers[1], letters.array.buffers[1]);
    EXPECT_EQ(batch.array.release, nullptr);
    EXPECT_EQ(batch.releases, 0);
  }
  EXPECT_EQ(batch.releases, 1);
}

TEST_F(HandOver, SharesAllBuffersIfAllRowsAreSelected) {
  Column all_true("b", Cells(3, cell(true)));
  BorrowedColumn batch("+s", 3, {nullptr}, {letters, long_strings});
  const FilterOutput out(batch, all_true, TAMIS_FILTER_HAND_OVER);
  EXPECT_EQ(out.array.children[0]->buffers[1], letters.array.buffers[1]);
  EXPECT_EQ(out.array.children[1]->buffers[2], data.data());
}

TEST_F(HandOver, ReleasesAnUnsharedInputDuringTheCallAndMayReplaceIt) {
  BorrowedColumn batch("+s", 3, {nullptr}, {letters, outer});
  const tamis_options options = {.size = sizeof options, .flags = TAMIS_FILTER_HAND_OVER};
  ArrowSchema schema;
  ASSERT_EQ(tamis_arrow_filter(batch, outer, &options, {&schema, &batch.array}, nullptr), TAMIS_OK);
  EXPECT_EQ(batch.releases, 1);
  EXPECT_EQ(row_texts(batch), (std::vector<std::string>{"{1:a,true,}", "{1:c,true,}"}));
  batch.array.release(&batch.array);
  schema.release(&schema);
}

TEST_F(HandOver, DoesNotRetainLargeUnselectedRowsForASmallSharedBuffer) {
  BorrowedColumn bytes("c", 100'000, {nullptr, data.data()});
  BorrowedColumn long_lists("+l", 3, {nullptr, offsets}, {bytes});
  for (BorrowedColumn* small_column : {&encoded, &views}) {
    for (BorrowedColumn* large_column : {&long_strings, &long_lists, &bytes}) {
      BorrowedColumn batch("+s", 3, {nullptr}, {*small_column, *large_column});
      const std::vector<std::string> rows = row_texts(batch);
      FilterOutput out(batch, outer, TAMIS_FILTER_HAND_OVER);
      EXPECT_EQ(batch.releases, 1);
      EXPECT_EQ(row_texts(out), (std::vector{rows[0], rows[2]}));
    }
  }
}

TEST_F(HandOver, RetainsFixedWidthRowsOnlyIfHalfAreSelected) {
  BorrowedColumn wide_values("w:30000", 3, {nullptr, data.data()});
  Column first("b", cells<bool>({true, false, false}));
  for (Column* mask : {&first, &outer}) {
    BorrowedColumn batch("+s", 3, {nullptr}, {encoded, wide_values});
    const FilterOutput out(batch, *mask, TAMIS_FILTER_HAND_OVER);
    EXPECT_EQ(batch.releases, mask == &first ? 1 : 0);
  }
}

// A row has 6 bytes, and up to 4,096 unselected bytes may be retained.
TEST_F(HandOver, CountsTheTypeIdsAndOffsetsOfADenseUnion) {
  const std::vector<int32_t> zeros(800);
  for (const int64_t length : {600, 800}) {
    BorrowedColumn keys("c", length, {nullptr, zeros.data()});
    keys.set_dictionary(letters);
    BorrowedColumn unions("+ud:0", length, {zeros.data(), zeros.data()}, {letters});
    BorrowedColumn batch("+s", length, {nullptr}, {keys, unions});
    Cells rows(length, cell(false));
    rows[0] = cell(true);
    Column first("b", rows);
    const FilterOutput out(batch, first, TAMIS_FILTER_HAND_OVER);
    EXPECT_EQ(batch.releases, length == 600 ? 0 : 1);
  }
}

TEST_F(HandOver, SharesADictionaryOrViewDataThatIsMostOfTheInput) {
  encoded.set_dictionary(long_strings);
  data_size = 100'000;
  for (BorrowedColumn* large_column : {&encoded, &views}) {
    BorrowedColumn batch("+s", 3, {nullptr}, {*large_column, long_strings});
    const FilterOutput out(batch, outer, TAMIS_FILTER_HAND_OVER, /*memory_limit=*/4096);
    EXPECT_EQ(batch.releases, 0);
  }
}

TEST_F(HandOver, AnEmptyOutputRetainsNoViewData) {
  Column all_false("b", Cells(3, cell(false)));
  data_size = 100'000;
  BorrowedColumn batch("+s", 3, {nullptr}, {views, encoded});
  const FilterOutput out(batch, all_false, TAMIS_FILTER_HAND_OVER);
  EXPECT_EQ(batch.releases, 1);
}

TEST_F(HandOver, AnEmptyOutputDoesNotCopyALargeDictionary) {
  Column all_false("b", Cells(3, cell(false)));
  encoded.set_dictionary(long_strings);
  const FilterOutput out(encoded, all_false, TAMIS_FILTER_HAND_OVER, /*memory_limit=*/4096);
  EXPECT_EQ(out.array.dictionary->buffers[2], data.data());
}

TEST_F(HandOver, DoesNotRetainTheRowsBeforeASlice) {
  const std::vector<int8_t> many_indices(100'000);
  BorrowedColumn slice("c", 3, {nullptr, many_indices.data()});
  slice.array.offset = 99'997;
  slice.set_dictionary(letters);
  const FilterOutput out(slice, outer, TAMIS_FILTER_HAND_OVER);
  EXPECT_EQ(slice.releases, 1);
}

}  // namespace
}  // namespace tamis::arrow_test
