#define TAMIS_ISA avx2

#include "kernels/arithmetic/variants.h"

#ifdef TAMIS_X86
#include "kernels/arithmetic/products-inl.h"
#include "kernels/arithmetic/x86-inl.h"

TAMIS_BEGIN_ISA(arithmetic)

struct Intrinsics {
  template <class T>
  TAMIS_INLINE static U64Vector multiply_halves(U64Vector a, U64Vector b) {
    return as<U64Vector>(std::is_signed_v<T> ? _mm256_mul_epi32(as<__m256i>(a), as<__m256i>(b))
                                             : _mm256_mul_epu32(as<__m256i>(a), as<__m256i>(b)));
  }

  template <class T, class Shorts>
  TAMIS_INLINE static Shorts multiply_high(Shorts a, Shorts b) {
    return as<Shorts>(std::is_signed_v<T> ? _mm256_mulhi_epi16(as<__m256i>(a), as<__m256i>(b))
                                          : _mm256_mulhi_epu16(as<__m256i>(a), as<__m256i>(b)));
  }
};

TAMIS_END_ISA

namespace tamis::arithmetic {
constinit const FunctionTable kAvx2 =
    avx2::make_x86_functions<avx2::X86Multiplier<avx2::Intrinsics>>();
}  // namespace tamis::arithmetic
#endif
