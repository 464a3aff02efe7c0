// The layouts without children.

#include "kernels/arrow/append.h"

#include <utility>

#include "kernels/arrow/error_context.h"
#include "kernels/arrow/sharing.h"
#include "kernels/base/array.h"

namespace tamis::arrow {
namespace {

// Once an earlier row may be null, every row has a validity bit.
[[gnu::noinline]] tamis_status grow_array(const AppendContext& context, const InputColumn& column,
                                          uint64_t row_count, BufferSizes sizes, ArrowArray* out) {
  const bool has_validity = has_validity_buffer(column.format);
  if (out->release == nullptr) {
    const ArrayShape shape = get_empty_shape(column, context.shared_input != nullptr);
    if (const tamis_status status =
            create_growable_array(context.allocator, shape, has_validity, out, context.error)) {
      return status;
    }
  }
  const auto length = static_cast<uint64_t>(out->length);
  const bool had_validity = has_validity && get_growable(*out).contents.sizes[0] != kNoBuffer;
  if (had_validity) sizes[0] = length + row_count;
  const tamis_status status =
      grow_buffers(context.allocator, *context.progress, sizes, out, context.error);
  if (status != TAMIS_OK || !has_validity || sizes[0] == kNoBuffer) return status;
  if (!had_validity) copy_bits({}, length, {get_mutable_buffer(*out, 0), 0});
  if (column.get_validity().data == nullptr)
    copy_bits({}, row_count, {get_mutable_buffer(*out, 0), length});
  return TAMIS_OK;
}

// Inlined for flat columns, whose fixed cost matters most.
TAMIS_INLINE tamis_status extend_array_inline(const AppendContext& context,
                                              const InputColumn& column,
                                              const tamis_selection& rows, BufferSizes sizes,
                                              ArrowArray* out) {
  const uint64_t first_row = get_output_length(*out);
  if (rows.count > INT64_MAX - first_row) [[unlikely]] {
    return fail(context.error, TAMIS_OVERFLOW, "the output's array.length exceeds INT64_MAX");
  }
  const tamis_bits validity = column.get_validity();
  if (validity.data != nullptr) sizes[0] = first_row + rows.count;
  tamis_status status = TAMIS_OK;
  if (context.progress == nullptr) {
    ArrayShape shape = get_empty_shape(column, context.shared_input != nullptr);
    TAMIS_UNROLL
    for (size_t i = 0; i < sizes.size(); ++i) {
      shape.buffer_sizes[i] = sizes[i] == kNoBuffer ? 0 : pad_size(sizes[i] / 8);
    }
    status = create_array(context.allocator, shape, out, context.error);
  } else {
    status = grow_array(context, column, rows.count, sizes, out);
  }
  if (status != TAMIS_OK) return status;
  out->length = static_cast<int64_t>(first_row + rows.count);
  if (validity.data == nullptr) return TAMIS_OK;
  uint64_t valid_count = 0;
  status = tamis_select_bits(&rows, validity, {get_mutable_buffer(*out, 0), first_row}, rows.count,
                             &valid_count, context.error);
  out->null_count += static_cast<int64_t>(rows.count - valid_count);
  if (out->null_count == 0 && context.progress == nullptr) out->buffers[0] = nullptr;
  return status;
}

[[gnu::noinline]] tamis_status append_nulls(const AppendContext& context, const InputColumn& column,
                                            const tamis_selection& rows, ArrowArray* out) {
  const tamis_status status =
      extend_array(context, column, rows, {kNoBuffer, kNoBuffer, kNoBuffer}, out);
  if (status == TAMIS_OK) out->null_count = out->length;
  return status;
}

[[gnu::noinline]] tamis_status append_booleans(const AppendContext& context,
                                               const InputColumn& column,
                                               const tamis_selection& rows, ArrowArray* out) {
  const uint64_t first_row = get_output_length(*out);
  if (const tamis_status status = extend_array_inline(
          context, column, rows, {kNoBuffer, first_row + rows.count, kNoBuffer}, out)) {
    return status;
  }
  return tamis_select_bits(&rows, column.get_bits(), {get_mutable_buffer(*out, 1), first_row},
                           rows.count, nullptr, context.error);
}

TAMIS_INLINE tamis_status append_values(const AppendContext& context, const InputColumn& column,
                                        const tamis_selection& rows, ArrowArray* out) {
  const uint64_t width = column.format.width;
  const uint64_t first_row = get_output_length(*out);
  const BufferSizes sizes = {kNoBuffer, get_buffer_size(first_row + rows.count, width), kNoBuffer};
  if (const tamis_status status = extend_array_inline(context, column, rows, sizes, out))
    return status;
  return tamis_select_values(&rows, column.get_data(), width,
                             get_mutable_buffer(*out, 1) + first_row * width, rows.count,
                             context.error);
}

[[gnu::noinline]] tamis_status append_strings(const AppendContext& context,
                                              const InputColumn& column,
                                              const tamis_selection& rows, ArrowArray* out) {
  const uint64_t width = column.format.width;
  const tamis_strings strings = {get_offset_type(column.format), column.get_data(),
                                 column.get_buffer(2), column.get_string_data_size()};
  const uint64_t first_row = get_output_length(*out);
  const uint64_t first_offset =
      first_row == 0 ? 0 : load_index(strings.offset_type, out->buffers[1], first_row);
  uint64_t byte_count = 0;
  tamis_status status = tamis_select_strings_size(&rows, strings, &byte_count, context.error);
  if (status != TAMIS_OK) return status;
  byte_count += first_offset;
  const BufferSizes sizes = {kNoBuffer, get_buffer_size(first_row + rows.count + 1, width),
                             get_buffer_size(byte_count, 1)};
  status = extend_array_inline(context, column, rows, sizes, out);
  if (status != TAMIS_OK) return status;
  return tamis_select_strings(
      &rows, strings, first_offset, get_mutable_buffer(*out, 1) + first_row * width,
      get_mutable_buffer(*out, 2), {rows.count, byte_count}, nullptr, context.error);
}

// Replaces an error about a selected view with the one about its input row.
TAMIS_COLD tamis_status reject_selected_view(const InputColumn& column, tamis_selection rows,
                                             tamis_error* error) {
  if (error == nullptr) return TAMIS_INVALID;
  tamis_selection earlier_rows;
  tamis_selection_split(&rows, error->index, &earlier_rows);
  uint64_t row = 0;
  tamis_selection_pop_rows(&rows, &row, 1);
  return fail_string(error, describe_array(column), "views", row);
}

// `out` has the selected views.
[[gnu::noinline]] tamis_status add_view_data(const AppendContext& context,
                                             const InputColumn& column, const tamis_selection& rows,
                                             ArrowArray* out) {
  const tamis_array views = describe_appended_rows(column, *out, rows.count);
  tamis_status status = TAMIS_OK;
  if (context.shared_input != nullptr && views.buffer_count != 0) {
    status = share_view_data(context.shared_input, views, out, context.error);
  } else if (context.progress != nullptr) {
    status = append_view_data(context.allocator, views, context.progress,
                              &get_growable(*out).contents.view_data, out, context.error);
  } else {
    status = attach_view_data(context.allocator, views, out, context.error);
  }
  return status == TAMIS_INVALID ? reject_selected_view(column, rows, context.error) : status;
}

}  // namespace

// NOLINTBEGIN(misc-no-recursion): validation bounds the depth.

[[gnu::noinline]] tamis_status add_dictionary(const AppendContext& context,
                                              const InputColumn& column, ArrowArray* out) {
  const InputColumn dictionary = InputColumn::wrap(column.get_dictionary());
  // A shared dictionary is not read: scanning it for each batch would cost more than the filter.
  const tamis_status status =
      copy_or_share_array(context, dictionary, /*validates_rows=*/false, out->dictionary);
  return status == TAMIS_OK ? status : add_error_context("dictionary", status, context.error);
}

tamis_status append_column(const AppendContext& context, const InputColumn& column,
                           const tamis_selection& rows, ArrowArray* out) {
  const Layout layout = column.format.layout;
  if (layout == Layout::kFixedWidth || layout == Layout::kViews) {
    if (const tamis_status status = append_values(context, column, rows, out)) return status;
    if (layout == Layout::kViews) return add_view_data(context, column, rows, out);
    if (!column.has_dictionary()) return TAMIS_OK;
    if (context.progress == nullptr) return add_dictionary(context, column, out);
    get_growable(*out).unmerged = {column, rows.count, std::exchange(*context.unmerged, out)};
    return TAMIS_OK;
  }
  if (layout == Layout::kBoolean) return append_booleans(context, column, rows, out);
  if (layout == Layout::kStrings) return append_strings(context, column, rows, out);
  if (layout == Layout::kNull) return append_nulls(context, column, rows, out);
  return append_nested(context, column, rows, out);
}

// NOLINTEND(misc-no-recursion)

tamis_status extend_array(const AppendContext& context, const InputColumn& column,
                          const tamis_selection& rows, BufferSizes sizes, ArrowArray* out) {
  return extend_array_inline(context, column, rows, sizes, out);
}

tamis_array describe_appended_rows(const InputColumn& column, const ArrowArray& out,
                                   uint64_t row_count) {
  const uint64_t first_row = static_cast<uint64_t>(out.length) - row_count;
  tamis_array array = describe_array(column);
  array.length = row_count;
  array.data = get_mutable_buffer(out, 1) + first_row * column.format.width;
  array.validity = {out.null_count == 0 ? nullptr : get_mutable_buffer(out, 0), first_row};
  return array;
}

}  // namespace tamis::arrow
