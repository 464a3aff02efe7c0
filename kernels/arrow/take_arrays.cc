// Traverses a column's tree of arrays, and takes from each array.

#include <cstring>

#include "kernels/arrow/append.h"
#include "kernels/arrow/error_context.h"
#include "kernels/arrow/take.h"
#include "kernels/arrow/view_data.h"
#include "kernels/base/array.h"

namespace tamis::arrow {
namespace {

uint64_t count_view_buffers(Chunks chunks) {
  uint64_t buffer_count = 0;
  TAMIS_ROLLED
  for (const InputColumn& chunk : chunks) buffer_count += ViewDataBuffers(*chunk.array).count;
  return buffer_count;
}

ArrayShape get_shape(const TakeContext& context, Chunks chunks, uint64_t length) {
  const InputColumn& column = chunks.front();
  const uint64_t size = pad_size(get_saturated_size(length, column.format.width));
  const uint64_t offsets_size = pad_size(get_saturated_size(length + 1, column.format.width));
  ArrayShape shape = get_empty_shape(column, /*shares_view_data=*/false);
  shape.length = length;
  switch (column.format.layout) {
    case Layout::kBoolean:
      shape.buffer_sizes[1] = pad_size(length / 8);
      break;
    case Layout::kViews:
      if (context.shared_input != nullptr)
        shape.buffer_count += static_cast<int64_t>(count_view_buffers(chunks));
      [[fallthrough]];
    case Layout::kFixedWidth:
      shape.buffer_sizes[1] = size;
      break;
    case Layout::kListView:
      shape.buffer_sizes[2] = size;
      [[fallthrough]];
    case Layout::kStrings:
    case Layout::kList:
    case Layout::kMap:
      shape.buffer_sizes[1] = offsets_size;
      break;
    case Layout::kDenseUnion:
      shape.buffer_sizes[1] = size;
      [[fallthrough]];
    case Layout::kSparseUnion:
      shape.buffer_sizes[0] = pad_size(get_saturated_size(length, 1));
      break;
    default:
      break;
  }
  return shape;
}

// Creates `out` with its validity. Leaves the chunks described in context.descriptors.
tamis_status create_output(const TakeContext& context, Chunks chunks, const tamis_indices& indices,
                           bool has_null_rows, ArrowArray* out) {
  const tamis_array* arrays = describe_chunks(context, chunks);
  bool has_validity = indices.null_count != 0;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < chunks.size(); ++i) has_validity |= arrays[i].validity.data != nullptr;
  has_validity &= has_null_rows && has_validity_buffer(chunks.front().format);

  ArrayShape shape = get_shape(context, chunks, indices.length);
  if (has_validity) shape.buffer_sizes[0] = pad_size(indices.length / 8);
  tamis_status status = create_array(context.allocator, shape, out, context.error);
  if (status != TAMIS_OK || !has_validity) return status;
  uint64_t null_count = 0;
  status = tamis_take_validity(arrays, &indices, {get_mutable_buffer(*out, 0), 0}, &null_count,
                               context.error);
  out->null_count = static_cast<int64_t>(null_count);
  if (null_count == 0) out->buffers[0] = nullptr;
  return status;
}

tamis_status take_strings(const TakeContext& context, const tamis_indices& indices,
                          ArrowArray* out) {
  TakeSource* bytes = allocate_source(context, 0, indices.length);
  if (bytes == nullptr) return TAMIS_NO_MEMORY;
  tamis_status status = tamis_take_string_offsets(
      context.descriptors, &indices, get_output_validity(*out), get_mutable_buffer(*out, 1),
      bytes->scratch, &bytes->indices, context.error);
  if (status == TAMIS_OK) {
    const uint64_t size = pad_size(get_saturated_size(bytes->indices.length, 1));
    uint8_t* data = allocate_attached(context.allocator, size, "the strings", out, context.error);
    out->buffers[2] = data;
    if (data == nullptr) {
      status = TAMIS_NO_MEMORY;
    } else {
      std::memset(data + size - kAlignment, 0, kAlignment);
      status = tamis_take_string_bytes(context.descriptors, &bytes->indices, data, context.error);
    }
  }
  deallocate(bytes);
  return status;
}

// Makes `views` refer to one list of the data buffers of all chunks, which `out` owns.
tamis_status take_chunked_views(const TakeContext& context, Chunks chunks,
                                const tamis_indices& indices, tamis_array* views, ArrowArray* out) {
  const uint64_t buffer_count = count_view_buffers(chunks);
  uint8_t* cursor = allocate_attached(context.allocator, 16 * buffer_count + 4 * chunks.size(),
                                      "the list of view buffers", out, context.error);
  if (cursor == nullptr) return TAMIS_NO_MEMORY;
  const auto buffers = carve_span<const void*>(cursor, buffer_count);
  const auto sizes = carve_span<int64_t>(cursor, buffer_count);
  const auto first_buffers = carve_span<uint32_t>(cursor, chunks.size());
  uint64_t buffer = 0;
  for (uint64_t i = 0; i < chunks.size(); ++i) {
    const tamis_array& chunk = context.descriptors[i];
    first_buffers[i] = static_cast<uint32_t>(buffer);
    TAMIS_ROLLED
    for (uint64_t j = 0; j < chunk.buffer_count; ++j, ++buffer) {
      buffers[buffer] = chunk.buffers[j];
      sizes[buffer] = load<int64_t>(chunk.buffer_sizes, j);
    }
  }
  views->buffers = buffers.data();
  views->buffer_sizes = sizes.data();
  views->buffer_count = buffer_count;
  return tamis_take_views(context.descriptors, &indices, views->validity, first_buffers.data(),
                          get_mutable_buffer(*out, 1), context.error);
}

tamis_status take_views(const TakeContext& context, Chunks chunks, const tamis_indices& indices,
                        ArrowArray* out) {
  tamis_array views = context.descriptors[0];
  views.length = indices.length;
  views.data = out->buffers[1];
  views.validity = get_output_validity(*out);
  // Some producers omit the list of sizes if it is empty, which some consumers do not accept.
  if (views.buffer_count == 0) views.buffer_sizes = static_cast<const int64_t*>(views.data);
  const tamis_status status = chunks.size() == 1
                                  ? tamis_take_values(context.descriptors, &indices,
                                                      get_mutable_buffer(*out, 1), context.error)
                                  : take_chunked_views(context, chunks, indices, &views, out);
  if (status != TAMIS_OK) return status;
  return context.shared_input == nullptr
             ? attach_view_data(context.allocator, views, out, context.error)
             : share_view_data(context.shared_input, views, out, context.error);
}

// Creates `out`, and writes the buffers that do not depend on a child or a dictionary.
[[gnu::noinline]] tamis_status take_array(const TakeContext& context, Chunks chunks,
                                          const tamis_indices& indices, bool has_null_rows,
                                          ArrowArray* out) {
  if (const tamis_status status = create_output(context, chunks, indices, has_null_rows, out))
    return status;
  switch (chunks.front().format.layout) {
    case Layout::kNull:
      out->null_count = out->length;
      return TAMIS_OK;
    case Layout::kBoolean:
      return tamis_take_bits(context.descriptors, &indices, {get_mutable_buffer(*out, 1), 0},
                             context.error);
    case Layout::kFixedWidth:
      return tamis_take_values(context.descriptors, &indices, get_mutable_buffer(*out, 1),
                               context.error);
    case Layout::kStrings:
      return take_strings(context, indices, out);
    case Layout::kViews:
      return take_views(context, chunks, indices, out);
    case Layout::kSparseUnion:
    case Layout::kDenseUnion:
      return take_type_ids(context, chunks, indices, *out);
    default:
      return TAMIS_OK;
  }
}

[[gnu::noinline]] tamis_status add_only_dictionary(const TakeContext& context, Chunks chunks,
                                                   ArrowArray* out) {
  return add_dictionary({context.allocator, context.shared_input, nullptr, context.error},
                        chunks.front(), out);
}

[[gnu::noinline]] TakeSource* allocate_child(const TakeContext& context, Chunks chunks,
                                             const tamis_indices& indices) {
  const Layout layout = chunks.front().format.layout;
  const bool shares_indices = layout == Layout::kStruct || layout == Layout::kSparseUnion;
  // The whole child of list views needs one range for each chunk.
  const uint64_t index_count = std::max<uint64_t>(indices.length, chunks.size());
  return allocate_source(context, chunks.size(), shares_indices ? 0 : index_count);
}

}  // namespace

