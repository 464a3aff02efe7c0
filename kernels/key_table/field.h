// A column is converted to 64-bit lanes. A packed key holds only the bits of a lane that vary.
#pragma once

#include <cstdint>

#include "kernels/base/bits.h"

namespace tamis::key_table {

// Longer values are interned. Six lanes hold a UUID or a SHA-1 in text, and take about as much
// memory as interning a string of 32 bytes.
inline constexpr uint64_t kMaxLaneCount = 6;
inline constexpr uint64_t kMaxPackedWidth = 8 * kMaxLaneCount;

// The lanes of a string hold its length in one byte, and then its bytes, extended with zeros.
inline constexpr uint64_t kMaxPackedLength = kMaxPackedWidth - 1;

constexpr uint64_t get_string_lane_count(uint64_t length) { return length / 8 + 1; }

// Represents the lanes base + (n << shift), modulo 2^64, as the integer n of `bit_count` bits.
struct Field {
  uint64_t base;
  uint32_t word_index;  // In the packed key.
  uint8_t position;     // In that word.
  uint8_t shift;
  uint8_t bit_count;

  // The bits that lane - base may have.
  uint64_t get_window() const { return bit_count == 0 ? 0 : make_low_mask(bit_count) << shift; }
  bool is_first_in_word() const { return position == 0 && bit_count != 0; }
  bool is_constant(uint64_t lane) const { return base == lane && bit_count == 0; }
};

// A column has a field for each lane, and one for its validity: 0 for a null, and 1 otherwise. The
// other fields of a null are packed as 0.
inline constexpr uint64_t kValidityField = kMaxLaneCount;
inline constexpr uint64_t kFieldCount = kMaxLaneCount + 1;

// A lane for each row of a block, as integers of any type.
struct Lanes {
  tamis_type type;
  const void* data;
};

}  // namespace tamis::key_table
