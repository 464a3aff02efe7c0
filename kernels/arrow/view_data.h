// The data buffers of an output's string or binary views.
#pragma once

#include <cstdint>

#include "kernels/arrow/batch_progress.h"
#include "kernels/arrow/output.h"

namespace tamis::arrow {

// The data buffers that an array has so far, in its attached blocks. All zeros is an empty list.
struct ViewData {
  const void** table;  // replaces ArrowArray.buffers
  int64_t* sizes;
  uint64_t table_capacity;  // in data buffers
  uint64_t buffer_count;
  uint64_t total_size;  // of the compacted strings
  uint64_t last_size;
  uint64_t last_capacity;
};

// Checks `views`, which are in the memory of `out`, copies their long strings to `data`, and
// rewrites them in place. `progress` is null unless later calls follow. The output is no larger
// than the input's buffers, even if views overlap.
tamis_status append_view_data(const tamis_allocator& allocator, const tamis_array& views,
                              const BatchProgress* progress, ViewData* data, ArrowArray* out,
                              tamis_error* error);

// Makes out->buffers list the buffers of `data`, which has been appended to at least once.
void publish_view_data(const ViewData& data, ArrowArray* out);

// The same for the only views of `out`.
inline tamis_status attach_view_data(const tamis_allocator& allocator, const tamis_array& views,
                                     ArrowArray* out, tamis_error* error) {
  ViewData data = {};
  return append_view_data(allocator, views, nullptr, &data, out, error);
}

// Checks `views` in the same way, but gives `out` their data buffers, which `input` owns. `out` has
// a buffer pointer for each.
tamis_status share_view_data(SharedInput* input, const tamis_array& views, ArrowArray* out,
                             tamis_error* error);

}  // namespace tamis::arrow
