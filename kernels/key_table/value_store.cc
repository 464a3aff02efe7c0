#include "kernels/base/allocation.h"
#include "kernels/key_table/bytes.h"
#include "kernels/key_table/stores.h"

namespace tamis::key_table {
namespace {

using Entry = ValueStore::Entry;

// A store with fewer keys is in the L2 cache, where prefetching costs more than it saves.
constexpr uint32_t kMinPrefetchedCount = 4096;
constexpr uint64_t kPrefetchDistance = 12;

bool try_grow_entries(const Call& call, ValueStore& store, const Block& block) {
  const uint32_t capacity = get_next_capacity(store.index.capacity, block, call.error);
  if (capacity == 0) return false;
  auto* entries =
      reinterpret_cast<Entry*>(allocate(call.table.options.allocator, capacity * sizeof(Entry),
                                        "the values of a key table", call.error));
  const uint64_t slot_count = get_slot_count(capacity);
  uint32_t* slots = entries == nullptr ? nullptr : allocate_slots(call, slot_count);
  if (slots == nullptr) {
    deallocate(entries);
    return false;
  }
  const IdRange ids = store.index.ids;
  if (ids.get_count() != 0)
    std::memcpy(entries + ids.first, store.entries + ids.first, ids.get_count() * sizeof(Entry));
  deallocate(store.entries);
  store.entries = entries;
  store.index.capacity = capacity;
  reset_index(call, store.index, slots, slot_count);
  for (uint32_t id = ids.first; id < ids.end; id += kBlockRows) {
    uint32_t hashes[kBlockRows];
    const uint64_t count = std::min<uint64_t>(kBlockRows, ids.end - id);
    TAMIS_ROLLED
    for (uint64_t i = 0; i < count; ++i) hashes[i] = static_cast<uint32_t>(entries[id + i].header);
    call.table.probe_count += call.functions.index_hashes(store.index, hashes, id, count);
  }
  return true;
}

bool try_grow_bytes(const Call& call, ValueStore& store, uint64_t added_size) {
  const uint64_t capacity = std::max<uint64_t>(1024, 2 * store.byte_count + added_size);
  uint8_t* bytes = allocate(call.table.options.allocator, capacity + ValueStore::kPadding,
                            "the strings of a key table", call.error);
  if (bytes == nullptr) return false;
  if (store.byte_count != 0) std::memcpy(bytes, store.bytes, store.byte_count);
  deallocate(store.bytes);
  store.bytes = bytes;
  store.byte_capacity = capacity;
  return true;
}

// The rows of a block, ordered so that the branches on the size of a value are predictable. For
// strings of varying length, the mispredictions would cost as much as everything else.
struct RowOrder {
  uint64_t count;
  uint64_t byte_count;
  uint16_t rows[kBlockRows];

