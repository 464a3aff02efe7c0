// Run ends, list views, unions and encoded masks: what a comparison of rows cannot see.

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "tests/arrow/borrowed_column.h"
#include "tests/arrow/calls.h"
#include "tests/arrow/column.h"
#include "tests/arrow/tree.h"

namespace tamis::arrow_test {
namespace {

using Texts = std::vector<std::string>;

constexpr tamis_options kHandOver = {.size = sizeof kHandOver, .flags = TAMIS_FILTER_HAND_OVER};

class Encodings : public testing::Test {
 public:
  // Copying and sharing the three rows of `values` must both fail.
  void expect_invalid(tamis_column values, const std::string& message_part) {
    EXPECT_TRUE(fails(filter(values, all), TAMIS_INVALID, message_part));
    EXPECT_TRUE(fails(filter(values, all, {&kHandOver}), TAMIS_INVALID, message_part));
  }

  Column last_two{"b", cells<bool>({false, true, true})};
  Column all{"b", Cells(3, cell(true))};
  BorrowedColumn letters{"c", 3, {nullptr, "abc"}};
  BorrowedColumn digits{"c", 3, {nullptr, "123"}};
};

TEST_F(Encodings, ASliceOfRunsStaysEncoded) {
  Column ends("s", cells<int16_t>({2, 5}));
  BorrowedColumn runs("+r", 4, {}, {ends, letters});
  runs.array.offset = 1;
  Column mask("b", cells<bool>({true, false, true, true}));
  FilterOutput out(runs, mask);
  EXPECT_STREQ(out.schema.format, "+r");
  EXPECT_EQ(row_texts(out), (Texts{"1:a", "1:b", "1:b"}));
  EXPECT_EQ(row_texts(child_of(out, 1)), (Texts{"1:a", "1:b"}));
}

TEST_F(Encodings, LongRunsTakeNoTimeOrMemory) {
  constexpr int64_t kHuge = int64_t{1} << 50;
  Column ends("l", cells<int64_t>({kHuge, 2 * kHuge, 3 * kHuge}));
  BorrowedColumn runs("+r", 3 * kHuge, {}, {ends, letters});
  const int64_t offsets[] = {0, kHuge + 5, 2 * kHuge - 5, 3 * kHuge};
  BorrowedColumn lists("+L", 3, {nullptr, offsets}, {runs});
  Column outer("b", cells<bool>({true, false, true}));
  FilterOutput out(lists, outer, 0, /*memory_limit=*/8192);
  const tamis_column out_ends = child_of(child_of(out, 0), 0);
  ASSERT_EQ(out_ends.array->length, 3);
  EXPECT_TRUE(integer_at(out_ends, 1) == kHuge + 10);

  BorrowedColumn mask("+r", 3 * kHuge - 1, {}, {ends, outer});
  EXPECT_EQ(true_count(mask).count, 2 * kHuge - 1);
}

TEST_F(Encodings, InvalidRunEndsAreNamed) {
  int32_t end_values[] = {1, 1, 3};
  BorrowedColumn ends("i", 3, {nullptr, end_values});
  BorrowedColumn runs("+r", 3, {}, {ends, letters});
  expect_invalid(runs, "values: run_ends[1] (1) must exceed");
  BorrowedColumn mask("+r", 3, {}, {ends, all});
  EXPECT_TRUE(fails(true_count(mask), TAMIS_INVALID, "mask: run_ends[1] (1) must exceed"));
  end_values[2] = 2;
  expect_invalid(runs, "values: children[0]: the last run end (2) is less than");
  end_values[2] = 3;
  letters.array.length = 2;
  expect_invalid(runs, "values: children[1]: array.length (2) is less than");
  ends.schema.format = "I";
  expect_invalid(runs, "for run ends, got \"I\"");
  Column null_ends("i", cells<int32_t>({kNull, 3}));
  BorrowedColumn null_runs("+r", 3, {}, {null_ends, letters});
  expect_invalid(null_runs, "array.null_count must be 0 for run ends, got 1");
}

TEST_F(Encodings, ListViewsAreCompacted) {
  const int32_t offsets[] = {0, -7, 1};
  const int32_t sizes[] = {1, 0, 2};
  BorrowedColumn lists("+vl", 3, {nullptr, offsets, sizes}, {letters});
  FilterOutput out(lists, last_two);
  EXPECT_EQ(row_texts(out), (Texts{"[]", "[1:b,1:c,]"}));
  EXPECT_EQ(out.array.children[0]->length, 2);
}

TEST_F(Encodings, ListViewsThatShareItemsDoNotMultiplyThem) {
  const int32_t offsets[] = {0, 1, 0};
  const int32_t sizes[] = {3, 2, 3};
  BorrowedColumn lists("+vl", 3, {nullptr, offsets, sizes}, {letters});
  FilterOutput out(lists, last_two);
  EXPECT_EQ(row_texts(out), (Texts{"[1:b,1:c,]", "[1:a,1:b,1:c,]"}));
  EXPECT_EQ(out.array.children[0]->length, 3);

  const int32_t large_sizes[] = {INT32_MAX, INT32_MAX - 1, INT32_MAX};
  BorrowedColumn nulls("n", INT32_MAX, {});
  BorrowedColumn large_lists("+vl", 3, {nullptr, offsets, large_sizes}, {nulls});
  EXPECT_EQ(FilterOutput(large_lists, last_two).array.children[0]->length, INT32_MAX);
}

TEST_F(Encodings, InvalidListViewsAreNamed) {
  for (const auto [offset, size] :
       {std::pair<int64_t, int64_t>{2, 2}, {-1, 1}, {1, -1}, {1, INT64_MAX}}) {
    const int64_t offsets[] = {0, offset, 0};
    const int64_t sizes[] = {1, size, 1};
    BorrowedColumn lists("+vL", 3, {nullptr, offsets, sizes}, {letters});
    expect_invalid(lists, "values: list 1 has offset " + std::to_string(offset) + " and size " +
                              std::to_string(size));
  }
}

TEST_F(Encodings, UnionsKeepTheirTypeIds) {
  const int8_t type_ids[] = {9, 4, 9};
  BorrowedColumn sparse("+us:9,4", 3, {type_ids}, {digits, letters});
  EXPECT_EQ(filter(sparse, last_two).texts, (Texts{"4=1:b", "9=1:3"}));
  const int32_t offsets[] = {0, 0, 1};
  BorrowedColumn dense("+ud:9,4", 3, {type_ids, offsets}, {digits, letters});
  FilterOutput out(dense, last_two);
  EXPECT_EQ(row_texts(out), (Texts{"4=1:a", "9=1:2"}));
  EXPECT_EQ(out.array.children[0]->length, 1);
}

TEST_F(Encodings, InvalidUnionsAreNamed) {
  int8_t type_ids[] = {9, 4, 9};
  int32_t offsets[] = {0, 3, 1};
  BorrowedColumn sparse("+us:9,4", 3, {type_ids}, {digits, letters});
  BorrowedColumn dense("+ud:9,4", 3, {type_ids, offsets}, {digits, letters});
  expect_invalid(dense, "the offset of selected row 1 (3) is out of range for 3 child rows");
  offsets[1] = -1;
  expect_invalid(dense, "the offset of selected row 1 (-1)");
  for (const int8_t type_id : {0, -119}) {
    type_ids[2] = type_id;
    for (BorrowedColumn* column : {&sparse, &dense}) {
      expect_invalid(*column, "the type id of selected row 2 (" + std::to_string(type_id));
    }
  }
  for (const char* format : {"+us", "+us9,4", "+us:9,", "+us:9,9", "+us:9,128", "+us:9,-1"}) {
    sparse.schema.format = format;
    expect_invalid(sparse, "is malformed");
  }
  sparse.schema.format = "+us:";
  expect_invalid(sparse, "array.n_children must be 0");
}

TEST_F(Encodings, AllRowsOfEveryLayoutAreShared) {
  const int32_t numbers[] = {1, 2, 3};
  const int32_t zeros[3] = {};
  BorrowedColumn ends("i", 3, {nullptr, numbers});
  BorrowedColumn runs("+r", 3, {}, {ends, letters});
  BorrowedColumn lists("+vl", 3, {nullptr, zeros, numbers}, {runs});
  BorrowedColumn dense("+ud:0", 3, {zeros, zeros}, {lists});
  BorrowedColumn sparse("+us:0", 3, {zeros}, {dense});
  FilterOutput out(sparse, all, TAMIS_FILTER_HAND_OVER);
  const tamis_column values = child_of(child_of(child_of(child_of(out, 0), 0), 0), 1);
  EXPECT_EQ(values.array->buffers[1], letters.buffers[1]);
}

TEST_F(Encodings, AMaskOfTheNullTypeSelectsNothing) {
  BorrowedColumn nulls("n", 3, {});
  EXPECT_TRUE(gives(filter(letters, nulls), {}));
  EXPECT_EQ(true_count(nulls).count, 0U);
}

TEST_F(Encodings, EveryNonzeroByteOfABool8MaskIsTrue) {
  Cells bytes;
  for (int byte = 0; byte < 256; ++byte) bytes.push_back(cell(static_cast<uint8_t>(byte)));
  Column mask("c", bytes);
  const std::string metadata = encode_metadata({"ARROW:extension:name", "arrow.bool8"});
  mask.schema.metadata = metadata.data();
  EXPECT_TRUE(gives(filter(mask, mask), Cells(bytes.begin() + 1, bytes.end())));
}

TEST_F(Encodings, AMaskIndexOutOfRangeIsNamedUnlessItIsNull) {
  for (const int8_t index : {3, -1}) {
    Column mask("c", cells<int8_t>({kNull, 1, index}));
    mask.schema.dictionary = &last_two.schema;
    mask.array.dictionary = &last_two.array;
    EXPECT_TRUE(fails(filter(letters, mask), TAMIS_INVALID,
                      "mask: the index of row 2 (" + std::to_string(index) + ") is out of range"));
    Column run_ends("s", cells<int16_t>({1, 2, 3}));
    BorrowedColumn runs("+r", 3, {}, {run_ends, mask});
    EXPECT_TRUE(fails(true_count(runs), TAMIS_INVALID, "is out of range"));
    mask.array.length = 2;
    EXPECT_EQ(true_count(mask).count, 1U);
  }
}

TEST_F(Encodings, ASelectionMustMatchTheColumn) {
  tamis_selection* selection = nullptr;
  tamis_error error;
  ASSERT_EQ(tamis_arrow_selection_create(letters, nullptr, &selection, &error), TAMIS_INVALID);
  EXPECT_TRUE(std::string(error.message).starts_with("mask: schema.format must be boolean"));
  EXPECT_EQ(tamis_arrow_selection_create(all, nullptr, nullptr, nullptr), TAMIS_INVALID);
  ASSERT_EQ(tamis_arrow_selection_create(last_two, nullptr, &selection, nullptr), TAMIS_OK);
  letters.array.length = 2;
  ArrowSchema schema;
  ArrowArray array;
  EXPECT_EQ(tamis_arrow_filter_by_selection(letters, selection, nullptr, {&schema, &array}, &error),
            TAMIS_INVALID);
  EXPECT_STREQ(error.message, "selection.length (3) must equal values.array.length (2)");
  EXPECT_EQ(tamis_arrow_filter_by_selection(letters, nullptr, nullptr, {&schema, &array}, nullptr),
            TAMIS_INVALID);
  tamis_arrow_selection_destroy(selection);
}

}  // namespace
}  // namespace tamis::arrow_test
