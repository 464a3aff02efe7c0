// Keys are integers in the order of the values that they stand for. This file defines the stored
// format of a NumberField, which is a little-endian Range.
//
//   values                 key
//   up to 64 bits          int64: the Widened value, or order_float of its bits, plus a bias
//   128 and 256 bits       the value
#pragma once

#include <cstdint>

#include "kernels/base/memory.h"

namespace tamis::grouped_min_max {

struct Int256 {
  Uint128 low;
  Int128 high;

  constexpr Int256 operator~() const { return {~low, ~high}; }
  constexpr bool operator==(const Int256&) const = default;
  constexpr bool operator>(const Int256& other) const {
    // Subtracting the borrow of the low halves would overflow at the lowest value.
    return (int{high > other.high} | (int{high == other.high} & int{low > other.low})) != 0;
  }
};

template <class Key>
inline constexpr Key kLowestKey{};
template <>
inline constexpr int64_t kLowestKey<int64_t> = INT64_MIN;
template <>
inline constexpr Int128 kLowestKey<Int128> = static_cast<Int128>(Uint128{1} << 127);
template <>
inline constexpr Int256 kLowestKey<Int256> = {0, kLowestKey<Int128>};

// The minimum is complemented, so that one vector maximum updates both members. No value gives the
// lowest key in both, so a range needs no validity bit.
template <class Key>
struct Range {
  Key inverted_min = kLowestKey<Key>;
  Key max = kLowestKey<Key>;

  constexpr bool operator==(const Range&) const = default;
};

template <class Key>
TAMIS_INLINE bool is_empty(const Range<Key>& range) {
  return (int{range.inverted_min == kLowestKey<Key>} & int{range.max == kLowestKey<Key>}) != 0;
}

template <class Key>
TAMIS_INLINE Key select_max(Key a, Key b) {
  return select(a > b, a, b);
}

template <class Key>
TAMIS_INLINE Range<Key> unite_ranges(const Range<Key>& a, const Range<Key>& b) {
  return {select_max(a.inverted_min, b.inverted_min), select_max(a.max, b.max)};
}

// Ranges at any alignment. Copying each member keeps them in general registers.
template <class Key>
TAMIS_INLINE Range<Key> load_range(const void* field) {
  return {load<Key>(field, 0), load<Key>(field, 1)};
}

template <class Key>
TAMIS_INLINE void store_range(void* field, const Range<Key>& range) {
  store(field, 0, range.inverted_min);
  store(field, 1, range.max);
}

template <class Key>
TAMIS_INLINE void extend_field(void* field, const Range<Key>& range) {
  store_range(field, unite_ranges(load_range<Key>(field), range));
}

// Maps the bits of a double to a signed integer in IEEE 754's total order, and back.
constexpr uint64_t order_float(uint64_t bits) { return bits ^ -(bits >> 63) >> 1; }

inline constexpr uint64_t kInfinityBits = uint64_t{0x7FF} << 52;

// Wrapping additions that complete the key of a 64-bit value.
struct Biases {
  uint64_t min;
  uint64_t max;

  [[nodiscard]] constexpr Range<int64_t> make_range(uint64_t value) const {
    return {static_cast<int64_t>(~(value + min)), static_cast<int64_t>(value + max)};
  }
};

inline constexpr Biases kSignedBiases{0, 0};
inline constexpr Biases kUnsignedBiases{uint64_t{1} << 63, uint64_t{1} << 63};

// The total order has NaNs at both ends. A bias wraps those of one end around to the other.
inline constexpr uint64_t kNanCountPerSign = (uint64_t{1} << 52) - 1;
inline constexpr Biases kFloatBiases{-kNanCountPerSign, -kNanCountPerSign};
inline constexpr Biases kSkipNanBiases{-kNanCountPerSign, kNanCountPerSign};

}  // namespace tamis::grouped_min_max
