// Adds rows one at a time, directly to their records.
#pragma once

#include <cstdint>

#include "kernels/grouped_sum/functions.h"

namespace tamis::grouped_sum {

// Beyond this many bytes of records, most accesses miss the L2 cache.
inline constexpr uint64_t kMinPrefetchedBytes = uint64_t{2} << 20;

TAMIS_INLINE Scatter make_scatter(const tamis_sum& sum, const void* slots, const void* values,
                                  uint64_t row_count) {
  return {slots,
          values,
          row_count,
          reinterpret_cast<uintptr_t>(get_records(sum).data),
          sum.stride,
          get_count_offset(sum),
          get_sign_bit(sum.type),
          0,
          (sum.group_count + kNullSlotCount) * sum.stride >> 32 != 0,
          {reinterpret_cast<uintptr_t>(slots), 0}};
}

TAMIS_INLINE void scatter_cells(const FunctionTable& functions, tamis_type type,
                                const Scatter& scatter) {
  if (type == TAMIS_DECIMAL256) return functions.scatter_decimal256(scatter);
  (type == TAMIS_DECIMAL128 ? functions.scatter_decimal128 : functions.scatter_integers)(scatter);
}

// Takes a sum of any kind, and updates its bounds.
void scatter_rows(tamis_sum& sum, const FunctionTable& functions, const Scatter& scatter);

}  // namespace tamis::grouped_sum
