// A float total that is never rounded: a fixed-point number wide enough for any sum of doubles.
//
// Limb i is a 128-bit integer in units of 2^(64 i - 1074). Limbs overlap by half, so a double is
// added to exactly one, and a carry is rare. Each is stored doubled. Its lowest bit records that a
// value was added, which distinguishes a total of 0.0 from a total of only -0.0. All-zero bytes are
// the identity.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/base/memory.h"

namespace tamis::grouped_sum {

inline constexpr uint64_t kNegativeZeroBits = std::bit_cast<uint64_t>(-0.0);

inline constexpr uint64_t kLimbCount = 33;
// The limbs, the sum of the infinities and NaNs, and a word that is 1 after one of those or -0.0.
inline constexpr uint64_t kExactBytes = 16 * kLimbCount + 16;

// The same number in the canonical form that tamis_partial_width describes.
struct ExactPartial {
  uint64_t words[kLimbCount + 1];
  double special;
};

// Propagates the overflow of a limb.
TAMIS_COLD void carry_from_limb(uint8_t* limb, bool is_positive);

template <bool kMarksAdded = true>
TAMIS_INLINE void add_to_limb(uint8_t* limb, Int128 doubled) {
  Int128 result = 0;
  const bool overflows = __builtin_add_overflow(load<Int128>(limb), doubled, &result);
  store(limb, 0, kMarksAdded ? result | 1 : result);
  if (overflows) [[unlikely]] {
    carry_from_limb(limb, result < 0);
  }
}

bool is_exact_total_valid(const uint8_t* total);

// Adds an infinity, a NaN or -0.0.
void add_special(uint8_t* total, double value);

// The `special` field of its ExactPartial.
double get_partial_special(const uint8_t* total);

// Leaves `special` at 0.
ExactPartial normalize_words(const uint8_t* total);

// Makes the total valid.
void add_exact_partial(uint8_t* total, const ExactPartial& partial);

void negate_words(uint64_t* words, uint64_t count);

// These round to the nearest double, with ties to even. The first takes an unsigned integer in
// units of 2^(scale - 1074), where `scale` is 0 or at least 53.
double round_words(const uint64_t* words, uint64_t count, uint64_t scale);
double round_exact(const uint8_t* total);

}  // namespace tamis::grouped_sum
