// Known kinds of fault, each by its smallest input, and invalid arguments.

#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <vector>

#include "tests/harness/argument_test.h"
#include "tests/harness/examples.h"
#include "tests/specs/take.h"

namespace tamis::specs {
namespace {

// Enough indices for the vector loops.
constexpr uint64_t kIndexCount = 256;

// Takes the last two rows of a column of bits and of one of bytes, in turn.
template <class Index>
void check_last_rows(uint64_t row_count) {
  const GuardedBytes values(row_count);
  const GuardedBytes bits((row_count + 3 + 7) / 8);
  values[row_count - 1] = 7;
  reference::MutableBits{bits.data(), 3}.set(row_count - 1, true);
  std::vector<Index> rows;
  std::vector<uint8_t> expected;
  for (uint64_t i = 0; i < kIndexCount; ++i) {
    rows.push_back(static_cast<Index>(row_count - 1 - i % 2));
    expected.push_back(i % 2 == 0 ? 7 : 0);
  }
  for_each_variant(kTakeSpec, [&] {
    tamis_indices indices;
    expect_ok(spans::indices_init(&indices, rows, {}, row_count));
    std::vector<uint8_t> out(kIndexCount);
    const GuardedBytes out_bits(kIndexCount / 8);
    uint64_t null_count = 0;
    expect_ok(spans::take_column(std::span(values.data(), row_count), {bits.data(), 3}, indices,
                                 out, {out_bits.data(), 0}, &null_count));
    EXPECT_EQ(out, expected);
    EXPECT_EQ(null_count, kIndexCount / 2);
    EXPECT_EQ(out_bits[0], 0x55);
  });
}

TEST(TakeRegression, RowsBeyond28And31And32Bits) {
  check_last_rows<int32_t>((uint64_t{1} << 28) + 1);
  check_last_rows<int32_t>(uint64_t{1} << 31);
  check_last_rows<uint32_t>((uint64_t{1} << 31) + 1);
  check_last_rows<uint32_t>(k2To32);
  check_last_rows<int64_t>(k2To32 + 1);
}

TEST(TakeRegression, ByteOffsetsBeyond32Bits) {
  const GuardedArray<std::array<uint64_t, 2>> values((1 << 28) + 1);
  values[1 << 28] = {5, 6};
  for_each_variant(kTakeSpec, [&] {
    std::vector<std::array<uint64_t, 2>> out(kIndexCount);
    expect_ok(spans::take_values(std::span(values.data(), (1 << 28) + 1),
                                 std::vector<int32_t>(kIndexCount, 1 << 28), out));
    EXPECT_EQ(out, std::vector(kIndexCount, values[1 << 28]));
  });
}

TEST(TakeRegression, IndicesThatWrapAroundAreNoRun) {
  const GuardedBytes values(k2To32);
  values[0] = 7;
  std::vector<uint32_t> rows(kIndexCount);
  for (uint32_t i = 0; i < kIndexCount; ++i) rows[i] = i - 8;
  for_each_variant(kTakeSpec, [&] {
    std::vector<uint8_t> out(kIndexCount);
    expect_ok(spans::take_values(std::span(values.data(), k2To32), rows, out));
    EXPECT_EQ(out[8], 7);
  });
}

TEST(TakeRegression, EveryIndexIsInTheChunkWithoutValidity) {
  const uint8_t no_rows = 0;
  const uint64_t lengths[] = {3, 3};
  const tamis_array chunks[] = {{.type = TAMIS_INT8, .length = 3, .validity = {&no_rows, 0}},
                                {.type = TAMIS_INT8, .length = 3}};
  const int8_t rows[] = {5, 3};
  std::vector<uint8_t> scratch(tamis_take_scratch_size(2, 2));
  tamis_indices indices;
  expect_ok(tamis_indices_init_chunked(&indices, {TAMIS_INT8, rows, {}}, 2, lengths, 2,
                                       scratch.data(), nullptr));
  uint8_t validity = 0;
  expect_ok(tamis_take_validity(chunks, &indices, {&validity, 0}, nullptr, nullptr));
  EXPECT_EQ(validity, 0b11);
}

class TakeArguments : public ArgumentTest {
 protected:
  TakeArguments() { expect_ok(spans::indices_init(&indices_, kRows, {}, 3)); }

