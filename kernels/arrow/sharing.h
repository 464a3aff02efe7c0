// Outputs that share the buffers of their input, for TAMIS_FILTER_HAND_OVER.
#pragma once

#include "kernels/arrow/append.h"

namespace tamis::arrow {

// An empty selection is excluded: its input may be an empty slice of a large array.
inline bool selects_all_rows(const tamis_selection& rows) {
  return rows.is_contiguous && rows.count == rows.length && rows.length != 0;
}

// Whether an output should share the buffers of `values`, which keeps all of `values` allocated.
bool should_share_input(const InputColumn& values, const tamis_selection& rows);

// Creates `out` with the whole array of `column`, and its descendants. It shares their buffers if
// the context allows, and then checks the rows of `column` only if `validates_rows`.
tamis_status copy_or_share_array(const AppendContext& context, const InputColumn& column,
                                 bool validates_rows, ArrowArray* out);

}  // namespace tamis::arrow
