#define TAMIS_ISA avx2

#include "kernels/grouped_min_max/variants.h"

#ifdef TAMIS_X86
#include "kernels/grouped_min_max/functions-inl.h"

TAMIS_BEGIN_ISA(grouped_min_max)

struct Packer {
  TAMIS_INLINE static uint64_t pack_lanes(const I64Vector (&lanes)[4]) {
    uint64_t bits = 0;
    TAMIS_UNROLL
    for (size_t i = 0; i < 4; ++i)
      bits |=
          uint64_t{static_cast<uint32_t>(_mm256_movemask_pd(as<__m256d>(hide_vector(lanes[i]))))}
          << 4 * i;
    return bits;
  }
};

TAMIS_END_ISA

namespace tamis::grouped_min_max {
constinit const FunctionTable kAvx2 = {
    avx2::order_floats, avx2::make_key_functions<avx2::NarrowKeys, avx2::Packer>(),
    avx2::make_key_functions<avx2::WideKeys<>, avx2::Packer>(),
    grouping::find_specialization<GatherFunction, avx2::GatherFunctions, int64_t, uint64_t, double,
                                  Int128>};
}  // namespace tamis::grouped_min_max
#endif
