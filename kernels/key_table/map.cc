#include "kernels/key_table/map.h"

#include "kernels/key_table/key_cache.h"
#include "kernels/key_table/stores.h"
#include "kernels/key_table/tuple_cache.h"

namespace tamis::key_table {
namespace {

// Whether the values of the only column, less their base, are positions in a direct index.
bool can_index_values(const Table& table, const tamis_array* arrays) {
  if (table.column_count != 1 || !table.words.is_direct) return false;
  const Column& column = get_columns(table)[0];
  const Field& validity = column.fields[kValidityField];
  return arrays[0].dictionary == nullptr && has_integer_lane(column.type) &&
         column.fields[0].shift == 0 &&
         (validity.bit_count == 1 ||
          (validity.is_constant(1) && arrays[0].validity.data == nullptr));
}

// Skips the packing of such a column. Returns false if a selected row has a new key.
bool try_index_values(const Call& call, const tamis_array& array, const Block& block,
                      uint32_t* ids) {
  const Column& column = get_columns(call.table)[0];
  const Field& field = column.fields[0];
  const uint32_t value_count = uint32_t{1} << field.bit_count;
  const PositionMapping mapping{field.base, value_count,
                                column.fields[kValidityField].bit_count * value_count};
  uint32_t* positions = call.scratch.positions;
  compute_column_positions(call, mapping, array, get_lane_type(column.type), block, positions);
  return find_positions(call, call.table.words.get_direct_index(), {&array, 1}, block, positions,
                        ids)
      .is_empty();
}

// Leaves in `rows`, which starts as block.selected, those whose ids it has set.
[[gnu::noinline]] tamis_status map_uncached_block(const Call& call, const tamis_array* arrays,
                                                  const Block& block, RowSet& rows, uint32_t* ids) {
  if (is_general(call.table)) return map_interned_column(call, arrays[0], 0, block, ids);
  if (call.table.words.index.recent_new_count == 0 && can_index_values(call.table, arrays) &&
      try_index_values(call, arrays[0], block, ids)) {
    return TAMIS_OK;
  }
  const tamis_status status = encode_block(call, arrays, block, rows);
  return status == TAMIS_OK ? map_words(call, block, rows, ids) : status;
}

// The shortest part of `block`, in multiples of 64 rows, that has all of `rows`, which it selects.
Block trim_block(const Block& block, const RowSet& rows) {
  uint64_t first_word = 0;
  uint64_t end_word = kBlockWords;
  while (rows.words[first_word] == 0) ++first_word;
  while (rows.words[end_word - 1] == 0) --end_word;
  Block part{block.first_row + 64 * first_word,
             std::min(block.row_count, 64 * end_word) - 64 * first_word,
             {},
             false};
  std::copy(rows.words + first_word, rows.words + end_word, part.selected.words);
  return part;
}

// Follows try_find_keys.
tamis_status map_new_keys(const Call& call, const tamis_array* arrays, const Block& block,
                          uint32_t* ids) {
  KeyCache& cache = *call.table.key_cache;
  uint64_t first_row = 0;
  if (!cache.new_rows.is_empty()) {
    Block part = trim_block(block, cache.new_rows);
    part.known_key_count = static_cast<uint32_t>(part.selected.get_count());
    RowSet rows = part.selected;
    if (const tamis_status status = map_uncached_block(call, arrays, part, rows, cache.new_ids))
      return status;
    first_row = part.first_row - block.first_row;
  }
  add_key_ids(cache, first_row, ids);
  return TAMIS_OK;
}

tamis_status map_and_cache_rows(const Call& call, const tamis_array* arrays, const Block& block,
                                const RowSet& misses, bool are_distinct, uint32_t* ids) {
  Block part = trim_block(block, misses);
  if (are_distinct) part.known_key_count = static_cast<uint32_t>(misses.get_count());
  uint32_t* part_ids = call.table.tuples.miss_ids;
  RowSet rows = part.selected;
  if (const tamis_status status = map_uncached_block(call, arrays, part, rows, part_ids))
    return status;
  if (!call.is_inserting)
    call.functions.fill_other_rows(rows, TAMIS_NO_GROUP, part.get_padded_count(), part_ids);
  add_tuples(call, block, part, part_ids, ids);
  return TAMIS_OK;
}

// The first of `misses`, if a miss in their last word has the same key, and otherwise no row. Such
// a run is the usual miss of sorted keys, and a second search of the cache finds it faster than the
// table.
RowSet find_run_start(const TupleCache& cache, const RowSet& misses) {
  const Block part = trim_block({0, kBlockRows, {}, false}, misses);
  const auto get_first_row = [&](uint64_t word) {
    return part.first_row + 64 * word + count_trailing_zeros(part.selected.words[word]);
  };
  const uint64_t last_word = part.row_count / 64 - 1;
  const uint32_t position = cache.row_positions[get_first_row(0)];
  RowSet start{};
  if (last_word != 0 && position != cache.slot_count &&
      position == cache.row_positions[get_first_row(last_word)])
    start.add_row(get_first_row(0));
  return start;
}

// The first of `misses` with each position in a small cache, and all that have no position.
RowSet find_first_rows(const TupleCache& cache, const RowSet& misses) {
  const uint32_t* positions = cache.row_positions;
  const uint32_t slot_count = cache.slot_count;
  bool has_appeared[kMaxSmallIndexSlots + 1] = {};
  RowSet rows{};
  for (const uint64_t row : misses) {
    if (has_appeared[positions[row]]) continue;
    has_appeared[positions[row]] = positions[row] != slot_count;
    rows.add_row(row);
  }
  return rows;
}

tamis_status map_misses(const Call& call, const tamis_array* arrays, const Block& block,
                        RowSet misses, uint32_t* ids) {
  const TupleCache& cache = call.table.tuples;
  const bool is_first_block =
      call.table.words.index.ids.get_count() == 0 && cache.slot_count <= kMaxSmallIndexSlots;
  if (const RowSet start = (is_first_block ? find_first_rows : find_run_start)(cache, misses);
      call.is_inserting && !start.is_empty()) {
    if (const tamis_status status =
            map_and_cache_rows(call, arrays, block, start, is_first_block, ids))
      return status;
    misses = find_cached_ids(call, arrays, block, ids);
  }
  return misses.is_empty() ? TAMIS_OK : map_and_cache_rows(call, arrays, block, misses, false, ids);
}

tamis_status map_block(const Call& call, const tamis_array* arrays, const Block& block,
                       uint32_t* ids) {
  RowSet rows = block.selected;
  if (rows.is_empty()) {
    std::memset(ids, 0xFF, block.row_count * sizeof *ids);
    return TAMIS_OK;
  }
  if (try_find_flags(call, arrays, block, ids)) return TAMIS_OK;
  tamis_status status = TAMIS_OK;
  if (RowSet misses; !try_find_tuples(call, arrays, block, ids, misses)) {
    status = try_find_keys(call, arrays, block, ids)
                 ? map_new_keys(call, arrays, block, ids)
                 : map_uncached_block(call, arrays, block, rows, ids);
  } else if (!misses.is_empty()) {
    status = map_misses(call, arrays, block, misses, ids);
  }
  if (status == TAMIS_OK && !(block.is_dense && call.is_inserting))
    call.functions.fill_other_rows(rows, TAMIS_NO_GROUP, block.get_padded_count(), ids);
  return status;
}

void clear_caches(Table& table) {
  clear_tuple_cache(table.tuples);
  clear_key_cache(table);
  for (Column& column : get_columns(table)) clear_cache(column.cache);
}

}  // namespace

void set_checkpoint(Table& table) {
  table.checkpoint_id = table.words.index.ids.end;
  for (Column& column : get_columns(table)) column.checkpoint_id = column.values.index.ids.end;
}

[[gnu::noinline]] tamis_status map_batch(Table& table, const tamis_key_batch& batch,
                                         bool is_inserting, void* ids, tamis_error* error) {
  Scratch scratch;
  const Call call{table, cpu::select_functions(kVariants), scratch, is_inserting, error};
  if (is_inserting) {
    table.row_count += batch.length;
    try_direct_index(call);
  }
  const std::span columns = get_columns(table);
  for (uint64_t c = 0; c < columns.size(); ++c) {
    const uint64_t version =
        batch.dictionary_versions == nullptr ? 0 : load<uint64_t>(batch.dictionary_versions, c);
    if (columns[c].is_interned && !prepare_cache(call, columns[c], batch.columns[c], version))
      clear_tuple_cache(table.tuples);
  }

  const bool is_aligned =
      ids != nullptr && reinterpret_cast<uintptr_t>(ids) % sizeof(uint32_t) == 0;
  tamis_status status = TAMIS_OK;

  for (uint64_t row = 0; row < batch.length && status == TAMIS_OK; row += kBlockRows) {
    const Block block = make_block(batch.mask, row, batch.length);
    const bool is_buffered = !is_aligned || block.row_count % kRowMultiple != 0;

    status = map_block(call, batch.columns, block,
                       is_buffered ? scratch.group_ids : static_cast<uint32_t*>(ids) + row);

    if (is_buffered && ids != nullptr) {
      std::memcpy(static_cast<uint8_t*>(ids) + row * sizeof(uint32_t), scratch.group_ids,
                  block.row_count * sizeof(uint32_t));
    }
  }

  // A failure may leave pending slots in a cache.
  if (status != TAMIS_OK) clear_caches(table);
  return status;
}

void roll_back(Table& table) {
  clear_caches(table);
  truncate_words(table, table.checkpoint_id);
  for (Column& column : get_columns(table)) {
    truncate_values(column.values, column.checkpoint_id);
    std::memcpy(column.new_fields, column.fields, sizeof column.fields);
  }
}

}  // namespace tamis::key_table
