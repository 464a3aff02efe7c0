// The FunctionTable of every fixed-width ISA.
#ifndef TAMIS_GROUPING_FUNCTIONS_INL_H
#define TAMIS_GROUPING_FUNCTIONS_INL_H

#include <algorithm>

#include "kernels/base/types.h"
#include "kernels/grouping/block.h"
#include "kernels/grouping/variants.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(grouping)

// A function without kUsesVectors takes all rows in a scalar loop. That is for the portable
// variant, whose baseline may lack widening loads, shifts by lane and unsigned minima.

TAMIS_INLINE U32Vector load_ids(const void* ids, uint64_t row) {
  return load_vector<U32Vector>(static_cast<const uint8_t*>(ids) + 4 * row);
}

// Selects `a` in the lanes whose bit is set in `mask`, from bit `row` on, and `b` in the others.
template <class T>
TAMIS_INLINE Vector<T> blend_rows(const uint64_t* mask, uint64_t row, Vector<T> a, Vector<T> b) {
  return blend<T>(load<uint8_t>(mask, row / 8) >> row % 8, a, b);
}

TAMIS_INLINE bool is_selected(const uint64_t* mask, uint64_t row) {
  return is_set({reinterpret_cast<const uint8_t*>(mask), 0}, row);
}

template <class From, class To, bool kUsesVectors>
void widen_array(const void* from, uint64_t count, void* to) {
  constexpr size_t kLaneCount = kBytes / sizeof(To);
  uint64_t i = 0;
  TAMIS_ROLLED
  for (; kUsesVectors && i + kLaneCount <= count; i += kLaneCount) {
    store_vector(static_cast<uint8_t*>(to) + i * sizeof(To),
                 load_widened<To, From>(static_cast<const uint8_t*>(from) + i * sizeof(From)));
  }
  TAMIS_ROLLED
  for (; i < count; ++i) store(to, i, static_cast<To>(load<From>(from, i)));
}

// The bits of the doubles that equal some float16 values. No operand is subnormal.
TAMIS_INLINE U64Vector widen_float16(U64Vector halves) {
  constexpr uint64_t kRebias = uint64_t{1023 - 15} << 52;
  const U64Vector exponent = halves & 0x7C00;
  const U64Vector normal = ((halves & 0x7FFF) << 42) + kRebias;
  const U64Vector bits = normal + (as<U64Vector>(exponent == 0x7C00) & kRebias);
  // A subnormal gets an implicit bit, which the subtraction removes.
  const U64Vector with_bit = (halves & 0x3FF) << 42 | (kRebias + (uint64_t{1} << 52));
  const auto subnormal = as<U64Vector>(as<Vector<double>>(with_bit) - 0x1p-14) & INT64_MAX;
  return (exponent == 0 ? subnormal : bits) | halves >> 15 << 63;
}

[[maybe_unused]] void widen_float16_array(const void* from, uint64_t count, void* to) {
  uint64_t i = 0;
  TAMIS_ROLLED
  for (; i + kU64Lanes <= count; i += kU64Lanes) {
    const U64Vector halves =
        load_widened<uint64_t, uint16_t>(static_cast<const uint8_t*>(from) + 2 * i);
    store_vector(static_cast<uint8_t*>(to) + 8 * i, widen_float16(halves));
  }
  TAMIS_ROLLED
  for (; i < count; ++i)
    store<uint64_t>(to, i, widen_float16(splat<uint64_t>(load<uint16_t>(from, i)))[0]);
}

template <bool kUsesVectors>
void widen_values(tamis_type type, const void* values, uint64_t row_count, void* out) {
  if (type == TAMIS_FLOAT16) return widen_float16_array(values, row_count, out);
  using WidenArray = void (*)(const void*, uint64_t, void*);
  visit_type(type, []<class T>(T) -> WidenArray {
    if constexpr (sizeof(T) < 8) return widen_array<T, Widened<T>, kUsesVectors>;
    return nullptr;
  })(values, row_count, out);
}

template <bool kUsesVectors>
void widen_ids(tamis_type type, const void* ids, uint64_t row_count, uint32_t* out) {
  if (type == TAMIS_INT8) return widen_array<int8_t, int32_t, kUsesVectors>(ids, row_count, out);
  if (type == TAMIS_UINT8) return widen_array<uint8_t, uint32_t, kUsesVectors>(ids, row_count, out);
  if (type == TAMIS_INT16) return widen_array<int16_t, int32_t, kUsesVectors>(ids, row_count, out);
  return widen_array<uint16_t, uint32_t, kUsesVectors>(ids, row_count, out);
}

TAMIS_INLINE U32Vector min_lanes(U32Vector a, U32Vector b) { return a < b ? a : b; }
TAMIS_INLINE U32Vector max_lanes(U32Vector a, U32Vector b) { return a > b ? a : b; }

