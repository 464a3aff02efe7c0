// Arithmetic on kLanes lanes that are held in fixed-width vectors.
#ifndef TAMIS_GROUPED_SUM_LANES_INL_H
#define TAMIS_GROUPED_SUM_LANES_INL_H

#include <type_traits>

#include "kernels/grouped_sum/functions.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(grouped_sum)

inline constexpr size_t kVectorCount = kLanes / kU64Lanes;

// Adds `values` in the lanes where `mask` is set.
template <class T>
TAMIS_INLINE Vector<T> add_masked(Vector<T> total, Vector<int64_t> mask, Vector<T> values) {
  if constexpr (kBytes == 64) {
    return mask ? total + values : total;  // One masked instruction.
  } else if constexpr (std::is_integral_v<T>) {
    return total + (values & as<U64Vector>(mask));
  } else {
    // Subtracting the +0.0 that a mask leaves changes nothing, where adding it would lose a -0.0.
    return total - as<Vector<T>>(as<U64Vector>(-values) & as<U64Vector>(mask));
  }
}

// Adds the upper half to the lower half until one lane is left.
template <class T, size_t kCount>
TAMIS_INLINE T fold_vector(Vector<T, kCount> lanes) {
  if constexpr (kCount == 2) {
    return lanes[0] + lanes[1];
  } else if constexpr (kCount == 4) {
    return fold_vector<T, 2>(__builtin_shufflevector(lanes, lanes, 0, 1) +
                             __builtin_shufflevector(lanes, lanes, 2, 3));
  } else {
    return fold_vector<T, 4>(__builtin_shufflevector(lanes, lanes, 0, 1, 2, 3) +
                             __builtin_shufflevector(lanes, lanes, 4, 5, 6, 7));
  }
}

// fold_lanes, for kVectorCount vectors.
template <class T>
TAMIS_INLINE T fold_vectors(const Vector<T>* vectors) {
  if constexpr (kVectorCount == 4) {
    return fold_vector<T, kU64Lanes>((vectors[0] + vectors[2]) + (vectors[1] + vectors[3]));
  } else {
    return fold_vector<T, kU64Lanes>(kVectorCount == 2 ? vectors[0] + vectors[kVectorCount - 1]
                                                       : vectors[0]);
  }
}

// An exact sum of 64-bit integers: see combine_halves.
struct SplitSum {
  U64Vector wrapped{};
  U64Vector upper{};

  // GCC compiles an implicit constructor for the baseline, and at -O0 crashes on its vectors.
  TAMIS_INLINE SplitSum() {}  // NOLINT(modernize-use-equals-default)

  TAMIS_INLINE void add(U64Vector words) {
    wrapped += words;
    upper += words >> 32;
  }
  TAMIS_INLINE Int128 get_total(uint64_t count = 0, uint64_t sign_bit = 0) const {
    return combine_halves(sum_lanes(wrapped), sum_lanes(upper), count, sign_bit);
  }
};

TAMIS_END_ISA
#endif  // TAMIS_GROUPED_SUM_LANES_INL_H
