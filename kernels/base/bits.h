// Reading and writing bitmaps at any bit offset, without touching a byte outside them.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/base/memory.h"
#include "kernels/base/api.h"

namespace tamis {

inline constexpr uint64_t kAllSet = ~uint64_t{0};
inline constexpr uint64_t kEveryByte = 0x0101010101010101;

inline constexpr auto kByteCounts = [] {
  std::array<uint8_t, 256> counts{};
  for (size_t byte = 1; byte < 256; ++byte)
    counts[byte] = static_cast<uint8_t>(counts[byte / 2] + byte % 2);
  return counts;
}();

// A word with its lowest `count` bits set, for a count of 1 to 64.
constexpr uint64_t make_low_mask(uint64_t count) { return kAllSet >> (64 - count); }

// The position of the lowest set bit of a word that has one.
constexpr uint64_t count_trailing_zeros(uint64_t word) {
  return static_cast<uint64_t>(__builtin_ctzll(word));
}

constexpr uint64_t get_word_count(uint64_t bits) { return bits / 64 + (bits % 64 != 0 ? 1 : 0); }

constexpr tamis_bits advance_bitmap(tamis_bits bits, uint64_t count) {
  return {bits.data, bits.offset + count};
}

constexpr tamis_mutable_bits advance_bitmap(tamis_mutable_bits bits, uint64_t count) {
  return {bits.data, bits.offset + count};
}

TAMIS_INLINE bool get_bit(const uint8_t* data, uint64_t position) {
  return ((data[position / 8] >> position % 8) & 1) != 0;
}

TAMIS_INLINE bool is_set(tamis_bits bits, uint64_t index) {
  return bits.data == nullptr || get_bit(bits.data, bits.offset + index);
}

// The first `count` bits, 1 to 64, of a bitmap that is present.
TAMIS_INLINE uint64_t read_bits(tamis_bits bits, uint64_t count) {
  const uint8_t* bytes = bits.data + bits.offset / 8;
  const uint64_t shift = bits.offset % 8;
  const uint64_t byte_count = (shift + count + 7) / 8;
  // NOLINTBEGIN(clang-analyzer-core.BitwiseShift): a ninth byte implies that shift is not 0.
  const uint64_t word = byte_count > 8
                            ? load<uint64_t>(bytes) >> shift | uint64_t{bytes[8]} << (64 - shift)
                            : load_bytes(bytes, byte_count) >> shift;
  // NOLINTEND(clang-analyzer-core.BitwiseShift)
  return word & make_low_mask(count);
}

// The same, for one that may be absent.
[[gnu::noinline]] inline uint64_t read_bits_or_set(tamis_bits bits, uint64_t count) {
  return bits.data == nullptr ? make_low_mask(count) : read_bits(bits, count);
}

// The same for the rows of a mask, whose `bits` are present.
TAMIS_INLINE uint64_t read_bits(const tamis_mask& mask, uint64_t first, uint64_t count) {
  const uint64_t bits = read_bits(advance_bitmap(mask.bits, first), count);
  return mask.validity.data == nullptr
             ? bits
             : bits & read_bits(advance_bitmap(mask.validity, first), count);
}

// Whole bytes of bits that start on a byte boundary.
struct AlignedBits {
  const uint8_t* data;

  uint64_t word(uint64_t at) const { return load<uint64_t>(data + at); }
};

// Whole bytes of bits that start up to 7 bits past a byte boundary; n of them touch n + 1 bytes of
// memory. Two loads a byte apart agree wherever they overlap, so they need no mask.
struct ShiftedBits {
  const uint8_t* data;
  uint64_t shift;

  uint64_t word(uint64_t at) const {
    return load<uint64_t>(data + at) >> shift | load<uint64_t>(data + at + 1) << (8 - shift);
  }
};

// Replaces the bits of `byte` that `mask` picks.
TAMIS_INLINE void merge_byte(uint8_t& byte, uint64_t bits, uint64_t mask) {
  byte = static_cast<uint8_t>((byte & ~mask) | (bits & mask));
}

// Copies `length` bits. An absent `from` sets them all.
void copy_bits(tamis_bits from, uint64_t length, tamis_mutable_bits to);

// Writes the low `count` bits of a word, 1 to 64.
TAMIS_INLINE void write_bits(tamis_mutable_bits to, uint64_t word, uint64_t count) {
  uint8_t* out = to.data + to.offset / 8;
  const uint64_t shift = to.offset % 8;
  const uint64_t mask = make_low_mask(count);
  merge_byte(*out++, word << shift, mask << shift);
  TAMIS_ROLLED
  for (uint64_t done = 8 - shift; done < count; done += 8)
    merge_byte(*out++, word >> done, mask >> done);
}

}  // namespace tamis