TAMIS_INLINE IdRange extend_range(IdRange range, uint32_t min, uint32_t max) {
  return {std::min(range.min, min), std::max(range.max, max)};
}

TAMIS_INLINE IdRange reduce_range(U32Vector min, U32Vector max) {
  IdRange range{UINT32_MAX, 0};
  TAMIS_UNROLL
  for (size_t lane = 0; lane < kU32Lanes; ++lane) range = extend_range(range, min[lane], max[lane]);
  return range;
}

// Extends `range` by the selected ids from `row` on.
TAMIS_INLINE IdRange scan_last_ids(const void* ids, const uint64_t* mask, uint64_t row,
                                   uint64_t row_count, IdRange range) {
  TAMIS_ROLLED
  for (; row < row_count; ++row) {
    if (!is_selected(mask, row)) continue;
    const auto id = load<uint32_t>(ids, row);
    range = extend_range(range, id, id);
  }
  return range;
}

template <bool kHasMask>
TAMIS_INLINE IdRange scan_ids(const void* ids, const uint64_t* mask, uint64_t row_count) {
  constexpr size_t kVectorCount = kHasMask ? 32 / kU32Lanes : 8;
  U32Vector min[2] = {splat(UINT32_MAX), splat(UINT32_MAX)};
  U32Vector max[2] = {};
  uint64_t row = 0;
  TAMIS_ROLLED
  for (; row + kVectorCount * kU32Lanes <= row_count; row += kVectorCount * kU32Lanes) {
    const U32Vector bits = splat(kHasMask ? load<uint32_t>(mask, row / 32) : 0);
    TAMIS_UNROLL
    for (size_t i = 0; i < kVectorCount; ++i) {
      U32Vector low = load_ids(ids, row + i * kU32Lanes);
      U32Vector high = low;
      if constexpr (kHasMask) {
        const U32Vector lane_bits = splat(1U << i * kU32Lanes) << make_lane_indices<uint32_t>();
        const U32Vector is_skipped = hide_vector(as<U32Vector>((bits & lane_bits) == 0));
        low |= is_skipped;
        high &= ~is_skipped;
      }
      min[i % 2] = min_lanes(low, min[i % 2]);
      max[i % 2] = max_lanes(high, max[i % 2]);
    }
  }
  if (!kHasMask && row_count >= kU32Lanes) {
    // The last vector may overlap the previous one.
    TAMIS_ROLLED
    for (; row < row_count; row += kU32Lanes) {
      const U32Vector id = load_ids(ids, std::min(row, row_count - kU32Lanes));
      min[0] = min_lanes(id, min[0]);
      max[0] = max_lanes(id, max[0]);
    }
  }
  return scan_last_ids(ids, kHasMask ? mask : nullptr, row, row_count,
                       reduce_range(min_lanes(min[0], min[1]), max_lanes(max[0], max[1])));
}

// For a multiple of 8 vectors.
TAMIS_INLINE uint32_t find_max_id(const void* ids, uint64_t row_count) {
  constexpr size_t kVectorCount = 8;
  U32Vector max[kVectorCount] = {};
  TAMIS_UNROLL_BY(2)
  for (uint64_t row = 0; row < row_count; row += kVectorCount * kU32Lanes) {
    TAMIS_UNROLL
    for (size_t i = 0; i < kVectorCount; ++i)
      max[i] = max_lanes(load_ids(ids, row + i * kU32Lanes), max[i]);
  }
  const U32Vector lanes =
      max_lanes(max_lanes(max_lanes(max[0], max[1]), max_lanes(max[2], max[3])),
                max_lanes(max_lanes(max[4], max[5]), max_lanes(max[6], max[7])));
  return reduce_range(lanes, lanes).max;
}

// Whether 0 can stand for the minimum, as IdRange allows. The first few ids are a sample.
TAMIS_INLINE bool is_min_near_zero(const void* ids) {
  U32Vector min = load_ids(ids, 0);
  U32Vector max = min;
  TAMIS_UNROLL
  for (size_t i = 1; i < 4; ++i) {
    min = min_lanes(load_ids(ids, i * kU32Lanes), min);
    max = max_lanes(load_ids(ids, i * kU32Lanes), max);
  }
  const IdRange sample = reduce_range(min, max);
  return sample.min == 0 || sample.max - sample.min >= std::max(sample.min, kMaxLowCardinality);
}

template <bool kUsesVectors>
IdRange find_id_range(const void* ids, const uint64_t* mask, uint64_t row_count) {
  if constexpr (!kUsesVectors) return scan_last_ids(ids, mask, 0, row_count, {UINT32_MAX, 0});
  // On x86, loads limit the scan, so the minimum costs little.
  if (kIsAArch64 && mask == nullptr && row_count == kBlockRows && is_min_near_zero(ids))
    return {0, find_max_id(ids, kBlockRows)};
  return mask == nullptr ? scan_ids<false>(ids, mask, row_count)
                         : scan_ids<true>(ids, mask, row_count);
}

