// Unifies the dictionaries of chunks, since an output has only one.
//
// Each entry of each dictionary gets an id, in order of first appearance. Equal flat values get
// the same id; nested values are not compared.

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/arrow/dictionary_keys.h"
#include "kernels/arrow/error_context.h"
#include "kernels/arrow/take.h"
#include "kernels/base/array.h"
#include "kernels/key_table/api.h"

namespace tamis::arrow {
namespace {

// NOLINTNEXTLINE(misc-no-recursion): validation bounds the depth
bool is_same_memory(const ArrowSchema& schema, const ArrowArray& a, const ArrowArray& b) {
  if (a.length != b.length || a.offset != b.offset || a.n_buffers != b.n_buffers ||
      (a.null_count == 0) != (b.null_count == 0)) {
    return false;
  }
  // Each export has its own list of the sizes of view data buffers.
  const int64_t buffer_count = a.n_buffers - (schema.format[0] == 'v' ? 1 : 0);
  for (int64_t i = 0; a.buffers != nullptr && b.buffers != nullptr && i < buffer_count; ++i) {
    if (a.buffers[i] != b.buffers[i]) return false;
  }
  for (int64_t i = 0; i < a.n_children; ++i) {
    if (!is_same_memory(*schema.children[i], *a.children[i], *b.children[i])) return false;
  }
  return a.dictionary == nullptr ||
         is_same_memory(*schema.dictionary, *a.dictionary, *b.dictionary);
}

bool repeats_dictionary(Chunks chunks, uint64_t chunk) {
  return chunk != 0 &&
         is_same_memory(*chunks[chunk].schema->dictionary, *chunks[chunk].array->dictionary,
                        *chunks[chunk - 1].array->dictionary);
}

bool has_one_dictionary(Chunks chunks) {
  for (uint64_t i = 1; i < chunks.size(); ++i) {
    if (!repeats_dictionary(chunks, i)) return false;
  }
  return true;
}

struct EntryIds {
  uint64_t* first_rows;  // for each id, its first row in the concatenated dictionaries
  uint32_t* entry_ids;   // for each entry of each dictionary that is not a repeat
  uint32_t* row_ids;     // for each output row
  uint64_t id_count;
};

// `table` is null for nested values.
tamis_status assign_ids(tamis_key_table* table, const InputColumn& dictionary, uint64_t first_row,
                        uint32_t* entry_ids, EntryIds* ids, tamis_error* error) {
  if (table != nullptr) {
    const tamis_array keys = describe_entries(dictionary);
    const tamis_key_batch batch = {&keys, 1, keys.length, {}, nullptr};
    if (const tamis_status status = tamis_key_table_insert(table, &batch, entry_ids, error))
      return add_error_context("dictionary", status, error);
  }
  TAMIS_ROLLED
  for (uint64_t i = 0; i < dictionary.length; ++i) {
    if (table == nullptr) entry_ids[i] = static_cast<uint32_t>(ids->id_count);
    if (entry_ids[i] == ids->id_count) ids->first_rows[ids->id_count++] = first_row + i;
  }
  return TAMIS_OK;
}

// The ids of a copy of the first dictionary do not ascend if it has duplicate entries.
bool keeps_order(std::span<const uint32_t> entry_ids, std::span<const uint32_t> first_ids) {
  return std::ranges::is_sorted(entry_ids) || std::ranges::equal(entry_ids, first_ids);
}

// Fills `ids`, but for row_ids, and describes the entry ids of each chunk in `id_chunks`.
tamis_status assign_all_ids(const TakeContext& context, Chunks chunks, Chunks dictionaries,
                            EntryIds* ids, tamis_array* id_chunks) {
  const bool is_ordered = (chunks.front().schema->flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0;
  tamis_key_table* table = nullptr;
  tamis_status status = TAMIS_OK;
  if (is_comparable(dictionaries.front())) {
    status = create_seeded_table(context.allocator, describe_entries(dictionaries.front()), &table,
                                 context.error);
  }
  uint32_t* entry_ids = ids->entry_ids;
  std::span<const uint32_t> first_ids;
  uint64_t first_row = 0;
  for (uint64_t i = 0; status == TAMIS_OK && i < chunks.size();
       first_row += dictionaries[i++].length) {
    if (repeats_dictionary(chunks, i)) {
      id_chunks[i] = id_chunks[i - 1];
      continue;
    }
    const uint64_t length = dictionaries[i].length;
    id_chunks[i] = {};
    id_chunks[i].type = TAMIS_UINT32;
    id_chunks[i].length = length;
    id_chunks[i].data = entry_ids;
    const bool is_first = ids->id_count == 0;
    status = assign_ids(table, dictionaries[i], first_row, entry_ids, ids, context.error);
    if (status == TAMIS_OK && is_ordered && !is_first && length != 0 &&
        (table == nullptr || !keeps_order({entry_ids, length}, first_ids))) {
      status = fail(context.error, TAMIS_UNSUPPORTED,
                    "the ordered dictionary of chunk %" PRIu64
                    " does not continue the order of the earlier ones",
                    i);
    }
    if (is_first) first_ids = {entry_ids, length};
    entry_ids += length;
  }
  tamis_key_table_destroy(table);
  return status;
}

// Renumbers the ids in order, without those that no row of `out` has.
void remove_unused_ids(const ArrowArray& out, EntryIds* ids) {
  const auto length = static_cast<uint64_t>(out.length);
  uint32_t* new_ids = ids->entry_ids;
  std::memset(new_ids, 0, ids->id_count * sizeof *new_ids);
  TAMIS_ROLLED
  for (uint64_t row = 0; row < length; ++row)
    new_ids[ids->row_ids[row]] |= is_set(get_output_validity(out), row) ? 1 : 0;
  uint32_t used_count = 0;
  TAMIS_ROLLED
  for (uint64_t id = 0; id < ids->id_count; ++id) {
    ids->first_rows[used_count] = ids->first_rows[id];
    used_count += std::exchange(new_ids[id], used_count);
  }
  TAMIS_ROLLED
  for (uint64_t row = 0; row < length; ++row) ids->row_ids[row] = new_ids[ids->row_ids[row]];
  ids->id_count = used_count;
}

bool has_equal_ids(const tamis_array* id_chunks, uint64_t chunk_count) {
  for (uint64_t i = 1; i < chunk_count; ++i) {
    const tamis_array& a = id_chunks[i - 1];
    const tamis_array& b = id_chunks[i];
    if (a.length != b.length ||
        (a.data != b.data && std::memcmp(a.data, b.data, 4 * a.length) != 0))
      return false;
  }
  return true;
}

// The resulting entries->indices borrow ids->first_rows.
tamis_status write_indices(const TakeContext& context, Chunks chunks, const tamis_indices& indices,
                           const ArrowArray& out, const tamis_array* id_chunks, TakeSource* entries,
                           EntryIds* ids) {
  tamis_indices rows;
  tamis_status status = tamis_take_dictionary_indices(
      describe_chunks(context, chunks), entries->chunk_lengths, &indices, get_output_validity(out),
      entries->scratch, &rows, context.error);
  if (status == TAMIS_OK) status = tamis_take_values(id_chunks, &rows, ids->row_ids, context.error);
  if (status != TAMIS_OK) return status;

  const tamis_type type = chunks.front().format.type;
  const auto exceeds_type = [&] {
    return ids->id_count != 0 && ids->id_count - 1 > get_max_value(type);
  };
  if (exceeds_type()) remove_unused_ids(out, ids);
  if (exceeds_type()) {
    return fail(context.error, TAMIS_OVERFLOW,
                "the taken rows have %" PRIu64
                " dictionary entries, which overflow indices of type %s",
                ids->id_count, get_type_name(type).text);
  }
  visit_integer(type, [&]<class T>(T) {
    using Index = std::make_unsigned_t<T>;
    TAMIS_ROLLED
    for (uint64_t row = 0; row < indices.length; ++row)
      store(get_mutable_buffer(out, 1), row, static_cast<Index>(ids->row_ids[row]));
  });
  return tamis_indices_init_chunked(&entries->indices, {TAMIS_UINT64, ids->first_rows, {}},
                                    ids->id_count, entries->chunk_lengths, chunks.size(),
                                    entries->scratch, context.error);
}

}  // namespace

// Kept out of the frame of the recursion.
[[gnu::noinline]] tamis_status unify_dictionaries(const TakeContext& context, Chunks chunks,
                                                  const tamis_indices& indices,
                                                  const ArrowArray& out, TakeSource** entries) {
  if (has_one_dictionary(chunks)) return TAMIS_OK;
  uint64_t entry_count = 0;
  for (uint64_t i = 0; i < chunks.size(); ++i) {
    if (repeats_dictionary(chunks, i)) continue;
    entry_count += static_cast<uint64_t>(chunks[i].array->dictionary->length);
    if (entry_count > TAMIS_MAX_KEY_GROUPS) {
      return fail(context.error, TAMIS_UNSUPPORTED,
                  "the dictionaries of chunks 0 to %" PRIu64 " have more than %" PRIu64 " entries",
                  i, TAMIS_MAX_KEY_GROUPS);
    }
  }
  // The first rows follow the scratch memory of the indices that borrow them.
  const uint64_t index_count = std::max(indices.length, entry_count);
  *entries = allocate_source(context, chunks.size(), index_count + entry_count);
  if (*entries == nullptr) return TAMIS_NO_MEMORY;
  for (uint64_t i = 0; i < chunks.size(); ++i) {
    (*entries)->chunks[i] = InputColumn::wrap(chunks[i].get_dictionary());
    (*entries)->chunk_lengths[i] = (*entries)->chunks[i].length;
  }
  uint8_t* cursor = allocate(context.allocator, 4 * (entry_count + indices.length),
                             "the dictionary ids", context.error);
  if (cursor == nullptr) return TAMIS_NO_MEMORY;
  uint8_t* scratch_end = (*entries)->scratch + tamis_take_scratch_size(index_count, chunks.size());
  EntryIds ids = {carve_span<uint64_t>(scratch_end, entry_count).data(),
                  carve_span<uint32_t>(cursor, entry_count).data(),
                  carve_span<uint32_t>(cursor, indices.length).data(), 0};
  tamis_array* id_chunks = context.descriptors + chunks.size();
  tamis_status status = assign_all_ids(context, chunks, (*entries)->chunks, &ids, id_chunks);
  if (status == TAMIS_OK && has_equal_ids(id_chunks, chunks.size())) {
    deallocate(std::exchange(*entries, nullptr));
  } else if (status == TAMIS_OK) {
    status = write_indices(context, chunks, indices, out, id_chunks, *entries, &ids);
  }
  deallocate(ids.entry_ids);
  return status;
}

}  // namespace tamis::arrow
