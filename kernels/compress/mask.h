// The mask handling that the entry points share.
#pragma once

#include <cstdint>

#include "kernels/base/bits.h"
#include "kernels/base/error.h"
#include "kernels/count/api.h"

namespace tamis::compress {

// Afterwards, mask.bits is NULL only if every row is selected.
inline void normalize_mask(tamis_mask& mask) {
  if (mask.bits.data == nullptr) mask = {mask.validity, {}};
}

inline tamis_mask advance_mask(const tamis_mask& mask, uint64_t count) {
  return {advance_bitmap(mask.bits, count), advance_bitmap(mask.validity, count)};
}

inline uint64_t count_selected(const tamis_mask& mask, uint64_t length) {
  return mask.validity.data == nullptr ? tamis_count(mask.bits, length)
                                       : tamis_count_and(mask.bits, mask.validity, length);
}

inline bool is_same_bitmap(tamis_bits in, tamis_mutable_bits out) {
  return in.data != nullptr && out.data != nullptr && in.offset % 8 == out.offset % 8 &&
         in.data + in.offset / 8 == out.data + out.offset / 8;
}

// Stores `value` in an optional out-parameter, and returns it.
template <class T>
T set_result(T* result, T value) {
  if (result != nullptr) *result = value;
  return value;
}

// `name` is the parameter that holds `capacity`.
inline tamis_status check_capacity(const char* name, uint64_t capacity, uint64_t selected_count,
                                   tamis_error* error) {
  if (selected_count <= capacity) return TAMIS_OK;
  return fail(error, TAMIS_TOO_SMALL,
              "%s (%" PRIu64 ") is less than the selected row count (%" PRIu64 ")", name, capacity,
              selected_count);
}

}  // namespace tamis::compress
