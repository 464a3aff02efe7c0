// An input is released as a whole, so sharing a small dictionary would retain every other buffer,
// invisibly to the consumer. Moving the dictionary out would avoid that, but is unsafe with
// producers whose root array owns all the memory.

#include "kernels/arrow/sharing.h"

#include <algorithm>

#include "kernels/arrow/error_context.h"
#include "kernels/arrow/row_checks.h"

namespace tamis::arrow {
namespace {

// The buffer sizes of a column and its descendants, in bytes.
struct Footprint {
  Uint128 uniform_size;    // the same for each row
  Uint128 variable_size;   // string data, list items, and rows outside a slice
  Uint128 shareable_size;  // dictionaries and view data
};

// An empty output has no use for view data, so `shares_view_data` is false for it.
// NOLINTNEXTLINE(misc-no-recursion): validation bounds the depth
Footprint measure_footprint(const InputColumn& column, bool shares_view_data) {
  const Layout layout = column.format.layout;
  Footprint footprint = {};
  if (column.get_validity().data != nullptr) footprint.uniform_size += column.length / 8;
  if (layout == Layout::kBoolean) footprint.uniform_size += column.length / 8;
  if (layout != Layout::kFixedSizeList) {
    const uint64_t width = uint64_t{column.format.width} * (layout == Layout::kListView ? 2 : 1) +
                           (is_union_format(column.format) ? 1 : 0);
    footprint.uniform_size += Uint128{column.length} * width;
    footprint.variable_size += Uint128{column.offset} * width;
  }
  if (layout == Layout::kStrings) {
    footprint.variable_size += static_cast<uint64_t>(column.get_offset(column.length));
  }
  if (layout == Layout::kViews) {
    (shares_view_data ? footprint.shareable_size : footprint.variable_size) +=
        ViewDataBuffers(*column.array).get_total_size();
  }
  if (column.has_dictionary()) {
    const Footprint dictionary =
        measure_footprint(InputColumn::wrap(column.get_dictionary()), true);
    footprint.shareable_size =
        dictionary.uniform_size + dictionary.variable_size + dictionary.shareable_size;
  }
  for (uint64_t i = 0; i < column.get_child_count(); ++i) {
    const InputColumn child_column = InputColumn::wrap(column.get_child(i));
    const Footprint child = measure_footprint(child_column, shares_view_data);
    const bool is_uniform = has_child_scale(column.format) &&
                            child_column.length == column.length * get_child_scale(column.format);
    (is_uniform ? footprint.uniform_size : footprint.variable_size) += child.uniform_size;
    footprint.variable_size += child.variable_size;
    footprint.shareable_size += child.shareable_size;
  }
  return footprint;
}

// The rows of a child that the validated rows of `parent` refer to. For list views and dense
// unions, which may refer to any, these are all its rows.
InputColumn get_referenced_rows(const InputColumn& parent, uint64_t child_index) {
  if (has_child_scale(parent.format)) return parent.slice_child(child_index);
  const InputColumn child = InputColumn::wrap(parent.get_child(child_index));
  if (parent.length == 0) return child.slice(0, 0);
  if (parent.format.layout == Layout::kRunEnd) {
    const tamis_run_ends runs = describe_run_ends(parent);
    const uint64_t first_run = compress::find_run(runs, 0);
    return child.slice(first_run, compress::find_run(runs, parent.length - 1) + 1 - first_run);
  }
  if (!has_list_offsets(parent.format)) return child;
  const auto begin = static_cast<uint64_t>(parent.get_offset(0));
  return child.slice(begin, static_cast<uint64_t>(parent.get_offset(parent.length)) - begin);
}

// Creates `out` with the buffers of the whole array of `column`.
[[gnu::noinline]] tamis_status create_shared_array(const AppendContext& context,
                                                   const InputColumn& column, ArrowArray* out) {
  const ArrowArray& array = *column.array;
  const int64_t buffer_count = column.format.layout == Layout::kRunEnd ? 0 : array.n_buffers;
  const ArrayShape shape = {static_cast<uint64_t>(array.length),
                            buffer_count,
                            array.n_children,
                            column.has_dictionary(),
                            {}};
  if (const tamis_status status = create_array(context.allocator, shape, out, context.error)) {
    return status;
  }
  attach_input(out, context.shared_input);
  out->offset = array.offset;
  std::copy_n(array.buffers, buffer_count, out->buffers);
  if (!has_validity_buffer(column.format)) return TAMIS_OK;
  out->buffers[0] = column.get_validity().data;
  out->null_count = std::max<int64_t>(array.null_count, 0);
  if (array.null_count < 0) update_null_count(out);
  return TAMIS_OK;
}

// NOLINTBEGIN(misc-no-recursion): validation bounds the depth.

tamis_status share_array(const AppendContext& context, const InputColumn& column,
                         bool validates_rows, ArrowArray* out) {
  tamis_status status = validates_rows ? validate_rows(column, context.error) : TAMIS_OK;
  if (status == TAMIS_OK) status = create_shared_array(context, column, out);
  if (status != TAMIS_OK) return status;
  for (uint64_t i = 0; i < column.get_child_count(); ++i) {
    const InputColumn child =
        validates_rows ? get_referenced_rows(column, i) : InputColumn::wrap(column.get_child(i));
    status = copy_or_share_array(context, child, validates_rows, out->children[i]);
    if (status != TAMIS_OK) return add_child_context(*column.schema, i, status, context.error);
  }
  return column.has_dictionary() ? add_dictionary(context, column, out) : TAMIS_OK;
}

}  // namespace

tamis_status copy_or_share_array(const AppendContext& context, const InputColumn& column,
                                 bool validates_rows, ArrowArray* out) {
  const auto length = static_cast<uint64_t>(column.array->length);
  // An empty input may have null buffers, which some consumers do not accept.
  if (context.shared_input == nullptr || length == 0 || column.format.layout == Layout::kNull) {
    return append_column(context, column, select_all_rows(length), out);
  }
  return share_array(context, column, validates_rows, out);
}

// NOLINTEND(misc-no-recursion)

bool should_share_input(const InputColumn& values, const tamis_selection& rows) {
  // Retaining less than a page is not worth a copy.
  constexpr uint64_t kNegligibleSize = 4096;
  if (selects_all_rows(rows)) return true;
  const Footprint input = measure_footprint(values, rows.count != 0);
  if (input.shareable_size == 0) return false;
  // Both sides are multiplied by the length, to avoid a 128-bit division.
  const uint64_t length = std::max<uint64_t>(rows.length, 1);
  const Uint128 min_output_size = input.shareable_size * length + input.uniform_size * rows.count;
  const Uint128 unshared_size = (input.uniform_size + input.variable_size) * length;
  return unshared_size <= 2 * min_output_size + Uint128{kNegligibleSize} * length;
}

}  // namespace tamis::arrow
