#include <bit>

#include "kernels/base/allocation.h"
#include "kernels/key_table/stores.h"

namespace tamis::key_table {
namespace {

// The share of keys that overflow their bucket, and so need the second pass, is 0.2% at a load of
// 3/8 and 2.4% at 5/8.
constexpr uint64_t get_capacity(uint64_t slot_count) {
  return slot_count / 8 * (slot_count <= kMaxSmallSlotCount ? 3 : 5);
}

}  // namespace

uint64_t get_slot_count(uint32_t capacity) {
  const uint64_t slot_count = std::bit_ceil(uint64_t{capacity});
  return get_capacity(slot_count) < capacity ? 2 * slot_count : slot_count;
}

uint32_t get_next_capacity(uint32_t capacity, const Block& block, tamis_error* error) {
  // Each growth repeats the search of the block.
  if (capacity == 0) return get_capacity(block.known_key_count <= get_capacity(64) ? 64 : 1024);
  const uint64_t slot_count = get_slot_count(capacity);
  if (slot_count > UINT32_MAX) {
    fail(error, TAMIS_NO_MEMORY, "the table holds %" PRIu32 " keys, including emitted ones",
         capacity);
    return 0;
  }
  return static_cast<uint32_t>(
      get_capacity(slot_count * (slot_count < kMaxSmallSlotCount ? 4 : 2)));
}

// It may take up to 16 bytes for each key of the capacity. It may also take up to 1 MiB, once
// initialising it costs at most a cache line for each row so far.
uint64_t get_max_direct_slots(const Table& table, uint32_t capacity) {
  return std::max(4 * uint64_t{capacity}, 16 * std::min<uint64_t>(table.row_count, 1 << 14));
}

uint32_t* allocate_slots(const Call& call, uint64_t slot_count) {
  return reinterpret_cast<uint32_t*>(allocate(call.table.options.allocator,
                                              pad_slot_count(slot_count) * sizeof(uint32_t),
                                              "the index of a key table", call.error));
}

// The first slot of the padding is the position of every value outside the range of a direct index.
void reset_index(const Call& call, Index& index, uint32_t* slots, uint64_t slot_count) {
  if (slots != index.slots) deallocate(index.slots);
  index.slots = slots;
  index.slot_mask = static_cast<uint32_t>(slot_count - 1);
  std::memset(slots, 0xFF, pad_slot_count(slot_count) * sizeof(uint32_t));
  call.table.probe_count += slot_count / kBucketSlots;
}

void remove_id(const Index& index, uint32_t hash, uint32_t id) {
  uint32_t position = index.get_bucket(hash);
  TAMIS_ROLLED
  while (index.slots[position] != (index.get_tag(hash) | id))
    position = (position + 1) & index.slot_mask;
  index.slots[position] = kEmptySlot;
}

Probe start_probe(const Call& call, const Index& index, const Block& block, const RowSet& rows,
                  uint64_t max_count, uint32_t* ids) {
  call.table.probe_count += block.row_count;
  const uint64_t max_end = std::min<uint64_t>(index.capacity, index.ids.first + max_count);
  return {block.get_padded_count(),
          call.scratch.hashes,
          ids,
          rows,
          call.is_inserting,
          index.ids.end,
          static_cast<uint32_t>(max_end),
          0,
          {{reinterpret_cast<uintptr_t>(ids), reinterpret_cast<uintptr_t>(ids)}}};
}

RowSet find_positions(const Call& call, const DirectIndex& index,
                      std::span<const tamis_array> arrays, const Block& block, uint32_t* positions,
                      uint32_t* ids) {
  call.table.probe_count += block.row_count;
  if (index.ids.get_count() == 0) return block.selected;
  // Reading the block has requested the next one.
  const auto get_later_address = [&](const tamis_array& array) {
    return reinterpret_cast<uintptr_t>(array.data) +
           (block.first_row + 2 * kBlockRows) * get_element_width(array);
  };
  const uintptr_t address = get_later_address(arrays.front());
  const LaterInput later_input{
      {address, arrays.size() > 1 ? get_later_address(arrays.back()) : address + 4 * kBlockRows}};
  Probe probe{
      block.get_padded_count(), positions, ids, block.selected, false, 0, 0, 0, later_input};
  call.functions.find_direct(index, probe);
  return probe.pending;
}

void finish_probe(const Call& call, const Probe& probe, Index& index) {
  call.table.probe_count += probe.probe_count;
  index.recent_new_count = index.ids.end - probe.initial_end;
}

void compute_column_positions(const Call& call, const PositionMapping& mapping,
                              const tamis_array& array, tamis_type type, const Block& block,
                              uint32_t* positions) {
  const void* values =
      get_padded_values(array.data, get_element_width(array), block, call.scratch.lanes);
  call.functions.compute_positions(mapping, {type, values}, block.get_padded_count(), positions);
  clear_null_positions(call, array, block, positions);
}

void clear_null_positions(const Call& call, const tamis_array& array, const Block& block,
                          uint32_t* positions) {
  if (array.validity.data == nullptr) return;
  call.functions.fill_other_rows(read_row_set(array.validity, block.first_row, block.row_count), 0,
                                 block.get_padded_count(), positions);
}

tamis_status fail_group_limit(const Call& call, uint64_t row) {
  return fail_at(call.error, TAMIS_OVERFLOW, row,
                 "a new key would exceed max_group_count (%" PRIu64 ")",
                 call.table.options.max_group_count);
}

}  // namespace tamis::key_table
