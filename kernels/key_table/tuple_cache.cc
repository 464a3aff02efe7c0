#include "kernels/key_table/tuple_cache.h"

#include "kernels/base/allocation.h"
#include "kernels/key_table/hash.h"
#include "kernels/key_table/lanes.h"
#include "kernels/key_table/layout.h"
#include "kernels/key_table/stores.h"

namespace tamis::key_table {
namespace {

using simd::portable::U8x16;

// A position and a digit are added in 32 bits.
constexpr uint64_t kMaxTupleCount = uint64_t{1} << 30;

constexpr uint64_t kSlotsPerRow = kCacheLine / sizeof(uint32_t);

// Of equally likely keys, 1 in 400 has then not appeared, so most blocks will have no miss.
constexpr uint64_t kMinRowsPerKey = 6;

// Input on which the cache always fails, such as ascending keys, then tries one block in 16.
constexpr uint32_t kMaxSkippedBlockCount = 15;

// A flag has a radix of at least 2, so no more fit in a small index.
constexpr uint64_t kMaxFlagColumnCount = 8;

// Of each byte of the first two lanes: the length, and then the bytes of the code.
struct ByteBounds {
  U8x16 min;
  U8x16 max;
};

// Numbers the codes within `bounds`, with the last byte as the least significant.
bool try_number_codes(const ByteBounds& bounds, uint64_t max_count, DigitMapping& mapping) {
  const uint32_t length = bounds.min[0];
  if (length != bounds.max[0] || length > kMaxCodeLength) return false;
  uint64_t count = 1;
  TAMIS_ROLLED
  for (uint32_t c = kCodeChunkCount; c-- > 0;) {
    CodeChunk& chunk = mapping.chunks[c];
    chunk.weight = static_cast<uint32_t>(count);
    uint32_t pair_radix = 1;
    TAMIS_ROLLED
    for (uint32_t i = 4; i-- > 0;) {
      const uint32_t position = 4 * c + i;
      if (i % 2 == 1) {
        chunk.pair_weights[i / 2] = static_cast<uint16_t>(pair_radix);
        pair_radix = 1;
      }
      chunk.byte_ranges[i] = UINT8_MAX;
      if (position >= length) continue;
      chunk.min_bytes[i] = bounds.min[position + 1];
      chunk.byte_ranges[i] = bounds.max[position + 1] - bounds.min[position + 1];
      chunk.byte_weights[i] = static_cast<uint8_t>(pair_radix);
      const uint32_t radix = chunk.byte_ranges[i] + 1;
      pair_radix *= radix;
      count *= radix;
      if (radix > kMaxByteRadix || count > max_count) return false;
    }
  }
  mapping.value_count = static_cast<uint32_t>(count);
  mapping.code_length = length;
  return true;
}

// Unpacks the first two lanes of `count` stored keys to scratch.lanes and scratch.words. Returns
// the keys that are not null.
RowSet unpack_first_lanes(const Call& call, const Column& column, uint64_t first_id,
                          uint64_t count) {
  const uint64_t word_count = call.table.words.word_count;
  const uint64_t* keys = call.table.words.keys + first_id * word_count;
  const RowSet valid =
      unpack_validity(call.functions, column, keys, word_count, count, call.scratch.lanes);
  call.functions.unpack_field(column.fields[0], keys, word_count, pad_row_count(count),
                              call.scratch.lanes);
  call.functions.unpack_field(column.fields[1], keys, word_count, pad_row_count(count),
                              call.scratch.words);
  call.table.probe_count += count;
  return valid;
}

// Numbers the codes whose bytes are within the ranges of the stored keys.
bool try_plan_codes(const Call& call, const Column& column, uint64_t max_count,
                    DigitMapping& mapping) {
  const IdRange ids = call.table.words.index.ids;
  ByteBounds bounds{~U8x16{}, {}};
  bool has_codes = false;
  for (uint64_t id = ids.first; id < ids.end; id += kBlockRows) {
    const RowSet valid = unpack_first_lanes(call, column, id, std::min(kBlockRows, ids.end - id));
    if (valid.is_empty()) continue;
    for (const uint64_t i : valid) {
      const auto bytes = simd::portable::as<U8x16>(
          simd::portable::U64Vector{call.scratch.lanes[i], call.scratch.words[i]});
      bounds = {bytes < bounds.min ? bytes : bounds.min, bytes > bounds.max ? bytes : bounds.max};
    }
    has_codes = try_number_codes(bounds, max_count, mapping);
    if (!has_codes) break;
  }
  return has_codes;
}

// Integers alone have the table's direct index, and one dictionary has its own cache.
bool needs_cache(const Table& table) {
  return !is_general(table) && std::ranges::any_of(get_columns(table), [](const Column& column) {
    return column.is_interned || is_string(column.type.type);
  });
}

bool has_digits(const Column& column, const tamis_array& array) {
  if (array.dictionary != nullptr || column.is_interned)
    return array.dictionary != nullptr && column.is_interned;
  return is_string(array.type) || has_integer_lane(column.type);
}

// Returns false if the column has more than `max_count` possible values.
bool try_plan_digits(const Call& call, const Column& column, const tamis_array& array,
                     uint64_t max_count, DigitMapping& mapping) {
  if (!has_digits(column, array)) return false;
  if (is_string(array.type)) return try_plan_codes(call, column, max_count, mapping);
  const Field& field = column.fields[0];
  const uint64_t count =
      column.is_interned ? array.dictionary->length : std::min(field.get_window(), max_count) + 1;
  mapping.base = column.is_interned ? 0 : field.base;
  mapping.value_count = static_cast<uint32_t>(count);
  return count <= max_count;
}

// Sets tuples.row_positions from try_set_digits(column_index, digits), unless that fails.
bool try_combine_digits(const Call& call, uint64_t padded_count, auto try_set_digits) {
  uint32_t* positions = call.table.tuples.row_positions;
  uint32_t* digits = call.scratch.positions;
  uint32_t limit = 1;
  for (uint64_t c = 0; c < call.table.column_count; ++c) {
    if (!try_set_digits(c, c == 0 ? positions : digits)) return false;
    const uint32_t radix = get_columns(call.table)[c].digits.get_radix();
    limit *= radix;
    if (c != 0) call.functions.append_digits(digits, radix, limit, padded_count, positions);
  }
  return true;
}

// Returns false for a dictionary, whose indices the stored keys do not have.
bool try_compute_stored_digits(const Call& call, const Column& column, uint64_t first_id,
                               uint64_t count, uint32_t* digits) {
  if (column.is_interned) return false;
  Scratch& scratch = call.scratch;
  const DigitMapping& mapping = column.digits;
  const uint64_t padded_count = pad_row_count(count);
  const RowSet valid = unpack_first_lanes(call, column, first_id, count);
  if (is_string(column.type.type)) {
    auto* codes = reinterpret_cast<uint8_t*>(&scratch.values);
    TAMIS_ROLLED
    for (uint64_t i = 0; i < padded_count; ++i) {
      store(codes + i * mapping.code_length, 0,
            WordPair{scratch.lanes[i] >> 8 | scratch.words[i] << 56, scratch.words[i] >> 8});
    }
    call.functions.compute_code_digits(mapping, {TAMIS_BINARY, nullptr, codes, true}, padded_count,
                                       digits);
  } else {
    call.functions.compute_positions({mapping.base, mapping.value_count, 1},
                                     {TAMIS_INT64, scratch.lanes}, padded_count, digits);
  }
  call.functions.fill_other_rows(valid, 0, padded_count, digits);
  return true;
}

// Otherwise nearly every block would have a miss, until there have been six rows for each key. The
// digits have just been chosen, so they number every stored key.
void add_stored_keys(const Call& call) {
  const IdRange ids = call.table.words.index.ids;
  uint32_t* slots = call.table.tuples.slots;
  for (uint64_t id = ids.first; id < ids.end; id += kBlockRows) {
    const uint64_t count = std::min(kBlockRows, ids.end - id);
    const auto try_set_digits = [&](uint64_t c, uint32_t* digits) {
      return try_compute_stored_digits(call, get_columns(call.table)[c], id, count, digits);
    };
    if (!try_combine_digits(call, pad_row_count(count), try_set_digits)) return;
    TAMIS_ROLLED
    for (uint64_t i = 0; i < count; ++i)
      slots[call.table.tuples.row_positions[i]] = static_cast<uint32_t>(id + i);
  }
}

// Keeps the cache if its digits would be the same. Initialising it costs at most a cache line for
// each of `row_count` rows.
void plan_cache(const Call& call, const tamis_array* arrays, uint64_t row_count) {
  Table& table = call.table;
  TupleCache& cache = table.tuples;
  const uint64_t max_count =
      std::min({get_max_direct_slots(table, table.words.index.capacity),
                kSlotsPerRow * row_count + cache.slot_count, kMaxTupleCount});
  uint64_t slot_count = 1;
  for (uint64_t c = 0; c < table.column_count; ++c) {
    Column& column = get_columns(table)[c];
    DigitMapping mapping{};
    if (!try_plan_digits(call, column, arrays[c], max_count / slot_count, mapping))
      return clear_tuple_cache(cache);
    slot_count *= mapping.get_radix();
    if (slot_count > max_count) return clear_tuple_cache(cache);
    if (std::memcmp(&mapping, &column.digits, sizeof mapping) != 0) clear_tuple_cache(cache);
    column.digits = mapping;
  }
  if (cache.slots != nullptr) return;
  const uint64_t padded_count = pad_slot_count(slot_count);
  cache.slots = allocate_slots(call.discard_errors(), padded_count + 2 * kBlockRows);
  if (cache.slots == nullptr) return;
  cache.row_positions = cache.slots + padded_count;
  cache.miss_ids = cache.row_positions + kBlockRows;
  cache.slot_count = static_cast<uint32_t>(slot_count);
  cache.failed_block_count = cache.skipped_block_count = 0;
  std::memset(cache.slots, 0xFF, padded_count * sizeof *cache.slots);
  table.probe_count += slot_count / kBucketSlots;
  add_stored_keys(call);
}

// The rows that the table has mapped itself pay for reading its keys. Unless the cache has mapped
// enough to pay for that too, the next attempt waits twice as long.
void plan_cache_if_due(const Call& call, const tamis_array* arrays, const Block& block) {
  TupleCache& cache = call.table.tuples;
  const uint64_t group_count = call.table.words.index.ids.get_count();
  if (group_count == 0) {
    // The digits of dictionaries need no stored key, so a small cache can take the first block.
    if (call.is_inserting && block.row_count == kBlockRows &&
        std::ranges::all_of(get_columns(call.table), &Column::is_interned))
      plan_cache(call, arrays, kMaxSmallIndexSlots / kSlotsPerRow);
    return;
  }
  if (cache.miss_count < std::max(cache.min_miss_count, kMinRowsPerKey * group_count)) return;
  plan_cache(call, arrays, cache.miss_count + cache.hit_count);
  cache.min_miss_count =
      cache.hit_count >= kMinRowsPerKey * group_count ? kBlockRows : 2 * cache.miss_count;
  cache.miss_count = cache.hit_count = 0;
}

// Returns how many of the first rows it has converted.
uint64_t compute_string_digits(const Call& call, const DigitMapping& mapping,
                               const tamis_array& array, const Block& block, uint32_t* digits) {
  const uint32_t length = mapping.code_length;
  uint64_t count = block.row_count & -kRowMultiple;
  CodeSource source{
      array.type,
      static_cast<const uint8_t*>(array.data) + block.first_row * get_element_width(array),
      static_cast<const uint8_t*>(array.bytes), false};
  if (has_offsets(array.type)) {
    const CheckedOffsets offsets = check_offsets(call.functions, array, block, kMaxCodeLength + 1);
    count = offsets.row_count;
    source.has_same_lengths = offsets.lengths.min == length && offsets.lengths.max == length;
    if (source.has_same_lengths) source.bytes = offsets.first_string;
  } else if (length > StringView::kMaxInlineLength) {
    return 0;
  }
  if (source.has_same_lengths && length == 1) {
    call.functions.compute_positions({mapping.chunks[0].min_bytes[0], mapping.value_count, 1},
                                     {TAMIS_UINT8, source.bytes}, count, digits);
  } else {
    call.functions.compute_code_digits(mapping, source, count, digits);
  }
  return count;
}

bool try_compute_digits(const Call& call, const Column& column, const tamis_array& array,
                        const Block& block, uint32_t* digits) {
  if (!has_digits(column, array)) return false;
  const DigitMapping& mapping = column.digits;
  if (!is_string(array.type)) {
    compute_column_positions(call, {mapping.base, mapping.value_count, 1}, array,
                             column.is_interned ? array.type : get_lane_type(column.type), block,
                             digits);
    return true;
  }
  const uint64_t count = compute_string_digits(call, mapping, array, block, digits);
  if (count == 0) return false;
  TAMIS_ROLLED
  for (uint64_t row = count; row < block.get_padded_count(); ++row)
    digits[row] = mapping.get_radix();
  clear_null_positions(call, array, block, digits);
  return true;
}

DirectIndex get_index(const Table& table) {
  return {table.tuples.slots, table.tuples.slot_count, table.words.index.ids};
}

// Returns false unless the block can consist of flags without nulls.
bool try_describe_flags(const Column& column, const tamis_array& array, const Block& block,
                        FlagColumn& flags) {
  const DigitMapping& mapping = column.digits;
  if (mapping.code_length != 1 || array.dictionary != nullptr || array.validity.data != nullptr)
    return false;
  flags = {static_cast<const uint8_t*>(array.data) + block.first_row * get_element_width(array),
           nullptr,
           array.type,
           mapping.chunks[0].min_bytes[0] * 0x01010101U,
           mapping.value_count * 0x01010101U,
           mapping.get_radix() * 0x00010001U};
  if (array.type == TAMIS_BINARY_VIEW) return true;
  const uint64_t begin = load_index(get_offset_type(array.type), flags.data, 0);
  const uint64_t max_end =
      std::min<uint64_t>(array.byte_count, array.type == TAMIS_BINARY ? INT32_MAX : INT64_MAX);
  if (begin > max_end || block.row_count > max_end - begin) return false;
  flags.bytes = static_cast<const uint8_t*>(array.bytes) + begin;
  return true;
}

}  // namespace

bool try_find_flags(const Call& call, const tamis_array* arrays, const Block& block,
                    uint32_t* ids) {
  Table& table = call.table;
  const DirectIndex index = get_index(table);
  if (index.slots == nullptr || !index.is_small(block.row_count) ||
      table.column_count > kMaxFlagColumnCount)
    return false;
  FlagColumn columns[kMaxFlagColumnCount];
  for (uint64_t c = 0; c < table.column_count; ++c) {
    if (!try_describe_flags(get_columns(table)[c], arrays[c], block, columns[c])) return false;
  }
  if (!call.functions.try_find_flags(index, {columns, table.column_count}, block, ids))
    return false;
  table.probe_count += block.row_count;
  table.tuples.hit_count += block.row_count;
  return true;
}

void clear_tuple_cache(TupleCache& cache) {
  deallocate(cache.slots);
  cache.slots = nullptr;
  cache.slot_count = 0;
}

bool try_find_tuples(const Call& call, const tamis_array* arrays, const Block& block, uint32_t* ids,
                     RowSet& misses) {
  Table& table = call.table;
  if (!needs_cache(table)) return false;
  plan_cache_if_due(call, arrays, block);
  TupleCache& cache = table.tuples;
  const bool is_skipped = cache.skipped_block_count + 1 < cache.failed_block_count;
  cache.skipped_block_count = is_skipped ? cache.skipped_block_count + 1 : 0;
  const auto try_set_digits = [&](uint64_t c, uint32_t* digits) {
    return try_compute_digits(call, get_columns(table)[c], arrays[c], block, digits);
  };
  if (cache.slots == nullptr || is_skipped ||
      !try_combine_digits(call, block.get_padded_count(), try_set_digits)) {
    cache.miss_count += block.row_count;
    return false;
  }
  misses = find_cached_ids(call, arrays, block, ids);
  return true;
}

RowSet find_cached_ids(const Call& call, const tamis_array* arrays, const Block& block,
                       uint32_t* ids) {
  TupleCache& cache = call.table.tuples;
  const RowSet misses =
      find_positions(call, get_index(call.table), {arrays, call.table.column_count}, block,
                     cache.row_positions, ids);
  if (misses.is_empty()) {
    cache.hit_count += block.row_count;
    cache.failed_block_count = 0;
  }
  return misses;
}

void add_tuples(const Call& call, const Block& block, const Block& part, const uint32_t* part_ids,
                uint32_t* ids) {
  TupleCache& cache = call.table.tuples;
  uint32_t* slots = cache.slots;
  const uint32_t slot_count = cache.slot_count;
  const uint32_t first_id = call.table.words.index.ids.first;
  const uint64_t first_row = part.first_row - block.first_row;
  const uint32_t* positions = cache.row_positions + first_row;
  uint64_t added_count = 0;
  uint32_t previous_position = slot_count;
  for (const uint64_t i : part.selected) {
    const uint32_t id = ids[first_row + i] = part_ids[i];
    const uint32_t position = positions[i];
    if (position == previous_position || position == slot_count || id == TAMIS_NO_GROUP) continue;
    added_count += slots[position] != first_id + id ? 1 : 0;
    slots[position] = first_id + id;
    previous_position = position;
  }
  const uint64_t miss_count = part.selected.get_count();
  cache.miss_count += part.row_count;
  const bool has_failed = added_count == 0
                              ? 4 * part.row_count > block.row_count
                              : 2 * miss_count > block.row_count && 8 * added_count < miss_count;
  cache.failed_block_count =
      has_failed ? std::min(cache.failed_block_count, kMaxSkippedBlockCount) + 1 : 0;
}

}  // namespace tamis::key_table
