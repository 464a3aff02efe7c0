// pext and pdep from ordinary integer operations, in constant time. Word is uint64_t, a vector of
// them, or the symbolic word of tests/proofs. A gap is a run of unselected bits.
#ifndef TAMIS_COMPRESS_WORD_INL_H
#define TAMIS_COMPRESS_WORD_INL_H

#include <concepts>

#include "kernels/base/bits.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(compress)

// Compresses each pair of bits.
template <class Word>
TAMIS_INLINE Word compress_pairs(Word value, Word mask) {
  const Word selected = value & mask;
  return selected - (selected >> 1 & ~mask & 0x55 * kEveryByte);
}

// Shifts the bits of `x` under `sources` right by `distance`, onto zero bits or each other.
template <class Word>
TAMIS_INLINE Word move_down(Word x, Word sources, int distance) {
  const Word moving = x & sources;
  return (x ^ moving) | moving >> distance;
}

// Replaces the bits of `x` under `destinations` with those `distance` lower.
template <class Word>
TAMIS_INLINE Word move_up(Word x, Word destinations, int distance) {
  return x ^ ((x ^ x << distance) & destinations);
}

// Expands each nibble: every unselected bit shifts all higher bits left.
template <class Word>
TAMIS_INLINE Word expand_nibbles(Word x, Word mask) {
  const Word first_gap = ~mask & 0x11 * kEveryByte;
  const Word second_gap = ~mask & 0x22 * kEveryByte;
  x = move_up<Word>(x, (first_gap << 4) - first_gap - first_gap, 1);
  x = move_up<Word>(x, second_gap << 2 | second_gap << 1, 1);
  return move_up<Word>(x, ~mask << 1 & 0x88 * kEveryByte, 1) & mask;
}

// The number of unselected bits in each pair, nibble and byte of a mask.
template <class Word>
struct Gaps {
  Word pairs;
  Word nibbles;
  Word before_bytes;  // Byte i holds the total of bytes 0 to i - 1.

  TAMIS_INLINE explicit Gaps(Word mask)
      : pairs(~mask - (~mask >> 1 & 0x55 * kEveryByte)),
        nibbles((pairs & 0x33 * kEveryByte) + (pairs >> 2 & 0x33 * kEveryByte)),
        before_bytes(((nibbles + (nibbles >> 4)) & 0x0F * kEveryByte) * (kEveryByte << 8)) {}
};

// For products that do not carry out of their bytes.
template <class Word>
TAMIS_INLINE Word multiply_bytes(Word bytes, uint16_t factor) {
  if constexpr (std::same_as<Word, U64Vector>) {
    // Vectors multiply 16-bit lanes much faster than 64-bit ones.
    return as<Word>(as<Vector<uint16_t>>(bytes) * factor);
  } else {
    return bytes * uint64_t{factor};
  }
}

// Compresses pairs, then nibbles, then bytes: the upper half of each shifts right over the gap of
// the lower half, one binary digit of the gap at a time. A product broadcasts the digit to the
// half.
template <class Word>
TAMIS_INLINE Word compress_bytes(Word value, Word mask, const Gaps<Word>& gaps) {
  Word x = compress_pairs(value, mask);
  x = move_down<Word>(x, multiply_bytes(gaps.pairs & 0x11 * kEveryByte, 0xC), 1);
  x = move_down<Word>(x, multiply_bytes(gaps.pairs & 0x22 * kEveryByte, 0x6), 2);
  x = move_down<Word>(x, multiply_bytes(gaps.nibbles & 0x01 * kEveryByte, 0xF0), 1);
  x = move_down<Word>(x, multiply_bytes(gaps.nibbles & 0x02 * kEveryByte, 0x7C), 2);
  return move_down<Word>(x, multiply_bytes(gaps.nibbles & 0x04 * kEveryByte, 0x3C), 4);
}

template <class Word>
TAMIS_INLINE Word concatenate_bytes(Word bytes, Word gaps_before) {
  Word result = bytes & 0xFF;
  TAMIS_UNROLL
  for (int bit = 8; bit < 64; bit += 8) {
    result = result | (bytes & uint64_t{0xFF} << bit) >> (gaps_before >> bit & 63);
  }
  return result;
}

template <class Word>
TAMIS_INLINE Word portable_compress(Word value, Word mask) {
  const Gaps<Word> gaps(mask);
  return concatenate_bytes(compress_bytes(value, mask, gaps), gaps.before_bytes);
}

// The same operations, in reverse order.
template <class Word>
TAMIS_INLINE Word portable_expand(Word value, Word mask) {
  const Gaps<Word> gaps(mask);
  Word x = value & 0xFF;
  TAMIS_UNROLL
  for (int bit = 8; bit < 64; bit += 8) {
    x = x | (value << (gaps.before_bytes >> bit & 63) & uint64_t{0xFF} << bit);
  }
  x = move_up<Word>(x, (gaps.nibbles & 0x04 * kEveryByte) * 0x3C, 4);
  x = move_up<Word>(x, (gaps.nibbles & 0x02 * kEveryByte) * 0x7C, 2);
  x = move_up<Word>(x, (gaps.nibbles & 0x01 * kEveryByte) * 0xF0, 1);
  return expand_nibbles(x, mask);
}

TAMIS_END_ISA
#endif  // TAMIS_COMPRESS_WORD_INL_H
