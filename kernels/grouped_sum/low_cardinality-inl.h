// Sums the floats of the groups of a LowCardinalityBlock in kLanes lanes each.
#ifndef TAMIS_GROUPED_SUM_LOW_CARDINALITY_INL_H
#define TAMIS_GROUPED_SUM_LOW_CARDINALITY_INL_H

#include <algorithm>

#include "kernels/grouped_sum/float_batch-inl.h"
#include "kernels/grouped_sum/lanes-inl.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(grouped_sum)

// Adds every row to each of kGroups groups, under a mask.
template <uint32_t kGroups>
TAMIS_INLINE void sum_in_registers(LowCardinalityBlock block, const void* values, double* totals) {
  Vector<double> sums[kGroups][kVectorCount];
  TAMIS_UNROLL
  for (size_t i = 0; i < kGroups * kVectorCount; ++i)
    sums[i / kVectorCount][i % kVectorCount] = splat(kIdentity<double>);
  TAMIS_ROLLED
  for (uint64_t row = 0; row < block.row_count; row += kLanes) {
    block.next_ids.prefetch_row(row);
    TAMIS_UNROLL
    for (size_t i = 0; i < kVectorCount; ++i) {
      const uint64_t first_row = row + i * kU64Lanes;
      // Hidden, or Clang compares the narrow slots and widens each result.
      const U64Vector slot = hide_vector(load_widened<uint64_t, uint32_t>(
          static_cast<const uint8_t*>(block.slots) + 4 * first_row));
      const auto value =
          load_vector<Vector<double>>(static_cast<const uint8_t*>(values) + 8 * first_row);
      TAMIS_UNROLL
      for (uint32_t group = 0; group < kGroups; ++group) {
        sums[group][i] =
            add_masked<double>(sums[group][i], slot == uint64_t{block.first_group} + group, value);
      }
    }
  }
  TAMIS_UNROLL
  for (uint32_t group = 0; group < kGroups; ++group)
    totals[group] = fold_vectors<double>(sums[group]);
}

// Keeps a copy of the totals for each lane, so a row depends only on the row kLanes before it.
[[maybe_unused]] TAMIS_INLINE void sum_in_memory(LowCardinalityBlock block, const void* values,
                                                 double* totals) {
  constexpr size_t kStride = kMaxLowCardinality + 8;
  alignas(kCacheLine) double copies[kLanes * kStride];
  const auto clear_copies = [&](size_t first_group) {
    TAMIS_UNROLL
    for (size_t lane = 0; lane < kLanes; ++lane)
      std::fill_n(copies + lane * kStride + first_group, 4, kIdentity<double>);
  };
  TAMIS_ROLLED
  for (size_t group = 0; group < block.group_count; group += 4) clear_copies(group);
  clear_copies(kMaxLowCardinality);  // Of the null rows.
  // AArch64 cannot add both an index and a constant to an address, but it has the registers for the
  // address of each lane's slot 0, which need not exist.
  const uint64_t index_offset = grouping::kIsAArch64 ? 0 : block.first_group;
  uint8_t* lanes[kLanes];
  TAMIS_UNROLL
  for (size_t lane = 0; lane < kLanes; ++lane) {
    lanes[lane] = reinterpret_cast<uint8_t*>(copies + lane * kStride);
    if constexpr (grouping::kIsAArch64) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      lanes[lane] = reinterpret_cast<uint8_t*>(hide_value(reinterpret_cast<uintptr_t>(lanes[lane]) -
                                                          sizeof(double) * block.first_group));
    }
  }
  TAMIS_ROLLED
  for (uint64_t row = 0; row < block.row_count; row += kLanes) {
    block.next_ids.prefetch_row(row);
    const uint8_t* row_slots = static_cast<const uint8_t*>(block.slots) + 4 * row;
    uint64_t slots[kLanes];
    // Loads limit this loop, so one reads two slots. AArch64 has an instruction for that.
    TAMIS_UNROLL
    for (size_t lane = 0; lane < kLanes; ++lane) {
      slots[lane] = grouping::kIsAArch64
                        ? load<uint32_t>(row_slots, lane)
                        : load<uint64_t>(row_slots, lane / 2) >> lane % 2 * 32 & UINT32_MAX;
    }
    const FloatBatch floats(static_cast<const uint8_t*>(values) + 8 * row);
    TAMIS_UNROLL
    for (size_t lane = 0; lane < kLanes; ++lane)
      floats.add_to_total(lanes[lane] + sizeof(double) * (slots[lane] - index_offset), lane);
  }
  TAMIS_ROLLED
  for (uint32_t group = 0; group < block.group_count; ++group)
    totals[group] = fold_lanes(copies + group, kStride);
}

// Has a loop in registers for each power of two up to kMaxGroups.
template <uint32_t kMaxGroups, uint32_t kGroups = 1>
void sum_float_groups(const LowCardinalityBlock& block, const void* values, double* totals) {
  if constexpr (kGroups > kMaxGroups) {
    sum_in_memory(block, values, totals);
  } else if (block.group_count <= kGroups) {
    sum_in_registers<kGroups>(block, values, totals);
  } else {
    sum_float_groups<kMaxGroups, 2 * kGroups>(block, values, totals);
  }
}

TAMIS_END_ISA
#endif  // TAMIS_GROUPED_SUM_LOW_CARDINALITY_INL_H