TakeSource* allocate_source(const TakeContext& context, uint64_t chunk_count,
                            uint64_t index_count) {
  const uint64_t size = sizeof(TakeSource) +
                        chunk_count * (sizeof(InputColumn) + sizeof(uint64_t)) +
                        tamis_take_scratch_size(get_saturated_size(index_count, 1), chunk_count);
  uint8_t* cursor = allocate(context.allocator, size, "the resolved indices", context.error);
  if (cursor == nullptr) return nullptr;
  TakeSource* source = carve_span<TakeSource>(cursor, 1).data();
  source->chunks = carve_span<InputColumn>(cursor, chunk_count);
  source->chunk_lengths = carve_span<uint64_t>(cursor, chunk_count).data();
  source->scratch = cursor;
  return source;
}

tamis_array* describe_chunks(const TakeContext& context, Chunks chunks) {
  const Format& format = chunks.front().format;
  for (uint64_t i = 0; i < chunks.size(); ++i) {
    tamis_array& array = context.descriptors[i];
    if (is_flat_format(format)) {
      array = describe_array(chunks[i]);
      continue;
    }
    array = {};
    array.type = get_offset_type(format);
    array.length = chunks[i].length;
    array.data = has_child_scale(format) ? nullptr : chunks[i].get_data();
    array.validity = chunks[i].get_validity();
  }
  return context.descriptors;
}

// NOLINTNEXTLINE(misc-no-recursion): validation bounds the depth
tamis_status take_column(const TakeContext& context, Chunks chunks, const tamis_indices& indices,
                         ArrowArray* out, bool has_null_rows) {
  tamis_status status = take_array(context, chunks, indices, has_null_rows, out);
  if (status != TAMIS_OK) return status;
  TakeSource* source = nullptr;
  if (out->dictionary != nullptr) {
    status = unify_dictionaries(context, chunks, indices, *out, &source);
    if (status == TAMIS_OK && source == nullptr) return add_only_dictionary(context, chunks, out);
    if (status == TAMIS_OK) {
      status = take_column(context, source->chunks, source->indices, out->dictionary);
      if (status != TAMIS_OK) add_error_context("dictionary", status, context.error);
    }
  } else if (out->n_children != 0) {
    source = allocate_child(context, chunks, indices);
    if (source == nullptr) return TAMIS_NO_MEMORY;
    // Run ends are written when their values are selected.
    uint64_t i = chunks.data()->format.layout == Layout::kRunEnd ? 1 : 0;
    for (; i < static_cast<uint64_t>(out->n_children); ++i) {
      status = select_child(context, chunks, indices, i, *out, source);
      if (status != TAMIS_OK) break;
      status = take_column(context, source->chunks, source->indices, out->children[i]);
      if (status == TAMIS_OK) continue;
      add_child_context(*chunks.data()->schema, i, status, context.error);
      break;
    }
  }
  deallocate(source);
  return status;
}

}  // namespace tamis::arrow
