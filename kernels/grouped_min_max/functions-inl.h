// The parts of the FunctionTable of every ISA that compares vectors of 64-bit integers.
#ifndef TAMIS_GROUPED_MIN_MAX_FUNCTIONS_INL_H
#define TAMIS_GROUPED_MIN_MAX_FUNCTIONS_INL_H

#include "kernels/grouped_min_max/lists-inl.h"
#include "kernels/grouped_min_max/rows-inl.h"
#include "kernels/grouped_min_max/variants.h"

TAMIS_BEGIN_ISA(grouped_min_max)

[[maybe_unused]] void order_floats(const void* values, uint64_t count, uint64_t* out) {
  uint64_t row = 0;
  TAMIS_ROLLED
  for (; row + 4 * kU64Lanes <= count; row += 4 * kU64Lanes) {
    TAMIS_UNROLL
    for (uint64_t i = 0; i < 4 * kU64Lanes; i += kU64Lanes) {
      const U64Vector bits = load_vector(static_cast<const uint8_t*>(values) + 8 * (row + i));
      store_vector(out + row + i, order_float_lanes(bits));
    }
  }
  TAMIS_ROLLED
  for (; row < count; ++row) out[row] = order_float(load<uint64_t>(values, row));
}

template <KeyPolicy K, LanePacker Packer>
consteval KeyFunctions make_key_functions() {
  return {add_rows<K, Packer>, add_runs<K>};
}

TAMIS_END_ISA
#endif  // TAMIS_GROUPED_MIN_MAX_FUNCTIONS_INL_H
