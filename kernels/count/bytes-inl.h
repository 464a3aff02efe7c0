// The ByteCounters: population counts of whole bytes, by 64-bit words or by vectors.
#ifndef TAMIS_COUNT_BYTES_INL_H
#define TAMIS_COUNT_BYTES_INL_H

#include <concepts>

#include "kernels/count/sources.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(count)

// The whole of the POPCNT variant, and the short case of the others.
template <uint64_t kUnrollFactor>
struct WordCounter {
  template <ByteSource Source>
  TAMIS_INLINE static uint64_t count_bytes(Source source, uint64_t size) {
    // The last word overlaps the previous one.
    const uint64_t last = size - 8;
    uint64_t total = popcount(source.word(last) >> 8 * (-size % 8));
    uint64_t offset = 0;
    if constexpr (kUnrollFactor > 1) {
      TAMIS_ROLLED
      while (offset + 8 * (kUnrollFactor - 1) < last) {
        TAMIS_UNROLL
        for (uint64_t i = 0; i < kUnrollFactor; ++i, offset += 8)
          total += popcount(source.word(offset));
      }
    }
    TAMIS_ROLLED
    for (; offset < last; offset += 8) total += popcount(source.word(offset));
    return total;
  }
};

// Loads a vector of a source, from byte `offset`.
template <std::same_as<AlignedBits> Source>
TAMIS_INLINE U64Vector load_source(Source source, uint64_t offset) {
  return load_bits(source, offset);
}

template <ByteSource First, ByteSource Second>
TAMIS_INLINE U64Vector load_source(AndSource<First, Second> source, uint64_t offset) {
  return load_bits(source.a, offset) & load_bits(source.b, offset);
}

template <ByteSource Source>
TAMIS_INLINE U64Vector load_source(StoringSource<Source> storing, uint64_t offset) {
  const U64Vector bits = load_source(storing.source, offset);
  store_vector(storing.out + offset, bits);
  return bits;
}

// The inner loop of a VectorCounter. count_blocks advances `offset` past one or more blocks of
// kBlockBytes, to at most `size`, and returns their population count, summed over the lanes.
template <class T>
concept BlockCounter = requires(AlignedBits source, uint64_t& offset, uint64_t size) {
  requires T::kBlockBytes % kBytes == 0;
  { T::count_blocks(source, offset, size) } -> std::same_as<U64Vector>;
};

// Counts fewer than kMinBytes by words.
template <BlockCounter Blocks, uint64_t kMinBytes>
  requires(kMinBytes >= kBytes)
struct VectorCounter {
  template <ByteSource Source>
  TAMIS_INLINE static uint64_t count_bytes(Source source, uint64_t size) {
    if (size < kMinBytes) return WordCounter<1>::count_bytes(source, size);

    U64Vector counts{};
    uint64_t offset = 0;
    if (size >= Blocks::kBlockBytes + kBytes) {
      offset = -reinterpret_cast<uintptr_t>(get_pointer_to_align(source)) % kBytes;
      if (offset != 0) counts = popcount_u64(load_source(source, 0) & ~make_suffix_mask(offset));
      if constexpr (kUsesBlocks<Source>) counts += Blocks::count_blocks(source, offset, size);
    }
    TAMIS_ROLLED
    for (; offset + kBytes < size; offset += kBytes)
      counts += popcount_u64(load_source(source, offset));
    // The last vector overlaps the previous one.
    counts +=
        popcount_u64(load_source(source, size - kBytes) & make_suffix_mask(offset + kBytes - size));
    return sum_lanes(counts);
  }

  // All bits set, except in the first `zero_bytes` bytes.
  TAMIS_INLINE static U64Vector make_suffix_mask(uint64_t zero_bytes) {
    return load_vector(&kSuffixMasks[64 - zero_bytes]);
  }
};

TAMIS_END_ISA
#endif  // TAMIS_COUNT_BYTES_INL_H
