// The WordCodec of x86 CPUs with a fast pext. Every word is cheap, so skipping zero words pays only
// when there are many.
#ifndef TAMIS_COMPRESS_PEXT_INL_H
#define TAMIS_COMPRESS_PEXT_INL_H

#include "kernels/cpu/target.h"

#ifdef TAMIS_X86
#ifndef TAMIS_ISA
#define TAMIS_ISA avx2_pext
#endif

#include "kernels/compress/bit_appender.h"
#include "kernels/compress/block-inl.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(compress)

struct PextCodec {
  static constexpr uint64_t kSparseWords = 36;

  static uint64_t compress_word(uint64_t value, uint64_t mask) { return _pext_u64(value, mask); }

  static uint64_t expand_word(uint64_t value, uint64_t mask) { return _pdep_u64(value, mask); }

  TAMIS_INLINE static uint64_t expand_sparse_word(uint64_t value, uint64_t mask) {
    return expand_word(value, mask);
  }

  TAMIS_INLINE static void expand_words(uint64_t* words, const uint8_t* masks, uint64_t count) {
    TAMIS_ROLLED
    for (uint64_t i = 0; i < count; ++i) words[i] = expand_word(words[i], load<uint64_t>(masks, i));
  }

  TAMIS_INLINE static void append_word(const uint8_t* values, const uint8_t* masks, uint64_t i,
                                       BitAppender& out) {
    const auto mask = load<uint64_t>(masks, i);
    out.append(compress_word(load<uint64_t>(values, i), mask), popcount(mask));
  }

  TAMIS_INLINE static BitAppender append_block(const Block& values, const Block& masks,
                                               uint64_t nonzero_word_mask, BitAppender out) {
    const uint8_t* value_words = values.data();
    const uint8_t* mask_words = masks.data();
    if (masks.word_count() == kBlockWords && popcount(nonzero_word_mask) >= kSparseWords) {
      TAMIS_ROLLED
      for (uint64_t i = 0; i < kBlockWords; i += 8) {
        TAMIS_UNROLL
        for (uint64_t k = 0; k < 8; ++k) append_word(value_words, mask_words, i + k, out);
      }
      return out;
    }
    TAMIS_ROLLED
    for (; nonzero_word_mask != 0; nonzero_word_mask &= nonzero_word_mask - 1)
      append_word(value_words, mask_words, count_trailing_zeros(nonzero_word_mask), out);
    return out;
  }
};

TAMIS_END_ISA
#endif
#endif  // TAMIS_COMPRESS_PEXT_INL_H