  std::span<const uint16_t> get_rows() const { return {rows, count}; }
};

// Sizes of one class take the same branches in hash_bytes and are_bytes_equal.
constexpr uint64_t kSizeClassCount = 16;
constexpr auto kSizeClasses = [] {
  std::array<uint8_t, 16 * (kSizeClassCount - 3)> classes{};
  for (size_t size = 1; size < classes.size(); ++size)
    classes[size] = static_cast<uint8_t>((size >= 4) + (size > 8) + (size >= 16) + (size - 1) / 16);
  return classes;
}();

void order_rows(const StringSpan* values, const RowSet& rows, RowOrder& order) {
  uint16_t ascending_rows[kBlockRows];
  uint64_t count = 0;
  uint64_t byte_count = 0;
  for (const uint64_t row : rows) {
    ascending_rows[count++] = static_cast<uint16_t>(row);
    const StringSpan value = values[row];
    __builtin_prefetch(value.data);
    byte_count += value.size;
  }
  order.count = count;
  order.byte_count = byte_count;
  if (count < kSizeClassCount || byte_count == count * values[ascending_rows[0]].size) {
    std::memcpy(order.rows, ascending_rows, count * sizeof *order.rows);
    return;
  }
  uint8_t classes[kBlockRows];
  uint32_t starts[kSizeClassCount + 1] = {};
  TAMIS_ROLLED
  for (uint64_t i = 0; i < count; ++i)
    classes[i] =
        kSizeClasses[std::min<uint64_t>(values[ascending_rows[i]].size, kSizeClasses.size() - 1)];
  TAMIS_ROLLED
  for (uint64_t i = 0; i < count; ++i) ++starts[classes[i] + 1];
  TAMIS_ROLLED
  for (uint64_t c = 1; c < kSizeClassCount; ++c) starts[c] += starts[c - 1];
  TAMIS_ROLLED
  for (uint64_t i = 0; i < count; ++i) order.rows[starts[classes[i]]++] = ascending_rows[i];
}

void hash_values(HashSeed seed, const StringSpan* values, const RowOrder& order, uint32_t* hashes) {
  const uint32_t mask = seed.mask & ~ValueStore::kNullFlag;
  TAMIS_ROLLED
  for (const uint64_t row : order.get_rows()) {
    const StringSpan value = values[row];
    // The values of the next block usually follow those of this one.
    prefetch(reinterpret_cast<uintptr_t>(value.data) + order.byte_count);
    hashes[row] =
        value.data == nullptr
            ? ValueStore::kNullFlag
            : static_cast<uint32_t>(hash_bytes(value.data, value.size, seed.state, seed.secret)) &
                  mask;
  }
}

// Leaves in probe.pending the rows whose candidate is another value.
void verify_values(const ValueStore& store, const StringSpan* values, const RowOrder& order,
                   Probe& probe) {
  const Entry* entries = store.entries + store.index.ids.first;
  const uint8_t* bytes = store.bytes;
  const uint32_t* ids = probe.ids;
  const uint32_t* hashes = probe.hashes;
  const bool is_prefetching = store.index.ids.get_count() >= kMinPrefetchedCount;
  RowSet misses{};
  TAMIS_ROLLED
  for (uint64_t i = 0; i < order.count; ++i) {
    if (is_prefetching && i + 2 * kPrefetchDistance < order.count) {
      __builtin_prefetch(entries + ids[order.rows[i + 2 * kPrefetchDistance]]);
      const Entry later = entries[ids[order.rows[i + kPrefetchDistance]]];
      __builtin_prefetch(bytes + later.offset);
      prefetch(reinterpret_cast<uintptr_t>(bytes) + later.offset + later.get_size() - 1);
    }
    const uint64_t row = order.rows[i];
    const Entry entry = entries[ids[row]];
    const StringSpan value = values[row];
    if (entry.header != ValueStore::make_header(value.size, hashes[row]) ||
        !are_bytes_equal(bytes + entry.offset, value.data, value.size)) {
      misses.add_row(row);
    }
  }
  probe.pending = misses;
}

}  // namespace

tamis_status map_values(const Call& call, const tamis_array& array, uint64_t column_index,
                        const Block& block, const RowSet& rows, uint32_t* ids) {
  ValueStore& store = get_columns(call.table)[column_index].values;
  const StringSpan* values = call.scratch.values.spans;
  const tamis_status status =
      load_values(array, column_index, block.first_row, rows, call.scratch.values, call.error);
  if (status != TAMIS_OK) return status;
  if (store.index.slots == nullptr && !call.is_inserting) {
    std::memset(ids, 0xFF, block.row_count * sizeof *ids);
    return TAMIS_OK;
  }
  if (store.index.slots == nullptr && !try_grow_entries(call, store, block)) return TAMIS_NO_MEMORY;

  RowOrder order;
  order_rows(values, rows, order);
  if (order.count != block.get_padded_count())
    std::memset(call.scratch.hashes, 0, block.get_padded_count() * sizeof(uint32_t));
  hash_values(call.table.seed, values, order, call.scratch.hashes);
  const uint64_t max_count =
      is_general(call.table) ? call.table.options.max_group_count : UINT32_MAX;
  for (;;) {
    Probe probe = start_probe(call, store.index, block, rows, max_count, ids);
    if (needs_first_pass(store.index, probe)) {
      call.functions.find_candidates(store.index, store.entries, sizeof(Entry), probe);
      verify_values(store, values, order, probe);
    }
    const uint64_t stop_row = call.functions.resolve_values(store, values, probe);
    finish_probe(call, probe, store.index);
    if (stop_row == kBlockRows) return TAMIS_OK;
    if (store.index.ids.get_count() == max_count)
      return fail_group_limit(call, block.first_row + stop_row);
    // Each growth repeats the search of the block.
    const uint64_t added_size =
        block.known_key_count != 0 ? order.byte_count : values[stop_row].size;
    const bool has_grown = store.index.ids.end == store.index.capacity
                               ? try_grow_entries(call, store, block)
                               : try_grow_bytes(call, store, added_size);
    if (!has_grown) return TAMIS_NO_MEMORY;
  }
}

void truncate_values(ValueStore& store, uint32_t end_id) {
  TAMIS_ROLLED
  while (store.index.ids.end > end_id) {
    const uint32_t id = --store.index.ids.end;
    remove_id(store.index, static_cast<uint32_t>(store.entries[id].header), id);
    store.byte_count = store.entries[id].offset;
  }
}

}  // namespace tamis::key_table
