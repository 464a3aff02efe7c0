// Adds kLanes consecutive doubles to totals in memory.
#ifndef TAMIS_GROUPED_SUM_FLOAT_BATCH_INL_H
#define TAMIS_GROUPED_SUM_FLOAT_BATCH_INL_H

#include "kernels/grouped_sum/functions.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(grouped_sum)

#ifdef TAMIS_NEON

// One load serves two values and the search for -0.0.
class FloatBatch {
 public:
  TAMIS_INLINE explicit FloatBatch(const uint8_t* values) {
    TAMIS_UNROLL
    for (size_t i = 0; i < kLanes / 2; ++i)
      pairs_[i] = hide_vector(load_vector<float64x2_t>(values + 16 * i));
  }

  TAMIS_INLINE void add_to_total(uint8_t* total, size_t i) const {
    add_to<double>(total, 0, pairs_[i / 2][i % 2]);
  }

  // Compares the upper halves, so it also finds the smallest negative subnormals.
  TAMIS_INLINE U64Vector find_negative_zeros() const {
    const auto find_in_four = [&](size_t i) {
      return extract_lanes<1, 2>(as<U32Vector>(pairs_[i]), as<U32Vector>(pairs_[i + 1])) ==
             1U << 31;
    };
    return as<U64Vector>(hide_vector(find_in_four(0)) | find_in_four(2));
  }

 private:
  float64x2_t pairs_[kLanes / 2];
};

#else

class FloatBatch {
 public:
  TAMIS_INLINE explicit FloatBatch(const uint8_t* values) : values_(values) {}

  TAMIS_INLINE void add_to_total(uint8_t* total, size_t i) const {
    add_to(total, 0, load<double>(values_, i));
  }

  // Nonzero if a value is -0.0.
  TAMIS_INLINE U64Vector find_negative_zeros() const {
    U64Vector matches{};
    TAMIS_UNROLL
    for (size_t i = 0; i < kLanes; i += kU64Lanes)
      matches |= as<U64Vector>(load_vector(values_ + 8 * i) == kNegativeZeroBits);
    return matches;
  }

 private:
  const uint8_t* values_;
};

#endif

TAMIS_END_ISA
#endif  // TAMIS_GROUPED_SUM_FLOAT_BATCH_INL_H
