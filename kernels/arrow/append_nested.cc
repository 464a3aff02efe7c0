// The layouts with children. A raw kernel turns the parent's selection into each child's.
//
// Only append_nested is on the stack while a child is appended, which keeps deep columns within the
// stack limit.

#include <algorithm>
#include <cstring>

#include "kernels/arrow/append.h"
#include "kernels/arrow/error_context.h"
#include "kernels/arrow/row_checks.h"
#include "kernels/compress/mask.h"
#include "kernels/compress/nested_child.h"

namespace tamis::arrow {
namespace {

// One call of append_nested.
struct NestedAppend {
  const AppendContext& context;
  const InputColumn& column;
  const tamis_selection& rows;
  ArrowArray* out;
  uint64_t first_row;  // in `out`
  uint8_t* scratch;
  uint64_t next_child_index;  // earlier children have been appended with the parent's buffers
  tamis_selection child_rows;

  tamis_status allocate_scratch(uint64_t size) {
    scratch = allocate(context.allocator, size, "the selection of a child", context.error);
    return scratch == nullptr ? TAMIS_NO_MEMORY : TAMIS_OK;
  }

  // Each argument is the size of a row in that buffer, or 0 if there is none but validity.
  tamis_status extend_parent(uint64_t width_0, uint64_t width_1 = 0, uint64_t width_2 = 0) const {
    const uint64_t length = first_row + rows.count + (has_list_offsets(column.format) ? 1 : 0);
    const auto get_size = [=](uint64_t width) {
      return width == 0 ? kNoBuffer : get_buffer_size(length, width);
    };
    return extend_array(context, column, rows,
                        {get_size(width_0), get_size(width_1), get_size(width_2)}, out);
  }

  // Adds `row_count` rows to child 0, which has no nulls, for the caller to write at
  // `*values`. That completes the child.
  tamis_status extend_first_child(const InputColumn& child, uint64_t row_count, uint8_t** values) {
    ArrowArray* out_child = out->children[next_child_index++];
    const uint64_t old_length = get_output_length(*out_child);
    const uint64_t size = get_buffer_size(old_length + row_count, child.format.width);
    if (const tamis_status status = extend_array(context, child, select_all_rows(row_count),
                                                 {kNoBuffer, size, kNoBuffer}, out_child)) {
      return add_child_context(*column.schema, 0, status, context.error);
    }
    *values = get_mutable_buffer(*out_child, 1) + old_length * child.format.width;
    return TAMIS_OK;
  }

  // Where the first appended row is in a buffer of offsets or sizes.
  uint8_t* get_output(uint64_t buffer_index) const {
    return get_mutable_buffer(*out, buffer_index) + first_row * column.format.width;
  }

