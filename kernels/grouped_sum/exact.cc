#include "kernels/grouped_sum/exact.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace tamis::grouped_sum {
namespace {

constexpr uint64_t kSpecialOffset = 16 * kLimbCount;
constexpr uint64_t kHasSpecialOffset = kSpecialOffset + 8;
constexpr uint64_t kInfinityBits = std::bit_cast<uint64_t>(std::numeric_limits<double>::infinity());

// The bits of the nearest double to a positive number whose highest set bit is in words[top].
uint64_t round_magnitude(const uint64_t* words, uint64_t top, uint64_t scale) {
  if (scale == 0 && top == 0 && words[0] >> 53 == 0) return words[0];
  const auto leading_zeros = static_cast<uint64_t>(std::countl_zero(words[top]));
  const Uint128 head = (Uint128{words[top]} << 64 | (top == 0 ? 0 : words[top - 1]))
                       << leading_zeros;
  constexpr int kDroppedBits = 128 - 53;
  // The mantissa's leading bit adds 1 to this exponent.
  const uint64_t exponent = scale + 64 * top + 63 - leading_zeros - 52;
  const uint64_t bits = (exponent << 52) + static_cast<uint64_t>(head >> kDroppedBits);

  const bool round_bit = (head >> (kDroppedBits - 1) & 1) != 0;
  bool sticky_bit = head << (128 - kDroppedBits + 1) != 0;
  for (uint64_t i = 0; i + 1 < top; ++i) sticky_bit |= words[i] != 0;
  const bool rounds_up = round_bit && (sticky_bit || bits % 2 != 0);
  return std::min(bits + (rounds_up ? 1 : 0), kInfinityBits);
}

bool has_marked_limb(const uint8_t* total) {
  uint64_t added = 0;
  TAMIS_UNROLL
  for (uint64_t i = 0; i < kLimbCount; ++i) added |= load<uint64_t>(total, 2 * i);
  return added % 2 != 0;
}

}  // namespace

void carry_from_limb(uint8_t* limb, bool is_positive) {
  // The last limb holds 2^76 times the largest double, so it cannot overflow.
  const Int128 carry = is_positive ? Int128{1} << 64 : -(Int128{1} << 64);
  for (bool overflows = true; overflows;) {
    limb += 16;
    Int128 result = 0;
    overflows = __builtin_add_overflow(load<Int128>(limb), carry, &result);
    store(limb, 0, result);
  }
}

bool is_exact_total_valid(const uint8_t* total) {
  return load<uint64_t>(total + kHasSpecialOffset) != 0 || has_marked_limb(total);
}

void add_special(uint8_t* total, double value) {
  store(total + kSpecialOffset, 0, load<double>(total + kSpecialOffset) + value);
  store<uint64_t>(total + kHasSpecialOffset, 0, 1);
}

double get_partial_special(const uint8_t* total) {
  const auto special = load<double>(total + kSpecialOffset);
  return special != 0 || has_marked_limb(total) ? special : -0.0;
}

ExactPartial normalize_words(const uint8_t* total) {
  ExactPartial partial;
  Int128 carry = 0;
  for (uint64_t i = 0; i < kLimbCount; ++i) {
    carry += load<Int128>(total, i) >> 1;
    partial.words[i] = static_cast<uint64_t>(carry);
    carry >>= 64;
  }
  partial.words[kLimbCount] = static_cast<uint64_t>(carry);
  partial.special = 0;
  return partial;
}

void add_exact_partial(uint8_t* total, const ExactPartial& partial) {
  for (uint64_t i = 0; i < kLimbCount; ++i) {
    if (partial.words[i] != 0) add_to_limb<false>(total + 16 * i, Int128{partial.words[i]} << 1);
  }
  // The last word is signed, and belongs to the upper half of the last limb.
  add_to_limb<false>(total + kSpecialOffset - 16,
                     static_cast<Int128>(Uint128{partial.words[kLimbCount]} << 65));
  if (std::bit_cast<uint64_t>(partial.special) != kNegativeZeroBits) add_to_limb(total, 0);
  add_special(total, partial.special);
}

void negate_words(uint64_t* words, uint64_t count) {
  bool carry = true;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < count; ++i) {
    words[i] = ~words[i] + (carry ? 1 : 0);
    carry = carry && words[i] == 0;
  }
}

double round_words(const uint64_t* words, uint64_t count, uint64_t scale) {
  TAMIS_ROLLED
  for (uint64_t top = count; top-- > 0;) {
    if (words[top] != 0) return std::bit_cast<double>(round_magnitude(words, top, scale));
  }
  return 0;
}

double round_exact(const uint8_t* total) {
  if (const auto special = load<double>(total + kSpecialOffset); special != 0) return special;
  ExactPartial partial = normalize_words(total);
  const bool is_negative = partial.words[kLimbCount] >> 63 != 0;
  if (is_negative) negate_words(partial.words, kLimbCount + 1);
  const double magnitude = round_words(partial.words, kLimbCount + 1, 0);
  if (magnitude == 0) return get_partial_special(total);
  return is_negative ? -magnitude : magnitude;
}

}  // namespace tamis::grouped_sum
