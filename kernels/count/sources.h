// Every count is one loop over a source: the bytes of one bitmap (AlignedBits), or bytes computed
// from two.
#pragma once

#include <array>
#include <concepts>
#include <type_traits>

#include "kernels/base/bits.h"

namespace tamis::count {

// word(offset) returns the 8 bytes from byte `offset`.
template <class T>
concept ByteSource = requires(const T source, uint64_t offset) {
  { source.word(offset) } -> std::same_as<uint64_t>;
};

// count_bytes(source, size) returns the population count of the first `size` bytes of any
// ByteSource. `size` is at least 8.
template <class T>
concept ByteCounter = requires(AlignedBits source, uint64_t size) {
  { T::count_bytes(source, size) } -> std::same_as<uint64_t>;
};

// The AND of two bitmaps, each an AlignedBits or a ShiftedBits.
template <ByteSource First, ByteSource Second>
struct AndSource {
  First a;
  Second b;

  uint64_t word(uint64_t offset) const { return a.word(offset) & b.word(offset); }
};

// Stores every byte that is loaded. A loop may load a byte twice, which is correct even in place,
// since AND is idempotent.
template <ByteSource Source>
struct StoringSource {
  Source source;
  uint8_t* out;

  uint64_t word(uint64_t offset) const {
    const uint64_t bits = source.word(offset);
    store(out + offset, 0, bits);
    return bits;
  }
};

// Whether the block loop is worth its code size. A storing loop is limited by its stores.
template <ByteSource Source>
inline constexpr bool kUsesBlocks = true;
template <ByteSource First, ByteSource Second>
inline constexpr bool kUsesBlocks<StoringSource<AndSource<First, Second>>> =
    std::is_same_v<Second, AlignedBits>;

// The pointer that gains most from alignment, so that its accesses cross no cache line.
inline const uint8_t* get_pointer_to_align(AlignedBits bits) { return bits.data; }

template <ByteSource Second>
const uint8_t* get_pointer_to_align(const AndSource<AlignedBits, Second>& source) {
  return source.a.data;
}

template <ByteSource Source>
const uint8_t* get_pointer_to_align(const StoringSource<Source>& source) {
  return source.out;
}

// 64 zero bytes, then 64 of 0xFF: a vector loaded across the middle masks off its first bytes.
inline constexpr std::array<uint8_t, 128> kSuffixMasks = [] {
  std::array<uint8_t, 128> bytes{};
  for (size_t i = 64; i < 128; ++i) bytes[i] = 0xFF;
  return bytes;
}();

}  // namespace tamis::count
