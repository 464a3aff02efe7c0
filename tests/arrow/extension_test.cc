// An extension type is copied by a filter, and otherwise either understood or rejected.

#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "tests/arrow/borrowed_column.h"
#include "tests/arrow/calls.h"
#include "tests/arrow/column.h"
#include "tests/arrow/tree.h"

namespace tamis::arrow_test {
namespace {

constexpr const char* kNameKey = "ARROW:extension:name";

// The canonical extension types except arrow.bool8, and some unknown ones.
constexpr const char* kUnsupportedNames[] = {"arrow.fixed_shape_tensor",
                                             "arrow.variable_shape_tensor",
                                             "arrow.json",
                                             "arrow.uuid",
                                             "arrow.opaque",
                                             "arrow.parquet.variant",
                                             "arrow.timestamp_with_offset",
                                             "pandas.period",
                                             "arrow.bool",
                                             "arrow.bool80"};

std::string encode_extension(const std::string& name) {
  return encode_metadata({"ARROW:extension:metadata", "", kNameKey, name, "origin", "test"});
}

class Extensions : public testing::Test {
 public:
  // Expects the operations that interpret `column` to reject it with the extension type `name`.
  void expect_unsupported(const std::string& name, Column& column, const std::string& path,
                          const auto& call) {
    const std::string metadata = encode_extension(name);
    EXPECT_EQ(call().status, TAMIS_OK);
    column.schema.metadata = metadata.data();
    EXPECT_TRUE(fails(call(), TAMIS_UNSUPPORTED, path + ": extension type \"" + name + '"'));
    column.schema.metadata = nullptr;
  }

  void expect_unsupported_in_groups_and_masks(const std::string& name) {
    const tamis_options options = {.size = sizeof options, .sum_mask = mask};
    const auto sum_by_ids = [&] { return grouped_sum(values, ids, 1, {&options}); };
    const auto sum_by_lists = [&] { return grouped_sum(values, lists, 1); };
    expect_unsupported(name, ids, "groups", sum_by_ids);
    expect_unsupported(name, lists, "groups", sum_by_lists);
    expect_unsupported(name, ids, "groups: children[0]", sum_by_lists);
    if (name == "arrow.bool8") return;
    expect_unsupported(name, mask, "options.sum_mask", sum_by_ids);
    expect_unsupported(name, mask, "mask", [&] { return filter(values, mask); });
    expect_unsupported(name, mask, "mask", [&] { return true_count(mask); });
  }

  std::string bool8 = encode_extension("arrow.bool8");
  Column values{"c", cells<int8_t>({1, -1})};
  Column ids{"c", cells<int8_t>({0, 0})};
  Column lists{"+l", {0, 2}, {true}, ids};
  Column mask{"b", cells<bool>({false, true})};
};

TEST_F(Extensions, Bool8SumsAsBooleans) {
  values.schema.metadata = bool8.data();
  const Outcome outcome = grouped_sum(values, ids, 1);
  EXPECT_EQ(outcome.format, "L");
  EXPECT_FALSE(outcome.has_metadata);
  EXPECT_TRUE(gives(outcome, cells<uint64_t>({2})));
}

TEST_F(Extensions, Bool8SumsALongSliceWithNulls) {
  Cells rows(3000, cell(int8_t{-128}));
  rows[1] = cell(int8_t{0});
  rows[2] = kNull;
  Column long_values("c", rows, {.offset = 5});
  Column long_ids("c", Cells(rows.size(), cell(int8_t{1})));
  long_values.schema.metadata = bool8.data();
  EXPECT_TRUE(gives(grouped_sum(long_values, long_ids, 2), cells<uint64_t>({kNull, 2998})));
}

TEST_F(Extensions, Bool8RequiresInt8Storage) {
  Column wide_values("i", cells<int32_t>({256, 1}));
  wide_values.schema.metadata = bool8.data();
  EXPECT_TRUE(fails(grouped_sum(wide_values, ids, 1), TAMIS_INVALID, "for arrow.bool8, got \"i\""));
}

TEST_F(Extensions, OtherTypesCannotBeSummed) {
  for (const char* name : kUnsupportedNames) {
    expect_unsupported(name, values, "values", [&] { return grouped_sum(values, ids, 1); });
  }
}

TEST_F(Extensions, NoTypeCanBeGroupsOrAMask) {
  expect_unsupported_in_groups_and_masks("arrow.bool8");
  for (const char* name : kUnsupportedNames) expect_unsupported_in_groups_and_masks(name);
}

TEST_F(Extensions, OtherMetadataIsNotAnExtensionType) {
  for (const std::string& metadata :
       {encode_metadata({"comment", kNameKey, "arrow.bool8", "x"}), encode_extension("")}) {
    values.schema.metadata = metadata.data();
    EXPECT_TRUE(gives(grouped_sum(values, ids, 1), cells<int64_t>({0})));
  }
}

TEST_F(Extensions, AFilterPreservesEveryTypeAtEveryLevel) {
  BorrowedColumn batch("+s", 2, {nullptr}, {values});
  values.schema.metadata = bool8.data();
  for (const char* name : kUnsupportedNames) {
    const std::string metadata = encode_extension(name);
    batch.schema.metadata = metadata.data();
    FilterOutput out(batch, mask);
    EXPECT_EQ(schema_text(out.schema), schema_text(batch.schema));
    EXPECT_EQ(row_texts(out), std::vector{row_texts(batch)[1]});
  }
}

}  // namespace
}  // namespace tamis::arrow_test
