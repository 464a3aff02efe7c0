// Finds the rows to take from each child of a nested array.

#include <cstring>

#include "kernels/arrow/row_checks.h"
#include "kernels/arrow/take.h"
#include "kernels/compress/mask.h"
#include "kernels/compress/nested_offsets.h"
#include "kernels/take/indices.h"

namespace tamis::arrow {
namespace {

// Makes items->indices all rows of the child, as one range for each chunk. Returns the first output
// row of each range.
const uint64_t* select_whole_child(const tamis_indices& no_items, TakeSource* items) {
  const uint64_t chunk_count = items->chunks.size();
  uint8_t* cursor = items->scratch;
  const auto starts = carve_span<uint64_t>(cursor, chunk_count);
  const auto first_items = carve_span<uint64_t>(cursor, chunk_count + 1);
  first_items[0] = 0;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < chunk_count; ++i) {
    starts[i] = take::make_location(i, 0);
    first_items[i + 1] = first_items[i] + items->chunk_lengths[i];
  }
  items->indices = no_items;
  items->indices.length = no_items.row_count;
  items->indices.range_offsets = first_items.data();
  items->indices.range_count = chunk_count;
  items->indices.range_offset_width = sizeof(uint64_t);
  return first_items.data();
}

// Writes the offsets and sizes of the taken list views, for an output child that has all rows of
// chunk i from first_items[i]. At least one index is not null.
[[gnu::noinline]] tamis_status rebase_list_views(const TakeContext& context, Chunks chunks,
                                                 const tamis_indices& indices,
                                                 const uint64_t* first_items,
                                                 const ArrowArray& out) {
  const tamis_type type = get_offset_type(chunks.front().format);
  take::BlockReader reader(indices);
  for (take::IndexBlock block; reader.read_block(block);) {
    TAMIS_ROLLED
    for (uint64_t i = 0; i < block.length; ++i) {
      const auto [chunk, row] = block.get_location(i);
      const uint64_t position = block.position + i;
      const bool is_valid = is_set(get_output_validity(out), position);
      const uint64_t offset = is_valid ? load_index(type, chunks[chunk].get_data(), row) : 0;
      const uint64_t size = is_valid ? load_index(type, chunks[chunk].get_sizes(), row) : 0;
      const uint64_t child_length = chunks[chunk].get_child_length(0);
      if (offset > child_length || size > child_length - offset) [[unlikely]] {
        compress::fail_list_view(context.error, row, offset, size, child_length);
        if (context.error != nullptr) context.error->index = position;
        return TAMIS_INVALID;
      }
      store_index(type, get_mutable_buffer(out, 1), position, first_items[chunk] + offset);
      store_index(type, get_mutable_buffer(out, 2), position, size);
    }
  }
  return TAMIS_OK;
}

tamis_status select_list_view_items(const TakeContext& context, Chunks chunks,
                                    const tamis_indices& indices, const ArrowArray& out,
                                    TakeSource* items) {
  tamis_array* offsets = describe_chunks(context, chunks);
  tamis_array* sizes = offsets + chunks.size();
  for (uint64_t i = 0; i < chunks.size(); ++i) {
    sizes[i] = offsets[i];
    sizes[i].data = chunks[i].get_sizes();
  }
  tamis_error error;
  const tamis_status status =
      tamis_take_list_views(offsets, sizes, items->chunk_lengths, &indices,
                            get_output_validity(out), get_mutable_buffer(out, 1),
                            get_mutable_buffer(out, 2), items->scratch, &items->indices, &error);
  // Lists may overlap or repeat, and then a copy of each can be far larger than the whole child.
  const bool exceeds_child = status == TAMIS_OK ? items->indices.length > items->indices.row_count
                                                : status == TAMIS_OVERFLOW;
  tamis_indices no_items;
  if (exceeds_child &&
      take::init_wide_indices(items->chunk_lengths, "child_lengths", chunks.size(), items->scratch,
                              &no_items, nullptr) == TAMIS_OK &&
      no_items.row_count <= get_max_value(offsets->type)) {
    return rebase_list_views(context, chunks, indices, select_whole_child(no_items, items), out);
  }
  if (status != TAMIS_OK) compress::set_result(context.error, error);
  return status;
}

// Also creates the run ends of `out`, which are staged because their count is not known.
tamis_status select_runs(const TakeContext& context, Chunks chunks, const tamis_indices& indices,
                         const ArrowArray& out, TakeSource* values) {
  const uint64_t width = parse_format(chunks.front().get_child(0).schema->format).width;
  const uint64_t size =
      chunks.size() * sizeof(uint64_t) + get_saturated_size(indices.length, width);
  uint8_t* run_ends = allocate(context.allocator, size, "the run ends", context.error);
  if (run_ends == nullptr) return TAMIS_NO_MEMORY;
  uint64_t* first_rows = carve_span<uint64_t>(run_ends, chunks.size()).data();
  for (uint64_t i = 0; i < chunks.size(); ++i) {
    context.descriptors[i] = describe_array(InputColumn::wrap(chunks[i].get_child(0)));
    first_rows[i] = chunks[i].offset;
    values->chunks[i].length = values->chunk_lengths[i] = context.descriptors[i].length;
  }
  tamis_status status =
      tamis_take_run_ends(context.descriptors, first_rows, values->chunk_lengths, &indices,
                          run_ends, values->scratch, &values->indices, context.error);
  if (status == TAMIS_OK) {
    const uint64_t run_count = values->indices.length;
    status =
        create_array(context.allocator, {run_count, 2, 0, false, {0, pad_size(run_count * width)}},
                     out.children[0], context.error);
    if (status == TAMIS_OK)
      std::memcpy(get_mutable_buffer(*out.children[0], 1), run_ends, run_count * width);
  }
  deallocate(first_rows);
  return status;
}

}  // namespace

