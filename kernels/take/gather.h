// The gathers that no variant specializes, and the tests that select a loop.
#pragma once

#include <cstdint>

#include "kernels/take/block.h"
#include "kernels/take/chunk_map.h"

namespace tamis::take {

// Tables of loops list the five widths in ascending order, and then the two pairs of offsets.
inline constexpr uint64_t kLayoutCount = 7;

constexpr uint64_t get_layout_index(ValueLayout layout) {
  return count_trailing_zeros(layout.width) + (layout.stride == layout.width ? 0 : 2);
}

// Estimates whether an index typically exceeds the one `distance` before it by `min_difference` to
// `max_difference`. It only selects a loop, so it reads a few samples.
bool is_typical_difference(const IndexBlock& block, uint64_t distance, uint64_t min_difference,
                           uint64_t max_difference);

bool has_many_runs(const IndexBlock& block);

// Gathers rows of one chunk one at a time. With `is_scattered`, it prefetches each.
void gather_single_values(const uint8_t* values, ValueLayout layout, const IndexBlock& block,
                          bool is_scattered, uint8_t* out);

// Gathers a block from BlockReader::read_block. Locations need a word each at `addresses`, which
// may be block.data, or the last 8 * kBlockLength bytes of an `out` of kBlockLength values.
void gather_block(const tamis_array* chunks, ValueLayout layout, const IndexBlock& block,
                  uint8_t* addresses, uint8_t* out);

// Gathers rows of kUnknownChunk, given the result of write_address_addends and, as `addresses`,
// that of BlockReader::get_buffer.
void gather_mapped_values(const ChunkMap& map, const uint8_t* addends, uint64_t width,
                          const IndexBlock& block, uint8_t* addresses, uint8_t* out);

// The portable FunctionTable::gather_bits.
void gather_single_bits(tamis_bits bits, const IndexBlock& block, uint8_t* out);

// The same for locations. A bitmap may be absent.
void gather_located_bits(ChunkBitmaps bitmaps, const IndexBlock& block, uint8_t* out);

}  // namespace tamis::take
