// Appends the selected rows of a column to an output array, with the raw kernels. A filter appends
// once, to arrays of the exact size; the coalescer appends repeatedly, to arrays that grow.
//
// Every column here has passed read_column_tree. Only the offsets, views, type ids and run ends of
// selected rows remain to be validated.
#pragma once

#include <cstdint>

#include "kernels/arrow/growable.h"
#include "kernels/arrow/input.h"
#include "kernels/arrow/output.h"
#include "kernels/compress/selection.h"

namespace tamis::arrow {

struct AppendContext {
  tamis_allocator allocator;
  SharedInput* shared_input;      // null unless the output may share the input's buffers
  const BatchProgress* progress;  // null unless the output is growable
  tamis_error* error;
  ArrowArray** unmerged = nullptr;  // if it is growable, the list for merge_dictionaries
};

inline tamis_selection select_all_rows(uint64_t length) {
  return compress::make_contiguous_selection(length, 0, length);
}

// `out` is released before the first append. `rows` applies to the rows of `column`.
tamis_status append_column(const AppendContext& context, const InputColumn& column,
                           const tamis_selection& rows, ArrowArray* out);

// Follows each append to the growable `out`. It adds the entries that new indices refer to, and
// rewrites those indices. A key table needs too much stack to be called from the recursion.
tamis_status merge_dictionaries(const AppendContext& context, const ArrowSchema& schema,
                                const ArrowArray& out);

// ---- For the code of each layout

inline uint64_t get_output_length(const ArrowArray& out) {
  return out.release == nullptr ? 0 : static_cast<uint64_t>(out.length);
}

// get_saturated_size in bits, the unit of BufferSizes.
constexpr uint64_t get_buffer_size(uint64_t count, uint64_t width) {
  return 8 * get_saturated_size(count, width);
}

// The counts of an output for `column`, without rows or buffer sizes.
TAMIS_INLINE ArrayShape get_empty_shape(const InputColumn& column, bool shares_view_data) {
  const ArrowArray& array = *column.array;
  const Layout layout = column.format.layout;
  int64_t buffer_count = array.n_buffers;
  if (layout == Layout::kNull || layout == Layout::kRunEnd) buffer_count = 0;
  if (layout == Layout::kViews && !shares_view_data) buffer_count = 3;
  return {0, buffer_count, array.n_children, column.has_dictionary(), {}};
}

// Adds `rows` to the length of `out`, and appends their validity. `sizes` covers the other buffers,
// earlier rows included.
tamis_status extend_array(const AppendContext& context, const InputColumn& column,
                          const tamis_selection& rows, BufferSizes sizes, ArrowArray* out);

// Describes the last `row_count` rows of `out`, which were selected from the flat `column`.
tamis_array describe_appended_rows(const InputColumn& column, const ArrowArray& out,
                                   uint64_t row_count);

// Copies or shares the whole dictionary of `column`.
tamis_status add_dictionary(const AppendContext& context, const InputColumn& column,
                            ArrowArray* out);

// append_nested.cc: any layout that has children.
tamis_status append_nested(const AppendContext& context, const InputColumn& column,
                           const tamis_selection& rows, ArrowArray* out);

}  // namespace tamis::arrow
