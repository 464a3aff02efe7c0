// Generates numeric columns.
#pragma once

#include "reference/grouped_sum.h"
#include "tests/harness/inputs.h"

namespace tamis::specs {

using namespace harness;

inline constexpr tamis_type kIntegerTypes[] = {TAMIS_UINT32, TAMIS_UINT64, TAMIS_INT32, TAMIS_INT64,
                                               TAMIS_UINT16, TAMIS_INT16,  TAMIS_UINT8, TAMIS_INT8};

inline bool is_float(tamis_type type) {
  return type == TAMIS_FLOAT16 || type == TAMIS_FLOAT32 || type == TAMIS_FLOAT64;
}
inline bool is_decimal(tamis_type type) {
  return type >= TAMIS_DECIMAL32 && type <= TAMIS_DECIMAL256;
}

// A float is stored as the integer of its bits.
struct Values {
  Integers data;
  Bitmap validity = {};

  operator tamis_values() const { return {data.type, data.buffer.data(), validity}; }
  operator reference::Column() const {
    return {data.buffer.data(), harness::get_byte_width(data.type), validity};
  }
};

// Ordinary values, and those that overflow, cancel, tie or are not finite. The value under a null
// is often the maximum integer or a NaN.
Values generate_values(InputSource& source, tamis_type type, uint64_t length);

}  // namespace tamis::specs
