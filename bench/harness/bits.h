// Scalar access to bitmaps, as engines write it. Buffers have at least one word of padding.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "kernels/tamis.h"

namespace bench {

inline uint64_t load_word(const uint8_t* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, 8);
  return word;
}

inline uint64_t make_low_mask(uint64_t bit_count) { return (uint64_t{1} << bit_count) - 1; }

inline bool get_bit(const uint8_t* bits, uint64_t i) { return (bits[i / 8] >> i % 8 & 1) != 0; }

inline void set_bit(uint8_t* bits, uint64_t i) { bits[i / 8] |= static_cast<uint8_t>(1 << i % 8); }

inline uint64_t get_word(tamis_bits bits, uint64_t i) {
  const uint8_t* bytes = bits.data + bits.offset / 8 + 8 * i;
  const uint64_t shift = bits.offset % 8;
  return shift == 0 ? load_word(bytes)
                    : load_word(bytes) >> shift | uint64_t{bytes[8]} << (64 - shift);
}

// Calls visit(i, in_range) for each word of `length` bits. `in_range` masks the last word.
[[gnu::always_inline]] inline void for_each_word(uint64_t length, auto visit) {
  for (uint64_t i = 0; i < length / 64; ++i) visit(i, ~uint64_t{0});
  if (length % 64 != 0) visit(length / 64, make_low_mask(length % 64));
}

// Calls visit(row) for each bit that equals kValue.
template <bool kValue = true>
[[gnu::always_inline]] inline void for_each_bit(tamis_bits bits, uint64_t length, auto visit) {
  for_each_word(length, [&](uint64_t i, uint64_t in_range) {
    uint64_t word = (kValue ? get_word(bits, i) : ~get_word(bits, i)) & in_range;
    for (; word != 0; word &= word - 1) visit(64 * i + __builtin_ctzll(word));
  });
}

}  // namespace bench
