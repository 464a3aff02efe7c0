// Finds the ids of a table of one column and few groups in one scalar loop, without packing, a
// hash of every byte or a search of buckets. The table gives the same ids without it.
#pragma once

#include "kernels/key_table/table.h"

namespace tamis::key_table {

// A hash table of 64-bit integers or of strings, so sparse that few keys need a second probe. It is
// filled lazily. Its allocation continues with the bytes of the strings.
struct KeyCache {
  static constexpr uint64_t kMaxKeyCount = UINT8_MAX;
  static constexpr uint64_t kNullEntry = kMaxKeyCount + 1;
  static constexpr int kSlotBits = 12;

  uint32_t first_id;  // The table's ids.first, to which `ids` are relative.
  uint32_t key_count;
  uint32_t displacement_sum;  // Of the keys from the slots that their hashes select.
  uint32_t byte_count;
  uint32_t read_size;  // The bytes of each string that a search compares: at least the longest.
  bool has_null;
  uint8_t slots[1 << kSlotBits];  // An entry from 1 on, or 0 if empty.

  // By entry. Entry 0 is a copy of entry 1, so a search needs no test for an empty slot.
  uint64_t words[kMaxKeyCount + 1];  // An integer, or the size of a string.
  uint16_t byte_offsets[kMaxKeyCount + 1];
  uint32_t ids[kNullEntry + 1];

  // For the block that is being mapped. In Scratch they would exceed the stack limit.
  RowSet misses;    // Until add_key_ids, each has its entry in place of an id.
  RowSet new_rows;  // The first row of each new entry.
  alignas(kCacheLine) uint32_t new_ids[kBlockRows];
};

void clear_key_cache(Table& table);

// Sets the ids of the selected rows other than table.key_cache->misses, and adds their new keys to
// the cache. Returns false if the cache is not used for this block.
bool try_find_keys(const Call& call, const tamis_array* arrays, const Block& block, uint32_t* ids);

// Follows try_find_keys, once `new_ids` has the ids of the block's new rows, from row `first_row`.
void add_key_ids(KeyCache& cache, uint64_t first_row, uint32_t* ids);

}  // namespace tamis::key_table
