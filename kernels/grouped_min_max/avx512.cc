#define TAMIS_ISA avx512

#include "kernels/grouped_min_max/variants.h"

#ifdef TAMIS_X86
#include "kernels/grouped_min_max/functions-inl.h"

TAMIS_BEGIN_ISA(grouped_min_max)

struct Packer {
  TAMIS_INLINE static uint64_t pack_lanes(const I64Vector (&lanes)[2]) {
    return _mm512_kunpackb(_mm512_movepi64_mask(as<__m512i>(lanes[1])),
                           _mm512_movepi64_mask(as<__m512i>(lanes[0])));
  }
};

TAMIS_END_ISA

namespace tamis::grouped_min_max {
// Lists are loaded, and 128-bit fields updated, one value at a time, so those use AVX2's loops.
constinit const FunctionTable kAvx512 = {
    avx512::order_floats,
    avx512::make_key_functions<avx512::NarrowKeys, avx512::Packer>(),
    {delegate_key_function<kAvx2, &FunctionTable::wide, &KeyFunctions::add_rows>,
     delegate_key_function<kAvx2, &FunctionTable::wide, &KeyFunctions::add_runs>},
    cpu::delegate_to<kAvx2, &FunctionTable::find_gather_function>};
}  // namespace tamis::grouped_min_max
#endif
