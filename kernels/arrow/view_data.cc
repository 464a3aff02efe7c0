#include "kernels/arrow/view_data.h"

#include <algorithm>
#include <cstring>

#include "kernels/arrow/input.h"
#include "kernels/base/array.h"
#include "kernels/compress/api.h"
#include "kernels/take/null_rows.h"

namespace tamis::arrow {
namespace {

constexpr uint64_t kFirstDataIndex = ViewDataBuffers::kFirstIndex;

uint8_t* get_last_buffer(const ViewData& data) {
  if (data.buffer_count == 0) return nullptr;
  return static_cast<uint8_t*>(
      const_cast<void*>(data.table[kFirstDataIndex + data.buffer_count - 1]));
}

// Records the size of the last buffer, and zeroes its padding.
void finish_last_buffer(const ViewData& data) {
  if (data.buffer_count == 0) return;
  data.sizes[data.buffer_count - 1] = static_cast<int64_t>(data.last_size);
  std::memset(get_last_buffer(data) + data.last_size, 0, -data.last_size % kAlignment);
}

// Returns `size` bytes, in one block with a larger table if that cannot list `buffer_count` more.
uint8_t* allocate_buffers(const tamis_allocator& allocator, uint64_t buffer_count, uint64_t size,
                          ViewData* data, ArrowArray* out, tamis_error* error) {
  const uint64_t capacity = 2 * data->buffer_count + buffer_count;
  const bool needs_table =
      data->table == nullptr || data->buffer_count + buffer_count > data->table_capacity;
  const uint64_t table_size = needs_table ? pad_size((kFirstDataIndex + capacity + 1) * 8) : 0;
  const uint64_t sizes_size = needs_table ? pad_size(capacity * 8) : 0;
  uint8_t* block =
      allocate_attached(allocator, table_size + sizes_size + size, "the view data", out, error);
  if (block == nullptr) return nullptr;
  if (needs_table) {
    auto* table = reinterpret_cast<const void**>(block);
    auto* sizes = static_cast<int64_t*>(std::memset(block + table_size, 0, sizes_size));
    TAMIS_ROLLED
    for (uint64_t i = 0; i < data->buffer_count; ++i) {
      // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): buffer_count is 0 without a table
      table[kFirstDataIndex + i] = data->table[kFirstDataIndex + i];
      sizes[i] = data->sizes[i];
    }
    data->table = table;
    data->sizes = sizes;
    data->table_capacity = capacity;
  }
  return block + table_size + sizes_size;
}

// NOLINTNEXTLINE(readability-non-const-parameter): `buffer` is written through get_last_buffer
void add_buffer(ViewData* data, uint8_t* buffer, uint64_t size, uint64_t capacity) {
  finish_last_buffer(*data);
  data->table[kFirstDataIndex + data->buffer_count++] = buffer;
  data->last_size = size;
  data->last_capacity = capacity;
}

// Checks `views`, and zeroes those of null rows in place, which a consumer might dereference.
tamis_status sanitize_views(const tamis_array& views, tamis_error* error) {
  take::fill_null_rows(views.validity, views.length, StringView{}, const_cast<void*>(views.data));
  return tamis_views_check(&views, error);
}

tamis_status copy_whole_buffers(const tamis_allocator& allocator, const tamis_array& views,
                                uint64_t total_size, ViewData* data, ArrowArray* out,
                                tamis_error* error) {
  if (const tamis_status status = sanitize_views(views, error)) return status;
  uint8_t* buffer =
      allocate_buffers(allocator, views.buffer_count, total_size + views.buffer_count * kAlignment,
                       data, out, error);
  if (buffer == nullptr) return TAMIS_NO_MEMORY;
  tamis_views_rebase(views.data, views.length, static_cast<uint32_t>(data->buffer_count),
                     const_cast<void*>(views.data));
  for (uint64_t i = 0; i < views.buffer_count; ++i) {
    const auto size = load<uint64_t>(views.buffer_sizes, i);
    if (size != 0) std::memcpy(buffer, views.buffers[i], size);
    add_buffer(data, buffer, size, 0);
    buffer += align_size(size);
  }
  return TAMIS_OK;
}

// `byte_count` is the total size of the long strings.
tamis_status compact_strings(const tamis_allocator& allocator, const tamis_array& views,
                             uint64_t byte_count, const BatchProgress* progress, ViewData* data,
                             ArrowArray* out, tamis_error* error) {
  bool is_full = byte_count != 0 && data->last_capacity == 0;
  for (uint64_t row = 0; row < views.length; is_full = true) {
    if (is_full) {
      const uint64_t spare_size =
          progress == nullptr ? 0 : estimate_spare_size(*progress, data->total_size + byte_count);
      // The last strings are copied faster if they may overrun.
      const uint64_t capacity = std::min<uint64_t>(byte_count + spare_size + kAlignment, INT32_MAX);
      uint8_t* buffer = allocate_buffers(allocator, 1, align_size(capacity), data, out, error);
      if (buffer == nullptr) return TAMIS_NO_MEMORY;
      add_buffer(data, buffer, 0, capacity);
    }
    const tamis_array rest = slice_array(views, row, views.length - row);
    const uint64_t old_size = data->last_capacity == 0 ? 0 : data->last_size;
    tamis_view_buffer buffer = {get_last_buffer(*data), data->last_capacity, old_size,
                                static_cast<uint32_t>(data->buffer_count - 1)};
    uint64_t row_count = 0;
    if (tamis_views_compact(&rest, &buffer, const_cast<void*>(rest.data), &row_count, nullptr) !=
        TAMIS_OK) {
      return fail_string(error, views, "views", row + row_count);
    }
    row += row_count;
    byte_count -= buffer.size - old_size;
    data->last_size += buffer.size - old_size;
    data->total_size += buffer.size - old_size;
  }
  // Even an array without data buffers needs the list of their sizes.
  return data->table != nullptr || allocate_buffers(allocator, 0, 0, data, out, error) != nullptr
             ? TAMIS_OK
             : TAMIS_NO_MEMORY;
}

}  // namespace

tamis_status append_view_data(const tamis_allocator& allocator, const tamis_array& views,
                              const BatchProgress* progress, ViewData* data, ArrowArray* out,
                              tamis_error* error) {
  const uint64_t byte_count =
      views.buffer_count == 0
          ? 0
          : tamis_views_get_byte_count(views.data, views.validity, views.length);
  uint64_t input_size = 0;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < views.buffer_count && input_size < byte_count; ++i) {
    input_size += load<uint64_t>(views.buffer_sizes, i);
  }
  // Views may overlap, as they do after a join, and then a copy of each can be far larger.
  const tamis_status status =
      byte_count <= input_size
          ? compact_strings(allocator, views, byte_count, progress, data, out, error)
          : copy_whole_buffers(allocator, views, input_size, data, out, error);
  if (status == TAMIS_OK) publish_view_data(*data, out);
  return status;
}

void publish_view_data(const ViewData& data, ArrowArray* out) {
  finish_last_buffer(data);
  data.table[0] = out->buffers[0];
  data.table[1] = out->buffers[1];
  data.table[kFirstDataIndex + data.buffer_count] = data.sizes;
  out->buffers = data.table;
  out->n_buffers = static_cast<int64_t>(kFirstDataIndex + data.buffer_count + 1);
}

tamis_status share_view_data(SharedInput* input, const tamis_array& views, ArrowArray* out,
                             tamis_error* error) {
  attach_input(out, input);
  *std::copy_n(views.buffers, views.buffer_count, out->buffers + kFirstDataIndex) =
      views.buffer_sizes;
  return sanitize_views(views, error);
}

}  // namespace tamis::arrow
