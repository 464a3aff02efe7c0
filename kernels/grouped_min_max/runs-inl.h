// The ranges of consecutive rows.
#ifndef TAMIS_GROUPED_MIN_MAX_RUNS_INL_H
#define TAMIS_GROUPED_MIN_MAX_RUNS_INL_H

#include <algorithm>

#include "kernels/grouped_min_max/lanes-inl.h"
#include "kernels/grouping/accumulators.h"

TAMIS_BEGIN_ISA(grouped_min_max)

// The ranges of kLanes rows at a time, in enough vectors to hide the latency of a comparison.
template <KeyPolicy K>
class RangeAccumulator {
 public:
  TAMIS_INLINE RangeAccumulator() {
    TAMIS_UNROLL
    for (RangesOf<K>& ranges : ranges_) ranges = splat_range<K>({});
  }

  TAMIS_INLINE void add_lanes(size_t first_lane, const RangesOf<K>& rows,
                              I64Vector mask = ~I64Vector{}) {
    extend_lanes<K>(ranges_[first_lane / kU64Lanes % kVectorCount], rows, mask);
  }

  TAMIS_INLINE void add_to_field(void* field) {
    TAMIS_UNROLL
    for (size_t i = 1; i < kVectorCount; ++i) extend_lanes<K>(ranges_[0], ranges_[i]);
    extend_by_packed<K>(field, K::reduce_lanes(ranges_[0]));
  }

 private:
  static constexpr size_t kVectorCount =
      sizeof(typename K::Key) == 8 ? grouping::kLanes / kU64Lanes : 1;

  RangesOf<K> ranges_[kVectorCount];
};

template <KeyPolicy K>
[[gnu::noinline]] void add_runs(grouping::Accumulators fields, const grouping::Runs& runs,
                                Biases biases) {
  using grouping::kLanes;
  constexpr uint64_t kWidth = sizeof(typename K::Key);
  constexpr uint64_t kPrefetchDistance = 2048;

  const K keys(biases);
  const auto* values = static_cast<const uint8_t*>(runs.values);
  const auto* validity = reinterpret_cast<const uint8_t*>(runs.validity);
  uint64_t row = 0;
  TAMIS_ROLLED
  for (uint64_t run = 0; run < runs.count; ++run) {
    const uint64_t end = runs.ends[run];
    RangeAccumulator<K> accumulator;
    TAMIS_ROLLED
    for (; validity == nullptr && row + 2 * kLanes <= end; row += 2 * kLanes) {
      TAMIS_UNROLL
      for (uint64_t offset = 0; offset < 2 * kLanes * kWidth; offset += kCacheLine)
        prefetch(reinterpret_cast<uintptr_t>(values) + row * kWidth + kPrefetchDistance + offset);
      TAMIS_UNROLL
      for (uint64_t i = 0; i < kLanes; i += kU64Lanes) {
        RangesOf<K> rows = keys.load_rows(values + (row + i) * kWidth);
        extend_lanes<K>(rows, keys.load_rows(values + (row + kLanes + i) * kWidth));
        accumulator.add_lanes(i, rows);
      }
    }
    TAMIS_ROLLED
    for (; row < end; row += kLanes) {
      uint64_t bits = (uint64_t{1} << std::min(kLanes, end - row)) - 1;
      if (validity != nullptr) bits &= uint64_t{load<uint16_t>(validity + row / 8)} >> row % 8;
      TAMIS_UNROLL
      for (uint64_t i = 0; i < kLanes; i += kU64Lanes) {
        const U64Vector lane_bits = splat(uint64_t{1} << i) << make_lane_indices<uint64_t>();
        accumulator.add_lanes(i, keys.load_rows(values + (row + i) * kWidth),
                              (splat(bits) & lane_bits) == lane_bits);
      }
    }
    row = end;
    accumulator.add_to_field(fields.get_field(run));
  }
}

TAMIS_END_ISA
#endif  // TAMIS_GROUPED_MIN_MAX_RUNS_INL_H
