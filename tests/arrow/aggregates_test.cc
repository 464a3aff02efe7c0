#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/arrow/aggregate_properties.h"
#include "tests/arrow/borrowed_column.h"
#include "tests/arrow/calls.h"
#include "tests/arrow/column.h"
#include "tests/arrow/seeds.h"
#include "tests/arrow/tree.h"
#include "tests/harness/argument_test.h"

namespace tamis::arrow_test {
namespace {

using Texts = std::vector<std::string>;

TEST(Aggregates, AgreeWithTheReferenceOnRandomColumns) {
  for_each_seed(600, check_random_aggregates);
}

Outcome sum_by_ids(tamis_column values, const Cells& ids, uint64_t group_count) {
  Column groups("c", ids);
  return grouped_sum(values, groups, group_count);
}

TEST(GroupedSum, CountsTrueBooleans) {
  Column values("b", cells<bool>({true, kNull, true, false}), {.offset = 5});
  EXPECT_TRUE(gives(sum_by_ids(values, cells<int8_t>({0, 0, 0, 1}), 2), cells<uint64_t>({2, 0})));
}

TEST(GroupedSum, KeepsTheTypeOfDurationsAndIntervals) {
  const Cells ids = cells<int8_t>({0, 0});
  Column durations("tDs", cells<int64_t>({2, 3}));
  EXPECT_EQ(sum_by_ids(durations, ids, 1).format, "tDs");
  EXPECT_TRUE(gives(sum_by_ids(durations, ids, 1), cells<int64_t>({5})));

  // A negative component borrows nothing from the next.
  using Words = std::array<int32_t, 4>;
  Column intervals("tin", cells<Words>({Words{-1, 30, -1, 0}, Words{-2, 5, 1, 0}}));
  EXPECT_TRUE(gives(sum_by_ids(intervals, ids, 1), cells<Words>({Words{-3, 35, 0, 1}})));
  Column months("tiM", cells<int32_t>({INT32_MAX, 1}));
  EXPECT_TRUE(fails(sum_by_ids(months, ids, 1), TAMIS_OVERFLOW, "group 0"));
}

TEST(GroupedSum, TakesFloat16AndDecimal256) {
  const Cells ids = cells<int8_t>({0, 0});
  Column halves("e", cells<uint16_t>({0x3C00, 0x4100}));
  EXPECT_TRUE(gives(sum_by_ids(halves, ids, 1), cells<double>({3.5})));
  using Words = std::array<uint64_t, 4>;
  Column decimals("d:76,5,256", cells<Words>({Words{15, 0, 1}, Words{20, 0, 2}}));
  const Outcome outcome = sum_by_ids(decimals, ids, 1);
  EXPECT_EQ(outcome.format, "d:76,5,256");
  EXPECT_TRUE(gives(outcome, cells<Words>({Words{35, 0, 3}})));
}

TEST(GroupedSum, DecodesValuesAndTakesDictionaryIndicesAsGroups) {
  const Cells ids = cells<int8_t>({0, 0, 0});
  BorrowedColumn nulls("n", 3, {});
  EXPECT_TRUE(gives(sum_by_ids(nulls, ids, 1), {kNull}));

  Column entries("i", cells<int32_t>({7, 9}));
  constexpr int8_t kIndices[] = {1, 1, 0, 1, 2};
  BorrowedColumn encoded("c", 3, {nullptr, kIndices});
  encoded.set_dictionary(entries);
  EXPECT_TRUE(gives(sum_by_ids(encoded, ids, 1), cells<int64_t>({25})));

  constexpr int16_t kRunEnds[] = {2, 3, 5};
  BorrowedColumn run_ends("s", 3, {nullptr, kRunEnds});
  BorrowedColumn runs("+r", 3, {}, {run_ends, encoded});
  runs.array.offset = 1;
  EXPECT_TRUE(gives(sum_by_ids(runs, ids, 1), cells<int64_t>({25})));

  Column values("i", cells<int32_t>({1, 2, 4}));
  encoded.array.offset = 1;
  EXPECT_TRUE(gives(grouped_sum(values, encoded, 2), cells<int64_t>({2, 5})));
  encoded.array.offset = 2;
  EXPECT_TRUE(fails(sum_by_ids(encoded, ids, 1), TAMIS_INVALID, "row 2 has index 2"));
}

TEST(GroupedSum, RejectsRunEndsThatDoNotAscend) {
  constexpr int32_t kRunEnds[] = {2, 1, 3};
  BorrowedColumn run_ends("i", 3, {nullptr, kRunEnds});
  Column values("i", cells<int32_t>({1, 2, 4}));
  BorrowedColumn runs("+r", 3, {}, {run_ends, values});
  EXPECT_TRUE(fails(sum_by_ids(runs, cells<int8_t>({0, 0, 0}), 1), TAMIS_INVALID,
                    "values: run_ends[1] (1)"));
}

// A batch of durations, strings, and a column that no aggregate can read.
class ArrowAggregates : public harness::ArgumentTest {
 protected:
  void SetUp() override {
    durations_.schema.name = "delay";
    for (tamis_arrow_aggregates*& object : objects_) {
      ASSERT_EQ(create(&object), TAMIS_OK) << error_.message;
      ASSERT_EQ(tamis_arrow_aggregates_update(object, batch_, ids_, 2, {}, &error_), TAMIS_OK);
    }
  }

