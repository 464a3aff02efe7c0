// The loops that convert and check a block's ids, row indices and values, for each ISA. They give
// the same results everywhere, and are tested through the kernels that use them.
#pragma once

#include <cstdint>

#include "kernels/base/api.h"
#include "kernels/cpu/dispatch.h"
#include "kernels/grouping/block.h"

namespace tamis::grouping {

struct IdRange {
  uint32_t min;  // May be 0 instead, if the ids span more than it and than kMaxLowCardinality.
  uint32_t max;  // Less than `min` if no row is selected.
};

// A row i that is not selected gets the slot first + (i & index_mask).
struct NullSlots {
  uint32_t first;
  uint32_t index_mask;  // Less than kNullSlotCount.
};

// Each function takes up to kBlockRows rows. Ids and slots are unaligned uint32_t. A `mask` has a
// bit for each row in whole words, or is null to select every row.
struct FunctionTable {
  // Sign-extends or zero-extends ids of 8 or 16 bits.
  void (*widen_ids)(tamis_type type, const void* ids, uint64_t row_count, uint32_t* out);
  // Saturates 64-bit ids at UINT32_MAX, and returns the range of the results.
  IdRange (*narrow_ids)(const void* ids, uint64_t row_count, uint32_t* out);
  IdRange (*find_id_range)(const void* ids, const uint64_t* mask, uint64_t row_count);
  // Requires a mask.
  void (*redirect_null_rows)(const void* ids, const uint64_t* mask, uint64_t row_count,
                             NullSlots null_slots, uint32_t* slots);
  // Sets bit i if a row has the slot first_group + i. No slot is more than kMaxLowCardinality above
  // first_group.
  uint32_t (*find_nonempty_groups)(const void* slots, uint64_t row_count, uint32_t first_group);
  // Writes the number of rows of each group. `counts` has kMaxLowCardinality elements.
  void (*count_groups)(const LowCardinalityBlock& block, uint64_t* counts);
  // Converts values of under 8 bytes to their Widened type.
  void (*widen_values)(tamis_type type, const void* values, uint64_t row_count, void* out);
  // Copies 64-bit indices, with 0 for those outside `mask`. Returns true if the others are less
  // than `limit`. `out` may be `indices`.
  bool (*copy_checked_indices)(const void* indices, const uint64_t* mask, uint64_t count,
                               uint64_t limit, uint64_t* out);
};

extern const FunctionTable kPortable, kAvx2, kNeon, kSve;

inline constexpr cpu::Variant<FunctionTable> kVariants[] = {
#ifdef TAMIS_X86
    {"avx2", cpu::kAvx2, 0, &kAvx2},
#endif
#ifdef TAMIS_SVE
    {"sve", cpu::kSve, 0, &kSve},
#endif
#ifdef TAMIS_NEON
    {"neon", cpu::kNeon, 0, &kNeon},
#endif
    {"portable", 0, 0, &kPortable},
};

}  // namespace tamis::grouping
