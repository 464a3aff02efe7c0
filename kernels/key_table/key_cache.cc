#include "kernels/key_table/key_cache.h"

#include <array>
#include <bit>
#include <cstddef>
#include <utility>

#include "kernels/base/allocation.h"
#include "kernels/key_table/hash.h"
#include "kernels/key_table/lanes.h"

namespace tamis::key_table {
namespace {

using StringChunk = simd::portable::U64Vector;

// A shorter block does not pay for clearing the slots.
constexpr uint64_t kMinKeyCacheRows = 256;

// For fewer integers, the cache would take several times the memory of their table.
constexpr uint64_t kMinCachedIntegerCount = 8;

// Unless a string has this size, packing is as fast on Zen 3, or faster.
constexpr uint64_t kMinLongSize = 24;

constexpr uint64_t kMaxCachedSize = 128;
constexpr uint64_t kCachedByteCapacity = 16 << 10;
constexpr uint64_t kCompareStep = 2 * sizeof(StringChunk);

// From byte kMaxCachedSize - n on, the mask of a string of n bytes.
constexpr auto kStringMasks = [] {
  std::array<uint8_t, 2 * kMaxCachedSize> masks{};
  for (uint64_t i = 0; i < kMaxCachedSize; ++i) masks[i] = UINT8_MAX;
  return masks;
}();

TAMIS_INLINE uint8_t* get_cached_bytes(KeyCache& cache, uint64_t entry) {
  return reinterpret_cast<uint8_t*>(&cache + 1) + cache.byte_offsets[entry];
}

// It needs no seed, since keys that collide too often only disable the cache.
TAMIS_INLINE uint64_t compute_slot(uint64_t word) {
  return word * kGoldenRatio >> (64 - KeyCache::kSlotBits);
}

// `first` and `last` are up to 8 bytes from each end, extended with zeros.
TAMIS_INLINE uint64_t compute_string_slot(uint64_t first, uint64_t last) {
  return compute_slot(first ^ std::rotl(last, 29));
}

// These two remove from cache.misses the rows whose key is in the slot that its hash selects. Each
// key takes the same branches, unless it is a miss.
void find_integers(KeyCache& cache, const tamis_array& array, const Block& block, uint32_t* ids) {
  const uint8_t* keys = static_cast<const uint8_t*>(array.data) + 8 * block.first_row;
  const uint64_t count = block.row_count & -8;
  TAMIS_ROLLED
  for (uint64_t first = 0; first < count; first += 8, keys += 64) {
    prefetch(reinterpret_cast<uintptr_t>(keys) + 8 * kBlockRows);
    uint32_t bits = 0;
    TAMIS_UNROLL
    for (uint64_t i = 8; i-- > 0;) {
      const auto key = load<uint64_t>(keys, i);
      const uint64_t entry = cache.slots[compute_slot(key)];
      bits = hide_value(2 * bits + (cache.words[entry] != key ? 1 : 0));
      ids[first + i] = cache.ids[entry];
    }
    cache.misses.get_bytes()[first / 8] &= static_cast<uint8_t>(bits);
  }
}

// Nonzero if the strings differ in the kCompareStep bytes from `offset` on, within `mask`.
TAMIS_INLINE StringChunk find_differences(const uint8_t* a, const uint8_t* b, const uint8_t* mask,
                                          uint64_t offset) {
  const auto compare_half = [&](uint64_t half) {
    return (load<StringChunk>(a + offset, half) ^ load<StringChunk>(b + offset, half)) &
           load<StringChunk>(mask + offset, half);
  };
  return compare_half(0) | compare_half(1);
}

template <class Offset>
void find_strings(KeyCache& cache, const tamis_array& array, const Block& block, uint32_t* ids) {
  const uint64_t read_size = cache.read_size;
  if (array.byte_count < read_size) return;
  const uint64_t max_begin = array.byte_count - read_size;
  const auto* bytes = static_cast<const uint8_t*>(array.bytes);
  const uint8_t* offsets =
      static_cast<const uint8_t*>(array.data) + block.first_row * sizeof(Offset);
  const uint8_t* masks_end = hide_value(kStringMasks.data() + kMaxCachedSize);
  // The strings of the next block usually follow those of this one.
  const uint64_t block_size = static_cast<uint64_t>(load<Offset>(offsets, block.row_count)) -
                              static_cast<uint64_t>(load<Offset>(offsets));
  TAMIS_ROLLED
  for (uint64_t first = 0; first < block.row_count; first += 64) {
    uint64_t& misses = cache.misses.words[first / 64];
    const uint8_t* word_offsets = hide_value(offsets + first * sizeof(Offset));
    uint32_t* word_ids = hide_value(ids + first);
    TAMIS_ROLLED
    for (uint64_t bits = std::exchange(misses, 0); bits != 0; bits &= bits - 1) {
      const uint64_t row = count_trailing_zeros(bits);
      const auto begin = static_cast<uint64_t>(load<Offset>(word_offsets, row));
      const uint64_t size = static_cast<uint64_t>(load<Offset>(word_offsets, row + 1)) - begin;
      if (begin > max_begin || size > read_size) [[unlikely]] {
        misses |= bits & -bits;
        continue;
      }
      const uint8_t* data = bytes + begin;
      prefetch(reinterpret_cast<uintptr_t>(data) + block_size);
      const uint8_t* mask = masks_end - size;
      const uint64_t last_offset = select<uint64_t>(size > 8, size - 8, 0);
      const uint64_t entry = cache.slots[compute_string_slot(
          load<uint64_t>(data) & load<uint64_t>(mask),
          load<uint64_t>(data + last_offset) & load<uint64_t>(mask))];
      const uint8_t* cached = get_cached_bytes(cache, entry);
      StringChunk differences = find_differences(cached, data, mask, 0);
      TAMIS_ROLLED
      for (uint64_t offset = kCompareStep; offset != read_size; offset += kCompareStep)
        differences |= find_differences(cached, data, mask, offset);
      if (cache.words[entry] != size || (differences[0] | differences[1]) != 0) [[unlikely]] {
        misses |= bits & -bits;
      }
      word_ids[row] = cache.ids[entry];
    }
  }
}

// Returns the entry of a key, which it adds if it is new, or 0 if the cache cannot take it. An
// integer has an empty `string`.
TAMIS_INLINE uint64_t find_or_add_key(KeyCache& cache, uint64_t slot, uint64_t word,
                                      StringSpan string) {
  uint32_t displacement = 0;
  TAMIS_ROLLED
  for (; cache.slots[slot] != 0; slot = (slot + 1) % std::size(cache.slots), ++displacement) {
    const uint64_t entry = cache.slots[slot];
    if (cache.words[entry] == word &&
        (string.size == 0 ||
         std::memcmp(get_cached_bytes(cache, entry), string.data, string.size) == 0))
      return entry;
  }
  cache.displacement_sum += displacement;
  if (cache.key_count == KeyCache::kMaxKeyCount ||
      cache.displacement_sum > 2 + cache.key_count / 8 || string.size > kMaxCachedSize ||
      cache.byte_count + string.size > kCachedByteCapacity)
    return 0;
  const uint64_t entry = ++cache.key_count;
  cache.slots[slot] = static_cast<uint8_t>(entry);
  cache.words[entry] = word;
  cache.byte_offsets[entry] = static_cast<uint16_t>(cache.byte_count);
  if (string.size != 0) {
    std::memcpy(get_cached_bytes(cache, entry), string.data, string.size);
    std::memset(get_cached_bytes(cache, entry) + string.size, 0, kMaxCachedSize);
    const auto size = static_cast<uint32_t>(string.size);
    cache.byte_count += size;
    cache.read_size =
        std::max<uint32_t>(cache.read_size, (size + kCompareStep - 1) & -kCompareStep);
  }
  return entry;
}

TAMIS_INLINE uint64_t find_or_add_string(KeyCache& cache, const tamis_array& array, uint64_t row) {
  StringSpan string;
  if (!try_load_string(array, row, string)) return 0;
  const uint64_t word_size = std::min<uint64_t>(string.size, 8);
  const uint64_t first = load_short_string(string.data, word_size).low;
  const uint64_t last = string.size > 8 ? load<uint64_t>(string.data + string.size - 8) : first;
  return find_or_add_key(cache, compute_string_slot(first, last), string.size, string);
}

// Gives each miss its entry. Returns false if one is invalid, or the cache cannot take it.
template <bool kHasStrings>
bool try_resolve_misses(KeyCache& cache, const tamis_array& shared_array, const Block& block,
                        uint32_t* entries) {
  tamis_array array = shared_array;
  // Which lets the compiler drop the code for views.
  if (kHasStrings && array.type != TAMIS_BINARY) array.type = TAMIS_LARGE_BINARY;
  const uint64_t first_row = block.first_row;
  uint64_t key_count = cache.key_count;
  for (const uint64_t row : cache.misses) {
    uint64_t entry = 0;
    if constexpr (kHasStrings) {
      entry = find_or_add_string(cache, array, first_row + row);
    } else {
      const auto key = load<uint64_t>(array.data, first_row + row);
      entry = find_or_add_key(cache, compute_slot(key), key, {});
    }
    entries[row] = static_cast<uint32_t>(entry);
    if (entry - 1 < key_count) continue;
    if (entry == 0) return false;
    key_count = entry;
    cache.new_rows.add_row(row);
  }
  return true;
}

void add_null_rows(const Call& call, const RowSet& valid, const Block& block, uint32_t* ids) {
  KeyCache& cache = *call.table.key_cache;
  call.functions.fill_other_rows(
      valid, cache.has_null ? cache.ids[KeyCache::kNullEntry] : KeyCache::kNullEntry,
      block.get_padded_count(), ids);
  if (cache.has_null) return;
  const RowSet nulls = block.selected - valid;
  cache.misses = cache.misses | nulls;
  for (const uint64_t row : nulls) {
    cache.new_rows.add_row(row);
    cache.has_null = true;
    break;
  }
}

// Looks at the stored keys, or if there are none, at the block.
bool has_long_strings(const Call& call, const tamis_array& array, const Block& block) {
  const Column& column = get_columns(call.table)[0];
  if (column.is_interned) return true;
  if (get_group_ids(call.table).get_count() != 0)
    return !column.fields[get_string_lane_count(kMinLongSize) - 1].is_constant(0);
  const void* offsets =
      static_cast<const uint8_t*>(array.data) + block.first_row * get_element_width(array);
  return call.functions.find_length_range(array.type, offsets, block.row_count & -kRowMultiple)
             .max >= kMinLongSize;
}

// Returns null if the cache does not suit the table or the block.
KeyCache* prepare_key_cache(const Call& call, const tamis_array& array, const Block& block) {
  Table& table = call.table;
  const bool has_strings = has_offsets(array.type);
  const tamis_key_type type = get_columns(table)[0].type;
  const bool has_integers = type.width == 8 && has_integer_lane(type);
  if (array.dictionary != nullptr || (!has_strings && !has_integers)) return nullptr;
  const IdRange ids = get_group_ids(table);
  // Vector loops search a direct index of integers faster.
  const uint64_t count = ids.get_count();
  const bool suits_integers =
      !table.words.is_direct && (count == 0 || count >= kMinCachedIntegerCount);
  const bool is_useful = count <= KeyCache::kMaxKeyCount && (has_strings || suits_integers);
  if (table.key_cache != nullptr && (!is_useful || table.key_cache->first_id != ids.first))
    clear_key_cache(table);
  if (table.key_cache != nullptr || !is_useful || block.row_count < kMinKeyCacheRows)
    return table.key_cache;
  if (has_strings && !has_long_strings(call, array, block)) return nullptr;
  const uint64_t size = sizeof(KeyCache) + (has_strings ? kCachedByteCapacity + kMaxCachedSize : 0);
  auto* cache = reinterpret_cast<KeyCache*>(allocate(table.options.allocator, size, "", nullptr));
  if (cache == nullptr) return nullptr;
  std::memset(cache, 0, offsetof(KeyCache, words));
  if (has_strings) std::memset(cache + 1, 0, kMaxCachedSize);
  cache->first_id = ids.first;
  cache->read_size = kCompareStep;
  return table.key_cache = cache;
}

}  // namespace

void clear_key_cache(Table& table) {
  deallocate(table.key_cache);
  table.key_cache = nullptr;
}

bool try_find_keys(const Call& call, const tamis_array* arrays, const Block& block, uint32_t* ids) {
  Table& table = call.table;
  if (table.column_count != 1 || table.is_key_cache_disabled || !call.is_inserting) return false;
  const tamis_array& array = arrays[0];
  KeyCache* cache = prepare_key_cache(call, array, block);
  if (cache == nullptr) return false;
  const RowSet valid =
      intersect_rows(block.selected, array.validity, block.first_row, block.row_count);
  cache->misses = valid;
  cache->new_rows = {};
  const bool has_strings = has_offsets(array.type);
  if (cache->key_count != 0) {
    const auto find_offset_strings =
        array.type == TAMIS_BINARY ? find_strings<int32_t> : find_strings<int64_t>;
    (has_strings ? find_offset_strings : find_integers)(*cache, array, block, ids);
  }
  if (!(has_strings ? try_resolve_misses<true> : try_resolve_misses<false>)(*cache, array, block,
                                                                            ids)) {
    clear_key_cache(table);
    table.is_key_cache_disabled = true;
    return false;
  }
  if (array.validity.data != nullptr) add_null_rows(call, valid, block, ids);
  table.probe_count += block.row_count;
  return true;
}

void add_key_ids(KeyCache& cache, uint64_t first_row, uint32_t* ids) {
  for (const uint64_t row : cache.new_rows) cache.ids[ids[row]] = cache.new_ids[row - first_row];
  for (const uint64_t row : cache.misses) ids[row] = cache.ids[ids[row]];
  if (cache.key_count == 0) return;
  cache.words[0] = cache.words[1];
  cache.byte_offsets[0] = cache.byte_offsets[1];
  cache.ids[0] = cache.ids[1];
}

}  // namespace tamis::key_table