template <bool kUsesVectors>
IdRange narrow_ids(const void* ids, uint64_t row_count, uint32_t* out) {
  // A minimum has a long latency on A64FX.
  constexpr size_t kChainCount = kIsAArch64 ? 4 : 1;
  constexpr uint64_t kStep = 2 * kChainCount * kU32Lanes;
  U32Vector minima[kChainCount];
  U32Vector maxima[kChainCount] = {};  // Their odd lanes have the upper halves.
  for (U32Vector& min : minima) min = splat(UINT32_MAX);
  uint64_t row = 0;
  TAMIS_ROLLED
  for (; kUsesVectors && row + kStep <= row_count; row += kStep) {
    // Or Clang post-indexes a load and a store.
    if constexpr (kIsAArch64) row = hide_value(row);
    TAMIS_UNROLL
    for (size_t i = 0; i < kStep; i += kU32Lanes) {
      const U32Vector first = load_ids(ids, 2 * (row + i));
      const U32Vector second = load_ids(ids, 2 * (row + i) + kU32Lanes);
      const U32Vector narrow = truncate_to_u32(as<U64Vector>(first), as<U64Vector>(second));
      U32Vector& min = minima[i / kU32Lanes % kChainCount];
      U32Vector& max = maxima[i / kU32Lanes % kChainCount];
      max = max_lanes(max, hide_vector(max_lanes(first, second)));
      min = min_lanes(min, narrow);
      store_vector(out + row + i, narrow);
    }
  }
  TAMIS_UNROLL
  for (size_t i = 1; i < kChainCount; ++i) {
    minima[0] = min_lanes(minima[0], minima[i]);
    maxima[0] = max_lanes(maxima[0], maxima[i]);
  }
  IdRange range = reduce_range(minima[0], maxima[0]);
  if (any_set(as<U64Vector>(maxima[0]) >> 32)) {
    range = {UINT32_MAX, 0};
    row = 0;
  }
  TAMIS_ROLLED
  for (; row < row_count; ++row) {
    const auto id = static_cast<uint32_t>(std::min<uint64_t>(load<uint64_t>(ids, row), UINT32_MAX));
    range = extend_range(range, id, id);
    out[row] = id;
  }
  return range;
}

// Selects `a` in the lanes whose bit is set, from `first_bit` on. Each lane of `bits` has them all.
TAMIS_INLINE U32Vector select_by_bits(U32Vector bits, uint32_t first_bit, U32Vector a,
                                      U32Vector b) {
  const U32Vector selected = bits & splat(1U << first_bit) << make_lane_indices<uint32_t>();
  if constexpr (!kIsAArch64) return selected == 0 ? b : a;
  // Hidden, or Clang inverts the test, which takes two instructions.
  const U32Vector mask = hide_vector(as<U32Vector>(selected != 0));
  return hide_vector((a & mask) | (b & ~mask));
}

template <bool kUsesVectors>
void redirect_null_rows(const void* ids, const uint64_t* mask, uint64_t row_count,
                        NullSlots null_slots, uint32_t* slots) {
  uint64_t row = 0;
  TAMIS_ROLLED
  for (; kUsesVectors && row + 32 <= row_count; row += 32) {
    const U32Vector bits = splat(load<uint32_t>(mask, row / 32));
    // All loads precede the stores, so that AArch64 can pair them.
    U32Vector vectors[32 / kU32Lanes];
    TAMIS_UNROLL
    for (uint32_t i = 0; i < 32; i += kU32Lanes) {
      const U32Vector null_slot =
          ((make_lane_indices<uint32_t>() + i % kNullSlotCount) & null_slots.index_mask) +
          null_slots.first;
      vectors[i / kU32Lanes] = select_by_bits(bits, i, load_ids(ids, row + i), null_slot);
    }
    TAMIS_UNROLL
    for (uint32_t i = 0; i < 32; i += kU32Lanes)
      store_vector(slots + row + i, vectors[i / kU32Lanes]);
  }
  TAMIS_ROLLED
  for (; row < row_count; ++row) {
    slots[row] = select(is_selected(mask, row), load<uint32_t>(ids, row), null_slots.first);
  }
}

