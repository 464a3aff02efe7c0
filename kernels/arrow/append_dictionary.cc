// Merges the dictionaries of the batches that are appended to one output.

#include "kernels/arrow/append.h"
#include "kernels/arrow/dictionary_keys.h"
#include "kernels/arrow/error_context.h"
#include "kernels/arrow/validation.h"
#include "kernels/base/array.h"
#include "kernels/take/api.h"

namespace tamis::arrow {
namespace {

// One call of merge_dictionary. Each step leaves its result in `ids` and `new_entries`.
struct DictionaryMerge {
  const AppendContext& context;
  const InputColumn& column;
  InputColumn dictionary;
  ArrowArray* out;
  uint32_t* ids;
  tamis_range* new_entries;
  uint64_t new_entry_count;

  tamis_status insert_keys(const tamis_array& keys, tamis_bits mask) const {
    const tamis_key_batch batch = {&keys, 1, keys.length, {mask, {}}, nullptr};
    return tamis_key_table_insert(get_growable(*out).dictionary_keys, &batch, ids, context.error);
  }

  // Appends new_entries to the output's dictionary.
  tamis_status append_entries() const {
    const uint64_t length = get_output_length(*out->dictionary) + new_entry_count;
    if (length != 0 && length - 1 > get_max_value(column.format.type)) {
      return fail(context.error, TAMIS_OVERFLOW,
                  "the output's dictionary.length (%" PRIu64
                  ") exceeds the range of its indices (%s)",
                  length, get_type_name(column.format.type).text);
    }
    tamis_selection entries;
    if (const tamis_status status = tamis_selection_init_ranges(
            &entries, new_entries, new_entry_count, dictionary.length, context.error)) {
      return status;
    }
    return append_column(context, dictionary, entries, out->dictionary);
  }
};

// Creates the key table, with the entries that the output has if `is_comparable`.
[[gnu::noinline]] tamis_status create_keys(const DictionaryMerge& merge) {
  const bool has_values = is_comparable(merge.dictionary);
  const tamis_array keys =
      has_values ? describe_entries(merge.dictionary) : describe_array(merge.column);
  const tamis_status status =
      create_seeded_table(merge.context.allocator, keys, &get_growable(*merge.out).dictionary_keys,
                          merge.context.error);
  if (status != TAMIS_OK || !has_values || get_output_length(*merge.out->dictionary) == 0) {
    return status;
  }
  return merge.insert_keys(
      describe_entries(InputColumn::wrap({merge.column.schema->dictionary, merge.out->dictionary})),
      {});
}

// Sets the id of every entry of the dictionary.
[[gnu::noinline]] tamis_status find_all_entries(DictionaryMerge& merge, bool is_ordered) {
  if (!is_comparable(merge.dictionary)) {
    return reject_format(merge.dictionary, TAMIS_UNSUPPORTED,
                         "a type without children or a dictionary, since it is ordered",
                         merge.context.error);
  }
  if (const tamis_status status = merge.insert_keys(describe_entries(merge.dictionary), {})) {
    return status;
  }
  const uint64_t old_length = get_output_length(*merge.out->dictionary);
  merge.new_entry_count = 0;
  for (uint64_t i = 0; i < merge.dictionary.length; ++i) {
    if (is_ordered && i != 0 && merge.ids[i] < merge.ids[i - 1]) {
      return fail_at(merge.context.error, TAMIS_UNSUPPORTED, i,
                     "entry %" PRIu64 " of an ordered dictionary must not precede entry %" PRIu64
                     " in the merged dictionary",
                     i, i - 1);
    }
    if (merge.ids[i] == old_length + merge.new_entry_count) {
      merge.new_entries[merge.new_entry_count++] = {i, i + 1};
    }
  }
  return TAMIS_OK;
}

// Calls `visit` with a zero of the unsigned type that is as wide as the indices.
template <class Visit>
TAMIS_INLINE void visit_index_width(const tamis_array& indices, Visit visit) {
  if (indices.width == 1) return visit(uint8_t{});
  if (indices.width == 2) return visit(uint16_t{});
  return indices.width == 4 ? visit(uint32_t{}) : visit(uint64_t{});
}

// Replaces each index with the id that find_all_entries gave its entry.
[[gnu::noinline]] tamis_status map_indices(const DictionaryMerge& merge, uint64_t length) {
  const tamis_array indices = describe_appended_rows(merge.column, *merge.out, length);
  const uint64_t entry_count = merge.dictionary.length;
  tamis_indices checked;
  const tamis_status status =
      tamis_indices_init(&checked, {indices.type, indices.data, indices.validity}, length,
                         entry_count, merge.context.error);
  if (status != TAMIS_OK || entry_count == 0) return status;
  void* data = const_cast<void*>(indices.data);
  const uint32_t* ids = merge.ids;
  visit_index_width(indices, [=]<class Index>(Index) {
    TAMIS_ROLLED
    for (uint64_t row = 0; row < length; ++row) {
      // The index of a null row may be out of range.
      const uint64_t entry = std::min<uint64_t>(load<Index>(data, row), entry_count - 1);
      store(data, row, static_cast<Index>(ids[entry]));
    }
  });
  return TAMIS_OK;
}

// Rewrites the indices, and finds the entries that they use for the first time.
template <class Index>
void rewrite_indices(DictionaryMerge& merge, const tamis_array& indices, uint64_t first_id,
                     uint64_t first_index) {
  void* data = const_cast<void*>(indices.data);
  const uint32_t* ids = merge.ids;
  uint64_t next_id = first_id;
  TAMIS_ROLLED
  for (uint64_t row = 0, length = indices.length; row < length; ++row) {
    const uint64_t id = ids[row];
    if (id == next_id) {
      const uint64_t entry = load_index(indices.type, data, row);
      merge.new_entries[next_id++ - first_id] = {entry, entry + 1};
    }
    store(data, row,
          static_cast<Index>(select<uint64_t>(id == TAMIS_NO_GROUP, 0, first_index + id)));
  }
  merge.new_entry_count = next_id - first_id;
}

// Entries with children are keyed by their index, so they are merged only within one batch.
[[gnu::noinline]] tamis_status find_used_entries(DictionaryMerge& merge, uint64_t row_count) {
  tamis_array indices = describe_appended_rows(merge.column, *merge.out, row_count);
  const bool has_values = is_comparable(merge.dictionary);
  tamis_array entries = {};
  if (has_values) {
    entries = describe_entries(merge.dictionary);
    indices.dictionary = &entries;
  }
  if (const tamis_status status = merge.insert_keys(indices, indices.validity)) return status;
  const uint64_t old_length = get_output_length(*merge.out->dictionary);
  visit_index_width(indices, [&]<class Index>(Index) {
    rewrite_indices<Index>(merge, indices, has_values ? old_length : 0,
                           has_values ? 0 : old_length);
  });
  return TAMIS_OK;
}

tamis_status merge_dictionary(const AppendContext& context, const InputColumn& column,
                              uint64_t row_count, ArrowArray* out) {
  DictionaryMerge merge = {context, column, InputColumn::wrap(column.get_dictionary()), out, {},
                           {},      0};
  const bool is_ordered = (column.schema->flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0;
  // Only all entries define an order. Otherwise merging all is faster if they are few, but unused
  // ones must not exhaust narrow indices.
  const bool merges_all =
      is_ordered || (is_comparable(merge.dictionary) && column.format.width >= 4 &&
                     merge.dictionary.length <= row_count);
  tamis_key_table*& keys = get_growable(*out).dictionary_keys;
  const uint64_t key_count = std::max({merges_all ? merge.dictionary.length : row_count,
                                       keys == nullptr ? get_output_length(*out->dictionary) : 0});
  const uint64_t scratch_size =
      get_buffer_size(key_count, sizeof(tamis_range) + sizeof(uint32_t)) / 8;
  uint8_t* scratch = allocate(context.allocator, scratch_size, "the dictionary ids", context.error);
  if (scratch == nullptr) return TAMIS_NO_MEMORY;
  merge.new_entries = reinterpret_cast<tamis_range*>(scratch);
  merge.ids = reinterpret_cast<uint32_t*>(merge.new_entries + key_count);

  tamis_status status = keys == nullptr ? create_keys(merge) : TAMIS_OK;
  if (status == TAMIS_OK) {
    status = merges_all ? find_all_entries(merge, is_ordered) : find_used_entries(merge, row_count);
  }
  if (status == TAMIS_OK) status = merge.append_entries();
  if (status == TAMIS_OK && merges_all) status = map_indices(merge, row_count);
  deallocate(scratch);
  if (!is_comparable(merge.dictionary)) {
    tamis_key_table_destroy(keys);
    keys = nullptr;
  }
  // An index out of range is a defect of the column.
  return status == TAMIS_OUT_OF_RANGE ? TAMIS_INVALID : status;
}

// Adds the path from `array` to the dictionary of `target`, if that is it or a descendant.
// NOLINTNEXTLINE(misc-no-recursion): validation bounds the depth
TAMIS_COLD bool try_add_path(const ArrowSchema& schema, const ArrowArray& array,
                             const ArrowArray* target, tamis_error* error) {
  if (array.release == nullptr) return false;
  if (&array == target || (array.dictionary != nullptr &&
                           try_add_path(*schema.dictionary, *array.dictionary, target, error))) {
    add_error_context("dictionary", TAMIS_INVALID, error);
    return true;
  }
  for (int64_t i = 0; i < array.n_children; ++i) {
    if (try_add_path(*schema.children[i], *array.children[i], target, error)) {
      add_child_context(schema, static_cast<uint64_t>(i), TAMIS_INVALID, error);
      return true;
    }
  }
  return false;
}

}  // namespace

tamis_status merge_dictionaries(const AppendContext& context, const ArrowSchema& schema,
                                const ArrowArray& out) {
  // Entries that have dictionaries of their own extend the list.
  while (ArrowArray* array = *context.unmerged) {
    const auto& [column, row_count, next] = get_growable(*array).unmerged;
    *context.unmerged = next;
    if (const tamis_status status = merge_dictionary(context, column, row_count, array)) {
      try_add_path(schema, out, array, context.error);
      return status;
    }
  }
  return TAMIS_OK;
}

}  // namespace tamis::arrow
