// The operations of each x86-64 ISA level.
#pragma once

#include "kernels/cpu/target.h"

#ifdef TAMIS_X86
#pragma push_macro("TAMIS_ISA")
#undef TAMIS_ISA
#define TAMIS_ISA sse4
#include "kernels/simd/x86-inl.h"

#undef TAMIS_ISA
#define TAMIS_ISA avx2
#include "kernels/simd/x86-inl.h"

#undef TAMIS_ISA
#define TAMIS_ISA avx512
#include "kernels/simd/x86-inl.h"

#undef TAMIS_ISA
#define TAMIS_ISA avx512_vpopcntdq
TAMIS_BEGIN_ISA_TARGET
namespace tamis::simd::avx512_vpopcntdq {

using namespace avx512;

TAMIS_INLINE U32Vector popcount_u32(U32Vector lanes) {
  return as<U32Vector>(_mm512_popcnt_epi32(as<__m512i>(lanes)));
}

TAMIS_INLINE U64Vector popcount_u64(U64Vector words) {
  return as<U64Vector>(_mm512_popcnt_epi64(as<__m512i>(words)));
}

}  // namespace tamis::simd::avx512_vpopcntdq
TAMIS_END_ISA_TARGET
#pragma pop_macro("TAMIS_ISA")

namespace tamis::simd {
namespace avx2_pext = avx2;
namespace avx512_vbmi2 = avx512;
}  // namespace tamis::simd
#endif
