// Known kinds of fault, each by its smallest input, and invalid arguments.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "tests/harness/argument_test.h"
#include "tests/harness/examples.h"
#include "tests/specs/common/large_inputs.h"
#include "tests/specs/compress_values.h"

namespace tamis::specs {
namespace {

TEST(CompressValuesRegression, LengthZeroTouchesNothing) {
  const GuardedBytes empty(0);
  for (uint8_t* p : {empty.data(), static_cast<uint8_t*>(nullptr)}) {
    const tamis_bits bits{p, 5};
    for_each_variant(kCompressValuesSpec, [&] {
      expect_ok(tamis_compress_column(p, 8, bits, {bits, bits}, 0, p, {p, 5}, 0, nullptr, nullptr));
      expect_ok(tamis_expand_values(p, 8, 0, bits, 0, p, nullptr, nullptr));
      expect_ok(tamis_mask_to_rows({bits, bits}, 0, 0, TAMIS_UINT32, p, 0, nullptr, nullptr));
      expect_ok(
          tamis_compress_strings_size({TAMIS_INT32, p, p, 0}, {bits, bits}, 0, nullptr, nullptr));
    });
  }
}

TEST(CompressValuesRegression, StorePastTheLastSelectedValue) {
  const GuardedBytes values(64 * 16);
  for (uint64_t i = 0; i < values.size(); ++i) values[i] = static_cast<uint8_t>(i % 251);
  for (const uint64_t width : {1, 2, 4, 8, 16}) {
    const GuardedBytes out(width);
    for (uint64_t row = 0; row < 64; ++row) {
      const uint64_t word = uint64_t{1} << row;
      const tamis_mask mask{{reinterpret_cast<const uint8_t*>(&word), 0}, {}};
      for_each_variant(kCompressValuesSpec, [&] {
        std::memset(out.data(), 0xFF, width);
        expect_ok(
            tamis_compress_values(values.data(), width, mask, 64, out.data(), 1, nullptr, nullptr));
        expect_bytes("the value", out.data(), &values[row * width], width);
      });
    }
  }
}

// The block looks sparse, but its first word leaves no space for an overrun before the next row to
// be read.
TEST(CompressValuesRegression, InPlaceStoreOverAnUnreadRow) {
  constexpr uint64_t kWords = 50;
  std::vector<uint64_t> words(kWords, 1);
  words[0] = UINT64_MAX;
  const tamis_mask mask{{reinterpret_cast<const uint8_t*>(words.data()), 0}, {}};
  std::vector<uint32_t> expected;
  for (uint32_t row = 0; row < 64 * kWords; row += row < 64 ? 1 : 64) expected.push_back(row);
  for_each_variant(kCompressValuesSpec, [&] {
    std::vector<uint32_t> values(64 * kWords);
    for (uint32_t row = 0; row < values.size(); ++row) values[row] = row;
    expect_ok(tamis_compress_values(values.data(), 4, mask, values.size(), values.data(),
                                    values.size(), nullptr, nullptr));
    expect_bytes("the values", values.data(), expected.data(), 4 * expected.size());
  });
}

// The mask is not counted first, so a block's overrun must be overwritten by the rows after it.
TEST(CompressValuesRegression, OverrunOfAnUncountedBlock) {
  constexpr uint64_t kLength = 4096 + 640;
  const GuardedBytes values(kLength);
  std::memset(values.data(), 1, kLength);
  for (const uint64_t following_count : {0, 1, 7, 64, 127, 128}) {
    for (const bool has_one_run : {false, true}) {
      const GuardedBytes bits(kLength / 8);
      std::memset(bits.data(), has_one_run ? 0xFF : 0x55, has_one_run ? 40 : 511);
      for (uint64_t i = 0; i < following_count; ++i) bits[512 + i / 8] |= 1 << i % 8;
      std::vector<uint8_t> expected((has_one_run ? 320 : 2044) + following_count, 1);
      expected.resize(kLength);
      for_each_variant(kCompressValuesSpec, [&] {
        const GuardedBytes out(kLength);
        expect_ok(tamis_compress_values(values.data(), 1, {{bits.data(), 0}, {}}, kLength,
                                        out.data(), kLength, nullptr, nullptr));
        expect_bytes("out", out.data(), expected.data(), kLength);
      });
    }
  }
}

TEST(CompressValuesRegression, NullMaskEntryOverASetBit) {
  const GuardedBytes bits{0b11};
  const GuardedBytes validity{0b01};
  const GuardedArray<int32_t> values{7, 8};
  for_each_variant(kCompressValuesSpec, [&] {
    const GuardedArray<int32_t> out(2);
    uint64_t selected_count = 0;
    expect_ok(tamis_compress_values(values.data(), 4, {{bits.data(), 0}, {validity.data(), 0}}, 2,
                                    out.data(), 2, &selected_count, nullptr));
    expect_equal("selected_count", selected_count, 1);
    out.expect({7, 0});
  });
}

TEST(CompressValuesRegression, SelectedRowsPast2To32) {
  if (is_sampling()) GTEST_SKIP() << "emulated only with TAMIS_TEST_LONG=1";
  constexpr uint64_t kLength = LargeMask::kLength;
  const LargeMask large_mask;
  const tamis_mask mask = large_mask.get_mask();
  const GuardedArray<uint16_t> values(kLength);
  values[k2To32 / 2] = 11;
  values[k2To32 + 1] = 22;
  for_each_variant(kCompressValuesSpec, [&] {
    const GuardedArray<uint64_t> rows(2);
    expect_ok(tamis_mask_to_rows(mask, kLength, 0, TAMIS_UINT64, rows.data(), 2, nullptr, nullptr));
    rows.expect({k2To32 / 2, k2To32 + 1});
    const GuardedArray<uint16_t> out(2);
    expect_ok(
        tamis_compress_values(values.data(), 2, mask, kLength, out.data(), 2, nullptr, nullptr));
    out.expect({11, 22});
  });
}

TEST(CompressValuesRegression, OffsetsPast2To31And2To32) {
  const GuardedBytes data(k2To32 + 4096);
  for_each_large_offsets([&](InputSource&, const Integers& offsets, uint64_t first) {
    Random(first).fill(&data[first], 192);
    const uint64_t all_but_the_last = UINT64_MAX / 2;
    const tamis_mask mask{{reinterpret_cast<const uint8_t*>(&all_but_the_last), 0}, {}};
    for_each_variant(kCompressValuesSpec, [&] {
      const GuardedArray<uint64_t> out_offsets(64);
      const GuardedBytes out(189);
      expect_ok(tamis_compress_strings(
          {offsets.type, offsets.buffer.data(), data.data(), data.size()}, mask, 64,
          out_offsets.data(), out.data(), {63, 189}, nullptr, nullptr));
      expect_bytes("the strings", out.data(), &data[first], 189);
    });
  });
}

constexpr uint8_t kBits[] = {0b1011};
constexpr tamis_mask kMask{{kBits, 0}, {}};
constexpr int64_t kValues[] = {1, 2, 3, 4};
constexpr int32_t kAscending[] = {0, 1, 2, 3, 4};

using CompressValuesArguments = ArgumentTest;

TEST_F(CompressValuesArguments, OfCompressAndExpand) {
  expect_error(tamis_compress_values(kValues, 8, kMask, 4, out_, 2, nullptr, &error_),
               TAMIS_TOO_SMALL, "capacity (2) is less than the selected row count (3)");
  expect_error(tamis_compress_values(nullptr, 8, kMask, 4, out_, 4, nullptr, &error_),
               TAMIS_INVALID, "values is NULL");
  expect_error(tamis_compress_values(kValues, 8, kMask, 4, nullptr, 4, nullptr, &error_),
               TAMIS_INVALID, "out is NULL");
  expect_error(
      tamis_compress_column(kValues, 8, kMask.bits, kMask, 4, out_, {}, 4, nullptr, &error_),
      TAMIS_INVALID, "out_validity is NULL");
  for (const tamis_type type : {0, int{TAMIS_UINT8}, int{TAMIS_INT64}, int{TAMIS_FLOAT32}}) {
    expect_error(tamis_mask_to_rows(kMask, 4, 0, type, out_, 4, nullptr, &error_), TAMIS_INVALID,
                 "row_type must be TAMIS_UINT16, TAMIS_UINT32 or TAMIS_UINT64, got ");
  }
  expect_error(tamis_mask_to_rows(kMask, 4, 0, TAMIS_UINT16, nullptr, 4, nullptr, &error_),
               TAMIS_INVALID, "out is NULL");
  expect_error(tamis_mask_to_rows(kMask, 4, 65533, TAMIS_UINT16, out_, 4, nullptr, &error_),
               TAMIS_OVERFLOW,
               "base (65533) + a selected row index (3 or more) overflows row_type (TAMIS_UINT16)");
  expect_error(tamis_expand_values(kValues, 8, 2, kMask.bits, 4, out_, nullptr, &error_),
               TAMIS_TOO_SMALL, "available (2) is less than the selected row count (3)");
  expect_error(tamis_expand_values(nullptr, 8, 4, kMask.bits, 4, out_, nullptr, &error_),
               TAMIS_INVALID, "values is NULL");
  expect_error(tamis_expand_values(kValues, 8, 4, kMask.bits, 4, nullptr, nullptr, &error_),
               TAMIS_INVALID, "out is NULL");
  EXPECT_EQ(std::count(std::begin(out_), std::end(out_), 0), sizeof out_);
}

TEST_F(CompressValuesArguments, OfStrings) {
  const auto expect_both_rejected = [&](tamis_strings strings, const char* substring,
                                        uint64_t index) {
    expect_error(tamis_compress_strings_size(strings, kMask, 4, nullptr, &error_), TAMIS_INVALID,
                 substring, index);
    expect_error(
        tamis_compress_strings(strings, kMask, 4, out_, out_ + 64, {4, 4}, nullptr, &error_),
        TAMIS_INVALID, substring, index);
  };
  expect_both_rejected({TAMIS_UINT16, kAscending, "abcd", 4}, "32-bit or 64-bit", 0);
  expect_both_rejected({TAMIS_INT32, nullptr, "abcd", 4}, "offsets is NULL", 0);
  expect_both_rejected({TAMIS_INT32, kAscending, nullptr, 4}, "data is NULL", 0);
  expect_both_rejected({TAMIS_INT32, kAscending, "abc", 3}, "row 3 has offsets 3 to 4", 3);
  const tamis_strings strings{TAMIS_INT32, kAscending, "abcd", 4};
  expect_error(tamis_compress_strings(strings, kMask, 4, nullptr, out_, {4, 4}, nullptr, &error_),
               TAMIS_INVALID, "out_offsets is NULL");
  expect_error(tamis_compress_strings(strings, kMask, 4, out_, nullptr, {4, 4}, nullptr, &error_),
               TAMIS_TOO_SMALL, "out_data (0) is less than the selected byte count (3)");

  // The offsets of the unselected row decrease, so two selected rows share their bytes.
  const int32_t overlapping[] = {0, 0, INT32_MAX, 0, 1};
  const GuardedBytes data(INT32_MAX);
  for_each_variant(kCompressValuesSpec, [&] {
    expect_error(tamis_compress_strings_size({TAMIS_INT32, overlapping, data.data(), data.size()},
                                             kMask, 4, nullptr, &error_),
                 TAMIS_OVERFLOW, "row 3", 3);
  });
}

TEST_F(CompressValuesArguments, SelectedCountIsSetAfterEveryFailure) {
  uint64_t count = UINT64_MAX;
  const auto expect_count = [&](tamis_status status) {
    EXPECT_NE(status, TAMIS_OK);
    EXPECT_EQ(std::exchange(count, UINT64_MAX), 3) << error_.message;
  };
  expect_count(tamis_compress_values(kValues, 8, kMask, 4, out_, 2, &count, &error_));
  expect_count(tamis_compress_values(nullptr, 8, kMask, 4, out_, 4, &count, &error_));
  expect_count(tamis_mask_to_rows(kMask, 4, 0, TAMIS_INT8, out_, 4, &count, &error_));
  expect_count(tamis_mask_to_rows(kMask, 4, 0, TAMIS_UINT16, nullptr, 4, &count, &error_));
  expect_count(tamis_mask_to_rows(kMask, 4, 65533, TAMIS_UINT16, out_, 4, &count, &error_));
  expect_count(tamis_expand_values(kValues, 8, 2, kMask.bits, 4, out_, &count, &error_));
  expect_count(tamis_expand_values(kValues, 8, 4, kMask.bits, 4, nullptr, &count, &error_));
}

TEST_F(CompressValuesArguments, NullCountIsZeroAfterEveryFailure) {
  const auto expect_counts = [&](const void* values, uint8_t* out_validity, uint64_t capacity) {
    constexpr uint8_t kAllNull[] = {0};
    tamis_kept kept{UINT64_MAX, UINT64_MAX};
    EXPECT_NE(tamis_compress_column(values, 8, {kAllNull, 0}, kMask, 4, out_, {out_validity, 0},
                                    capacity, &kept, &error_),
              TAMIS_OK);
    EXPECT_EQ(kept.rows, 3) << error_.message;
    EXPECT_EQ(kept.nulls, 0) << error_.message;
  };
  expect_counts(kValues, nullptr, 4);
  expect_counts(nullptr, out_ + 64, 4);
  expect_counts(kValues, out_ + 64, 2);
}

TEST_F(CompressValuesArguments, StringSizeIsSetAfterEveryFailure) {
  constexpr tamis_strings_size kUnset{UINT64_MAX, UINT64_MAX};
  tamis_strings_size size = kUnset;
  const auto expect_size = [&](tamis_status status, uint64_t expected_bytes) {
    EXPECT_NE(status, TAMIS_OK);
    EXPECT_EQ(size.rows, 3) << error_.message;
    EXPECT_EQ(size.bytes, expected_bytes) << error_.message;
    size = kUnset;
  };
  const auto compress = [&](tamis_strings strings, void* out_offsets, tamis_strings_size capacity) {
    return tamis_compress_strings(strings, kMask, 4, out_offsets, out_ + 64, capacity, &size,
                                  &error_);
  };
  for (const tamis_strings& invalid : {tamis_strings{TAMIS_UINT16, kAscending, "abcd", 4},
                                       tamis_strings{TAMIS_INT32, nullptr, "abcd", 4},
                                       tamis_strings{TAMIS_INT32, kAscending, "abc", 3}}) {
    expect_size(tamis_compress_strings_size(invalid, kMask, 4, &size, &error_), 0);
    expect_size(compress(invalid, out_, {4, 4}), 0);
  }
  const tamis_strings strings{TAMIS_INT32, kAscending, "abcd", 4};
  expect_size(compress(strings, nullptr, {4, 4}), 0);
  expect_size(compress(strings, out_, {2, 4}), 3);
  expect_size(compress(strings, out_, {4, 2}), 3);
}

TEST_F(CompressValuesArguments, PartialOverlapOfValuesIsRejected) {
  uint8_t* values = out_ + 8;
  const auto compress = [&](uint8_t* out) {
    return tamis_compress_values(values, 2, kMask, 4, out, 4, nullptr, &error_);
  };
  const auto expand = [&](uint8_t* out) {
    return tamis_expand_values(values, 2, 4, kMask.bits, 4, out, nullptr, &error_);
  };
  for (uint8_t* out : {values - 5, values + 7})
    expect_error(compress(out), TAMIS_INVALID, "out overlaps values");
  for (uint8_t* out : {values - 7, values + 5})
    expect_error(expand(out), TAMIS_INVALID, "out overlaps values");
  for (uint8_t* out : {values - 6, values, values + 8}) expect_ok(compress(out));
  for (uint8_t* out : {values - 8, values, values + 6}) expect_ok(expand(out));
}

TEST_F(CompressValuesArguments, StringsInPlaceAreRejected) {
  int32_t offsets[] = {1, 2, 3, 4, 5};
  char data[] = "abcde";
  const tamis_strings strings{TAMIS_INT32, offsets, data, 5};
  expect_error(tamis_compress_strings(strings, kMask, 4, offsets, out_, {4, 5}, nullptr, &error_),
               TAMIS_INVALID, "out_offsets overlaps strings.offsets");
  expect_error(tamis_compress_strings(strings, kMask, 4, out_, data, {4, 5}, nullptr, &error_),
               TAMIS_INVALID, "out_data overlaps strings.data");
  EXPECT_TRUE(std::ranges::equal(offsets, std::array{1, 2, 3, 4, 5}));
  EXPECT_STREQ(data, "abcde");
}

}  // namespace
}  // namespace tamis::specs
