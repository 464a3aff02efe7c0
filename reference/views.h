// How the references see memory: one bit or one integer at a time.
#pragma once

#include <cstdint>
#include <cstring>

namespace tamis::reference {

using Int128 = __int128;
using Uint128 = unsigned __int128;

struct Bits {
  const uint8_t* data = nullptr;  // NULL means all set.
  uint64_t offset = 0;

  bool operator[](uint64_t i) const {
    return data == nullptr || (data[(offset + i) / 8] >> (offset + i) % 8 & 1) != 0;
  }
};

struct MutableBits {
  uint8_t* data = nullptr;
  uint64_t offset = 0;

  void set(uint64_t i, bool value) const {
    uint8_t& byte = data[(offset + i) / 8];
    const uint64_t bit = (offset + i) % 8;
    byte = static_cast<uint8_t>((byte & ~(1U << bit)) | unsigned{value} << bit);
  }
};

struct Mask {
  Bits bits;
  Bits validity = {};

  bool operator[](uint64_t i) const { return bits[i] && validity[i]; }
};

// Calls function(T{}) with the unsigned integer type T of `width` bytes.
auto visit_unsigned_type(uint64_t width, auto function) {
  switch (width) {
    case 1:
      return function(uint8_t{});
    case 2:
      return function(uint16_t{});
    case 4:
      return function(uint32_t{});
    case 8:
      return function(uint64_t{});
    default:
      return function(Uint128{});
  }
}

// Integers of 1, 2, 4, 8 or 16 bytes, at any alignment.
struct Integers {
  const uint8_t* data = nullptr;
  uint64_t width = 0;
  bool is_signed = false;

  Int128 operator[](uint64_t i) const {
    return visit_unsigned_type(width, [&](auto value) {
      std::memcpy(&value, data + i * sizeof value, sizeof value);
      const Uint128 sign_bit = Uint128{is_signed} << (8 * sizeof value - 1);
      return static_cast<Int128>((value ^ sign_bit) - sign_bit);
    });
  }
};

struct MutableIntegers {
  uint8_t* data = nullptr;
  uint64_t width = 0;

  void set(uint64_t i, Int128 value) const {
    visit_unsigned_type(width, [&]<class T>(T) {
      const auto truncated = static_cast<T>(value);
      std::memcpy(data + i * sizeof truncated, &truncated, sizeof truncated);
    });
  }
};

// Whether offsets[i] to offsets[i + 1] is a range within 0 to `end`.
inline bool is_range(const Integers& offsets, uint64_t i, uint64_t end) {
  const Int128 from = offsets[i];
  const Int128 to = offsets[i + 1];
  return 0 <= from && from <= to && to <= end;
}

}  // namespace tamis::reference