  static constexpr std::array<int32_t, 2> kRows = {2, 0};
  static constexpr std::array<int32_t, 4> kValues = {0, 1, 2, 3};
  tamis_array array_ = {.type = TAMIS_INT32, .length = 3, .data = kValues.data()};
  tamis_indices indices_{};
  tamis_indices child_{};
  uint8_t scratch_[256]{};
};

TEST_F(TakeArguments, NegativeIndexIntoAHugeColumn) {
  const std::vector<int32_t> rows(kIndexCount, INT32_MIN);
  expect_error(spans::indices_init(&indices_, rows, {}, k2To32, &error_), TAMIS_OUT_OF_RANGE,
               "position 0 (-2147483648) is out of range for row_count (4294967296)");
}

TEST_F(TakeArguments, Indices) {
  expect_error(tamis_indices_init(&indices_, {TAMIS_FLOAT32, out_, {}}, 1, 1, &error_),
               TAMIS_INVALID, "values.type");
  expect_error(tamis_indices_init(&indices_, {TAMIS_INT8, nullptr, {}}, 1, 1, &error_),
               TAMIS_INVALID, "values.data");
  expect_error(tamis_indices_init(&indices_, {TAMIS_INT8, out_, {}}, 1, UINT64_MAX, &error_),
               TAMIS_UNSUPPORTED, "row_count");
  const uint64_t lengths[] = {1, uint64_t{1} << 40};
  const auto init_chunked = [&](uint64_t chunk_count) {
    return tamis_indices_init_chunked(&indices_, {TAMIS_INT8, out_, {}}, 1, lengths, chunk_count,
                                      scratch_, &error_);
  };
  expect_error(init_chunked(0), TAMIS_INVALID, "chunk_count");
  expect_error(init_chunked(TAMIS_MAX_CHUNK_COUNT + 1), TAMIS_UNSUPPORTED, "chunk_count");
  expect_error(init_chunked(2), TAMIS_UNSUPPORTED, "chunk_lengths[1] (1099511627776)");
}

TEST_F(TakeArguments, Values) {
  expect_error(tamis_take_values(&array_, &child_, out_, &error_), TAMIS_INVALID,
               "not initialized");
  expect_error(tamis_take_values(&array_, &indices_, nullptr, &error_), TAMIS_INVALID,
               "out is NULL");
  expect_error(tamis_take_bits(&array_, &indices_, {out_, 0}, &error_), TAMIS_INVALID,
               "chunks[0].type must be TAMIS_BOOLEAN, got TAMIS_INT32");
  array_.data = out_ + 4;
  expect_error(tamis_take_values(&array_, &indices_, out_, &error_), TAMIS_INVALID,
               "out overlaps chunks");
  array_.data = nullptr;
  expect_error(tamis_take_values(&array_, &indices_, out_, &error_), TAMIS_INVALID,
               "chunks[0].data is NULL");
  std::array<int32_t, 2> out{};
  expect_error(spans::take_values(kValues, indices_, out, &error_), TAMIS_INVALID,
               "chunks[0].length (4)");
  expect_error(spans::take_values(kValues, kValues, out, &error_), TAMIS_TOO_SMALL,
               "out.size() (2)");
}

TEST_F(TakeArguments, StringsThatOverflowTheirOffsets) {
  const int32_t offsets[] = {0, 1 << 30, 1 << 30, INT32_MAX};
  array_ = {.type = TAMIS_BINARY, .length = 3, .data = offsets, .byte_count = INT32_MAX};
  expect_ok(tamis_take_string_offsets(&array_, &indices_, {}, out_, scratch_, &child_, &error_));
  EXPECT_EQ(child_.length, uint64_t{INT32_MAX});
  const int8_t rows[] = {1, 0, 0};
  expect_ok(spans::indices_init(&indices_, rows, {}, 3));
  expect_error(tamis_take_string_offsets(&array_, &indices_, {}, out_, scratch_, &child_, &error_),
               TAMIS_OVERFLOW, "overflow offsets of type TAMIS_INT32", 2);
}

TEST_F(TakeArguments, RunEndsThatOverflow) {
  const int16_t end = 1;
  const uint64_t first_row = 0;
  const uint64_t run_count = 1;
  array_ = {.type = TAMIS_INT16, .length = 1, .data = &end};
  const std::vector<int8_t> rows(32768);
  std::vector<uint8_t> scratch(tamis_take_scratch_size(rows.size(), 1));
  expect_ok(spans::indices_init(&indices_, rows, {}, 1));
  expect_error(tamis_take_run_ends(&array_, &first_row, &run_count, &indices_, out_, scratch.data(),
                                   &child_, &error_),
               TAMIS_OVERFLOW, "indices.length (32768)", 32767);
}

TEST_F(TakeArguments, FixedSizeListsWithAShortChild) {
  const uint64_t child_length = 5;
  expect_error(tamis_take_fixed_size_lists(2, &child_length, &indices_, scratch_, &child_, &error_),
               TAMIS_INVALID, "child_lengths[0] (5)");
}

TEST_F(TakeArguments, EachFunctionChecksItsChunks) {
  const uint64_t child_length = 3;
  const uint32_t first_buffer = 0;
  expect_error(tamis_take_validity(&array_, &child_, {out_, 0}, nullptr, &error_), TAMIS_INVALID,
               "not initialized");
  expect_error(tamis_take_views(&array_, &indices_, {}, &first_buffer, out_, &error_),
               TAMIS_INVALID, "chunks[0].type must be TAMIS_BINARY_VIEW");
  expect_error(tamis_take_string_offsets(&array_, &indices_, {}, out_, scratch_, &child_, &error_),
               TAMIS_INVALID, "chunks[0].type must be TAMIS_BINARY or TAMIS_LARGE_BINARY");
  expect_error(tamis_take_fixed_size_lists(1, nullptr, &indices_, scratch_, &child_, &error_),
               TAMIS_INVALID, "child_lengths");
  tamis_array sizes = array_;
  const auto take_list_views = [&] {
    return tamis_take_list_views(&array_, &sizes, &child_length, &indices_, {}, out_, out_ + 64,
                                 scratch_, &child_, &error_);
  };
  sizes.type = TAMIS_INT8;
  expect_error(take_list_views(), TAMIS_INVALID, "sizes[0].type must be");
  sizes.type = TAMIS_INT64;
  expect_error(take_list_views(), TAMIS_INVALID, "must equal sizes[0].type (TAMIS_INT64)");
}

TEST_F(TakeArguments, ChunksOfOtherWidthsOrTooManyBytes) {
  const uint64_t lengths[] = {2, 1};
  std::vector<uint8_t> scratch(tamis_take_scratch_size(kRows.size(), 2));
  expect_ok(tamis_indices_init_chunked(&indices_, {TAMIS_INT32, kRows.data(), {}}, kRows.size(),
                                       lengths, 2, scratch.data(), &error_));
  tamis_array chunks[] = {{.type = TAMIS_FIXED_BINARY, .width = 3, .length = 2, .data = &kValues},
                          {.type = TAMIS_FIXED_BINARY, .width = 4, .length = 1, .data = &kValues}};
  expect_error(tamis_take_values(chunks, &indices_, out_, &error_), TAMIS_INVALID,
               "chunks[1].width must be 3, got 4");
  for (tamis_array& chunk : chunks) {
    chunk.type = TAMIS_BINARY;
    chunk.width = 0;
    chunk.byte_count = uint64_t{1} << 40;
  }
  expect_error(tamis_take_string_offsets(chunks, &indices_, {}, out_, scratch_, &child_, &error_),
               TAMIS_UNSUPPORTED, "chunks[0].byte_count (1099511627776) exceeds");
}

TEST_F(TakeArguments, StringBytesOfOtherChunks) {
  array_ = {.type = TAMIS_BINARY, .length = 3, .data = kValues.data(), .byte_count = 3};
  expect_ok(tamis_take_string_offsets(&array_, &indices_, {}, out_, scratch_, &child_, &error_));
  expect_error(tamis_take_string_bytes(&array_, &child_, out_ + 64, &error_), TAMIS_INVALID,
               "chunks[0].bytes is NULL");
  array_.bytes = "ab";
  array_.byte_count = 2;
  expect_error(tamis_take_string_bytes(&array_, &child_, out_ + 64, &error_), TAMIS_INVALID,
               "bytes must be the result of tamis_take_string_offsets");
}

TEST_F(TakeArguments, BufferIndicesOfViewsThatOverflow) {
  const std::array<uint64_t, 6> views{};
  const uint32_t first_buffer = (1U << 31) + 1;
  array_ = {.type = TAMIS_BINARY_VIEW, .length = 3, .data = views.data()};
  expect_error(tamis_take_views(&array_, &indices_, {}, &first_buffer, out_, &error_),
               TAMIS_OVERFLOW, "first_buffers[0] (2147483649)");
}

TEST_F(TakeArguments, FixedSizeListsWhoseItemCountOverflows) {
  const uint64_t list_size = uint64_t{1} << 62;
  const int8_t rows[] = {0, 0};
  expect_ok(spans::indices_init(&indices_, rows, {}, 1));
  expect_error(
      tamis_take_fixed_size_lists(list_size, &list_size, &indices_, scratch_, &child_, &error_),
      TAMIS_OVERFLOW, "exceeds 2^63 - 1", 1);
}

}  // namespace
}  // namespace tamis::specs