  // The rows of a child with a scale count from the parent's first row; others from its own.
  [[gnu::noinline]] InputColumn get_child(uint64_t index) const {
    return has_child_scale(column.format) ? column.slice_child(index)
                                          : InputColumn::wrap(column.get_child(index));
  }
};

// Whether any buffer of the column or its descendants grows with its length.
// NOLINTNEXTLINE(misc-no-recursion): validation bounds the depth
bool has_row_data(const InputColumn& column) {
  const Layout layout = column.format.layout;
  if (column.get_validity().data != nullptr) return true;
  if (layout != Layout::kStruct && layout != Layout::kFixedSizeList) {
    return layout != Layout::kNull && (layout != Layout::kFixedWidth || column.format.width != 0);
  }
  for (uint64_t i = 0; i < column.get_child_count(); ++i) {
    if (has_row_data(InputColumn::wrap(column.get_child(i)))) return true;
  }
  return false;
}

// The children of a struct or a sparse union share one index of the selection.
tamis_status select_fields(NestedAppend& parent) {
  parent.child_rows = parent.rows;
  if (parent.column.get_child_count() < 2) return TAMIS_OK;
  const uint64_t size = tamis_selection_get_index_size(&parent.rows);
  if (size == 0) return TAMIS_OK;
  if (const tamis_status status = parent.allocate_scratch(size)) return status;
  tamis_selection_build_index(&parent.child_rows, parent.scratch, size);
  return TAMIS_OK;
}

tamis_status append_lists(NestedAppend& lists) {
  tamis_status status = lists.extend_parent(0, lists.column.format.width);
  if (status != TAMIS_OK) return status;
  status = lists.allocate_scratch(tamis_select_get_run_scratch_size(&lists.rows));
  if (status != TAMIS_OK) return status;
  return tamis_select_lists(&lists.rows, get_offset_type(lists.column.format),
                            lists.column.get_data(), lists.column.get_child_length(0),
                            get_output_length(*lists.out->children[0]), lists.get_output(1),
                            lists.scratch, &lists.child_rows, lists.context.error);
}

// Keeps the offsets of the selected list views, for an output that gets all of the child's rows.
tamis_status select_whole_child(NestedAppend& lists, uint64_t first_offset) {
  const tamis_type type = get_offset_type(lists.column.format);
  const uint64_t child_length = lists.column.get_child_length(0);
  const uint64_t item_count = std::min(child_length, get_max_value(type));
  if (first_offset + item_count > get_max_value(type)) {
    return compress::fail_offset_overflow(lists.context.error, "offsets", type);
  }
  uint8_t* offsets = lists.get_output(1);
  const uint64_t width = lists.column.format.width;
  tamis_select_values(&lists.rows, lists.column.get_data(), width, offsets, lists.rows.count,
                      nullptr);
  tamis_select_values(&lists.rows, lists.column.get_sizes(), width, lists.get_output(2),
                      lists.rows.count, nullptr);
  TAMIS_ROLLED
  for (uint64_t i = 0; i < lists.rows.count; ++i) {
    // The offset of an empty list has not been checked.
    const uint64_t offset = std::min(load_index(type, offsets, i), item_count);
    store_index(type, offsets, i, first_offset + offset);
  }
  lists.child_rows = compress::make_contiguous_selection(child_length, 0, item_count);
  return TAMIS_OK;
}

tamis_status append_list_views(NestedAppend& lists) {
  const InputColumn& column = lists.column;
  tamis_status status = lists.extend_parent(0, column.format.width, column.format.width);
  if (status != TAMIS_OK) return status;
  status = lists.allocate_scratch(tamis_select_get_row_scratch_size(lists.rows.count));
  if (status != TAMIS_OK) return status;
  const uint64_t first_offset = get_output_length(*lists.out->children[0]);
  tamis_error error;
  status = tamis_select_list_views(&lists.rows, get_offset_type(column.format), column.get_data(),
                                   column.get_sizes(), column.get_child_length(0), first_offset,
                                   lists.get_output(1), lists.get_output(2), lists.scratch,
                                   &lists.child_rows, &error);
  // Lists may overlap, as they do after a join, and then a copy of each can be far larger.
  if (status == TAMIS_OVERFLOW || lists.child_rows.count > lists.child_rows.length) {
    return select_whole_child(lists, first_offset);
  }
  if (status != TAMIS_OK) compress::set_result(lists.context.error, error);
  return status;
}

tamis_status append_fixed_size_lists(NestedAppend& lists) {
  if (const tamis_status status = lists.extend_parent(0)) return status;
  const uint64_t list_size = lists.column.format.width;
  const InputColumn child = lists.get_child(0);
  uint64_t item_count = 0;
  if (__builtin_mul_overflow(lists.rows.count, list_size, &item_count)) item_count = UINT64_MAX;
  // A list of non-null values, such as an embedding, is one wide value.
  if (child.format.layout == Layout::kFixedWidth && child.get_validity().data == nullptr &&
      !child.has_dictionary()) {
    uint8_t* values = nullptr;
    if (const tamis_status status = lists.extend_first_child(child, item_count, &values)) {
      return status;
    }
    return tamis_select_values(&lists.rows, child.get_data(), list_size * child.format.width,
                               values, lists.rows.count, lists.context.error);
  }
  // Rows without data are all equal, so only their number matters.
  lists.child_rows = select_all_rows(item_count);
  if (!has_row_data(child)) return TAMIS_OK;
  const tamis_status status =
      lists.allocate_scratch(tamis_select_get_run_scratch_size(&lists.rows));
  if (status != TAMIS_OK) return status;
  return tamis_select_fixed_size_lists(&lists.rows, list_size, lists.scratch, &lists.child_rows,
                                       lists.context.error);
}

tamis_status append_unions(NestedAppend& parent) {
  const InputColumn& column = parent.column;
  const uint64_t row_count = parent.rows.count;
  tamis_status status = parent.extend_parent(1, column.format.width);
  if (status != TAMIS_OK) return status;
  uint8_t* type_ids = get_mutable_buffer(*parent.out, 0) + parent.first_row;
  tamis_select_values(&parent.rows, column.get_type_ids(), 1, type_ids, row_count, nullptr);
  status = validate_type_ids(column, type_ids, row_count, parent.context.error);
  if (status != TAMIS_OK) return status;
  if (column.format.layout == Layout::kSparseUnion) return select_fields(parent);
  tamis_select_values(&parent.rows, column.get_data(), column.format.width, parent.get_output(1),
                      row_count, nullptr);
  return parent.allocate_scratch(tamis_select_get_row_scratch_size(row_count));
}

[[gnu::noinline]] tamis_status select_dense_child(NestedAppend& parent, uint64_t index) {
  const int8_t type_id = get_type_id(parent.column.schema->format, index);
  return tamis_select_union_child(
      static_cast<const int8_t*>(parent.out->buffers[0]) + parent.first_row, parent.get_output(1),
      parent.rows.count, type_id, parent.column.get_child_length(index),
      get_output_length(*parent.out->children[index]), parent.scratch, &parent.child_rows,
      parent.context.error);
}

tamis_status append_runs(NestedAppend& parent) {
  if (const tamis_status status = parent.extend_parent(0)) return status;
  const tamis_run_ends runs = describe_run_ends(parent.column);
  const uint64_t width = get_byte_width(runs.type);
  // Their count is known only afterwards, so the ends are first written after the child's scratch.
  const uint64_t scratch_size = tamis_select_get_run_scratch_size(&parent.rows);
  uint64_t run_count = std::min(parent.rows.count, runs.count);
  tamis_error error;
  // Only a selection that repeats rows can need a second attempt.
  tamis_status status = TAMIS_TOO_SMALL;
  while (status == TAMIS_TOO_SMALL) {
    deallocate_inline(parent.scratch);
    status = parent.allocate_scratch(scratch_size + get_buffer_size(run_count, width) / 8);
    if (status != TAMIS_OK) return status;
    status =
        tamis_select_run_ends(&parent.rows, runs, parent.first_row, parent.scratch + scratch_size,
                              run_count, &run_count, parent.scratch, &parent.child_rows, &error);
  }
  if (status != TAMIS_OK) {
    compress::set_result(parent.context.error, error);
    return status;
  }
  // Run ends have no nulls, whatever their validity buffer has.
  InputColumn run_ends = parent.get_child(0);
  ArrowArray without_nulls = *run_ends.array;
  without_nulls.null_count = 0;
  run_ends.array = &without_nulls;
  uint8_t* ends = nullptr;
  status = parent.extend_first_child(run_ends, run_count, &ends);
  if (status == TAMIS_OK) std::memcpy(ends, parent.scratch + scratch_size, run_count * width);
  return status;
}

// Appends to the parent's own buffers, and sets child_rows unless each child has its own.
[[gnu::noinline]] tamis_status append_parent(NestedAppend& parent) {
  switch (parent.column.format.layout) {
    case Layout::kStruct:
      if (const tamis_status status = parent.extend_parent(0)) return status;
      return select_fields(parent);
    case Layout::kSparseUnion:
    case Layout::kDenseUnion:
      return append_unions(parent);
    case Layout::kListView:
      return append_list_views(parent);
    case Layout::kFixedSizeList:
      return append_fixed_size_lists(parent);
    case Layout::kRunEnd:
      return append_runs(parent);
    default:
      return append_lists(parent);
  }
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): validation bounds the depth
tamis_status append_nested(const AppendContext& context, const InputColumn& column,
                           const tamis_selection& rows, ArrowArray* out) {
  NestedAppend parent = {context, column, rows, out, get_output_length(*out), nullptr, 0, {}};
  tamis_status status = append_parent(parent);
  for (uint64_t i = parent.next_child_index; i < column.get_child_count() && status == TAMIS_OK;
       ++i) {
    if (column.format.layout == Layout::kDenseUnion) status = select_dense_child(parent, i);
    if (status != TAMIS_OK) break;
    status = append_column(context, parent.get_child(i), parent.child_rows, out->children[i]);
    if (status != TAMIS_OK) add_child_context(*column.schema, i, status, context.error);
  }
  deallocate_inline(parent.scratch);
  return status;
}

}  // namespace tamis::arrow
