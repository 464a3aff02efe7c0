// Adds doubles to exact totals. Vector code computes each row's limb and addend, and scalar code
// adds them.
#ifndef TAMIS_GROUPED_SUM_EXACT_INL_H
#define TAMIS_GROUPED_SUM_EXACT_INL_H

#include <algorithm>

#include "kernels/grouped_sum/exact.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(grouped_sum)

struct LimbAddends {
  static constexpr uint64_t kCapacity = 64;
  uint64_t offsets[kCapacity];
  uint64_t lows[kCapacity];
  uint64_t highs[kCapacity];
};

// Infinities, NaNs and -0.0 are added to no limb.
template <class Word>
TAMIS_INLINE auto is_special(Word bits) {
  return (bits >> 52 & 0x7FF) == 0x7FF || bits == uint64_t{1} << 63;
}

TAMIS_INLINE void split_doubles(U64Vector bits, U64Vector slots, uint32_t stride,
                                LimbAddends& addends, uint64_t i) {
  constexpr uint64_t kImplicitBit = uint64_t{1} << 52;
  const U64Vector exponent = bits >> 52 & 0x7FF;
  const U64Vector position = exponent == 0 ? exponent : exponent - 1;
  // Subtracting the position from the exponent leaves the implicit bit, except in a subnormal.
  const U64Vector doubled = 2 * (bits - position * kImplicitBit);
  const U64Vector negative =
      as<U64Vector>(as<Vector<int64_t>>(bits) < 0) & as<U64Vector>(doubled != 0);
  const U64Vector flipped = doubled + negative;
  store_vector(addends.lows + i, (flipped ^ negative) << position % 64);
  store_vector(addends.highs + i, (flipped >> 1 >> ~position % 64) ^ negative);
  store_vector(addends.offsets + i, slots * uint64_t{stride} + position / 64 * 16);
}

TAMIS_INLINE void add_limb_addend(uint8_t* totals, const LimbAddends& addends, uint64_t i) {
  add_to_limb(totals + addends.offsets[i],
              static_cast<Int128>(Uint128{addends.highs[i]} << 64 | addends.lows[i]));
}

[[maybe_unused]] void add_exact(const void* slots, const void* values, uint64_t row_count,
                                uint8_t* totals, uint32_t stride) {
  alignas(kCacheLine) LimbAddends addends;
  TAMIS_ROLLED
  for (uint64_t first = 0; first < row_count; first += LimbAddends::kCapacity) {
    const uint64_t count = std::min(LimbAddends::kCapacity, row_count - first);
    U64Vector specials{};
    uint64_t i = 0;
    TAMIS_ROLLED
    for (; i + kU64Lanes <= count; i += kU64Lanes) {
      const U64Vector bits = load_vector(static_cast<const uint8_t*>(values) + 8 * (first + i));
      const U64Vector slot =
          load_widened<uint64_t, uint32_t>(static_cast<const uint8_t*>(slots) + 4 * (first + i));
      specials |= as<U64Vector>(is_special(bits));
      split_doubles(bits, slot, stride, addends, i);
    }
    if (i < count) {
      U64Vector bits{};
      U64Vector slot{};
      TAMIS_ROLLED
      for (uint64_t lane = 0; i + lane < count; ++lane) {
        bits[lane] = load<uint64_t>(values, first + i + lane);
        slot[lane] = load<uint32_t>(slots, first + i + lane);
      }
      split_doubles(bits, slot, stride, addends, i);
    }

    if (count == LimbAddends::kCapacity && !any_set(specials)) {
      TAMIS_UNROLL_BY(2)
      for (i = 0; i < LimbAddends::kCapacity; ++i) add_limb_addend(totals, addends, i);
      continue;
    }
    TAMIS_ROLLED
    for (i = 0; i < count; ++i) {
      if (is_special(load<uint64_t>(values, first + i))) {
        add_special(totals + uint64_t{stride} * load<uint32_t>(slots, first + i),
                    load<double>(values, first + i));
      } else {
        add_limb_addend(totals, addends, i);
      }
    }
  }
}

TAMIS_END_ISA
#endif  // TAMIS_GROUPED_SUM_EXACT_INL_H