uint64_t find_null_child(const ArrowSchema& schema) {
  for (int64_t i = 0; i < schema.n_children; ++i) {
    if ((schema.children[i]->flags & ARROW_FLAG_NULLABLE) != 0) return static_cast<uint64_t>(i);
  }
  return 0;
}

tamis_status take_type_ids(const TakeContext& context, Chunks chunks, const tamis_indices& indices,
                           const ArrowArray& out) {
  const ArrowSchema& schema = *chunks.front().schema;
  if (schema.n_children == 0 && indices.null_count != 0)
    return fail(context.error, TAMIS_INVALID, "a union without children cannot have a null row");
  for (uint64_t i = 0; i < chunks.size(); ++i) {
    context.descriptors[i].type = TAMIS_INT8;
    context.descriptors[i].data = chunks[i].get_type_ids();
  }
  uint8_t* type_ids = get_mutable_buffer(out, 0);
  if (const tamis_status status = tamis_take_type_ids(
          context.descriptors, &indices, get_type_id(schema.format, find_null_child(schema)),
          reinterpret_cast<int8_t*>(type_ids), context.error)) {
    return status;
  }
  return validate_type_ids(chunks.front(), type_ids, indices.length, context.error);
}

// Kept out of the frame of the recursion.
[[gnu::noinline]] tamis_status select_child(const TakeContext& context, Chunks chunks,
                                            const tamis_indices& indices, uint64_t index,
                                            const ArrowArray& out, TakeSource* child) {
  const Format& format = chunks.front().format;
  for (uint64_t i = 0; i < chunks.size(); ++i) {
    child->chunks[i] = has_child_scale(format) ? chunks[i].slice_child(index)
                                               : InputColumn::wrap(chunks[i].get_child(index));
    child->chunk_lengths[i] = child->chunks[i].length;
  }
  switch (format.layout) {
    case Layout::kList:
    case Layout::kMap:
      return tamis_take_lists(describe_chunks(context, chunks), child->chunk_lengths, &indices,
                              get_output_validity(out), get_mutable_buffer(out, 1), child->scratch,
                              &child->indices, context.error);
    case Layout::kListView:
      return select_list_view_items(context, chunks, indices, out, child);
    case Layout::kFixedSizeList:
      return tamis_take_fixed_size_lists(format.width, child->chunk_lengths, &indices,
                                         child->scratch, &child->indices, context.error);
    case Layout::kDenseUnion:
      return tamis_take_union_child(describe_chunks(context, chunks), child->chunk_lengths,
                                    &indices, static_cast<const int8_t*>(out.buffers[0]),
                                    get_type_id(chunks.front().schema->format, index),
                                    get_mutable_buffer(out, 1), child->scratch, &child->indices,
                                    context.error);
    case Layout::kRunEnd:
      return select_runs(context, chunks, indices, out, child);
    default:
      child->indices = indices;
      return TAMIS_OK;
  }
}

}  // namespace tamis::arrow
