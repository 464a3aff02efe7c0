// The state of a StringField in one record, and the key that orders most strings without their
// bytes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "kernels/base/array.h"

namespace tamis::grouped_min_max {

// A key has a string's first 15 bytes, big-endian and padded with zeros, and then a byte of its
// size plus 1, saturated. So it is never 0, and only long strings can differ with equal keys.
inline constexpr uint64_t kMaxShortSize = 15;

inline constexpr auto kPrefixMasks = [] {
  std::array<Uint128, kMaxShortSize + 2> masks{};
  for (size_t size = 0; size < masks.size(); ++size)
    masks[size] = ~(~Uint128{0} >> 8 * std::min<size_t>(size, kMaxShortSize));
  return masks;
}();

TAMIS_INLINE Uint128 swap_bytes(Uint128 value) {
  return Uint128{__builtin_bswap64(static_cast<uint64_t>(value))} << 64 |
         __builtin_bswap64(static_cast<uint64_t>(value >> 64));
}

// `readable_size` bytes from string.data on are within its buffer.
TAMIS_INLINE Uint128 make_string_key(StringSpan string, uint64_t readable_size) {
  const uint64_t size = std::min(string.size, kMaxShortSize + 1);
  Uint128 bytes;
  if (readable_size >= sizeof bytes) [[likely]] {
    bytes = load<Uint128>(string.data);
  } else {
    bytes = size == 0 ? 0 : load_bytes(string.data, std::min<uint64_t>(size, 8));
    if (size > 8) bytes |= Uint128{load_bytes(string.data + 8, size - 8)} << 64;
  }
  return (swap_bytes(bytes) & kPrefixMasks[size]) | (size + 1);
}

// Packed, because records may have any alignment.
struct [[gnu::packed, gnu::may_alias]] StringState {
  Uint128 key;  // Complemented for a minimum, so a greater key always wins. 0 if there is no value.
  uint64_t location;  // Of a long string: an offset in the heap, or while staged its address.
  uint64_t size_and_flag;

  static constexpr uint64_t kStagedFlag = uint64_t{1} << 63;

  [[nodiscard]] bool is_staged() const { return (size_and_flag & kStagedFlag) != 0; }
  [[nodiscard]] uint64_t get_size() const { return size_and_flag & ~kStagedFlag; }
  [[nodiscard]] uint64_t get_heap_size() const {
    return get_size() > kMaxShortSize ? get_size() : 0;
  }

  // `heap` is null only if `location` is 0 or an address.
  [[nodiscard]] const uint8_t* get_long_bytes(const uint8_t* heap) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr,clang-analyzer-core.NullPointerArithm)
    return is_staged() ? reinterpret_cast<const uint8_t*>(location) : heap + location;
  }
};

// NOLINTNEXTLINE(readability-non-const-parameter): the result is mutable.
TAMIS_INLINE StringState& get_string_state(uint8_t* field) {
  return *reinterpret_cast<StringState*>(field);
}

}  // namespace tamis::grouped_min_max