template <bool kUsesVectors>
uint32_t find_nonempty_groups(const void* slots, uint64_t row_count, uint32_t first_group) {
  U32Vector lanes{};
  uint64_t row = 0;
  TAMIS_ROLLED
  for (; kUsesVectors && row + kU32Lanes <= row_count; row += kU32Lanes) {
    const U32Vector group = load_ids(slots, row) - first_group;
    lanes |= (1 - group / kMaxLowCardinality) << group % kMaxLowCardinality;
  }
  uint64_t bits = 0;
  for (size_t lane = 0; lane < kU32Lanes; ++lane) bits |= lanes[lane];
  TAMIS_ROLLED
  for (; row < row_count; ++row) bits |= uint64_t{1} << (load<uint32_t>(slots, row) - first_group);
  return static_cast<uint32_t>(bits);
}

// Compares slots as bytes, in any order.
template <bool kUsesVectors>
void count_groups(const LowCardinalityBlock& block, uint64_t* counts) {
  if constexpr (!kUsesVectors) {
    std::fill_n(counts, kMaxLowCardinality, 0);
    TAMIS_ROLLED
    for (uint64_t row = 0; row < block.row_count; ++row) {
      const uint32_t group = load<uint32_t>(block.slots, row) - block.first_group;
      counts[group % kMaxLowCardinality] += group < kMaxLowCardinality ? 1 : 0;
    }
    return;
  }
  alignas(kCacheLine) uint8_t groups[kBlockRows];
  const auto* slots = static_cast<const uint8_t*>(block.slots);
  const uint64_t row_count = block.row_count;
  const uint32_t first_group = block.first_group;
  const NextIds next_ids = block.next_ids;
  uint64_t row = 0;
  TAMIS_ROLLED
  for (; row + kBytes <= row_count; row += kBytes) {
    U32Vector packed = splat(-first_group * 0x01010101U);
    TAMIS_UNROLL
    for (size_t i = 0; i < 4; ++i) {
      next_ids.prefetch_row(row + i * kU32Lanes);
      packed += load_vector<U32Vector>(slots + 4 * row + i * kBytes) << 8 * i;
    }
    store_vector(groups + row, packed);
  }
  if (row < row_count) store_vector(groups + row, splat<uint8_t>(UINT8_MAX));
  TAMIS_ROLLED
  for (; row < row_count; ++row)
    groups[row] = static_cast<uint8_t>(load<uint32_t>(slots, row) - first_group);

  constexpr uint32_t kGroupsPerPass = 4;
  static_assert(kMaxLowCardinality % kGroupsPerPass == 0 && kBlockRows / kBytes <= UINT8_MAX);
  TAMIS_ROLLED
  for (uint32_t first = 0; first < block.group_count; first += kGroupsPerPass) {
    U8Vector sums[kGroupsPerPass] = {};
    TAMIS_ROLLED
    for (row = 0; row < row_count; row += kBytes) {
      TAMIS_UNROLL
      for (uint32_t i = 0; i < kGroupsPerPass; ++i)
        sums[i] -=
            as<U8Vector>(load_vector<U8Vector>(groups + row) == static_cast<uint8_t>(first + i));
    }
    TAMIS_UNROLL
    for (uint32_t i = 0; i < kGroupsPerPass; ++i)
      counts[first + i] = sum_lanes(sum_bytes_in_words(as<U64Vector>(sums[i])));
  }
}

template <bool kUsesVectors>
bool copy_checked_indices(const void* indices, const uint64_t* mask, uint64_t count, uint64_t limit,
                          uint64_t* out) {
  // `limit` is less than 2^63, so the sign of a difference replaces a comparison.
  U64Vector signs = ~U64Vector{};
  uint64_t i = 0;
  TAMIS_ROLLED
  for (; kUsesVectors && i + kU64Lanes <= count; i += kU64Lanes) {
    U64Vector index = load_vector(static_cast<const uint8_t*>(indices) + 8 * i);
    U64Vector in_range = (index - limit) & ~index;
    if (mask != nullptr) {
      index = blend_rows<uint64_t>(mask, i, index, U64Vector{});
      in_range = blend_rows<uint64_t>(mask, i, in_range, ~U64Vector{});
    }
    signs &= in_range;
    store_vector(out + i, index);
  }
  bool are_all_in_range = !any_set(~signs >> 63);
  TAMIS_ROLLED
  for (; i < count; ++i) {
    out[i] = is_selected(mask, i) ? load<uint64_t>(indices, i) : 0;
    are_all_in_range &= out[i] < limit || !is_selected(mask, i);
  }
  return are_all_in_range;
}

template <bool kUsesVectors = true>
consteval FunctionTable make_functions() {
  return {widen_ids<kUsesVectors>,
          narrow_ids<kUsesVectors>,
          find_id_range<kUsesVectors>,
          redirect_null_rows<kUsesVectors>,
          find_nonempty_groups<kUsesVectors>,
          count_groups<kUsesVectors>,
          widen_values<kUsesVectors>,
          copy_checked_indices<kUsesVectors>};
}

TAMIS_END_ISA
#endif  // TAMIS_GROUPING_FUNCTIONS_INL_H
