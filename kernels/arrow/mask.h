// Masks of any encoding: booleans, arrow.bool8 or the null type, under any dictionary and run-end
// encodings. A message names no column until it passes through add_error_context.
#pragma once

#include <cstdint>

#include "kernels/arrow/api.h"
#include "kernels/arrow/input.h"
#include "kernels/arrow/validation.h"

namespace tamis::arrow {

struct DecodedMask {
  tamis_mask rows;
  void* memory;  // null for plain booleans, which are borrowed; the caller deallocates it
};

// A shortcut for the common mask: valid booleans, without an encoding or metadata.
TAMIS_INLINE bool try_read_plain_mask(tamis_column source, InputColumn* column) {
  return try_read_fixed_width(source, column) && column->format.layout == Layout::kBoolean &&
         source.schema->metadata == nullptr;
}

// Validates the structure and the type of a mask.
tamis_status read_mask(tamis_column source, InputColumn* column, tamis_error* error);

// `column` has passed read_mask. A failure leaves nothing to deallocate.
tamis_status decode_mask(const InputColumn& column, const tamis_allocator& allocator,
                         DecodedMask* mask, tamis_error* error);

// Reads and decodes a mask that has a row for each row of `values`.
tamis_status read_row_mask(tamis_column source, const InputColumn& values,
                           const tamis_allocator& allocator, DecodedMask* mask, tamis_error* error);

}  // namespace tamis::arrow
