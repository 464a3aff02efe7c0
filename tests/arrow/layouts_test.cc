// The layouts that are not flat. Random ones give the breadth, and fixed ones the promises that a
// comparison of rows cannot see.

#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <deque>
#include <string>
#include <vector>

#include "tests/arrow/borrowed_column.h"
#include "tests/arrow/calls.h"
#include "tests/arrow/column.h"
#include "tests/arrow/properties.h"
#include "tests/arrow/seeds.h"

namespace tamis::arrow_test {
namespace {

TEST(RandomColumns, AreFilteredAsRowByRow) { for_each_seed(1000, check_random_filter); }

TEST(RandomColumns, AreFilteredByAPreparedSelection) { for_each_seed(300, check_random_selection); }

TEST(RandomColumns, AsCorruptMasksAreRejectedOrSafe) {
  int rejected_count = 0;
  for_each_seed(4000,
                [&](InputSource& source) { rejected_count += check_corrupt_mask(source) ? 1 : 0; });
  EXPECT_GT(rejected_count, 0);
}

TEST(RandomColumns, AreSummedAsRowByRow) { for_each_seed(400, check_random_sum); }

TEST(RandomColumns, WithCorruptRowsAreRejectedOrSafe) {
  int rejected_count = 0;
  for_each_seed(400,
                [&](InputSource& source) { rejected_count += check_corrupt_rows(source) ? 1 : 0; });
  EXPECT_GT(rejected_count, 0);
}

TEST(RandomColumns, WithAnInvalidStructureAreRejectedOnEveryPath) {
  for_each_seed(400, check_invalid_structure);
}

using View = std::array<int32_t, 4>;
using Texts = std::vector<std::string>;

constexpr tamis_options kHandOver = {.size = sizeof kHandOver, .flags = TAMIS_FILTER_HAND_OVER};

class Layouts : public testing::Test {
 public:
  Column outer{"b", cells<bool>({true, false, true})};
  Column all{"b", Cells(3, cell(true))};
  Column numbers{"c", cells<int8_t>({'a', 'b', 'c'})};
  std::string data = std::string(100, 'x');
  int64_t data_size = 100;
  View view_rows[3] = {{20, 0x78787878, 0, 0}, {30, 0x78787878, 0, 20}, {13, 0x78787878, 0, 87}};
  BorrowedColumn views{"vu", 3, {nullptr, view_rows, data.data(), &data_size}};
};

TEST_F(Layouts, ViewsAreCompacted) {
  const FilterOutput out(views, outer);
  ASSERT_EQ(out.get_view_data_sizes(), std::vector<int64_t>{33});
  EXPECT_EQ(std::string(static_cast<const char*>(out.array.buffers[2]), 64),
            std::string(33, 'x') + std::string(31, '\0'));
}

TEST_F(Layouts, ViewsThatShareBytesDoNotMultiplyThem) {
  view_rows[0] = view_rows[2] = {90, 0x78787878, 0, 5};
  const FilterOutput out(views, outer);
  EXPECT_EQ(out.get_view_data_sizes(), std::vector<int64_t>{100});
  EXPECT_NE(out.array.buffers[2], data.data());
}

TEST_F(Layouts, ViewsOfMoreThan2GiBGetASecondBuffer) {
  if (!harness::is_long_suite()) GTEST_SKIP() << "needs TAMIS_TEST_LONG=1";
  constexpr int32_t kSize = 1'100'000'000;
  std::string large(kSize, 'x');
  large.back() = 'y';
  const int64_t sizes[] = {kSize, kSize};
  const View rows[] = {{kSize, 0x78787878, 0, 0}, {}, {kSize, 0x78787878, 1, 0}};
  BorrowedColumn column("vz", 3, {nullptr, rows, large.data(), large.data(), sizes});
  const FilterOutput out(column, outer);
  ASSERT_EQ(out.get_view_data_sizes(), std::vector<int64_t>(2, kSize));
  EXPECT_EQ(static_cast<const View*>(out.array.buffers[1])[1], rows[2]);
  EXPECT_EQ(std::memcmp(out.array.buffers[3], large.data(), kSize), 0);
}

TEST_F(Layouts, AKeptViewOutsideItsBuffer) {
  for (const View& view :
       {View{14, 0, 0, 87}, {13, 0, 1, 0}, {13, 0, -1, 0}, {13, 0, 0, -1}, {-1, 0, 0, 0}}) {
    view_rows[1] = view;
    EXPECT_TRUE(fails(filter(views, all), TAMIS_INVALID, "the view of row 1 (length"));
    EXPECT_TRUE(
        fails(filter(views, all, {&kHandOver}), TAMIS_INVALID, "the view of row 1 (length"));
    EXPECT_EQ(filter(views, outer).status, TAMIS_OK);
  }
}

TEST_F(Layouts, AnInvalidViewNamesItsInputRow) {
  view_rows[2] = {14, 0, 0, 87};
  for (const CallOptions call : {CallOptions{}, {&kHandOver}}) {
    const Outcome outcome = filter(views, outer, call);
    EXPECT_TRUE(fails(outcome, TAMIS_INVALID, "the view of row 2 (length 14"));
    EXPECT_EQ(outcome.error.index, 2U);
  }
}

TEST_F(Layouts, ViewsWithoutTheirData) {
  data_size = -1;
  EXPECT_TRUE(fails(filter(views, outer), TAMIS_INVALID, "the size of array.buffers[2] must be"));
  data_size = 100;
  views.buffers[2] = nullptr;
  EXPECT_TRUE(
      fails(filter(views, outer), TAMIS_INVALID, "array.buffers[2] is NULL, but its size is 100"));
  views.buffers[3] = nullptr;
  EXPECT_TRUE(fails(filter(views, outer), TAMIS_INVALID,
                    "array.buffers[3] (the data buffer sizes) is NULL"));
}

TEST_F(Layouts, BuffersOfNoBytesMayBeAbsent) {
  const int32_t offsets[4] = {};
  BorrowedColumn empty_strings("u", 3, {nullptr, offsets, nullptr});
  EXPECT_EQ(filter(empty_strings, outer).texts, Texts(2, "0:"));
  BorrowedColumn no_strings("u", 0, {nullptr, nullptr, nullptr});
  BorrowedColumn no_lists("+L", 0, {nullptr, nullptr}, {no_strings});
  BorrowedColumn empty_lists("+l", 3, {nullptr, offsets}, {no_lists});
  EXPECT_EQ(filter(empty_lists, outer).texts, Texts(2, "[]"));
  BorrowedColumn nulls_with_a_buffer("n", 3, {nullptr});
  EXPECT_EQ(filter(nulls_with_a_buffer, outer).texts, Texts(2, "null"));
}

TEST_F(Layouts, BadOffsetsNameTheirRow) {
  struct Case {
    int32_t offsets[4];
    const char* message_part;
    uint64_t row = 2;
  };
  for (const auto& [offsets, message_part, row] :
       {Case{{0, 1, 3, 2}, "list 2 has offsets 3 to 2, which are not a range within 3 child rows"},
        {{0, 0, 3, 2}, "list 2 has offsets 3 to 2"},
        {{0, 1, 2, 4},
         "offsets[0] (0) to offsets[3] (4) is not a range within the child's array.length (3)",
         0},
        {{0, 1, -1, 3}, "list 2 has offsets -1 to 3"},
        {{0, 2, 1, 3}, "offsets[2] (1) is less than the end of an earlier list (2)"}}) {
    BorrowedColumn lists("+l", 3, {nullptr, offsets}, {numbers});
    const Outcome outcome = filter(lists, outer);
    EXPECT_TRUE(fails(outcome, TAMIS_INVALID, std::string("values: ") + message_part));
    EXPECT_EQ(outcome.error.index, row);
  }
  int32_t offsets[] = {0, 9, 2, 3};
  BorrowedColumn strings("u", 3, {nullptr, offsets, "abc"});
  EXPECT_TRUE(fails(filter(strings, outer), TAMIS_INVALID,
                    "has offsets 0 to 9, which are not a range within 3"));
  offsets[3] = -1;
  EXPECT_TRUE(fails(filter(strings, outer), TAMIS_INVALID,
                    "offsets[0] (0) to offsets[3] (-1) is not a range"));
}

TEST_F(Layouts, AChildsOwnLastOffsetBoundsItsStrings) {
  const int32_t offsets[] = {0, 1, 2, 9, 4};
  BorrowedColumn strings("u", 4, {nullptr, offsets, "abcd"});
  BorrowedColumn batch("+s", 3, {nullptr}, {strings});
  EXPECT_TRUE(fails(filter(batch, outer), TAMIS_INVALID,
                    "row 2 has offsets 2 to 9, which are not a range within 4"));
}

TEST_F(Layouts, AChildThatDoesNotFitIsNamed) {
  numbers.schema.name = "price";
  BorrowedColumn batch("+s", 3, {nullptr}, {numbers});
  batch.array.offset = 1;
  EXPECT_TRUE(fails(
      filter(batch, outer), TAMIS_INVALID,
      "values: price: array.length (3) is less than the row count that the parent requires (4)"));
  BorrowedColumn pairs("+w:2", 3, {nullptr}, {numbers});
  EXPECT_TRUE(fails(filter(pairs, outer), TAMIS_INVALID, "the parent requires (6)"));
  batch.array.offset = 0;
  const int32_t offsets[4] = {};
  BorrowedColumn map("+m", 3, {nullptr, offsets}, {batch});
  EXPECT_TRUE(fails(filter(map, outer), TAMIS_INVALID, "a key and a value"));
  numbers.schema.format = "+R";
  EXPECT_TRUE(fails(filter(pairs, outer), TAMIS_UNSUPPORTED, "price: schema.format (\"+R\")"));
}

TEST_F(Layouts, SharingAllBuffersValidatesTheChildren) {
  Column mask("b", Cells(4, cell(true)));
  BorrowedColumn batch("+s", 4, {nullptr}, {numbers});
  EXPECT_TRUE(fails(filter(batch, mask, {&kHandOver}), TAMIS_INVALID, "the parent requires (4)"));
  EXPECT_EQ(batch.releases, 0);
}

TEST_F(Layouts, DictionaryOffsetsAreValidatedOnlyIfCopied) {
  const int32_t offsets[] = {0, 2, 1, 3};
  const int8_t indices[3] = {};
  BorrowedColumn strings("u", 3, {nullptr, offsets, "abc"});
  BorrowedColumn encoded("c", 3, {nullptr, indices});
  encoded.set_dictionary(strings);
  EXPECT_TRUE(
      fails(filter(encoded, outer), TAMIS_INVALID, "values: dictionary: row 1 has offsets 2 to 1"));
  const FilterOutput out(encoded, outer, TAMIS_FILTER_HAND_OVER);
  EXPECT_EQ(out.array.dictionary->buffers[1], offsets);
}

TEST_F(Layouts, NestingIsLimited) {
  const int32_t offsets[] = {0, 1, 2, 3};
  std::deque<BorrowedColumn> levels;
  tamis_column column = numbers;
  for (int depth = 1; depth < TAMIS_MAX_DEPTH; ++depth) {
    column = levels.emplace_back("+l", 3, std::vector<const void*>{nullptr, offsets},
                                 std::vector{column});
  }
  EXPECT_EQ(filter(column, outer).texts.size(), 2U);
  BorrowedColumn deeper("+s", 3, {nullptr}, {column});
  EXPECT_TRUE(fails(filter(deeper, outer), TAMIS_UNSUPPORTED, "exceeds TAMIS_MAX_DEPTH (64)"));

  numbers.schema.dictionary = &numbers.schema;
  numbers.array.dictionary = &numbers.array;
  EXPECT_TRUE(fails(filter(numbers, outer), TAMIS_UNSUPPORTED, "exceeds TAMIS_MAX_DEPTH (64)"));
}

}  // namespace
}  // namespace tamis::arrow_test
