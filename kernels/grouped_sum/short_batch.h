// For a few rows with group ids, preparing a block would cost more than adding them.
#pragma once

#include <cstdint>

#include "kernels/grouped_sum/functions.h"

namespace tamis::grouped_sum {

// True only for arguments that are valid, apart from the values of the ids.
TAMIS_INLINE bool is_short_batch(const tamis_sum& sum, const tamis_values& column, uint64_t length,
                                 const tamis_groups& groups) {
  constexpr uint32_t kIdTypes =
      1U << TAMIS_INT32 | 1U << TAMIS_INT64 | 1U << TAMIS_UINT32 | 1U << TAMIS_UINT64;
  const auto id_type = static_cast<uint32_t>(groups.indices.type);
  return length - 1 < kMinLowCardinalityRows - 1 && groups.form == TAMIS_BY_IDS && id_type < 32 &&
         (kIdTypes >> id_type & 1) != 0 && groups.indices.data != nullptr &&
         groups.first_group == 0 && groups.offsets.validity.data == nullptr &&
         sum.memory != nullptr && column.type == sum.type && column.data != nullptr &&
         sum.type <= TAMIS_DECIMAL128 && (sum.flags & TAMIS_SUM_EXACT) == 0 &&
         (sum.has_irregular_records | sum.is_near_row_limit) == 0;
}

// As tamis_sum_update.
tamis_status add_short_batch(tamis_sum& sum, const tamis_values& column, uint64_t length,
                             const tamis_groups& groups, tamis_error* error);

}  // namespace tamis::grouped_sum
