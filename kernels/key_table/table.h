// The state of a key table.
//
// Each column is converted to lanes: its value, or, if the column is interned, the id of its value
// in a ValueStore. The lanes are packed into words, which a WordStore maps to the group id. If the
// only column is interned, the ids of its values are the group ids, and the WordStore is unused.
#pragma once

#include <cstdint>

#include "kernels/base/array.h"
#include "kernels/key_table/api.h"
#include "kernels/key_table/values.h"
#include "kernels/key_table/variants.h"

namespace tamis::key_table {

// The ids of the entries of a column's current dictionary, as a direct index that is filled lazily.
struct DictionaryCache {
  uint32_t* slots;  // For a null index, then for each entry, and at least one that stays empty.
  uint64_t slot_count;
  uint64_t version;
  uint64_t entry_count;
  uint64_t row_count;          // Of all batches with this dictionary.
  uint64_t version_row_count;  // Of those with this version.
  uint8_t* snapshot;           // Null, or the bytes by which it is recognised in another version.
  uint64_t snapshot_size;
};

// The absolute ids of keys, as a direct index by the digits of all columns that is filled lazily.
struct TupleCache {
  uint32_t* slots;  // Null, or slot_count and one that stays empty.
  uint32_t slot_count;
  uint32_t failed_block_count;  // Consecutive blocks that saved little work, and added few keys.
  uint32_t skipped_block_count;
  // The rows since the digits were chosen that the cache and the table have mapped.
  uint64_t hit_count;
  uint64_t miss_count;
  uint64_t min_miss_count;  // Before they are chosen again.
  // Two arrays of kBlockRows after the slots. In Scratch they would exceed the stack limit.
  uint32_t* row_positions;
  uint32_t* miss_ids;
};

struct KeyCache;

struct Column {
  tamis_key_type type;  // A string has the type TAMIS_LARGE_BINARY and the width 0.
  bool is_interned;
  bool needs_interning;
  Field fields[kFieldCount];
  Field new_fields[kFieldCount];  // Equal to `fields`, except while a block does not fit them.
  ValueStore values;
  uint32_t checkpoint_id;  // values.index.ids.end before the current call.
  DictionaryCache cache;
  DigitMapping digits;
};

}  // namespace tamis::key_table

// The columns follow it in the same allocation.
struct tamis_key_table {
  tamis_key_table_options options;
  tamis::key_table::HashSeed seed;
  uint64_t column_count;
  tamis::key_table::WordStore words;
  tamis::key_table::TupleCache tuples;
  tamis::key_table::KeyCache* key_cache;
  bool is_key_cache_disabled;  // Until the table is cleared.
  uint32_t checkpoint_id;
  uint64_t bit_count;     // Of all fields.
  uint64_t* block_words;  // The packed keys of a block, if they have more than one word.
  uint64_t row_count;     // Passed to insert so far.
  uint64_t repacked_key_count;
  uint64_t min_compaction_id;
  uint64_t probe_count;
};

namespace tamis::key_table {

using Table = tamis_key_table;

inline std::span<Column> get_columns(Table& table) {
  return {reinterpret_cast<Column*>(&table + 1), table.column_count};
}

inline std::span<const Column> get_columns(const Table& table) {
  return {reinterpret_cast<const Column*>(&table + 1), table.column_count};
}

inline bool is_general(const Table& table) {
  return table.column_count == 1 && get_columns(table)[0].is_interned;
}

inline IdRange get_group_ids(const Table& table) {
  return is_general(table) ? get_columns(table)[0].values.index.ids : table.words.index.ids;
}

// The form in which Column::type holds a type.
inline tamis_key_type normalize_type(tamis_type type, uint32_t width) {
  if (is_string(type)) return {TAMIS_LARGE_BINARY, 0};
  if (type == TAMIS_FIXED_BINARY) return {type, width};
  if (type == TAMIS_NULL) return {type, 0};
  return {type, type == TAMIS_BOOLEAN ? 1 : static_cast<uint32_t>(get_byte_width(type))};
}

struct alignas(kCacheLine) Scratch {
  uint64_t lanes[kBlockRows];
  uint64_t words[kBlockRows];
  uint32_t hashes[kBlockRows];
  uint32_t positions[kBlockRows];
  uint32_t entry_ids[kBlockRows];
  uint32_t value_ids[kBlockRows];
  uint32_t group_ids[kBlockRows];
  Values values;
};

// One insertion or lookup.
struct Call {
  Table& table;
  const FunctionTable& functions;
  Scratch& scratch;
  bool is_inserting;
  tamis_error* error;

  // For an allocation whose failure is no error.
  Call discard_errors() const { return {table, functions, scratch, is_inserting, nullptr}; }

  uint64_t* get_block_words() const {
    return table.block_words == nullptr ? scratch.words : table.block_words;
  }
};

// Allocates a table whose columns have only their types left to set, before clear_table.
Table* allocate_table(const tamis_key_table_options& options, uint64_t column_count,
                      tamis_error* error);

// Removes all groups, and releases all memory but the table's own. Interned columns remain so.
void clear_table(Table& table);

uint64_t count_bytes(const Table& table);

// Checks the columns of `batch`, and their types unless `table` is null.
tamis_status check_batch(const Table* table, const tamis_key_batch* batch, tamis_error* error);

// TAMIS_INVALID unless `actual`, which is element `index` of the parameter `name`, is `expected`.
tamis_status check_type(tamis_key_type actual, tamis_key_type expected, const char* name,
                        uint64_t index, tamis_error* error);

}  // namespace tamis::key_table
