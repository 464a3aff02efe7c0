// Creates and reads a tamis_indices.
//
// Its `data` is one of:
//  - the caller's integers, with `needs_masking` if a null one is out of range. With several
//    chunks, `range_offsets` points to a ChunkMap, unless every index is null;
//  - 64-bit rows, or with several chunks locations, in scratch memory;
//  - the same for the start of each of `range_count` ranges, unless that is 0. Range i ends at
//    position range_offsets[i + 1], or at (i + 1) * range_length if there are no offsets.
#pragma once

#include <cstdint>

#include "kernels/base/types.h"
#include "kernels/take/api.h"
#include "kernels/take/chunk_map.h"
#include "kernels/take/variants.h"

namespace tamis::take {

// Also true for no indices. The column may then be empty, so no row of it can be read.
inline bool is_all_null(const tamis_indices& indices) {
  return indices.null_count == indices.length;
}

inline uint64_t get_chunk_length(const tamis_indices& indices, uint64_t chunk) {
  return indices.chunk_count == 1 ? indices.row_count : indices.chunk_lengths[chunk];
}

// The chunk that has the first row of the column.
inline uint64_t find_first_chunk(const tamis_indices& indices) {
  uint64_t chunk = 0;
  while (chunk + 1 < indices.chunk_count && indices.chunk_lengths[chunk] == 0) ++chunk;
  return chunk;
}

// Index `i` of `block`, or the column's first row if it is null.
TAMIS_INLINE Location get_filled_location(const tamis_indices& indices, const IndexBlock& block,
                                          uint64_t i, uint64_t first_chunk) {
  return block.data != nullptr && is_set(indices.validity, block.position + i)
             ? block.get_location(i)
             : Location{first_chunk, 0};
}

// The kind of 64-bit indices.
inline IndexKind get_wide_kind(const tamis_indices& indices) {
  return indices.chunk_count == 1 || has_chunk_map(indices) ? IndexKind::kRows64
                                                            : IndexKind::kLocations;
}

// Checks the lengths of the chunks, which the parameter `name` holds, against the limits. Then
// makes `indices` an empty list of 64-bit indices into them, at `data`.
tamis_status init_wide_indices(const uint64_t* chunk_lengths, const char* name,
                               uint64_t chunk_count, const void* data, tamis_indices* indices,
                               tamis_error* error);

// Whether the gather loops can read the indices where they are.
TAMIS_INLINE bool is_direct(const tamis_indices& indices) {
  return indices.range_count == 0 && get_byte_width(indices.type) >= 4 && !indices.needs_masking;
}

// The data of the result is that of the first index.
TAMIS_INLINE IndexBlock make_block(const tamis_indices& indices, uint64_t position,
                                   uint64_t length) {
  return {static_cast<const uint8_t*>(indices.data), length, position, indices.row_count,
          get_byte_width(indices.type) == 8 ? get_wide_kind(indices) : IndexKind::kRows32};
}

// Iterates over indices. If all are null, only the position and length of a block are meaningful.
class BlockReader {
 public:
  // Indices of one chunk that need no conversion come in blocks of `max_direct_length`.
  explicit BlockReader(const tamis_indices& indices, uint64_t max_direct_length = kBlockLength)
      : indices_(indices), max_direct_length_(max_direct_length) {}

  // Returns false after the last block. `block` is valid until the next call.
  bool read_block(IndexBlock& block);

  // The same, but where that would map rows to locations, block.chunk is kUnknownChunk.
  bool read_unmapped_block(IndexBlock& block);

  // A word for each index of a block of several chunks. Writing word i may overwrite indices 0 to
  // i.
  uint8_t* get_buffer() { return buffer_; }

 private:
  static constexpr uint64_t kExpansionLength = 8;

  // 32-bit rows are in the second half, so that locations can replace them in place.
  uint8_t* get_row_buffer(const IndexBlock& block) {
    return buffer_ + kBlockLength * (sizeof(uint64_t) - block.get_width());
  }

  void expand_ranges(uint64_t length);
  void find_common_chunk(IndexBlock& block);

  const tamis_indices& indices_;
  uint64_t max_direct_length_;
  uint64_t position_ = 0;
  uint64_t range_ = 0;  // the range that position_ is in, or an earlier one that ends there
  alignas(kCacheLine) uint8_t buffer_[(kBlockLength + kExpansionLength) * sizeof(uint64_t)];
};

}  // namespace tamis::take
