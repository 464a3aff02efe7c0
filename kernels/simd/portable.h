// Plain C++, and 16-byte vectors that the compiler builds from whatever the baseline has.
#pragma once

#include "kernels/base/bits.h"
#include "kernels/cpu/target.h"

#pragma push_macro("TAMIS_ISA")
#undef TAMIS_ISA
#define TAMIS_ISA portable
#include "kernels/simd/vector-inl.h"
#pragma pop_macro("TAMIS_ISA")

namespace tamis::simd::portable {

// The population count of each byte, for one word or a vector.
template <class Word>
TAMIS_INLINE Word popcount_bytes(Word x) {
  x = x - (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
  return (x + (x >> 4)) & 0x0F0F0F0F0F0F0F0F;
}

// A template so that tests/proofs can run it on a symbolic word.
template <class Word>
TAMIS_INLINE Word portable_popcount(Word word) {
  return popcount_bytes(word) * kEveryByte >> 56;
}

TAMIS_INLINE uint64_t popcount(uint64_t word) { return portable_popcount(word); }

TAMIS_INLINE uint64_t popcount_byte(uint64_t byte) { return kByteCounts[byte]; }

TAMIS_INLINE U64Vector sum_bytes_in_words(U64Vector words) {
  words = (words & 0x00FF00FF00FF00FF) + (words >> 8 & 0x00FF00FF00FF00FF);
  words += words >> 16;
  return (words + (words >> 32)) & 0xFFFF;
}

TAMIS_INLINE U64Vector popcount_u64(U64Vector words) {
  return sum_bytes_in_words(popcount_bytes(words));
}

TAMIS_INLINE bool any_set(U64Vector words) { return (words[0] | words[1]) != 0; }

// Bit i of the result is set if word i of the eight at `words` is nonzero.
TAMIS_INLINE uint64_t find_nonzero_words(const uint8_t* words) {
  uint64_t bits = 0;
  TAMIS_UNROLL
  for (uint64_t i = 8; i-- > 0;) bits += bits + (load<uint64_t>(words, i) != 0 ? 1 : 0);
  return bits;
}

}  // namespace tamis::simd::portable
