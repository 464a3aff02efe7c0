// vpcompress merges into its own source register: on Zen 4 its memory form is microcoded, and its
// zeroing form has a false dependency.
#define TAMIS_ISA avx512_vbmi2

#include "kernels/compress/variants.h"

#ifdef TAMIS_X86
#include "kernels/compress/functions-inl.h"

TAMIS_BEGIN_ISA(compress)

// A bit for each 64-bit lane.
template <size_t kWidth>
TAMIS_INLINE __mmask8 make_lane_mask(uint64_t bits) {
  static constexpr uint8_t kDoubled[16] = {0x00, 0x03, 0x0C, 0x0F, 0x30, 0x33, 0x3C, 0x3F,
                                           0xC0, 0xC3, 0xCC, 0xCF, 0xF0, 0xF3, 0xFC, 0xFF};
  return kWidth == 8 ? static_cast<__mmask8>(bits) : kDoubled[bits];
}

// Stops the compiler from folding a load into vpexpand. Bochs computes that form wrongly, and it is
// how hosts without AVX-512 test this code.
TAMIS_INLINE __m512i force_into_register(U8Vector rows) { return as<__m512i>(hide_vector(rows)); }

template <size_t kWidth, bool kExpand>
  requires(kWidth >= 4)
TAMIS_INLINE U8Vector permute_wide_rows(U8Vector rows, uint64_t bits) {
  const auto lanes = as<__m512i>(rows);
  if constexpr (kWidth == 4) {
    const auto mask = static_cast<__mmask16>(bits);
    return as<U8Vector>(kExpand ? _mm512_maskz_expand_epi32(mask, force_into_register(rows))
                                : _mm512_mask_compress_epi32(lanes, mask, lanes));
  } else {
    const __mmask8 mask = make_lane_mask<kWidth>(bits);
    return as<U8Vector>(kExpand ? _mm512_maskz_expand_epi64(mask, force_into_register(rows))
                                : _mm512_mask_compress_epi64(lanes, mask, lanes));
  }
}

struct Permuter {
  template <size_t kWidth>
  using Rows = U8Vector;

  template <size_t kWidth, bool kExpand>
  TAMIS_INLINE static U8Vector permute_rows(U8Vector rows, uint64_t bits) {
    const auto lanes = as<__m512i>(rows);
    if constexpr (kWidth == 1) {
      return as<U8Vector>(kExpand ? _mm512_maskz_expand_epi8(bits, force_into_register(rows))
                                  : _mm512_mask_compress_epi8(lanes, bits, lanes));
    } else if constexpr (kWidth == 2) {
      const auto mask = static_cast<__mmask32>(bits);
      return as<U8Vector>(kExpand ? _mm512_maskz_expand_epi16(mask, force_into_register(rows))
                                  : _mm512_mask_compress_epi16(lanes, mask, lanes));
    } else {
      return permute_wide_rows<kWidth, kExpand>(rows, bits);
    }
  }
};

TAMIS_END_ISA

namespace tamis::compress {
constinit const ValueFunctionTable kAvx512Vbmi2Values =
    avx512_vbmi2::make_value_functions<avx512_vbmi2::Permuter>(kAvx2Strings);
}  // namespace tamis::compress
#endif
