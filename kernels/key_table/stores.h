// Searching, growing and truncating the stores. After a failure, a store has the same keys.
#pragma once

#include <cstdint>

#include "kernels/key_table/table.h"

namespace tamis::key_table {

// ---- index.cc ----

// Up to this size, which fits in the L2 cache, memory matters less than time.
inline constexpr uint64_t kMaxSmallSlotCount = uint64_t{1} << 16;

// The next capacity of a store that is mapping `block`, or 0 after filling `error` if ids would run
// out.
uint32_t get_next_capacity(uint32_t capacity, const Block& block, tamis_error* error);

// The number of slots of a hash index for such a capacity.
uint64_t get_slot_count(uint32_t capacity);

// The most slots that a direct index may have beside a store of this capacity.
uint64_t get_max_direct_slots(const Table& table, uint32_t capacity);

// Uninitialized, so that its pages are first touched after the previous slots have been released.
uint32_t* allocate_slots(const Call& call, uint64_t slot_count);

// Gives `index` these slots, which may be its own, and empties them.
void reset_index(const Call& call, Index& index, uint32_t* slots, uint64_t slot_count);

// Removes an id from a hash index. Lookups are valid again once all higher ids are removed too.
void remove_id(const Index& index, uint32_t hash, uint32_t id);

// Prepares a probe for `rows`, of a store that may hold `max_count` keys.
Probe start_probe(const Call& call, const Index& index, const Block& block, const RowSet& rows,
                  uint64_t max_count, uint32_t* ids);

// Sets the ids of the selected rows, and returns those that have none. It prefetches the first and
// the last of `arrays`.
RowSet find_positions(const Call& call, const DirectIndex& index,
                      std::span<const tamis_array> arrays, const Block& block, uint32_t* positions,
                      uint32_t* ids);

void finish_probe(const Call& call, const Probe& probe, Index& index);

// Sets the position in a direct index of each row of the block, whose integers are read as `type`.
// A null has position 0.
void compute_column_positions(const Call& call, const PositionMapping& mapping,
                              const tamis_array& array, tamis_type type, const Block& block,
                              uint32_t* positions);

void clear_null_positions(const Call& call, const tamis_array& array, const Block& block,
                          uint32_t* positions);

tamis_status fail_group_limit(const Call& call, uint64_t row);

// ---- word_store.cc ----

// Sets the ids of `rows`, whose keys are in call.get_block_words(). Other ids are unspecified.
tamis_status map_words(const Call& call, const Block& block, const RowSet& rows, uint32_t* ids);

// Memory for the table's WordStore, which is allocated before anything changes.
struct WordBuffers {
  uint64_t* keys;
  uint32_t* slots;
  uint64_t slot_count;
  bool is_direct;
};

// Reuses the buffers of the store that have the right size. Returns false if memory runs out.
bool try_allocate_words(const Call& call, uint32_t capacity, uint64_t word_count,
                        uint64_t bit_count, WordBuffers& buffers);

// Moves the store to `buffers`, whose keys have been filled, and indexes them.
void commit_words(const Call& call, const WordBuffers& buffers);

// Changes to a direct index if enough rows have arrived to pay for it, and memory permits.
void try_direct_index(const Call& call);

void truncate_words(Table& table, uint32_t end_id);

// ---- value_store.cc ----

// Sets the ids of `rows` of an interned column, from its values. Other ids are unspecified.
tamis_status map_values(const Call& call, const tamis_array& array, uint64_t column_index,
                        const Block& block, const RowSet& rows, uint32_t* ids);

void truncate_values(ValueStore& store, uint32_t end_id);

// ---- dictionary.cc ----

// Keeps, builds or drops the cache for a batch of `array`, which need not have a dictionary.
// Returns false if an index may have another meaning than in the previous batch.
bool prepare_cache(const Call& call, Column& column, const tamis_array& array, uint64_t version);

void clear_cache(DictionaryCache& cache);

// Like map_values for all selected rows, but through the cache if the column has one.
tamis_status map_interned_column(const Call& call, const tamis_array& array, uint64_t column_index,
                                 const Block& block, uint32_t* ids);

// The block's integers, from `data`, or from a copy in `buffer` if they end within the padding.
inline const void* get_padded_values(const void* data, uint64_t width, const Block& block,
                                     void* buffer) {
  const uint8_t* values = static_cast<const uint8_t*>(data) + block.first_row * width;
  if (block.row_count % kRowMultiple == 0) return values;
  std::memset(static_cast<uint8_t*>(buffer) + (block.get_padded_count() - kRowMultiple) * width, 0,
              kRowMultiple * width);
  return std::memcpy(buffer, values, block.row_count * width);
}

}  // namespace tamis::key_table
