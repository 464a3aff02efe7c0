#define TAMIS_ISA neon

#include "kernels/arithmetic/variants.h"

#ifdef TAMIS_NEON
#include "kernels/arithmetic/unrolled-inl.h"

TAMIS_BEGIN_ISA(arithmetic)

struct NeonMultiplier {
  template <class T>
  TAMIS_INLINE static U64Vector multiply_halves(U64Vector a, U64Vector b) {
    const uint32x2_t x = vmovn_u64(as<uint64x2_t>(a));
    const uint32x2_t y = vmovn_u64(as<uint64x2_t>(b));
    return std::is_signed_v<T> ? as<U64Vector>(vmull_s32(as<int32x2_t>(x), as<int32x2_t>(y)))
                               : as<U64Vector>(vmull_u32(x, y));
  }

  template <class T, class Lanes>
  TAMIS_INLINE static Pair<Lanes> multiply_lanes(Lanes a, Lanes b) {
    const Pair<Lanes> products = multiply_long<T>(a, b);
    return {extract_lanes<0, 2>(products.low, products.high),
            extract_lanes<1, 2>(products.low, products.high)};
  }

  // The full products of the first and of the second half of the lanes.
  template <class T, class Lanes>
  TAMIS_INLINE static Pair<Lanes> multiply_long(Lanes a, Lanes b) {
#define TAMIS_MULTIPLY_LONG(suffix, Type)                                                      \
  {                                                                                            \
    as<Lanes>(vmull_##suffix(vget_low_##suffix(as<Type>(a)), vget_low_##suffix(as<Type>(b)))), \
        as<Lanes>(vmull_high_##suffix(as<Type>(a), as<Type>(b)))                               \
  }
    if (std::is_same_v<T, int8_t>) return TAMIS_MULTIPLY_LONG(s8, int8x16_t);
    if (std::is_same_v<T, uint8_t>) return TAMIS_MULTIPLY_LONG(u8, uint8x16_t);
    if (std::is_same_v<T, int16_t>) return TAMIS_MULTIPLY_LONG(s16, int16x8_t);
    if (std::is_same_v<T, uint16_t>) return TAMIS_MULTIPLY_LONG(u16, uint16x8_t);
    if (std::is_same_v<T, int32_t>) return TAMIS_MULTIPLY_LONG(s32, int32x4_t);
    return TAMIS_MULTIPLY_LONG(u32, uint32x4_t);
#undef TAMIS_MULTIPLY_LONG
  }
};

TAMIS_END_ISA

namespace tamis::arithmetic {
constinit const FunctionTable kNeon = {look_up_loops<neon::UnrolledFamily<neon::NeonMultiplier>>,
                                       neon::compute_unrolled_narrow_sum<neon::NeonMultiplier>};
}  // namespace tamis::arithmetic
#endif
