// Sums runs in kLanes lanes. The last iteration is masked, so a run of up to kLanes rows takes no
// branch that depends on its length.
#ifndef TAMIS_GROUPED_SUM_RUNS_INL_H
#define TAMIS_GROUPED_SUM_RUNS_INL_H

#include <cstring>

#include "kernels/grouped_sum/lanes-inl.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(grouped_sum)

// Expands the part of the kLanes `bits` that belongs to one vector.
TAMIS_INLINE Vector<int64_t> expand_lane_mask(uint64_t bits, size_t vector_index) {
  if constexpr (kBytes == 16) {
    // SSE2 has no comparison of 64-bit lanes.
    const U32Vector half_bits = U32Vector{1, 1, 2, 2} << vector_index * kU64Lanes;
    return as<Vector<int64_t>>((splat(static_cast<uint32_t>(bits)) & half_bits) != 0);
  }
  const U64Vector lane_bits = splat(uint64_t{1} << vector_index * kU64Lanes)
                              << make_lane_indices<uint64_t>();
  return (splat(bits) & lane_bits) != 0;
}

template <class T>
struct RunLanes {
  Vector<T> vectors[kVectorCount];

  // Adds kLanes values: with kIsMasked, only those whose bit is set in `bits`.
  template <bool kIsMasked>
  TAMIS_INLINE void add_values(const void* values, uint64_t row, uint64_t bits) {
    TAMIS_UNROLL
    for (size_t i = 0; i < kVectorCount; ++i) {
      const auto next =
          load_vector<Vector<T>>(static_cast<const uint8_t*>(values) + 8 * (row + i * kU64Lanes));
      vectors[i] = kIsMasked ? add_masked<T>(vectors[i], expand_lane_mask(bits, i), next)
                             : vectors[i] + next;
    }
  }

  // Returns the valid count.
  template <bool kHasNulls>
  TAMIS_INLINE uint32_t add_run(const void* values, const uint64_t* validity, uint64_t begin,
                                uint64_t end) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(validity);
    uint64_t valid_count = 0;
    uint64_t row = begin;
    TAMIS_ROLLED
    for (; row + kLanes < end; row += kLanes) {
      const uint64_t bits = kHasNulls ? load<uint16_t>(bytes + row / 8) >> begin % 8 & 0xFF : 0;
      add_values<kHasNulls>(values, row, bits);
      if constexpr (kHasNulls) valid_count += popcount_byte(bits);
    }
    uint64_t bits = (uint64_t{1} << (end - row)) - 1;
    if constexpr (kHasNulls) bits &= load<uint16_t>(bytes + row / 8) >> begin % 8;
    add_values<true>(values, row, bits);
    return static_cast<uint32_t>(kHasNulls ? valid_count + popcount_byte(bits) : end - begin);
  }
};

template <class T, bool kHasNulls>
TAMIS_INLINE void sum_each_run(Runs runs, T* totals, uint32_t* valid_counts) {
  uint64_t begin = 0;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < runs.count; ++i) {
    RunLanes<T> lanes;
    TAMIS_UNROLL
    for (Vector<T>& vector : lanes.vectors) vector = splat(kIdentity<T>);
    const uint64_t end = runs.ends[i];
    valid_counts[i] = lanes.template add_run<kHasNulls>(runs.values, runs.validity, begin, end);
    totals[i] = fold_vectors<T>(lanes.vectors);
    begin = end;
  }
}

template <class T>
void sum_runs(const Runs& runs, T* totals, uint32_t* valid_counts) {
  return runs.validity == nullptr ? sum_each_run<T, false>(runs, totals, valid_counts)
                                  : sum_each_run<T, true>(runs, totals, valid_counts);
}

[[maybe_unused]] uint32_t add_run_to_lanes(const Runs& run, double* totals) {
  RunLanes<double> lanes;
  std::memcpy(&lanes, totals, sizeof lanes);
  const uint32_t valid_count = run.validity == nullptr
                                   ? lanes.add_run<false>(run.values, nullptr, 0, run.ends[0])
                                   : lanes.add_run<true>(run.values, run.validity, 0, run.ends[0]);
  std::memcpy(totals, &lanes, sizeof lanes);
  return valid_count;
}

[[maybe_unused]] Int128 sum_integer_run(const Runs& run, uint64_t sign_bit, uint32_t& valid_count) {
  const auto* values = static_cast<const uint8_t*>(run.values);
  const uint64_t row_count = run.ends[0];
  const uint64_t unmasked_count = run.validity == nullptr ? row_count : 0;
  SplitSum sum;
  uint64_t row = 0;
  TAMIS_ROLLED
  for (; row + 2 * kLanes <= unmasked_count; row += 2 * kLanes) {
    TAMIS_UNROLL
    for (size_t i = 0; i < 2 * kLanes; i += kU64Lanes)
      sum.add(load_vector(values + 8 * (row + i)) ^ sign_bit);
  }
  uint64_t count = row;
  TAMIS_ROLLED
  for (; row < row_count; row += kLanes) {
    uint64_t bits = run.validity == nullptr ? 0xFF : load<uint8_t>(run.validity, row / 8);
    if (row_count - row < kLanes) bits &= make_low_mask(row_count - row);
    count += popcount_byte(bits);
    TAMIS_UNROLL
    for (size_t i = 0; i < kVectorCount; ++i) {
      const U64Vector next = load_vector(values + 8 * (row + i * kU64Lanes));
      sum.add((next & as<U64Vector>(expand_lane_mask(bits, i))) ^ sign_bit);
    }
  }
  valid_count = static_cast<uint32_t>(count);
  return sum.get_total(row, sign_bit);
}

TAMIS_END_ISA
#endif  // TAMIS_GROUPED_SUM_RUNS_INL_H
