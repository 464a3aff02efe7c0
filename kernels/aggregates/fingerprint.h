#pragma once

#include <cstdint>

namespace tamis::aggregates {

// 64-bit FNV-1a. It is part of the stored format.
struct Fingerprint {
  void add_byte(uint8_t byte) { value = (value ^ byte) * 0x100000001B3; }

  // In little-endian order.
  void add_word(uint32_t word) {
    for (int shift = 0; shift < 32; shift += 8) add_byte(static_cast<uint8_t>(word >> shift));
  }

  uint64_t value = 0xCBF29CE484222325;
};

}  // namespace tamis::aggregates
