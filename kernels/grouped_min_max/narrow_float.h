// Undoes the widening of a float to a double, in integer arithmetic, which no floating-point
// environment affects.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/base/api.h"
#include "kernels/grouped_min_max/keys.h"

namespace tamis::grouped_min_max {

struct NarrowedFloat {
  uint64_t bits;
  bool is_exact;  // If not, `bits` are unspecified.
};

// `type` is any float type. Every NaN becomes the positive quiet NaN with a zero payload.
constexpr NarrowedFloat narrow_float(tamis_type type, uint64_t double_bits) {
  const uint64_t magnitude = double_bits << 1 >> 1;
  if (type == TAMIS_FLOAT64)
    return {magnitude > kInfinityBits ? kInfinityBits | uint64_t{1} << 51 : double_bits, true};

  const int64_t mantissa_bits = type == TAMIS_FLOAT16 ? 10 : 23;
  const int64_t exponent_bits = type == TAMIS_FLOAT16 ? 5 : 8;
  const int64_t special_exponent = (int64_t{1} << exponent_bits) - 1;
  const auto infinity = static_cast<uint64_t>(special_exponent << mantissa_bits);
  const uint64_t sign = double_bits >> 63 << (exponent_bits + mantissa_bits);
  if (magnitude > kInfinityBits) return {infinity | uint64_t{1} << (mantissa_bits - 1), true};
  if (magnitude == kInfinityBits) return {sign | infinity, true};
  if (magnitude == 0) return {sign, true};

  // The leading bit of a normal significand increments the exponent field.
  const int64_t exponent = static_cast<int64_t>(magnitude >> 52) - 1023 + special_exponent / 2 - 1;
  const uint64_t significand = (magnitude & kNanCountPerSign) | uint64_t{1} << 52;
  const int64_t shift = std::min<int64_t>(52 - mantissa_bits - std::min<int64_t>(exponent, 0), 63);
  const uint64_t bits = (static_cast<uint64_t>(std::max<int64_t>(exponent, 0)) << mantissa_bits) +
                        (significand >> shift);
  return {sign | bits, bits < infinity && significand >> shift << shift == significand};
}

}  // namespace tamis::grouped_min_max
