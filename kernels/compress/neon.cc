#define TAMIS_ISA neon

#include "kernels/compress/variants.h"

#ifdef TAMIS_NEON
#include "kernels/compress/batch-inl.h"
#include "kernels/compress/bits-inl.h"
#include "kernels/compress/functions-inl.h"
#include "kernels/compress/network-inl.h"
#include "kernels/compress/permute-inl.h"
#include "kernels/compress/strings-inl.h"
#include "kernels/compress/word-inl.h"

TAMIS_BEGIN_ISA(compress)

// compress_vector in a quarter fewer operations. USHL reads only the low byte of each lane's count,
// so counts need no masking, and one pairwise addition gives the next.
TAMIS_INLINE void compress_two_words(uint64x2_t values, uint64x2_t masks, uint64_t* out) {
  const U64Vector pairs = compress_pairs(as<U64Vector>(values), as<U64Vector>(masks));
  const auto keys =
      as<U8Vector>(vbslq_u64(vdupq_n_u64(0xCC * kEveryByte), as<uint64x2_t>(pairs), masks));
  const U8Vector high =
      join_pairs(as<U64Vector>(as<U8Vector>(pairs) >> 4), as<U64Vector>(keys >> 4));
  const uint8x16_t shifted =
      vshlq_u8(as<uint8x16_t>(high), as<int8x16_t>(popcount_low_nibbles(as<U64Vector>(masks))));
  const auto x16 = as<uint16x8_t>(join_pairs(pairs, as<U64Vector>(keys)) | as<U8Vector>(shifted));

  const uint8x16_t counts8 = vcntq_u8(as<uint8x16_t>(masks));
  const uint16x8_t counts16 = vpaddlq_u8(counts8);
  const uint32x4_t counts32 = vpaddlq_u16(counts16);
  const auto x32 = as<uint32x4_t>((x16 & 0xFF) | vshlq_u16(x16 >> 8, as<int16x8_t>(counts8)));
  const auto x64 = as<uint64x2_t>((x32 & 0xFFFF) | vshlq_u32(x32 >> 16, as<int32x4_t>(counts16)));
  const uint64x2_t bits = (x64 & 0xFFFFFFFF) | vshlq_u64(x64 >> 32, as<int64x2_t>(counts32));
  vst2q_u64(out, (uint64x2x2_t{{bits, vpaddlq_u32(counts32)}}));
}

// A BatchCompressor.
struct Compressor {
  using Batch = WordBatch<true>;
  static constexpr uint64_t kDenseWords = 48;
  static constexpr uint64_t kDenseUnrollFactor = 8;

  TAMIS_INLINE static void compress_block(const uint8_t* values, const uint8_t* masks,
                                          Batch& batch) {
    TAMIS_ROLLED
    for (uint64_t i = 0; i < kBlockWords; i += 4, values += 32, masks += 32) {
      const auto second_values = load_vector<uint64x2_t>(values + 16);
      const auto second_masks = load_vector<uint64x2_t>(masks + 16);
      compress_two_words(load_vector<uint64x2_t>(values), load_vector<uint64x2_t>(masks),
                         &batch.first(i));
      compress_two_words(second_values, second_masks, &batch.first(i + 2));
    }
  }

  TAMIS_INLINE static void compress_batch(Batch& batch, uint64_t count) {
    TAMIS_ROLLED
    for (uint64_t* words = batch.words; words < &batch.first(count); words += 4) {
      const uint64x2x2_t inputs = vld2q_u64(words);
      compress_two_words(inputs.val[0], inputs.val[1], words);
    }
  }
};

TAMIS_END_ISA

namespace tamis::compress {
constinit const BitFunctionTable kNeonBits =
    neon::make_bit_functions<neon::NetworkCodec<neon::U64Vector, neon::Compressor>>();
constinit const StringFunctionTable kNeonStrings =
    neon::make_string_functions<neon::ShufflePermuter>();
constinit const ValueFunctionTable kNeonValues =
    neon::make_value_functions<neon::ShufflePermuter>(kNeonStrings);
}  // namespace tamis::compress
#endif
