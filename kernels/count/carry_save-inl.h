// The Harley-Seal population count, for vectors without a popcount instruction: a tree of
// carry-save adders reduces 8 vectors to one whose bits have weight 8, and only that one is
// counted.
#ifndef TAMIS_COUNT_CARRY_SAVE_INL_H
#define TAMIS_COUNT_CARRY_SAVE_INL_H

#include <type_traits>

#include "kernels/count/bytes-inl.h"
#include "kernels/count/sources.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(count)

template <class Word>
TAMIS_INLINE Word prevent_reassociation(Word word) {
  if constexpr (kBytes == 32 && sizeof(Word) == kBytes) return hide_vector(word);
  return word;
}

// Adds `a` and `b` to `sum` at each bit position, and returns the carries.
template <class Word>
TAMIS_INLINE Word carry_save_add(Word& sum, Word a, Word b) {
  // This form uses `a` and `b` once each, so AVX2 can fold their loads into memory operands.
  const Word odd = prevent_reassociation(sum ^ a);
  const Word next = prevent_reassociation(odd ^ b);
  const Word carry = (odd & ~next) | (sum & ~odd);
  sum = next;
  return carry;
}

// Adds 2^kDepth vectors to `digits`, where a bit of digits[i] has weight 2^i. Returns the carries.
template <int kDepth, ByteSource Source>
TAMIS_INLINE U64Vector add_tree(U64Vector* digits, Source source, uint64_t offset) {
  if constexpr (kDepth == 0) {
    return load_source(source, offset);
  } else {
    const U64Vector first = add_tree<kDepth - 1>(digits, source, offset);
    const U64Vector second =
        add_tree<kDepth - 1>(digits, source, offset + (kBytes << (kDepth - 1)));
    return carry_save_add(digits[kDepth - 1], first, second);
  }
}

// A BlockCounter.
struct CarrySaveBlocks {
  static constexpr int kTreeDepth = 3;
  static constexpr uint64_t kBlockBytes = kBytes << kTreeDepth;

  template <ByteSource Source>
  TAMIS_INLINE static U64Vector count_blocks(Source source, uint64_t& offset, uint64_t size) {
    // With 32-byte vectors, the scalar units count in parallel: a third of a single bitmap, or a
    // fifth of the AND of two.
    constexpr bool kIsAnd = std::is_same_v<Source, AndSource<AlignedBits, AlignedBits>>;
    constexpr uint64_t kScalarWords =
        std::is_same_v<Source, AlignedBits> ? 16 : 8 * uint64_t{kIsAnd};
    constexpr uint64_t kScalarBytes = kBytes == 32 ? 8 * kScalarWords : 0;
    U64Vector digits[kTreeDepth] = {};
    U64Vector counts{};
    uint64_t scalar_count = 0;
    TAMIS_ROLLED
    while (true) {
      counts += popcount_u64(add_tree<kTreeDepth>(digits, source, offset));
      offset += kBlockBytes;
      if (offset + kScalarBytes + kBlockBytes > size) break;
      TAMIS_UNROLL
      for (uint64_t i = 0; i != kScalarBytes; i += 8)
        scalar_count += popcount(source.word(offset + i));
      offset += kScalarBytes;
    }
    // A byte of the weighted digits is at most 8 * (1 + 2 + 4) = 56.
    U64Vector remainder{};
    TAMIS_UNROLL
    for (int i = 0; i < kTreeDepth; ++i) remainder += popcount_bytes(digits[i]) << i;
    return (counts << kTreeDepth) + sum_bytes_in_words(remainder) + U64Vector{scalar_count};
  }
};

// Words count anything shorter than two vectors.
using CarrySaveCounter = VectorCounter<CarrySaveBlocks, 2 * kBytes>;

TAMIS_END_ISA
#endif  // TAMIS_COUNT_CARRY_SAVE_INL_H
