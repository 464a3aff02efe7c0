// Integers that are small enough to be summed without a carry, as counts and most prices are.
#ifndef TAMIS_GROUPED_SUM_SMALL_INTEGERS_INL_H
#define TAMIS_GROUPED_SUM_SMALL_INTEGERS_INL_H

#include "kernels/grouped_sum/functions.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(grouped_sum)

// Finds whether some integers all lie in [-kLimit, kLimit), where kLimit is a power of two.
template <uint64_t kLimit>
class RangeCheck {
 public:
  TAMIS_INLINE explicit RangeCheck(tamis_type type) : bias_(type == TAMIS_UINT64 ? 0 : kLimit) {}

  template <class... Vectors>
  TAMIS_INLINE void add(Vectors... words) {
    biased_ |= hide_vector(((words + bias_) | ...));
  }

  // For integers that have been saturated to signed 32-bit lanes.
  TAMIS_INLINE void add_narrow(U32Vector lanes) {
    narrow_biased_ |= hide_vector(lanes + static_cast<uint32_t>(bias_));
  }

  // The upper words of 128-bit integers must be the sign extensions of the lower words.
  TAMIS_INLINE void add_upper(U64Vector lower, U64Vector upper) {
    mismatch_ |= upper + (lower >> 63);
  }

  TAMIS_INLINE bool are_all_in_range() const {
    const uint64_t high_bits = -(kLimit + bias_);
    return !any_set((biased_ & high_bits) | mismatch_ |
                    as<U64Vector>(narrow_biased_ & static_cast<uint32_t>(high_bits)));
  }

 private:
  uint64_t bias_;
  U64Vector biased_{};
  U32Vector narrow_biased_{};
  U64Vector mismatch_{};
};

[[maybe_unused]] const void* load_small_integers(tamis_type type, const void* values,
                                                 uint64_t row_count, void* scratch) {
  RangeCheck<(uint64_t{1} << 63) / kBlockRows> check(type);
  const auto* bytes = static_cast<const uint8_t*>(values);
  uint64_t row = 0;
  if (type != TAMIS_DECIMAL128) {
    TAMIS_ROLLED
    for (; row + 4 * kU64Lanes <= row_count; row += 4 * kU64Lanes) {
      const uint8_t* next = bytes + 8 * row;
      check.add(load_vector(next), load_vector(next + kBytes), load_vector(next + 2 * kBytes),
                load_vector(next + 3 * kBytes));
    }
    TAMIS_ROLLED
    for (; row < row_count; row += kU64Lanes) check.add(load_vector(bytes + 8 * row));
    return check.are_all_in_range() ? values : nullptr;
  }
  TAMIS_ROLLED
  for (; row < row_count; row += kU64Lanes) {
    const U64Vector first = load_vector(bytes + 16 * row);
    const U64Vector second = load_vector(bytes + 16 * row + kBytes);
    const U64Vector lower = extract_lanes<0, 2>(first, second);
    check.add(lower);
    check.add_upper(lower, extract_lanes<1, 2>(first, second));
    store_vector(static_cast<uint8_t*>(scratch) + 8 * row, lower);
  }
  return check.are_all_in_range() ? scratch : nullptr;
}

TAMIS_END_ISA
#endif  // TAMIS_GROUPED_SUM_SMALL_INTEGERS_INL_H
