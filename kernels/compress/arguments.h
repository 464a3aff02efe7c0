// The arguments that the entry points pass to a variant, after validation.
#pragma once

#include <cstdint>

#include "kernels/compress/api.h"

namespace tamis::compress {

inline constexpr uint64_t kBlockWords = 64;
inline constexpr uint64_t kBlockRows = 64 * kBlockWords;

// Whether a RowPermuter supports `width`.
constexpr bool is_vector_width(uint64_t width) { return width <= 16 && (width & (width - 1)) == 0; }

inline constexpr uint64_t kUncounted = UINT64_MAX;

// `mask` selects exactly `selected_count` of its `length` rows, and at least one.
struct CompressArguments {
  const tamis_mask& mask;
  uint64_t length;
  uint64_t selected_count;
  uint64_t width;
  uint8_t* out;
};

struct RunsResult {
  uint64_t run_count;
  uint64_t row_count;  // In those runs.
};

struct StringArguments {
  const tamis_selection& selection;  // Of at least one row.
  uint64_t offset_width;
  const uint8_t* offsets;
  const uint8_t* data;
  uint64_t data_size;       // Also the highest valid offset.
  uint64_t max_byte_count;  // The maximum of the offset type.
};

struct StringOutput {
  uint8_t* offsets;  // The end offset of each selected row, with no extra capacity.
  uint8_t* data;
  uint64_t first_offset;  // At most data_capacity.
  uint64_t data_capacity;
};

// The loops also read the offsets of some unselected rows, so `needs_validation` does not imply
// that the input is invalid.
struct StringResult {
  uint64_t byte_count;
  bool needs_validation;
};

}  // namespace tamis::compress
