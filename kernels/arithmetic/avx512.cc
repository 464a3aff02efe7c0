#define TAMIS_ISA avx512

#include "kernels/arithmetic/variants.h"

#ifdef TAMIS_X86
#include "kernels/arithmetic/products-inl.h"
#include "kernels/arithmetic/x86-inl.h"

TAMIS_BEGIN_ISA(arithmetic)

struct Intrinsics {
  // The unmasked forms trigger GCC's -Wuninitialized inside <immintrin.h>.
  template <class T>
  TAMIS_INLINE static U64Vector multiply_halves(U64Vector a, U64Vector b) {
    return as<U64Vector>(std::is_signed_v<T>
                             ? _mm512_maskz_mul_epi32(0xFF, as<__m512i>(a), as<__m512i>(b))
                             : _mm512_maskz_mul_epu32(0xFF, as<__m512i>(a), as<__m512i>(b)));
  }

  template <class T, class Shorts>
  TAMIS_INLINE static Shorts multiply_high(Shorts a, Shorts b) {
    return as<Shorts>(std::is_signed_v<T> ? _mm512_mulhi_epi16(as<__m512i>(a), as<__m512i>(b))
                                          : _mm512_mulhi_epu16(as<__m512i>(a), as<__m512i>(b)));
  }
};

TAMIS_END_ISA

namespace tamis::arithmetic {
constinit const FunctionTable kAvx512 =
    avx512::make_x86_functions<avx512::X86Multiplier<avx512::Intrinsics>>();
}  // namespace tamis::arithmetic
#endif
