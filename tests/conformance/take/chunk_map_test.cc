// Each loop for chunked columns, and the limits between them.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <thread>
#include <vector>

#include "kernels/take/chunk_map.h"
#include "kernels/take/workspace.h"
#include "tests/harness/driver.h"
#include "tests/harness/examples.h"
#include "tests/specs/take.h"

namespace tamis::specs {
namespace {

// Checks the first and the last row of each chunk, in a map for `index_count` indices.
void check_chunk_map(const std::vector<uint64_t>& lengths, uint64_t index_count) {
  const std::vector<uint8_t> rows(index_count);
  std::vector<uint8_t> scratch(tamis_take_scratch_size(index_count, lengths.size()));
  tamis_indices indices;
  expect_ok(tamis_indices_init_chunked(&indices, {TAMIS_UINT8, rows.data(), {}}, index_count,
                                       lengths.data(), lengths.size(), scratch.data(), nullptr));
  const take::ChunkMap map = take::get_chunk_map(indices);
  ASSERT_EQ(map.workspace + map.workspace_size, scratch.data() + scratch.size());
  ASSERT_GE(map.workspace_size, 16 * lengths.size());
  uint64_t first_row = 0;
  uint64_t ordinal = 0;
  for (const uint64_t length : lengths) {
    if (length == 0) continue;
    ASSERT_EQ(map.find_ordinal(first_row), ordinal);
    first_row += length;
    ASSERT_EQ(map.find_ordinal(first_row - 1), ordinal++);
  }
}

// The digits of `code` in base 6 select the lengths of four chunks.
TEST(TakeChunks, EveryBucketOfFourChunks) {
  enumerate_cases(1295, 16, [](InputSource&, uint64_t i) {
    constexpr uint64_t kLengths[] = {0, 1, 2, 7, 8, 33};
    std::vector<uint64_t> lengths;
    for (uint64_t code = i + 1; lengths.size() < 4; code /= 6)
      lengths.push_back(kLengths[code % 6]);
    for (const uint64_t index_count : {1, 3, 9, 200}) check_chunk_map(lengths, index_count);
  });
}

TEST(TakeChunks, OneIndexIntoChunksOfTheMaximumLength) {
  check_chunk_map({1, uint64_t{1} << 37, (uint64_t{1} << 37) - 1}, 1);
  check_chunk_map({1, uint64_t{1} << 37, uint64_t{1} << 37}, 1);
  check_chunk_map(std::vector(4096, take::kMaxChunkLength), 1);
}

// The concatenation of bitmaps reads the descriptors of other chunks, to prefetch their bits.
TEST(TakeChunks, ConcatenationReadsOnlyTheArrayOfChunks) {
  constexpr uint64_t kChunkCount = 8;
  constexpr uint64_t kIndexCount = 8 * kChunkCount;
  const std::vector<uint64_t> lengths(kChunkCount, 8);
  std::vector<uint8_t> rows(kIndexCount);
  for (uint64_t i = 0; i < kIndexCount; ++i) rows[i] = static_cast<uint8_t>(kIndexCount - 1 - i);
  std::vector<uint8_t> scratch(tamis_take_scratch_size(kIndexCount, kChunkCount));
  tamis_indices indices;
  expect_ok(tamis_indices_init_chunked(&indices, {TAMIS_UINT8, rows.data(), {}}, kIndexCount,
                                       lengths.data(), kChunkCount, scratch.data(), nullptr));
  ASSERT_TRUE(take::should_concatenate(indices, take::get_chunk_map(indices), kChunkCount + 1));
  const uint8_t validity = 0x0F;
  const GuardedPages pages(kChunkCount * sizeof(tamis_array));
  for (tamis_array* chunks : {reinterpret_cast<tamis_array*>(pages.begin()),
                              reinterpret_cast<tamis_array*>(pages.end()) - kChunkCount}) {
    std::fill_n(chunks, kChunkCount, spans::make_column(std::span(rows).first(8), {&validity, 0}));
    std::vector<uint8_t> out(kIndexCount / 8);
    expect_ok(tamis_take_validity(chunks, &indices, {out.data(), 0}, nullptr, nullptr));
    EXPECT_EQ(out, std::vector<uint8_t>(kIndexCount / 8, 0xF0));
  }
}

// For 16 indices, the workspace holds 450 to 510 bytes. Fewer indices are never concatenated.
TEST(TakeChunks, ColumnsAroundTheSizeOfTheWorkspace) {
  enumerate_cases(2 * 140, 8, [](InputSource& source, uint64_t i) {
    const bool is_boolean = i >= 140;
    const uint64_t size = 400 + i % 140;
    const uint64_t row_count = is_boolean ? 8 * size + source.generate_index(8) : size;
    const Integers values(source, TAMIS_UINT32, source.pick_value({16, 16, 16, 15}));
    for (uint64_t position = 0; position < values.count; ++position)
      values.set(position, position == 0 ? row_count - 1 : source.generate_index(row_count));
    check_indices(
        source, values, {}, {77, row_count - 77}, [&](InputSource&, const TakeIndices& indices) {
          const uint64_t workspace_size = take::get_chunk_map(indices.actual).workspace_size;
          ASSERT_TRUE(workspace_size > 400 && workspace_size < 530) << workspace_size;
          if (!is_boolean) return check_take_values(source, indices, 1);
          check_take_bits(source, indices);
          check_take_validity(source, indices);
        });
  });
}

// Several blocks of each type of index, from a concatenation, through a table of addresses, and
// while another call has the workspace.
TEST(TakeChunks, EveryLoopWithEveryIndexType) {
  enumerate_cases(3 * 3 * 2 * 6, 7, [](InputSource& source, uint64_t i) {
    constexpr tamis_type kTypes[] = {TAMIS_UINT16, TAMIS_INT32, TAMIS_UINT64};
    constexpr uint64_t kWidths[] = {1, 2, 4, 8, 16, 3};
    const bool is_locked = i / 3 % 3 == 2;
    const uint64_t width = kWidths[i / 18];
    const bool has_nulls = i / 9 % 2 == 1;
    const Integers values(source, kTypes[i % 3], 1025 + source.generate_index(300));
    const Bitmap validity = has_nulls ? generate_random_bitmap(source, values.count) : Bitmap();
    // More chunks than an eighth of the indices are never concatenated.
    std::vector<uint64_t> lengths(i / 3 % 3 == 1 ? 170 : 9);
    for (uint64_t& length : lengths) length = source.pick_value({0, 0, 1, 2, 90});
    lengths[4] = 300;
    const uint64_t row_count = std::reduce(lengths.begin(), lengths.end());
    Random random = source.make_random();
    for (uint64_t position = 0; position < values.count; ++position) {
      values.set(position,
                 reference::Bits(validity)[position] ? random.generate_index(row_count) : 60000);
    }
    check_indices(source, values, validity, lengths, [&](InputSource&, const TakeIndices& indices) {
      if (!take::has_chunk_map(indices.actual)) return;  // Every index is null.
      const take::ChunkMap map = take::get_chunk_map(indices.actual);
      *map.workspace_lock = is_locked;
      const std::vector workspace(map.workspace, map.workspace + map.workspace_size);
      check_take_values(source, indices, width);
      check_take_bits(source, indices);
      check_take_validity(source, indices);
      EXPECT_EQ(*map.workspace_lock != 0, is_locked);
      EXPECT_EQ(std::ranges::equal(workspace, std::span(map.workspace, map.workspace_size)),
                is_locked);
    });
  });
}

// The 64 indices of a block are in one chunk, except for one in the chunk before or after it.
TEST(TakeChunks, ABlockWithAnotherChunkAtEveryPosition) {
  enumerate_cases(3 * 2 * 65, 16, [](InputSource& source, uint64_t i) {
    constexpr tamis_type kTypes[] = {TAMIS_UINT16, TAMIS_UINT32, TAMIS_INT64};
    const Integers values(source, kTypes[i % 3], source.pick_value({64, 64, 67}));
    for (uint64_t position = 0; position < values.count; ++position)
      values.set(position, 5 + position * 39 % 40);
    if (i / 6 < 64) values.set(i / 6, i / 3 % 2 == 0 ? 4 : 45);
    // Nine chunks are too many to concatenate.
    check_indices(source, values, {}, {2, 3, 0, 40, 1, 0, 0, 0, 0},
                  [&](InputSource&, const TakeIndices& indices) {
                    check_take_values(source, indices, source.pick_value({4, 5}));
                    check_take_validity(source, indices);
                    check_take_strings(source, indices, 9);
                    check_take_any_layout(source, indices);
                  });
  });
}

TEST(TakeChunks, ARowBeforeAChunkOf2To32RowsDoesNotWrapIntoIt) {
  const uint64_t lengths[] = {8, k2To32};
  const GuardedBytes first(lengths[0]);
  const GuardedBytes second(lengths[1]);
  first[7] = 7;
  const tamis_array chunks[] = {{.type = TAMIS_UINT8, .length = lengths[0], .data = first.data()},
                                {.type = TAMIS_UINT8, .length = lengths[1], .data = second.data()}};
  std::vector<uint32_t> rows(64, 8);
  rows[1] = 7;
  const GuardedBytes scratch(tamis_take_scratch_size(rows.size(), 2));
  for_each_variant(kTakeSpec, [&] {
    tamis_indices indices;
    expect_ok(tamis_indices_init_chunked(&indices, {TAMIS_UINT32, rows.data(), {}}, rows.size(),
                                         lengths, 2, scratch.data(), nullptr));
    std::vector<uint8_t> out(rows.size());
    expect_ok(tamis_take_values(chunks, &indices, out.data(), nullptr));
    EXPECT_EQ(out[1], 7);
  });
}

TEST(TakeChunks, ATaggedPointerHasNoBitAddress) {
  const uint64_t lengths[] = {1, 1};
  tamis_indices indices{};
  indices.chunk_count = 2;
  indices.chunk_lengths = lengths;
  tamis_array chunks[2] = {};
  uint8_t workspace[32];
  for (const uintptr_t tag : {0x0F, 0x10, 0xB4}) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is not dereferenced.
    chunks[1].data = reinterpret_cast<const void*>(tag << 56 | 0x1000);
    const take::BitAddressTable table = take::write_bit_address_table(
        take::make_bitmaps(&chunks->data, &chunks->bit_offset), indices, workspace);
    EXPECT_EQ(table.addends != nullptr, tag == 0x0F);
  }
}

TEST(TakeChunks, TwoThreadsShareIndices) {
  constexpr uint64_t kLength = 1000;
  const uint64_t lengths[] = {300, kLength - 300};
  std::vector<uint32_t> rows(kLength);
  std::iota(rows.rbegin(), rows.rend(), 0);
  const GuardedBytes scratch(tamis_take_scratch_size(kLength, 2));
  tamis_indices indices;
  expect_ok(tamis_indices_init_chunked(&indices, {TAMIS_UINT32, rows.data(), {}}, kLength, lengths,
                                       2, scratch.data(), nullptr));
  const auto take_repeatedly = [&](uint32_t first_value) {
    std::vector<uint32_t> values(kLength);
    std::iota(values.begin(), values.end(), first_value);
    const std::vector expected(values.rbegin(), values.rend());
    const tamis_array chunks[] = {
        {.type = TAMIS_UINT32, .length = lengths[0], .data = values.data()},
        {.type = TAMIS_UINT32, .length = lengths[1], .data = &values[lengths[0]]}};
    std::vector<uint32_t> out(kLength);
    for (int i = 0; i < 300; ++i) {
      ASSERT_EQ(tamis_take_values(chunks, &indices, out.data(), nullptr), TAMIS_OK);
      ASSERT_EQ(out, expected);
    }
  };
  std::thread thread(take_repeatedly, 5000);
  take_repeatedly(0);
  thread.join();
}

}  // namespace
}  // namespace tamis::specs
