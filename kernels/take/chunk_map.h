// Finds the chunk of a row with one table lookup. The map is stored in the scratch memory of
// tamis_indices_init_chunked, which need not be aligned.
//
// An ordinal is the index of a chunk among those that are not empty.
#pragma once

#include <cstdint>

#include "kernels/base/memory.h"
#include "kernels/take/api.h"

namespace tamis::take {

struct ChunkMap {
  // A bucket is the rows with the same bits above `shift`. Its entry is such that entry + row
  // carries into the ordinal at the first row of a chunk. If the bucket overlaps more than two
  // chunks, that sum has kSearchFlag and the ordinal of the first.
  static constexpr uint64_t kSearchFlag = uint64_t{1} << 63;

  TAMIS_INLINE uint64_t find_ordinal(uint64_t row) const {
    const uint64_t sum = load<uint64_t>(buckets, row >> shift) + row;
    if ((sum & kSearchFlag) != 0) [[unlikely]] {
      return search_ordinal(buckets, first_rows, shift, row);
    }
    return sum >> shift;
  }

  // Static, so that a loop can keep its copy of the map in registers.
  static uint64_t search_ordinal(const uint8_t* buckets, const uint8_t* first_rows, uint64_t shift,
                                 uint64_t row);

  const uint8_t* buckets;
  uint64_t shift;
  const uint8_t* first_rows;        // for each ordinal, and then the row count
  const uint8_t* location_addends;  // for each ordinal: the location of a row, minus that row
  // The rest of the scratch memory: at least two words for each chunk. Calls that share the indices
  // may be concurrent, so only the one that has set `*workspace_lock` may use it.
  uint8_t* workspace;
  uint64_t workspace_size;
  uint32_t* workspace_lock;  // An atomic exchange of one byte would need libatomic on RISC-V.
};

inline bool has_chunk_map(const tamis_indices& indices) {
  return indices.range_count == 0 && indices.range_offsets != nullptr;
}

inline ChunkMap get_chunk_map(const tamis_indices& indices) {
  return load<ChunkMap>(indices.range_offsets);
}

// Calls use(map) with the workspace locked. Never blocks: it returns false if `indices` have no map
// or another call has the lock, and the caller then uses a loop that needs no workspace.
template <class Use>
TAMIS_INLINE bool try_use_workspace(const tamis_indices& indices, Use use) {
  if (!has_chunk_map(indices)) return false;
  const ChunkMap map = get_chunk_map(indices);
  if (__atomic_exchange_n(map.workspace_lock, 1, __ATOMIC_ACQUIRE) != 0) return false;
  use(map);
  __atomic_store_n(map.workspace_lock, 0, __ATOMIC_RELEASE);
  return true;
}

// The same indices, into the concatenation of the chunks.
inline tamis_indices remove_chunk_map(tamis_indices indices) {
  indices.chunk_count = 1;
  indices.range_offsets = nullptr;
  return indices;
}

}  // namespace tamis::take