  void TearDown() override {
    for (tamis_arrow_aggregates* object : objects_) tamis_arrow_aggregates_destroy(object);
    release_output();
  }

  tamis_status create(tamis_arrow_aggregates** out) {
    return tamis_arrow_aggregates_create(&batch_.schema, list_.data(), list_.size(), nullptr, out,
                                         &error_);
  }

  // Replaces both objects with empty ones for the current `list_`.
  void recreate_objects() {
    for (tamis_arrow_aggregates*& object : objects_) {
      tamis_arrow_aggregates_destroy(std::exchange(object, nullptr));
      ASSERT_EQ(create(&object), TAMIS_OK) << error_.message;
    }
  }

  void release_output() {
    if (schema_.release != nullptr) schema_.release(&schema_);
    if (array_.release != nullptr) array_.release(&array_);
  }

  Texts finish(uint64_t index) {
    release_output();
    const uint64_t group_count =
        tamis_aggregates_get_group_count(tamis_arrow_aggregates_get_raw(objects_[0]));
    EXPECT_EQ(tamis_arrow_aggregates_finish(objects_[0], index, 0, group_count, output_, &error_),
              TAMIS_OK);
    return row_texts(output_);
  }

  static Texts get_texts(const char* format, const Cells& rows) {
    Column column(format, rows);
    return row_texts(column);
  }

  static constexpr int32_t kOffsets[] = {0, 1, 21, 22};
  static constexpr int8_t kTypeIds[] = {0, 0, 0};

