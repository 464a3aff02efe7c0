// Without a fast scalar pext, the nonzero words of a block are compressed as a batch, a vector at a
// time whatever their density, and then concatenated.
#ifndef TAMIS_COMPRESS_BATCH_INL_H
#define TAMIS_COMPRESS_BATCH_INL_H

#include <concepts>

#include "kernels/compress/bit_appender.h"
#include "kernels/compress/block-inl.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(compress)

// Two words for each word of a block: its value and its mask before compression, and its selected
// bits and their count afterwards. Arm interleaves them for its paired loads and stores.
template <bool kInterleaved>
struct WordBatch {
  static constexpr uint64_t kCapacity = kBlockWords + kU64Lanes;
  static constexpr uint64_t kStride = kInterleaved ? 2 : 1;
  static constexpr uint64_t kSecondOffset = kInterleaved ? 1 : kCapacity;

  TAMIS_INLINE uint64_t& first(uint64_t i) { return words[kStride * i]; }
  TAMIS_INLINE uint64_t& second(uint64_t i) { return words[kStride * i + kSecondOffset]; }

  alignas(kCacheLine) uint64_t words[2 * kCapacity];
};

template <class T>
concept BatchCompressor = requires(const uint8_t* words, uint64_t count, T::Batch& batch) {
  // (values, masks, batch): compresses a whole block that has at least kDenseWords nonzero words.
  // Its results are appended kDenseUnrollFactor at a time.
  T::compress_block(words, words, batch);
  requires T::kDenseWords <= kBlockWords&& kBlockWords % T::kDenseUnrollFactor == 0;
  // Compresses the first `count` in place. It may round `count` up to a multiple of kU64Lanes.
  T::compress_batch(batch, count);
};

template <uint64_t kUnrollFactor, class Batch>
TAMIS_INLINE void append_batch(Batch& batch, uint64_t count, BitAppender& out) {
  const uint64_t* end = &batch.first(count);
  TAMIS_ROLLED
  for (const uint64_t* next = batch.words; next < end; next += kUnrollFactor * Batch::kStride) {
    TAMIS_UNROLL
    for (uint64_t i = 0; i < kUnrollFactor; ++i)
      out.append(next[i * Batch::kStride], next[i * Batch::kStride + Batch::kSecondOffset]);
  }
}

// A WordCodec's append_block.
template <BatchCompressor Compressor>
TAMIS_INLINE BitAppender append_by_batch(const Block& values, const Block& masks,
                                         uint64_t nonzero_word_mask, BitAppender out) {
  using Batch = Compressor::Batch;
  Batch batch;
  const uint64_t count = popcount(nonzero_word_mask);
  if (masks.word_count() == kBlockWords && count >= Compressor::kDenseWords) {
    Compressor::compress_block(values.data(), masks.data(), batch);
    append_batch<Compressor::kDenseUnrollFactor>(batch, kBlockWords, out);
    return out;
  }
  const uint8_t* value_words = values.data();
  const uint8_t* mask_words = masks.data();
  TAMIS_ROLLED
  for (uint64_t* next = batch.words; nonzero_word_mask != 0; next += Batch::kStride) {
    const auto value = load<uint64_t>(value_words, count_trailing_zeros(nonzero_word_mask));
    const auto mask = load<uint64_t>(mask_words, count_trailing_zeros(nonzero_word_mask));
    next[0] = value;
    next[Batch::kSecondOffset] = mask;
    nonzero_word_mask &= nonzero_word_mask - 1;
  }
  // The padding selects no bits.
  store_vector(&batch.first(count), U64Vector{});
  store_vector(&batch.second(count), U64Vector{});
  Compressor::compress_batch(batch, count);
  append_batch<kU64Lanes>(batch, count, out);
  return out;
}

// A base of the BatchCompressors that have one loop for both cases:
// compress_words(values, masks, count, batch).
template <class Compressor>
struct PlanarCompressor {
  using Batch = WordBatch<false>;
  static constexpr uint64_t kDenseWords = kBlockWords * 3 / 4 + 1;
  static constexpr uint64_t kDenseUnrollFactor = kU64Lanes;

  TAMIS_INLINE static void compress_block(const uint8_t* values, const uint8_t* masks,
                                          Batch& batch) {
    Compressor::compress_words(values, masks, kBlockWords, batch);
  }

  TAMIS_INLINE static void compress_batch(Batch& batch, uint64_t count) {
    Compressor::compress_words(reinterpret_cast<const uint8_t*>(&batch.first(0)),
                               reinterpret_cast<const uint8_t*>(&batch.second(0)), count, batch);
  }

 private:
  friend Compressor;
  PlanarCompressor() = default;
};

TAMIS_END_ISA
#endif  // TAMIS_COMPRESS_BATCH_INL_H
