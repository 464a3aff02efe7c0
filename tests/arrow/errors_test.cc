#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <limits>
#include <string>

#include "tests/arrow/calls.h"
#include "tests/arrow/column.h"

namespace tamis::arrow_test {
namespace {

constexpr int64_t kMax = std::numeric_limits<int64_t>::max();

// Arguments that every function accepts, until a test corrupts one.
struct Arguments {
  Column values{"l", cells<int64_t>({1, kNull, 3})};
  Column mask{"b", cells<bool>({true, true, kNull})};
  Column ids{"i", cells<int32_t>({1, 0, kNull})};
  Column rows{"i", cells<int32_t>({2, kNull, 0})};
  Column lists{"+l", {0, 1, 3}, {true, false}, rows};
};

class Errors : public testing::Test, public Arguments {};

struct Defect {
  const char* message_part;
  void (*apply)(tamis_column&);
};

constexpr Defect kDefects[] = {
    {"schema is NULL", [](tamis_column& c) { c.schema = nullptr; }},
    {"array is NULL", [](tamis_column& c) { c.array = nullptr; }},
    {"schema is released", [](tamis_column& c) { c.schema->release = nullptr; }},
    {"array is released", [](tamis_column& c) { c.array->release = nullptr; }},
    {"schema.format is NULL", [](tamis_column& c) { c.schema->format = nullptr; }},
    {"schema.format (\"\") is malformed", [](tamis_column& c) { c.schema->format = ""; }},
    {"array.length must be non-negative, got -1", [](tamis_column& c) { c.array->length = -1; }},
    {"array.offset must be non-negative, got -1", [](tamis_column& c) { c.array->offset = -1; }},
    {"array.offset (9223372036854775807) + array.length",
     [](tamis_column& c) { c.array->offset = kMax; }},
    {"array.null_count (-2) must be", [](tamis_column& c) { c.array->null_count = -2; }},
    {"array.null_count (4) must be", [](tamis_column& c) { c.array->null_count = 4; }},
    {"array.n_buffers must be 2 for format", [](tamis_column& c) { c.array->n_buffers = 3; }},
    {"array.buffers is NULL", [](tamis_column& c) { c.array->buffers = nullptr; }},
    {"array.buffers[0] (validity) is NULL", [](tamis_column& c) { c.array->buffers[0] = nullptr; }},
    {"array.buffers[1] is NULL", [](tamis_column& c) { c.array->buffers[1] = nullptr; }},
    {"schema.n_children (2) must equal", [](tamis_column& c) { c.schema->n_children = 2; }},
    {"schema.n_children (", [](tamis_column& c) { c.array->n_children = 2; }},
    {"array.n_children must be",
     [](tamis_column& c) { c.schema->n_children = c.array->n_children = 2; }},
    {"schema.dictionary is NULL", [](tamis_column& c) { c.array->dictionary = c.array; }},
    {"array.dictionary is NULL", [](tamis_column& c) { c.schema->dictionary = c.schema; }},
};

// `call` is given the arguments and, in place of `member`, a column with a defect.
void expect_every_defect_named(const std::string& role, Column Arguments::* member,
                               Outcome (*call)(Arguments&, tamis_column)) {
  for (const Defect& defect : kDefects) {
    Arguments arguments;
    tamis_column column = arguments.*member;
    ASSERT_EQ(call(arguments, column).status, TAMIS_OK);
    defect.apply(column);
    EXPECT_TRUE(fails(call(arguments, column), TAMIS_INVALID, role + ": " + defect.message_part))
        << defect.message_part;
  }
}

TEST(Defects, OfTheMask) {
  expect_every_defect_named("mask", &Arguments::mask,
                            [](Arguments&, tamis_column c) { return true_count(c); });
  expect_every_defect_named("mask", &Arguments::mask,
                            [](Arguments& a, tamis_column c) { return filter(a.values, c); });
}

TEST(Defects, OfTheValues) {
  expect_every_defect_named("values", &Arguments::values,
                            [](Arguments& a, tamis_column c) { return filter(c, a.mask); });
  expect_every_defect_named("values", &Arguments::values,
                            [](Arguments& a, tamis_column c) { return grouped_sum(c, a.ids, 2); });
}

TEST(Defects, OfTheGroups) {
  const auto sum = [](Arguments& a, tamis_column c) { return grouped_sum(a.values, c, 2); };
  expect_every_defect_named("groups", &Arguments::ids, sum);
  expect_every_defect_named("groups", &Arguments::lists, sum);
}

TEST(Defects, OfTheRowNumbers) {
  expect_every_defect_named("groups: children[0]", &Arguments::rows,
                            [](Arguments& a, tamis_column c) {
                              a.lists.schema.children[0] = c.schema;
                              a.lists.array.children[0] = c.array;
                              return grouped_sum(a.values, a.lists, 2);
                            });
}

TEST(Defects, OfAChild) {
  expect_every_defect_named("values: children[0]", &Arguments::rows,
                            [](Arguments& a, tamis_column c) {
                              a.lists.schema.children[0] = c.schema;
                              a.lists.array.children[0] = c.array;
                              Column mask("b", cells<bool>({true, false}));
                              return filter(a.lists, mask);
                            });
}

TEST_F(Errors, AListWithoutItsChild) {
  lists.array.children = nullptr;
  EXPECT_TRUE(fails(grouped_sum(values, lists, 2), TAMIS_INVALID, "array.children is NULL"));
  lists.schema.children = nullptr;
  EXPECT_TRUE(fails(grouped_sum(values, lists, 2), TAMIS_INVALID, "schema.children is NULL"));
}

TEST_F(Errors, DictionariesOfTheWrongType) {
  ids.schema.dictionary = &values.schema;
  ids.array.dictionary = &values.array;
  EXPECT_TRUE(
      fails(true_count(ids), TAMIS_INVALID, "mask: dictionary: schema.format must be boolean"));
  ids.schema.format = "f";
  EXPECT_TRUE(fails(filter(ids, mask), TAMIS_INVALID, "dictionary indices"));
}

TEST_F(Errors, MalformedFormats) {
  for (const std::string format : {"d", "d:", "d:5", "d:5,", "d:0,0", "d:5,2,", "d:5,2,16",
                                   "d:5,2,128,", "d:5,2x", "d:5,9999999999", "w", "w:", "w:-1",
                                   "w:4x", "w:2147483648", "tss", "tdDD", "+w", "+w:-1"}) {
    values.schema.format = format.c_str();
    EXPECT_TRUE(fails(filter(values, mask), TAMIS_INVALID, format + "\") is malformed"));
  }
}

TEST_F(Errors, FormatsThatCannotBeFiltered) {
  for (const std::string format :
       {"+R", "+u", "+v", "+vx", "+vll", "_pl", "+", "v", "t", "ts", "tdx", "ll"}) {
    values.schema.format = format.c_str();
    EXPECT_TRUE(fails(filter(values, mask), TAMIS_UNSUPPORTED, format + "\") is not supported"));
  }
}

TEST_F(Errors, FormatsThatCannotBeSummed) {
  for (const std::string format : {"w:8", "tdD", "tts", "tsn:UTC"}) {
    values.schema.format = format.c_str();
    EXPECT_TRUE(fails(grouped_sum(values, ids, 2), TAMIS_UNSUPPORTED, "got \"" + format + '"'));
  }
  EXPECT_TRUE(fails(grouped_sum(lists, ids, 2), TAMIS_UNSUPPORTED, "got \"+l\""));
}

TEST_F(Errors, AMaskOrGroupsOfTheWrongType) {
  for (const char* format : {"f", "d:9,0,32", "tdD"}) {
    rows.schema.format = format;
    EXPECT_TRUE(fails(true_count(rows), TAMIS_INVALID, "mask: schema.format must be boolean"));
    EXPECT_TRUE(fails(filter(values, rows), TAMIS_INVALID, "mask: schema.format must be boolean"));
    EXPECT_TRUE(fails(grouped_sum(values, rows, 3), TAMIS_INVALID,
                      "groups: schema.format must be an integer"));
    EXPECT_TRUE(fails(grouped_sum(values, lists, 2), TAMIS_INVALID,
                      "groups: children[0]: schema.format must be an integer"));
  }
  Column lists_of_lists("+l", {0, 1}, {true}, lists);
  EXPECT_TRUE(fails(grouped_sum(values, lists_of_lists, 1), TAMIS_INVALID,
                    "groups: children[0]: schema.format must be an integer"));
}

TEST_F(Errors, LengthsThatDisagree) {
  values.array.length = 2;
  EXPECT_TRUE(fails(filter(values, mask), TAMIS_INVALID,
                    "mask: array.length (3) must equal values.array.length (2)"));
  EXPECT_TRUE(fails(grouped_sum(values, ids, 2), TAMIS_INVALID,
                    "groups: array.length (3) must equal values.array.length (2)"));
  EXPECT_TRUE(
      fails(grouped_sum(values, lists, 1), TAMIS_INVALID, "(2) must equal group_count (1)"));
  EXPECT_TRUE(
      fails(grouped_sum(values, lists, 3), TAMIS_INVALID, "(2) must equal group_count (3)"));
}

TEST_F(Errors, SizesThatOverflow) {
  for (const uint64_t group_count : {TAMIS_MAX_GROUPS + 1, uint64_t{1} << 61, ~uint64_t{0}}) {
    EXPECT_TRUE(fails(grouped_sum(values, ids, group_count), TAMIS_UNSUPPORTED,
                      std::to_string(group_count)));
  }
  values.array.length = mask.array.length = int64_t{1} << 61;
  EXPECT_TRUE(fails(filter(values, mask), TAMIS_INVALID, "overflows the buffer size"));
}

TEST_F(Errors, NegativeNumbersInTheMetadata) {
  for (const char* metadata : {"\xFF\xFF\xFF\xFF", "\1\0\0\0\xFF\xFF\xFF\xFF"}) {
    values.schema.metadata = metadata;
    EXPECT_TRUE(
        fails(filter(values, mask), TAMIS_INVALID, "schema.metadata must be non-negative, got -1"));
    EXPECT_TRUE(fails(grouped_sum(values, ids, 2), TAMIS_INVALID, "schema.metadata"));
  }
}

TEST_F(Errors, WrappingADecimal) {
  values.schema.format = "d:18,2,64";
  const tamis_options options = {.size = sizeof options, .flags = TAMIS_SUM_WRAP};
  EXPECT_TRUE(fails(grouped_sum(values, ids, 2, {&options}), TAMIS_UNSUPPORTED, "TAMIS_DECIMAL"));
}

TEST_F(Errors, AnIdOutOfRangeNamesItsRowInTheSlice) {
  for (const int32_t id : {2, -1}) {
    Column bad_ids("i", cells<int32_t>({0, kNull, id}), {.offset = 9});
    const Outcome outcome = grouped_sum(values, bad_ids, 2);
    EXPECT_EQ(outcome.status, TAMIS_OUT_OF_RANGE);
    EXPECT_EQ(outcome.error.index, 2U);
  }
}

TEST_F(Errors, ARowNumberOutsideTheSliceNamesItsList) {
  for (const int32_t row : {3, -1}) {
    Column bad_rows("i", cells<int32_t>({0, row}));
    Column bad_lists("+l", {0, 1, 2}, {true, true}, bad_rows, {.offset = 9});
    const Outcome outcome = grouped_sum(values, bad_lists, 2);
    EXPECT_EQ(outcome.status, TAMIS_OUT_OF_RANGE);
    EXPECT_EQ(outcome.error.index, 1U);
  }
  Column no_values("l", {});
  EXPECT_EQ(grouped_sum(no_values, lists, 2).status, TAMIS_OUT_OF_RANGE);
}

TEST_F(Errors, OffsetsThatLeaveTheChild) {
  for (const std::vector<int64_t>& offsets : {std::vector<int64_t>{-1, 1}, {2, 1}, {0, 4}}) {
    for (const bool is_valid : {true, false}) {
      Column bad_lists("+l", offsets, {is_valid}, rows);
      EXPECT_TRUE(fails(grouped_sum(values, bad_lists, 1), TAMIS_INVALID, "groups: offsets["));
    }
  }
}

TEST_F(Errors, AnOverflowNamesItsGroup) {
  Column large("l", cells<int64_t>({kMax, kMax, 1}));
  Column groups("i", cells<int32_t>({0, 1, 1}));
  const Outcome outcome = grouped_sum(large, groups, 2);
  EXPECT_EQ(outcome.status, TAMIS_OVERFLOW);
  EXPECT_EQ(outcome.error.index, 1U);
}

TEST_F(Errors, EachAllocationMayFail) {
  const std::function<Outcome(CallOptions)> calls[] = {
      [&](CallOptions call) { return filter(values, mask, call); },
      [&](CallOptions call) { return grouped_sum(values, ids, 2, call); }};
  for (const auto& call : calls) {
    const int allocations = call({}).allocations;
    ASSERT_GE(allocations, 2);
    for (int i = 0; i < allocations; ++i) {
      EXPECT_TRUE(fails(call({.failing_allocation = i}), TAMIS_NO_MEMORY, "cannot allocate"));
    }
  }
}

TEST_F(Errors, NowhereToPutTheResultOrTheError) {
  ArrowSchema schema{};
  ArrowArray array{};
  for (const tamis_column out : {tamis_column{&schema, nullptr}, tamis_column{nullptr, &array}}) {
    EXPECT_EQ(tamis_arrow_filter(values, mask, nullptr, out, nullptr), TAMIS_INVALID);
    EXPECT_EQ(tamis_arrow_grouped_sum(values, ids, 2, nullptr, out, nullptr), TAMIS_INVALID);
  }
  EXPECT_EQ(schema.release, nullptr);
  EXPECT_EQ(array.release, nullptr);
  EXPECT_EQ(tamis_arrow_true_count(mask, nullptr, nullptr), TAMIS_INVALID);
}

}  // namespace
}  // namespace tamis::arrow_test
