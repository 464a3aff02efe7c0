#define TAMIS_ISA portable

#include <array>

#include "kernels/compress/batch-inl.h"
#include "kernels/compress/bits-inl.h"
#include "kernels/compress/functions-inl.h"
#include "kernels/compress/strings-inl.h"
#include "kernels/compress/variants.h"
#include "kernels/compress/word-inl.h"

TAMIS_BEGIN_ISA(compress)

// A BatchCompressor: vectors compress each byte, and scalar code concatenates the bytes of a word.
struct Compressor : PlanarCompressor<Compressor> {
  TAMIS_INLINE static void compress_words(const uint8_t* values, const uint8_t* masks,
                                          uint64_t count, Batch& batch) {
    TAMIS_ROLLED
    for (uint64_t i = 0; i < count; i += kU64Lanes) {
      const U64Vector mask = load_vector(masks + 8 * i);
      const Gaps<U64Vector> gaps(mask);
      store_vector(&batch.first(i), compress_bytes(load_vector(values + 8 * i), mask, gaps));
      store_vector(&batch.second(i), (gaps.nibbles + (gaps.nibbles >> 4)) & 0x0F * kEveryByte);
    }
    TAMIS_ROLLED
    for (uint64_t i = 0; i < count + -count % kU64Lanes; ++i) {
      const uint64_t gap_prefix_sums = batch.second(i) * kEveryByte;
      batch.first(i) = concatenate_bytes(batch.first(i), gap_prefix_sums << 8);
      batch.second(i) = 64 - (gap_prefix_sums >> 56);
    }
  }
};

// Deletes `bit`, which is a single bit or 0, and shifts the higher bits right.
TAMIS_INLINE uint64_t delete_bit(uint64_t value, uint64_t bit) {
  return (value & (bit - 1)) | (value >> 1 & -bit);
}

struct PortableCodec : SparseExpander<PortableCodec> {
  [[gnu::noinline]] static uint64_t compress_word(uint64_t value, uint64_t mask) {
    return portable_compress(value, mask);
  }

  [[gnu::noinline]] static uint64_t expand_word(uint64_t value, uint64_t mask) {
    return portable_expand(value, mask);
  }

  TAMIS_INLINE static void expand_words(uint64_t* words, const uint8_t* masks, uint64_t count) {
    TAMIS_ROLLED
    for (uint64_t i = 0; i < count; ++i)
      words[i] = expand_sparse_word(words[i], load<uint64_t>(masks, i));
  }

  // Extracts the lowest kScannedBits selected bits one at a time. A word with more takes
  // compress_word, unless kScannedBits is 0 and at most two of its bits are unselected.
  template <int kScannedBits>
  TAMIS_INLINE static BitAppender append_words(const uint8_t* values, const uint8_t* masks,
                                               uint64_t nonzero_word_mask, BitAppender out) {
    TAMIS_ROLLED
    for (; nonzero_word_mask != 0; nonzero_word_mask &= nonzero_word_mask - 1) {
      const auto value = load<uint64_t>(values, count_trailing_zeros(nonzero_word_mask));
      const auto mask = load<uint64_t>(masks, count_trailing_zeros(nonzero_word_mask));
      uint64_t bits = 0;
      uint64_t count = 0;
      uint64_t remaining = mask;
      TAMIS_UNROLL
      for (int i = 0; i != kScannedBits; ++i, remaining &= remaining - 1) {
        bits |= uint64_t{(value & remaining & -remaining) != 0} << i;
        count += remaining != 0 ? 1 : 0;
      }
      if (remaining == 0) {
        out.append(bits, count);
      } else if (const uint64_t second = ~mask & (~mask - 1);
                 kScannedBits == 0 && (second & (second - 1)) == 0) {
        out.append(delete_bit(delete_bit(value, second), ~mask ^ second),
                   64 - uint64_t{mask != kAllSet} - uint64_t{second != 0});
      } else {
        out.append(compress_word(value, mask), popcount(mask));
      }
    }
    return out;
  }

  // The sample is four words: these are about one selected bit per word, two, or one unselected.
  TAMIS_INLINE static BitAppender append_block(const Block& values, const Block& masks,
                                               uint64_t nonzero_word_mask, BitAppender out) {
    const BlockSample sample = masks.sample_words(nonzero_word_mask);
    if (sample.selected_count <= 5)
      return append_words<2>(values.data(), masks.data(), nonzero_word_mask, out);
    if (sample.selected_count <= 9)
      return append_words<4>(values.data(), masks.data(), nonzero_word_mask, out);
    if (sample.edge_count <= 2 || sample.selected_count >= 251)
      return append_words<0>(values.data(), masks.data(), nonzero_word_mask, out);
    return append_by_batch<Compressor>(values, masks, nonzero_word_mask, out);
  }
};

// Without a shuffle, a vector is one row.
struct ScalarPermuter {
  template <size_t kWidth>
  using Rows = std::array<uint8_t, kWidth>;
};

TAMIS_END_ISA

namespace tamis::compress {
constinit const BitFunctionTable kPortableBits =
    portable::make_bit_functions<portable::PortableCodec>();
constinit const StringFunctionTable kPortableStrings =
    portable::make_string_functions<portable::ScalarPermuter>();
constinit const ValueFunctionTable kPortableValues =
    portable::make_value_functions<portable::ScalarPermuter>(kPortableStrings);
}  // namespace tamis::compress