  Column durations_{"tDs", cells<int64_t>({2, kNull, 3})};
  BorrowedColumn strings_{"u", 3, {nullptr, kOffsets, "bmore than 15 bytes..c"}};
  BorrowedColumn unions_{"+us:0", 3, {kTypeIds}, {durations_}};
  BorrowedColumn batch_{"+s", 3, {nullptr}, {durations_, strings_, unions_}};
  Column ids_{"c", cells<int8_t>({0, 1, 0})};
  Column no_rows_{"b", Cells(3, cell(false))};
  std::vector<tamis_aggregate> list_{
      {TAMIS_AGGREGATE_SUM, 0, 0}, {TAMIS_AGGREGATE_MAX, 1, 0}, {TAMIS_AGGREGATE_COUNT_ROWS, 0, 0}};
  tamis_arrow_aggregates* objects_[2] = {};
  ArrowSchema schema_{};
  ArrowArray array_{};
  tamis_column output_{&schema_, &array_};
};

TEST_F(ArrowAggregates, AddBatchesWithoutGroupsAndMerge) {
  batch_.array.offset = 1;
  batch_.array.length = 2;
  ASSERT_EQ(tamis_arrow_aggregates_update(objects_[0], batch_, {}, 1, {}, &error_), TAMIS_OK);
  const tamis_groups groups = tamis_by_runs(TAMIS_INT32, kOffsets, 1);
  ASSERT_EQ(tamis_arrow_aggregates_update_raw(objects_[1], batch_, &groups, nullptr, &error_),
            TAMIS_OK);
  ASSERT_EQ(tamis_arrow_aggregates_merge(objects_[0], objects_[1], {}, &error_), TAMIS_OK);
  EXPECT_EQ(finish(0), get_texts("tDs", cells<int64_t>({13, kNull})));
  EXPECT_STREQ(schema_.name, "delay");
  EXPECT_EQ(finish(1), Texts(2, "20:more than 15 bytes.."));
  EXPECT_EQ(finish(2), get_texts("l", cells<int64_t>({7, 2})));
  EXPECT_EQ(schema_.flags, 0);
}

// Later releases must import a struct of these children.
TEST_F(ArrowAggregates, StateOfVersion1) {
  ASSERT_EQ(tamis_arrow_aggregates_export(objects_[0], 0, 1, output_, &error_), TAMIS_OK);
  ASSERT_EQ(schema_.n_children, 2);
  EXPECT_STREQ(schema_.children[0]->name, "tamis_v1_3211ac8c48cbc6f1");
  EXPECT_STREQ(schema_.children[0]->format, "w:64");
  EXPECT_STREQ(schema_.children[1]->name, "string_1");
  EXPECT_STREQ(schema_.children[1]->format, "u");
  const std::array<uint64_t, 8> record{5, 2, 0, 0, 0, 0, 2, 0};
  EXPECT_EQ(row_texts(child_of(output_, 0)), Texts{"64:" + cell(record).value_or("")});
  EXPECT_EQ(row_texts(child_of(output_, 1)), Texts{"1:c"});
}

TEST_F(ArrowAggregates, EmitAllStateWithoutACopy) {
  constexpr uint64_t kGroupCount = 1000;
  size_t allocated_size = 0;
  const tamis_allocator allocator{[](void* context, size_t size) {
                                    *static_cast<size_t*>(context) += size;
                                    return std::malloc(size);
                                  },
                                  [](void*, void* block, size_t) { std::free(block); },
                                  &allocated_size};
  tamis_arrow_aggregates* aggregates = nullptr;
  ASSERT_EQ(tamis_arrow_aggregates_create(&batch_.schema, list_.data(), 1, &allocator, &aggregates,
                                          &error_),
            TAMIS_OK);
  ASSERT_EQ(tamis_arrow_aggregates_update(aggregates, batch_, ids_, kGroupCount, {}, &error_),
            TAMIS_OK);
  EXPECT_EQ(tamis_arrow_aggregates_get_memory_size(aggregates), std::exchange(allocated_size, 0));
  ASSERT_EQ(tamis_arrow_aggregates_emit_state(aggregates, kGroupCount, output_, &error_), TAMIS_OK);
  EXPECT_LT(allocated_size, 2 * kGroupCount);
  tamis_arrow_aggregates_destroy(aggregates);
  EXPECT_EQ(row_texts(child_of(output_, 0))[0],
            "16:" + cell(std::array<uint64_t, 2>{5, 2}).value_or(""));
}

TEST_F(ArrowAggregates, ImportASliceOfStateAndRejectOtherState) {
  ASSERT_EQ(tamis_arrow_aggregates_emit_state(objects_[1], 2, output_, &error_), TAMIS_OK);
  array_.offset = array_.length = 1;
  const auto import_state = [&](tamis_arrow_aggregates* into) {
    return tamis_arrow_aggregates_import(into, output_, {}, &error_);
  };
  durations_.schema.format = "tDm";
  tamis_arrow_aggregates_destroy(objects_[1]);
  ASSERT_EQ(create(&objects_[1]), TAMIS_OK);
  expect_error(import_state(objects_[1]), TAMIS_INVALID, "schema.name must be \"tamis_v1_");
  expect_error(tamis_arrow_aggregates_merge(objects_[0], objects_[1], {}, &error_), TAMIS_INVALID,
               "fingerprint");
  const char* format = std::exchange(schema_.children[0]->format, "w:32");
  expect_error(import_state(objects_[0]), TAMIS_INVALID, "record_width 32");
  schema_.children[0]->format = "l";
  expect_error(import_state(objects_[0]), TAMIS_INVALID, "fixed-size binary");
  schema_.children[0]->format = format;
  constexpr uint8_t kNoRows = 0;
  array_.children[0]->buffers[0] = &kNoRows;
  array_.children[0]->null_count = 2;
  expect_error(import_state(objects_[0]), TAMIS_INVALID, "no null rows");
  array_.children[0]->null_count = 0;
  expect_error(tamis_arrow_aggregates_import(objects_[0], batch_, {}, &error_), TAMIS_INVALID,
               "state: array.n_children must be 2, got 3");

  ASSERT_EQ(import_state(objects_[0]), TAMIS_OK);
  EXPECT_EQ(finish(1), Texts(2, "20:more than 15 bytes.."));
  EXPECT_EQ(finish(2), get_texts("l", cells<int64_t>({3, 1})));
}

TEST_F(ArrowAggregates, ImportTheStateOfTwoStringResults) {
  list_ = {{TAMIS_AGGREGATE_MIN, 1, 0}, {TAMIS_AGGREGATE_MAX, 1, 0}};
  recreate_objects();
  ASSERT_EQ(tamis_arrow_aggregates_update(objects_[1], batch_, ids_, 2, {}, &error_), TAMIS_OK);
  ASSERT_EQ(tamis_arrow_aggregates_export(objects_[1], 0, 1, output_, &error_), TAMIS_OK);
  ASSERT_EQ(tamis_arrow_aggregates_update(objects_[0], batch_, {}, 1, no_rows_, &error_), TAMIS_OK);
  ASSERT_EQ(tamis_arrow_aggregates_import(objects_[0], output_, {}, &error_), TAMIS_OK);
  EXPECT_EQ(finish(0), Texts{"1:b"});
  EXPECT_EQ(finish(1), Texts{"1:c"});
}

TEST_F(ArrowAggregates, DoNotWidenASumOfDurations) {
  list_ = {{TAMIS_AGGREGATE_SUM, 0, TAMIS_SUM_WIDEN}};
  recreate_objects();
  ASSERT_EQ(tamis_arrow_aggregates_update(objects_[0], batch_, ids_, 2, {}, &error_), TAMIS_OK);
  EXPECT_EQ(finish(0), get_texts("tDs", cells<int64_t>({5, kNull})));

  Column large("tDs", cells<int64_t>({INT64_MAX, 0, 0}));
  BorrowedColumn batch("+s", 3, {nullptr}, {large, strings_, unions_});
  ASSERT_EQ(tamis_arrow_aggregates_update(objects_[0], batch, ids_, 2, {}, &error_), TAMIS_OK);
  release_output();
  expect_error(tamis_arrow_aggregates_finish(objects_[0], 0, 0, 2, output_, &error_),
               TAMIS_OVERFLOW, "group 0");
}

TEST_F(ArrowAggregates, KeepTheExtensionTypeOfAMaximumOfBool8) {
  const std::string metadata = encode_metadata({"ARROW:extension:name", "arrow.bool8"});
  Column flags("c", cells<int8_t>({0, 0, 1}));
  flags.schema.metadata = metadata.data();
  batch_.child_schemas[0] = &flags.schema;
  batch_.child_arrays[0] = &flags.array;
  list_ = {{TAMIS_AGGREGATE_MAX, 0, 0}};
  recreate_objects();
  ASSERT_EQ(tamis_arrow_aggregates_update(objects_[0], batch_, ids_, 2, {}, &error_), TAMIS_OK);
  EXPECT_EQ(finish(0), get_texts("c", cells<int8_t>({1, 0})));
  ASSERT_NE(schema_.metadata, nullptr);
  EXPECT_EQ(std::string(schema_.metadata, metadata.size()), metadata);
}

TEST_F(ArrowAggregates, RejectBatchesOfOtherTypes) {
  const auto update = [&](tamis_column batch) {
    return tamis_arrow_aggregates_update(objects_[0], batch, ids_, 2, {}, &error_);
  };
  expect_error(update(durations_), TAMIS_INVALID, "batch: schema.format must be a struct");
  BorrowedColumn narrow_batch("+s", 3, {nullptr}, {durations_});
  expect_error(update(narrow_batch), TAMIS_INVALID, "array.n_children must be 3, got 1");
  for (const char* format : {"tDn", "l"}) {
    durations_.schema.format = format;
    expect_error(update(batch_), TAMIS_INVALID, "created for (format \"tDs\")");
  }
  durations_.schema.format = "tdm";
  expect_error(update(batch_), TAMIS_UNSUPPORTED, "\"tdm\"");
  durations_.schema.format = "tDs";
  const tamis_groups one_group = tamis_ungrouped();
  expect_error(
      tamis_arrow_aggregates_update_raw(objects_[0], durations_, &one_group, nullptr, &error_),
      TAMIS_INVALID, "batch: schema.format must be a struct");
  expect_error(tamis_arrow_aggregates_update(objects_[0], batch_, strings_, 2, {}, &error_),
               TAMIS_INVALID, "groups: ");
  constexpr uint8_t kValidity = 0b101;
  batch_.buffers[0] = &kValidity;
  batch_.array.null_count = -1;
  expect_error(update(batch_), TAMIS_INVALID, "no null rows, but has 1");
  EXPECT_EQ(finish(2), get_texts("l", cells<int64_t>({2, 1})));
}

// Their maximum would be a string of invalid UTF-8.
TEST_F(ArrowAggregates, RejectBinaryValuesForAColumnOfStrings) {
  strings_.schema.format = "z";
  strings_.buffers[2] = "\xFFmore than 15 bytes..c";
  expect_error(tamis_arrow_aggregates_update(objects_[0], batch_, ids_, 2, {}, &error_),
               TAMIS_INVALID, "created for (format \"u\")");
  tamis_arrow_aggregates_destroy(objects_[1]);
  ASSERT_EQ(create(&objects_[1]), TAMIS_OK);
  ASSERT_EQ(tamis_arrow_aggregates_update(objects_[1], batch_, ids_, 2, {}, &error_), TAMIS_OK);
  expect_error(tamis_arrow_aggregates_merge(objects_[0], objects_[1], {}, &error_), TAMIS_INVALID,
               "column 1 of `from` (format \"z\")");
  ASSERT_EQ(tamis_arrow_aggregates_export(objects_[1], 0, 2, output_, &error_), TAMIS_OK);
  expect_error(tamis_arrow_aggregates_import(objects_[0], output_, {}, &error_), TAMIS_INVALID,
               "must be a string type");
  EXPECT_EQ(finish(1), (Texts{"1:c", "20:more than 15 bytes.."}));
}

// Their maximum would have more digits than its type.
TEST_F(ArrowAggregates, RejectDecimalsOfAnotherPrecision) {
  Column decimals("d:2,1", cells<std::array<uint64_t, 2>>({kNull, kNull, kNull}));
  BorrowedColumn batch("+s", 3, {nullptr}, {decimals});
  const tamis_aggregate maximum{TAMIS_AGGREGATE_MAX, 0, 0};
  tamis_arrow_aggregates_destroy(objects_[0]);
  ASSERT_EQ(
      tamis_arrow_aggregates_create(&batch.schema, &maximum, 1, nullptr, &objects_[0], &error_),
      TAMIS_OK);
  const auto update = [&](const char* format) {
    decimals.schema.format = format;
    return tamis_arrow_aggregates_update(objects_[0], batch, ids_, 2, {}, &error_);
  };
  EXPECT_EQ(update("d:2,1,128"), TAMIS_OK);
  expect_error(update("d:20,1"), TAMIS_INVALID, "created for (format \"d:2,1\")");
}

TEST_F(ArrowAggregates, NameTheInvalidParameter) {
  tamis_arrow_aggregates* aggregates = nullptr;
  list_ = {{TAMIS_AGGREGATE_COUNT, 2, 0}};
  expect_error(create(&aggregates), TAMIS_UNSUPPORTED, "children[2]: schema.format");
  list_ = {{TAMIS_AGGREGATE_COUNT, 3, 0}};
  expect_error(create(&aggregates), TAMIS_INVALID, "list[0].column (3)");
  list_ = {{TAMIS_AGGREGATE_COUNT, 0, 0}};
  ids_.schema.dictionary = batch_.child_schemas[0] = &ids_.schema;
  expect_error(create(&aggregates), TAMIS_UNSUPPORTED, "TAMIS_MAX_DEPTH");
  batch_.schema.n_children = TAMIS_MAX_AGGREGATES + 1;
  expect_error(create(&aggregates), TAMIS_UNSUPPORTED, "schema.n_children (65537)");
  batch_.schema.format = "+l";
  expect_error(create(&aggregates), TAMIS_INVALID, "must be a struct");
  EXPECT_EQ(aggregates, nullptr);
  expect_error(tamis_arrow_aggregates_finish(objects_[0], 3, 0, 2, output_, &error_), TAMIS_INVALID,
               "index (3)");
  expect_error(tamis_arrow_aggregates_emit_state(objects_[0], 3, output_, &error_),
               TAMIS_OUT_OF_RANGE, "group_count (3)");
  EXPECT_EQ(array_.release, nullptr);
}

}  // namespace
}  // namespace tamis::arrow_test
