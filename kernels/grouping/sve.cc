#define TAMIS_ISA sve

#include "kernels/grouping/variants.h"

#ifdef TAMIS_SVE
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(grouping)
TAMIS_BEGIN_TARGET(TAMIS_TARGET_SVE)

// Below 512 bits, NEON's loop takes no more modelled cycles.
IdRange find_id_range(const void* ids, const uint64_t* mask, uint64_t row_count) {
  // Hidden, or Clang takes the remainder as if the vector length were a power of two.
  const uint64_t step = hide_value(4 * svcntw());
  if (svcntb() < 64 || mask != nullptr || row_count % step != 0)
    return kNeon.find_id_range(ids, mask, row_count);
  const svbool_t all = svptrue_b32();
  svuint32_t min = svdup_u32(UINT32_MAX);
  svuint32_t max = svdup_u32(0);
  TAMIS_ROLLED
  for (uint64_t row = 0; row != row_count; row += step) {
    const uint32_t* next = static_cast<const uint32_t*>(ids) + row;
    const svuint32_t a = svld1(all, next);
    const svuint32_t b = svld1_vnum(all, next, 1);
    const svuint32_t c = svld1_vnum(all, next, 2);
    const svuint32_t d = svld1_vnum(all, next, 3);
    min = svmin_x(all, min, svmin_x(all, svmin_x(all, a, b), svmin_x(all, c, d)));
    max = svmax_x(all, max, svmax_x(all, svmax_x(all, a, b), svmax_x(all, c, d)));
  }
  return {svminv(all, min), svmaxv(all, max)};
}

TAMIS_END_TARGET
TAMIS_END_ISA

namespace tamis::grouping {
constinit const FunctionTable kSve{
    .widen_ids = cpu::delegate_to<kNeon, &FunctionTable::widen_ids>,
    .narrow_ids = cpu::delegate_to<kNeon, &FunctionTable::narrow_ids>,
    .find_id_range = sve::find_id_range,
    .redirect_null_rows = cpu::delegate_to<kNeon, &FunctionTable::redirect_null_rows>,
    .find_nonempty_groups = cpu::delegate_to<kNeon, &FunctionTable::find_nonempty_groups>,
    .count_groups = cpu::delegate_to<kNeon, &FunctionTable::count_groups>,
    .widen_values = cpu::delegate_to<kNeon, &FunctionTable::widen_values>,
    .copy_checked_indices = cpu::delegate_to<kNeon, &FunctionTable::copy_checked_indices>};
}  // namespace tamis::grouping
#endif
