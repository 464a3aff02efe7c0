#include "kernels/base/allocation.h"
#include "kernels/key_table/stores.h"

namespace tamis::key_table {
namespace {

bool prefers_direct_index(const Table& table, uint32_t capacity, uint64_t bit_count) {
  return bit_count < 32 && uint64_t{1} << bit_count <= get_max_direct_slots(table, capacity);
}

// Calls visit(hashes, first_id, count) for blocks of the stored keys from `first_id` on.
void hash_stored_keys(const Table& table, uint32_t first_id, auto visit) {
  const WordStore& store = table.words;
  uint32_t hashes[kBlockRows];
  for (uint32_t id = first_id; id < store.index.ids.end; id += kBlockRows) {
    const uint64_t count = std::min<uint64_t>(kBlockRows, store.index.ids.end - id);
    const KeyWords keys{store.keys + id * store.word_count, store.word_count, store.word_count, 1};
    cpu::select_functions(kVariants).hash_words(table.seed, keys, pad_row_count(count), hashes);
    visit(hashes, id, count);
  }
}

bool try_resize_words(const Call& call, uint32_t capacity) {
  WordStore& store = call.table.words;
  WordBuffers buffers;
  if (!try_allocate_words(call, capacity, store.word_count, call.table.bit_count, buffers))
    return false;
  const IdRange ids = store.index.ids;
  if (buffers.keys != store.keys) {
    if (ids.get_count() != 0) {
      const uint64_t first_word = ids.first * store.word_count;
      std::memcpy(buffers.keys + first_word, store.keys + first_word,
                  ids.get_count() * store.word_count * sizeof(uint64_t));
    }
    deallocate(store.keys);
    store.keys = buffers.keys;
  }
  store.index.capacity = capacity;
  if (buffers.slots != store.index.slots || buffers.is_direct != store.is_direct)
    commit_words(call, buffers);
  return true;
}

// If 3/4 of the rows have new keys, there are about four times as many keys as have been seen. Then
// skipping a capacity saves two thirds of the copying and rehashing.
bool try_grow_words(const Call& call, const Block& block, bool has_mostly_new_keys) {
  const uint32_t capacity = get_next_capacity(call.table.words.index.capacity, block, call.error);
  if (capacity == 0) return false;
  if (has_mostly_new_keys && capacity > kMaxSmallSlotCount &&
      capacity < call.table.options.max_group_count &&
      try_resize_words(call.discard_errors(), 2 * capacity)) {
    return true;
  }
  return try_resize_words(call, capacity);
}

uint64_t resolve_direct(WordStore& store, const uint64_t* words, Probe& probe) {
  uint32_t* slots = store.index.slots;
  uint64_t* keys = store.keys;
  uint32_t* ids = probe.ids;
  const uint32_t max_end = probe.is_inserting ? probe.max_end : store.index.ids.end;
  IdRange range = store.index.ids;
  uint64_t stop_row = kBlockRows;
  for (const uint64_t row : probe.pending) {
    const uint64_t key = words[row];
    uint32_t id = slots[key] - range.first;
    if (id >= range.get_count()) {
      if (range.end == max_end) [[unlikely]] {
        ids[row] = TAMIS_NO_GROUP;
        if (!probe.is_inserting) continue;
        stop_row = row;
        break;
      }
      id = range.get_count();
      keys[range.end] = key;
      slots[key] = range.end++;
    }
    ids[row] = id;
  }
  store.index.ids = range;
  return stop_row;
}

// Gives each row of `repeats` the id of the row before it.
void fill_repeats(const RowSet& repeats, uint64_t count, uint32_t* ids) {
  uint32_t id = 0;
  TAMIS_ROLLED
  for (uint64_t first = 0; first < count; first += kRowMultiple) {
    const auto bits = load<uint16_t>(repeats.get_bytes(), first / kRowMultiple);
    if (bits == UINT16_MAX) {
      std::fill_n(ids + first, kRowMultiple, id);
      continue;
    }
    TAMIS_UNROLL
    for (uint64_t i = 0; i < kRowMultiple; ++i)
      ids[first + i] = id = select((bits >> i & 1) != 0, id, hide_value(ids[first + i]));
  }
}

// The rows of `pending` that repeat the key of a pending row before them, if a sample of the hashes
// shows that the keys come in runs, as in sorted input.
RowSet find_runs(const Call& call, const Probe& probe) {
  uint64_t repeat_count = 0;
  for (uint64_t i = 1; i < kRowMultiple; ++i)
    repeat_count += probe.hashes[i] == probe.hashes[i - 1] ? 1 : 0;
  if (repeat_count < kRowMultiple * 3 / 4) return {};
  RowSet repeats =
      probe.pending & call.functions.find_repeats(call.get_block_words(),
                                                  call.table.words.word_count, probe.row_count);
  for (uint64_t i = 0; i < kBlockWords; ++i)
    repeats.words[i] &=
        probe.pending.words[i] << 1 | (i == 0 ? 0 : probe.pending.words[i - 1] >> 63);
  return repeats;
}

// Returns the row of a new key that exceeds a capacity, or else kBlockRows.
uint64_t probe_words(const Call& call, Probe& probe) {
  WordStore& store = call.table.words;
  const FunctionTable& functions = call.functions;
  const uint64_t* words = call.get_block_words();
  if (store.is_direct) {
    if (store.index.ids.get_count() == 0) return resolve_direct(store, words, probe);
    functions.compute_positions({0, UINT32_MAX, 0}, {TAMIS_UINT64, words}, probe.row_count,
                                probe.hashes);
    functions.find_direct(store.get_direct_index(), probe);
    return probe.pending.is_empty() ? kBlockRows : resolve_direct(store, words, probe);
  }
  functions.hash_words(call.table.seed, {words, store.word_count, 1, kBlockRows}, probe.row_count,
                       probe.hashes);
  const RowSet repeats = find_runs(call, probe);
  const bool has_runs = !repeats.is_empty();
  if (has_runs) probe.pending = probe.pending - repeats;
  if (needs_first_pass(store.index, probe)) {
    functions.find_candidates(store.index, store.keys, store.word_count * sizeof(uint64_t), probe);
    functions.verify_words(store, words, probe);
  }
  const uint64_t stop_row =
      probe.pending.is_empty() ? kBlockRows : functions.resolve_words(store, words, probe);
  if (has_runs && stop_row == kBlockRows) fill_repeats(repeats, probe.row_count, probe.ids);
  return stop_row;
}

}  // namespace

bool try_allocate_words(const Call& call, uint32_t capacity, uint64_t word_count,
                        uint64_t bit_count, WordBuffers& buffers) {
  const WordStore& store = call.table.words;
  const bool is_direct = prefers_direct_index(call.table, capacity, bit_count);
  const uint64_t slot_count = is_direct ? uint64_t{1} << bit_count : get_slot_count(capacity);
  buffers = {store.keys, store.index.slots, slot_count, is_direct};
  if (capacity != store.index.capacity || word_count != store.word_count) {
    buffers.keys = reinterpret_cast<uint64_t*>(allocate(
        call.table.options.allocator, (capacity + kRowMultiple) * word_count * sizeof(uint64_t),
        "the keys of a key table", call.error));
    if (buffers.keys == nullptr) return false;
  }
  if (store.index.slots == nullptr || slot_count != store.index.slot_mask + uint64_t{1})
    buffers.slots = allocate_slots(call, slot_count);
  if (buffers.slots == nullptr && buffers.keys != store.keys) deallocate(buffers.keys);
  return buffers.slots != nullptr;
}

void commit_words(const Call& call, const WordBuffers& buffers) {
  WordStore& store = call.table.words;
  if (buffers.keys != store.keys) deallocate(store.keys);
  store.keys = buffers.keys;
  store.is_direct = buffers.is_direct;
  reset_index(call, store.index, buffers.slots, buffers.slot_count);
  const IdRange ids = store.index.ids;
  if (store.is_direct) {
    TAMIS_ROLLED
    for (uint32_t id = ids.first; id < ids.end; ++id) buffers.slots[buffers.keys[id]] = id;
    call.table.probe_count += ids.get_count();
    return;
  }
  hash_stored_keys(call.table, ids.first, [&](const uint32_t* hashes, uint32_t id, uint64_t count) {
    call.table.probe_count += call.functions.index_hashes(store.index, hashes, id, count);
  });
}

void try_direct_index(const Call& call) {
  const Table& table = call.table;
  const uint32_t capacity = table.words.index.capacity;
  if (capacity != 0 && !table.words.is_direct &&
      prefers_direct_index(table, capacity, table.bit_count)) {
    try_resize_words(call.discard_errors(), capacity);
  }
}

tamis_status map_words(const Call& call, const Block& block, const RowSet& rows, uint32_t* ids) {
  Index& index = call.table.words.index;
  const uint64_t max_count = call.table.options.max_group_count;
  const uint64_t previous_new_count = index.recent_new_count;
  for (;;) {
    if (index.slots != nullptr) {
      Probe probe = start_probe(call, index, block, rows, max_count, ids);
      const uint64_t stop_row = probe_words(call, probe);
      finish_probe(call, probe, index);
      if (stop_row == kBlockRows) return TAMIS_OK;
      if (index.ids.get_count() == max_count)
        return fail_group_limit(call, block.first_row + stop_row);
    } else if (!call.is_inserting) {
      std::memset(ids, 0xFF, block.row_count * sizeof *ids);
      return TAMIS_OK;
    }
    if (!try_grow_words(call, block, 4 * previous_new_count > 3 * rows.get_count()))
      return TAMIS_NO_MEMORY;
  }
}

void truncate_words(Table& table, uint32_t end_id) {
  WordStore& store = table.words;
  if (store.is_direct) {
    TAMIS_ROLLED
    for (uint32_t id = end_id; id < store.index.ids.end; ++id)
      store.index.slots[store.keys[id]] = kEmptySlot;
  } else {
    hash_stored_keys(table, end_id, [&](const uint32_t* hashes, uint32_t id, uint64_t count) {
      TAMIS_ROLLED
      for (uint32_t i = 0; i < count; ++i) remove_id(store.index, hashes[i], id + i);
    });
  }
  store.index.ids.end = end_id;
}

}  // namespace tamis::key_table
