// Checks of a tamis_array, and access to its rows.
#pragma once

#include <cstdint>

#include "kernels/base/api.h"
#include "kernels/base/bits.h"
#include "kernels/base/types.h"

namespace tamis {

constexpr bool has_offsets(tamis_type type) {
  return type == TAMIS_BINARY || type == TAMIS_LARGE_BINARY;
}
constexpr bool is_string(tamis_type type) { return has_offsets(type) || type == TAMIS_BINARY_VIEW; }

// Arrow's string view. A string of up to kMaxInlineLength bytes starts at `prefix`.
struct StringView {
  static constexpr uint32_t kMaxInlineLength = 12;

  uint32_t length;
  uint8_t prefix[4];
  uint32_t buffer_index;
  uint32_t offset;
};

// The type of the values, which for a dictionary array is that of its dictionary.
inline tamis_type get_value_type(const tamis_array& array) {
  return array.dictionary == nullptr ? array.type : array.dictionary->type;
}

// The size of an element of array.data; 0 for TAMIS_BOOLEAN and TAMIS_NULL.
inline uint64_t get_element_width(const tamis_array& array) {
  if (array.type < TAMIS_BOOLEAN) return get_byte_width(array.type);
  if (array.type == TAMIS_FIXED_BINARY) return array.width;
  if (has_offsets(array.type)) return array.type == TAMIS_BINARY ? 4 : 8;
  return array.type == TAMIS_BINARY_VIEW ? sizeof(StringView) : 0;
}

inline tamis_array slice_array(tamis_array array, uint64_t first_row, uint64_t length) {
  array.length = length;
  array.bit_offset += first_row;
  array.validity.offset += first_row;
  if (array.data != nullptr)
    array.data = static_cast<const uint8_t*>(array.data) + first_row * get_element_width(array);
  return array;
}

// Checks the type and the pointers of `array` and of its dictionary, which must not have one of its
// own. Offsets, views and indices are checked when they are read. `name` is the parameter's.
tamis_status check_array(const tamis_array& array, const char* name, tamis_error* error);

// Rejects an allocator that has only one of its functions.
tamis_status check_allocator(const tamis_allocator& allocator, tamis_error* error);

struct StringSpan {
  const uint8_t* data;
  uint64_t size;
};

// Reads a row of an array of strings. Returns false if its offsets or view are out of range.
TAMIS_INLINE bool try_load_string(const tamis_array& array, uint64_t row, StringSpan& string) {
  if (array.type != TAMIS_BINARY_VIEW) {
    const tamis_type offset_type = array.type == TAMIS_BINARY ? TAMIS_INT32 : TAMIS_INT64;
    const uint64_t begin = load_index(offset_type, array.data, row);
    const uint64_t end = load_index(offset_type, array.data, row + 1);
    if (begin > end || end > array.byte_count) return false;
    string = {static_cast<const uint8_t*>(array.bytes) + begin, end - begin};
    return true;
  }
  const auto view = load<StringView>(array.data, row);
  if (view.length <= StringView::kMaxInlineLength) {
    string = {static_cast<const uint8_t*>(array.data) + row * sizeof view + sizeof view.length,
              view.length};
    return true;
  }
  if (view.buffer_index >= array.buffer_count || (view.length | view.offset) > INT32_MAX ||
      int64_t{view.offset} + view.length > load<int64_t>(array.buffer_sizes, view.buffer_index)) {
    return false;
  }
  string = {static_cast<const uint8_t*>(array.buffers[view.buffer_index]) + view.offset,
            view.length};
  return true;
}

// TAMIS_INVALID for a row that try_load_string rejects. It is error->index.
TAMIS_COLD tamis_status fail_string(tamis_error* error, const tamis_array& array, const char* name,
                                    uint64_t row);

}  // namespace tamis
