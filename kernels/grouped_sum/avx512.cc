#define TAMIS_ISA avx512

#include "kernels/grouped_sum/variants.h"

#ifdef TAMIS_X86
#include "kernels/grouped_sum/integer_groups-inl.h"
#include "kernels/grouped_sum/low_cardinality-inl.h"

TAMIS_BEGIN_ISA(grouped_sum)

inline constexpr uint32_t kMaxMaskCount = 8;

// With at most one mask, loads limit AVX2's loops.
template <class Lanes, auto kAvx2Function>
bool sum_integer_groups_or_delegate(const LowCardinalityBlock& block, uint32_t mask_count,
                                    tamis_type type, const void* values, const uint64_t* validity,
                                    Int128* totals) {
  const SumIntegerGroupsFunction sum_groups =
      mask_count <= 1 ? kAvx2.*kAvx2Function
                      : sum_integer_groups<Lanes, kMaxMaskCount, /*kMinMaskCount=*/4>;
  return sum_groups(block, mask_count, type, values, validity, totals);
}

// The same holds for up to two groups of floats. More than eight are added in memory.
void sum_float_groups_or_delegate(const LowCardinalityBlock& block, const void* values,
                                  double* totals) {
  if (block.group_count <= 2 || block.group_count > 8)
    return kAvx2.sum_float_groups(block, values, totals);
  if (block.group_count <= 4) return sum_in_registers<4>(block, values, totals);
  sum_in_registers<8>(block, values, totals);
}

TAMIS_END_ISA

namespace tamis::grouped_sum {
// The other loops access records or list entries one at a time, wait for a chain of additions, or
// are limited by memory, so wider vectors would gain little.
constinit const FunctionTable kAvx512 = []() consteval {
  FunctionTable functions = delegate_functions<kAvx2>();
  functions.max_masks_in_32_bits = avx512::kMaxMaskCount;
  functions.max_masks_in_64_bits = avx512::kMaxMaskCount;
  functions.sum_in_32_bits =
      avx512::sum_integer_groups_or_delegate<avx512::NarrowLanes, &FunctionTable::sum_in_32_bits>;
  functions.sum_in_64_bits =
      avx512::sum_integer_groups_or_delegate<avx512::FullLanes, &FunctionTable::sum_in_64_bits>;
  functions.sum_float_groups = avx512::sum_float_groups_or_delegate;
  return functions;
}();
}  // namespace tamis::grouped_sum
#endif
