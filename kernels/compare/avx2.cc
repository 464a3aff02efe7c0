#define TAMIS_ISA avx2

#include "kernels/compare/variants.h"

#ifdef TAMIS_X86
#include "kernels/compare/functions-inl.h"
#include "kernels/compare/strings-inl.h"

TAMIS_BEGIN_ISA(compare)

// Loads and packs stay within each 128-bit half, and get_word reorders the bytes once.
struct Operations : VectorOperations {
  TAMIS_INLINE static uint64_t find_difference(const uint8_t* x, const uint8_t* y) {
    const __m256i equal = _mm256_cmpeq_epi8(load_vector<__m256i>(x), load_vector<__m256i>(y));
    return count_trailing_zeros(uint64_t{static_cast<uint32_t>(_mm256_movemask_epi8(equal))} + 1);
  }

  TAMIS_INLINE static U32Vector permute_lanes(U32Vector lanes, U32Vector indices) {
    return permute(lanes, indices);
  }

  template <size_t kLanes>
  TAMIS_INLINE static Mask narrow(Mask a, Mask b) {
    return as<Mask>(_mm256_packs_epi16(as<__m256i>(a), as<__m256i>(b)));
  }

  // The halves of `mask` hold alternate groups of 16 / kWidth rows.
  template <size_t kWidth>
  TAMIS_INLINE static uint64_t get_bits(Mask mask) {
    auto bytes = as<__m256i>(mask);
    if constexpr (kWidth == 4) {
      bytes = as<__m256i>(permute(as<U32Vector>(mask), U32Vector{0, 4, 1, 5, 2, 6, 3, 7}));
    } else if constexpr (kWidth > 1) {
      bytes = _mm256_permute4x64_epi64(bytes, 0xD8);
    }
    if constexpr (kWidth >= 8) {
      const U8x16 order = kWidth == 8 ? U8x16{0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15}
                                      : U8x16{0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15};
      bytes = _mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(as<__m128i>(order)));
    }
    return static_cast<uint32_t>(_mm256_movemask_epi8(bytes));
  }

  TAMIS_INLINE static void store_byte_mask(uint8_t* out, uint64_t index, Mask mask) {
    store(out, index, static_cast<uint32_t>(get_bits<1>(mask)));
  }

  template <size_t kWidth>
  TAMIS_INLINE static uint64_t get_word(const Mask* masks) {
    return get_bits<kWidth>(masks[0]) | get_bits<kWidth>(masks[1]) << 32;
  }

  TAMIS_INLINE static Halves load_halves(const uint8_t* data) {
    const auto a = load_vector<I64Vector>(data);
    const auto b = load_vector<I64Vector>(data + kBytes);
    return {__builtin_shufflevector(a, b, 0, 4, 2, 6), __builtin_shufflevector(a, b, 1, 5, 3, 7)};
  }

  template <int kOrder>
  TAMIS_INLINE static U32Vector shuffle_pairs(I64Vector a, I64Vector b) {
    return as<U32Vector>(_mm256_shuffle_ps(as<__m256>(a), as<__m256>(b), kOrder));
  }

  TAMIS_INLINE static Quarters load_quarters(const uint8_t* data) {
    const Halves a = load_halves(data);
    const Halves b = load_halves(data + 2 * kBytes);
    return {{shuffle_pairs<0x88>(a.low, b.low), shuffle_pairs<0xDD>(a.low, b.low),
             shuffle_pairs<0x88>(a.high, b.high), shuffle_pairs<0xDD>(a.high, b.high)}};
  }
};

TAMIS_END_ISA

namespace tamis::compare {
constinit const FunctionTable kAvx2 = avx2::make_functions<avx2::Operations>(
    avx2::try_locate_strings, avx2::compare_strings<avx2::Operations>);
}  // namespace tamis::compare
#endif
