// What a call writes to the workspace of a ChunkMap, to gather one column faster: a concatenation
// of the chunks if that is small, and otherwise a table of their addresses.
#pragma once

#include <cstdint>

#include "kernels/take/block.h"
#include "kernels/take/chunk_map.h"

namespace tamis::take {

// tamis_take_scratch_size limits the workspace to what is faster to copy than to map. Each chunk
// takes about as long to copy as 8 indices to map.
inline bool should_concatenate(const tamis_indices& indices, const ChunkMap& map, Uint128 size) {
  return size <= map.workspace_size && indices.chunk_count <= indices.length / 8;
}

tamis_array concatenate_values(const tamis_array* chunks, const tamis_indices& indices,
                               uint64_t width, uint8_t* workspace);

// Writes indices.row_count / 8 + 1 bytes.
tamis_bits concatenate_bitmaps(ChunkBitmaps bitmaps, const tamis_indices& indices,
                               uint8_t* workspace);

// For each ordinal: the address of a row's value, minus row * width.
const uint8_t* write_address_addends(const tamis_array* chunks, const tamis_indices& indices,
                                     uint64_t width, uint8_t* workspace);

// The result has NULL addends if a bit address would overflow, as with a tagged pointer.
BitAddressTable write_bit_address_table(ChunkBitmaps bitmaps, const tamis_indices& indices,
                                        uint8_t* workspace);

}  // namespace tamis::take
