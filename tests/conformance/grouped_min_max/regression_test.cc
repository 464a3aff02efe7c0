// Results and stored fields as literal values, invalid input, and the memory of strings.

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "tests/harness/argument_test.h"
#include "tests/specs/grouped_min_max.h"

namespace tamis::specs {
namespace {

using enum reference::Ordering;

constexpr OrderedType kBinaryType{TAMIS_BINARY, 0, kBytewise};

template <class T>
std::string get_bytes(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

class MinMaxTest : public ArgumentTest {
 protected:
  // Adds all the values to one group.
  void add_values(MinMaxTable& table, const OrderedType& type, const OrderedValues& values,
                  uint64_t group = 0) {
    tamis_groups groups = tamis_ungrouped();
    groups.first_group = group;
    ASSERT_EQ(table.update(OrderedColumn(source_, type, values).get_array(), groups, &error_),
              TAMIS_OK);
  }

  template <class T>
  void expect_extrema(const OrderedType& type, const std::vector<T>& values, T min, T max) {
    for_each_variant(kGroupedMinMaxSpec, "grouped_min_max", {}, [&] {
      MinMaxTable table(type, 1);
      for (const T value : values) add_values(table, type, {get_bytes(value)});
      EXPECT_EQ(table.finish(Extremum::kMin)[0], get_bytes(min));
      EXPECT_EQ(table.finish(Extremum::kMax)[0], get_bytes(max));
    });
  }

  // The field of one group, as 64-bit words.
  std::vector<uint64_t> compute_field(const OrderedType& type, const OrderedValues& values) {
    MinMaxTable table(type, 1);
    add_values(table, type, values);
    const std::vector<uint8_t> record = table.copy_records();
    std::vector<uint64_t> words(record.size() / 8);
    std::memcpy(words.data(), record.data(), record.size());
    return words;
  }

  tamis_status validate_field(const OrderedType& type, const std::vector<uint64_t>& words) {
    const MinMaxTable table(type, 3);
    std::memcpy(table.get_fields().get_field(2), words.data(), 8 * words.size());
    return table.get_number_field().validate(table.get_fields(), &error_);
  }

  // The first row is valid and would be the maximum.
  void expect_invalid_row(const tamis_array& column, const char* substring) {
    MinMaxTable table(kBinaryType, 1);
    add_values(table, kBinaryType, {"\1"});
    expect_error(table.update(column, tamis_ungrouped(), &error_), TAMIS_INVALID, substring, 1);
    EXPECT_EQ(table.finish(Extremum::kMax)[0], "\1");
    EXPECT_EQ(table.get_memory_size(), 0U);
  }

  InputSource source_{1};
};

TEST_F(MinMaxTest, TheIdentityIsAValueLikeAnyOther) {
  expect_extrema<int64_t>({TAMIS_INT64, 8, kSigned}, {INT64_MIN}, INT64_MIN, INT64_MIN);
  expect_extrema<int64_t>({TAMIS_INT64, 8, kSigned}, {INT64_MAX}, INT64_MAX, INT64_MAX);
  expect_extrema<uint64_t>({TAMIS_UINT64, 8, kUnsigned}, {0}, 0, 0);
  for (const reference::Ordering ordering : {kFloat, kFloatSkippingNan}) {
    for (const double value : {INFINITY, -INFINITY, NAN})
      expect_extrema<double>({TAMIS_FLOAT64, 8, ordering}, {value}, value, value);
  }
}

TEST_F(MinMaxTest, NanIsAboveInfinityAndNegativeZeroIsBelowZero) {
  const OrderedType type{TAMIS_FLOAT32, 4, kFloat};
  expect_extrema<float>(type, {0.0F, -0.0F, 0.0F}, -0.0F, 0.0F);
  expect_extrema<uint32_t>(type, {0x7F800000, 0xFF800001}, 0x7F800000, 0x7FC00000);
  expect_extrema<float>({TAMIS_FLOAT32, 4, kFloatSkippingNan}, {NAN, 2, -NAN, -1}, -1, 2);
}

// Users store these bytes in exported records.
TEST_F(MinMaxTest, StoredFormat) {
  using Words = std::vector<uint64_t>;
  constexpr uint64_t kSign = uint64_t{1} << 63;
  EXPECT_EQ(compute_field({TAMIS_INT8, 1, kSigned}, {}), (Words{kSign, kSign}));
  EXPECT_EQ(compute_field({TAMIS_INT8, 1, kSigned}, {"\xFD", "\x07"}), (Words{2, 7}));
  EXPECT_EQ(compute_field({TAMIS_UINT64, 8, kUnsigned}, {get_bytes(uint64_t{5})}),
            (Words{0x7FFFFFFFFFFFFFFA, 0x8000000000000005}));
  EXPECT_EQ(compute_field({TAMIS_FLOAT32, 4, kFloat}, {get_bytes(-2.0F), get_bytes(1.0F)}),
            (Words{0x400FFFFFFFFFFFFF, 0x3FE0000000000001}));
  EXPECT_EQ(compute_field({TAMIS_FLOAT64, 8, kFloatSkippingNan}, {get_bytes(1.0)}),
            (Words{0xC01FFFFFFFFFFFFE, 0x3FFFFFFFFFFFFFFF}));
  EXPECT_EQ(compute_field({TAMIS_DECIMAL128, 16, kSigned}, {}), (Words{0, kSign, 0, kSign}));
  EXPECT_EQ(compute_field({TAMIS_DECIMAL128, 16, kSigned},
                          {get_bytes(Int128{-3}), get_bytes(Int128{7} << 64)}),
            (Words{2, 0, 0, 7}));
}

TEST_F(MinMaxTest, CorruptFieldsAreRejected) {
  const auto expect_corrupt = [&](const OrderedType& type, const std::vector<uint64_t>& words) {
    expect_error(validate_field(type, words), TAMIS_INVALID, "record 2 is corrupt", 2);
  };
  expect_corrupt({TAMIS_INT64, 8, kSigned}, {~uint64_t{5}, 4});
  expect_corrupt({TAMIS_DECIMAL128, 16, kSigned}, {~uint64_t{5}, ~uint64_t{0}, 4, 0});
  expect_corrupt({TAMIS_INT8, 1, kSigned}, {0, 128});
  expect_corrupt({TAMIS_INT8, 1, kSigned}, {128, 0});
  expect_corrupt({TAMIS_UINT16, 2, kUnsigned}, {0, 1});
  expect_corrupt({TAMIS_BOOLEAN, 1, kUnsigned}, {~uint64_t{0}, 2});
  for (const double value : {0.1, 0x1p128, 0x1p-150, 0x3p-150, 0x1p-1074}) {
    expect_corrupt({TAMIS_FLOAT32, 4, kFloat},
                   compute_field({TAMIS_FLOAT64, 8, kFloat}, {get_bytes(value)}));
  }
}

TEST_F(MinMaxTest, InvalidStringsChangeNothing) {
  const char bytes[] = "a string that is not inline";
  for (const int32_t end : {19, 28, -1}) {
    const int32_t offsets[] = {0, 20, end};
    expect_invalid_row(
        {.type = TAMIS_BINARY, .length = 2, .data = offsets, .bytes = bytes, .byte_count = 27},
        "column: row 1 has offsets");
  }
  const void* buffers[] = {bytes};
  const int64_t buffer_size = 27;
  for (const StringView view : {StringView{28, {}, 0, 0},
                                {13, {}, 1, 0},
                                {13, {}, 0, 15},
                                {13, {}, 0, ~0U},
                                {~0U, {}, 0, 1}}) {
    const StringView views[] = {{27, {'a', ' ', 's', 't'}, 0, 0}, view};
    expect_invalid_row({.type = TAMIS_BINARY_VIEW,
                        .length = 2,
                        .data = views,
                        .buffers = buffers,
                        .buffer_sizes = &buffer_size,
                        .buffer_count = 1},
                       "column: the view of row 1");
  }
  const tamis_array dictionary{.type = TAMIS_FIXED_BINARY, .width = 27, .length = 1, .data = bytes};
  for (const int8_t index : {1, -1}) {
    const int8_t indices[] = {0, index};
    expect_invalid_row(
        {.type = TAMIS_INT8, .length = 2, .data = indices, .dictionary = &dictionary},
        "out of range for dictionary.length (1)");
  }
}

// Each input is freed after its batch, so the results must be copies.
TEST_F(MinMaxTest, MemoryFollowsTheLiveStrings) {
  MinMaxTable table(kBinaryType, 2);
  add_values(table, kBinaryType, {std::string(100'000, '0')});
  for (uint64_t i = 100; i < 400; ++i) {
    add_values(table, kBinaryType, {std::string(50, 'x') + std::to_string(i)}, 1);
    ASSERT_LT(table.get_memory_size(), 900'000U);
  }
  table.resize(1, 2);
  for (uint64_t i = 400; i < 700; ++i) {
    ASSERT_LT(table.get_memory_size(), 700U);
    add_values(table, kBinaryType, {std::string(50, 'x') + std::to_string(i)});
  }
  EXPECT_EQ(table.finish(Extremum::kMin)[0], std::string(50, 'x') + "100");
  EXPECT_EQ(table.finish(Extremum::kMax)[0], std::string(50, 'x') + "699");
  add_values(table, kBinaryType, {"", "y"});
  EXPECT_EQ(table.get_memory_size(), 0U);
}

TEST_F(MinMaxTest, InlineViewsNeedNoByteCapacity) {
  for (const uint64_t size : {12, 13}) {
    MinMaxTable table(kBinaryType, 1);
    add_values(table, kBinaryType, {std::string(size, 'x')});
    EXPECT_EQ(table.get_string_field(Extremum::kMin)
                  .finish(table.get_fields(), 0, 1, {TAMIS_BINARY_VIEW, 0, out_, {}, out_ + 64, 0},
                          &error_),
              size <= StringView::kMaxInlineLength ? TAMIS_OK : TAMIS_TOO_SMALL);
  }
}

TEST_F(MinMaxTest, StringResultsThatDoNotFit) {
  MinMaxTable table(kBinaryType, 3);
  add_values(table, kBinaryType, {"four"});
  const auto finish = [&](tamis_type type) {
    return table.get_string_field(Extremum::kMin)
        .finish(table.get_fields(), 0, 3, {type, 0, out_, {}, out_ + 64, 3}, &error_);
  };
  expect_error(finish(TAMIS_BINARY), TAMIS_TOO_SMALL, "byte_capacity (3) is less than");

  // Only the sizes are read before the failure, so no test needs 2 GiB.
  for (const uint64_t group : {1, 2})
    grouped_min_max::get_string_state(table.get_fields().get_field(group)).size_and_flag = 1 << 30;
  expect_error(finish(TAMIS_BINARY), TAMIS_OVERFLOW, "group 2 ends at byte 2147483652", 2);
  expect_error(finish(TAMIS_BINARY_VIEW), TAMIS_OVERFLOW, "group 2 ends at byte 2147483648", 2);
  expect_error(finish(TAMIS_LARGE_BINARY), TAMIS_TOO_SMALL, "(2147483652)");
}

}  // namespace
}  // namespace tamis::specs
