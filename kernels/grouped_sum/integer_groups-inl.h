// Sums the integers of a few groups in registers, each under a mask. Without nulls, the last group
// needs none: it has what the others leave of the block's total.
#ifndef TAMIS_GROUPED_SUM_INTEGER_GROUPS_INL_H
#define TAMIS_GROUPED_SUM_INTEGER_GROUPS_INL_H

#include <algorithm>
#include <type_traits>
#include <utility>

#include "kernels/grouped_sum/functions.h"
#include "kernels/grouped_sum/small_integers-inl.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(grouped_sum)

static_assert(kRegisterRowGranularity % kU32Lanes == 0);
using RangeCheck32 = RangeCheck<(uint64_t{1} << 31) / (kBlockRows / kU32Lanes)>;

// No shuffle of values crosses a 128-bit boundary, which AVX2 would pay for. The slots are permuted
// instead, once for all groups.
constexpr std::make_index_sequence<kU64Lanes> kEachWord;
constexpr std::make_index_sequence<kU32Lanes> kEachHalf;

// The lower or upper words of two vectors of 16-byte values.
template <size_t kUpper, size_t... kLane>
TAMIS_INLINE U64Vector interleave_words(U64Vector a, U64Vector b, std::index_sequence<kLane...>) {
  return __builtin_shufflevector(a, b, (kLane % 2 * kU64Lanes + kLane / 2 * 2 + kUpper)...);
}

// The lower or upper halves of two vectors of words: two of `a`, two of `b`, and so on.
template <size_t kUpper, size_t... kLane>
TAMIS_INLINE U32Vector pack_halves(U64Vector a, U64Vector b, std::index_sequence<kLane...>) {
  return as<U32Vector>(__builtin_shufflevector(
      as<Vector<float>>(a), as<Vector<float>>(b),
      (kLane % 4 / 2 * kU32Lanes + kLane / 4 * 4 + kLane % 2 * 2 + kUpper)...));
}

// From a mask for a result of pack_halves, that for its first or second operand.
template <size_t kSecond, size_t... kLane>
TAMIS_INLINE U64Vector unpack_mask(U32Vector mask, std::index_sequence<kLane...>) {
  return as<U64Vector>(
      __builtin_shufflevector(mask, mask, (kLane / 4 * 4 + kSecond * 2 + kLane % 4 / 2)...));
}

// The row that pack_halves puts in a lane.
consteval size_t get_packed_row(size_t width, size_t lane) {
  const size_t word = lane / 4 * 2 + lane % 2;
  return lane % 4 / 2 * kU64Lanes + (width == 16 ? word % 2 * (kU64Lanes / 2) + word / 2 : word);
}

template <size_t kWidth, size_t... kLane>
TAMIS_INLINE U32Vector load_packed_slots(const uint8_t* slots, std::index_sequence<kLane...>) {
  const auto lanes = load_vector<U32Vector>(slots);
  return hide_vector(__builtin_shufflevector(lanes, lanes, get_packed_row(kWidth, kLane)...));
}

template <size_t kWidth>
TAMIS_INLINE U64Vector load_lower_words(const uint8_t* values, RangeCheck32& check) {
  const U64Vector first = load_vector(values);
  if constexpr (kWidth == 8) return first;
  const U64Vector second = load_vector(values + kBytes);
  const U64Vector lower = hide_vector(interleave_words<0>(first, second, kEachWord));
  check.add_upper(lower, interleave_words<1>(first, second, kEachWord));
  return lower;
}

// These two classes hold kU32Lanes values, or sums of them.

// If a block's totals fit 32-bit lanes, a vector takes twice the rows.
struct NarrowLanes {
  U32Vector values;

  TAMIS_INLINE void set(U64Vector first, U64Vector second, bool /*is_signed*/,
                        RangeCheck32& check) {
#ifdef TAMIS_NEON
    // Saturation keeps a large value out of range, so one vector is left to check.
    values = as<U32Vector>(
        hide_vector(vqmovn_high_s64(vqmovn_s64(as<int64x2_t>(first)), as<int64x2_t>(second))));
    check.add_narrow(values);
#else
    check.add(first, second);
    values = pack_halves<0>(first, second, kEachHalf);
#endif
  }

  TAMIS_INLINE void add(const NarrowLanes& rows) { values += rows.values; }
  TAMIS_INLINE void add(const NarrowLanes& rows, U32Vector mask) { values += rows.values & mask; }

  TAMIS_INLINE Int128 get_total() const {
    // Flipping its sign bit adds 2^31 to each lane.
    const auto pairs = as<U64Vector>(values ^ 1U << 31);
    return static_cast<int64_t>(sum_lanes((pairs & UINT32_MAX) + (pairs >> 32)) -
                                (kU32Lanes << 31));
  }
};

// Any 64-bit integers. The sum of their top 16 bits shows how often the sum of all bits wrapped.
struct FullLanes {
  U64Vector words[2];
  U32Vector tops;

  TAMIS_INLINE void set(U64Vector first, U64Vector second, bool is_signed,
                        RangeCheck32& /*check*/) {
    words[0] = first;
    words[1] = second;
    const auto uppers = as<Vector<int32_t>>(pack_halves<1>(first, second, kEachHalf));
    tops = as<U32Vector>(uppers >> 16) & (is_signed ? UINT32_MAX : UINT16_MAX);
  }

  TAMIS_INLINE void add(const FullLanes& rows) {
    words[0] += rows.words[0] + rows.words[1];
    tops += rows.tops;
  }

  TAMIS_INLINE void add(const FullLanes& rows, U32Vector mask) {
    mask = hide_vector(mask);
    words[0] = hide_vector(words[0] + (rows.words[0] & unpack_mask<0>(mask, kEachHalf)));
    words[0] = hide_vector(words[0] + (rows.words[1] & unpack_mask<1>(mask, kEachHalf)));
    tops = hide_vector(tops + (rows.tops & mask));
  }

  TAMIS_INLINE Int128 get_total() const {
    const Int128 estimate = Int128{static_cast<int32_t>(sum_lanes(tops))} << 48;
    return estimate + (sum_lanes(words[0]) - static_cast<uint64_t>(estimate));
  }
};

// Writes the totals of the first kMaskCount groups, and then that of all rows. With kZeroesNulls,
// `validity` is present.
template <class Lanes, size_t kWidth, uint32_t kMaskCount, bool kZeroesNulls>
[[gnu::noinline]] bool sum_under_masks(const LowCardinalityBlock& shared_block, tamis_type type,
                                       const uint8_t* values, const uint64_t* validity,
                                       Lanes* results) {
  constexpr uint64_t kStep = grouping::kIsAArch64 ? kLanes : kU32Lanes;
  const LowCardinalityBlock block = shared_block;
  RangeCheck32 check(type);
  Lanes sums[kMaskCount + 1] = {};
  TAMIS_ROLLED
  for (uint64_t first_row = 0; first_row < block.row_count; first_row += kStep) {
    block.next_ids.prefetch_row(first_row);
    TAMIS_UNROLL
    for (uint64_t i = 0; i < kStep; i += kU32Lanes) {
      const uint64_t row = first_row + i;
      const uint8_t* next = values + row * kWidth;
      const U64Vector first = load_lower_words<kWidth>(next, check);
      const U64Vector second = load_lower_words<kWidth>(next + kU64Lanes * kWidth, check);
      Lanes rows;
      rows.set(first, second, kWidth == 16 || type != TAMIS_UINT64, check);
      if constexpr (kZeroesNulls) {
        const auto bits = as<U32Vector>(splat(load<uint8_t>(validity, first_row / 8)));
        rows.values &= hide_vector(
            as<U32Vector>((bits & splat(1U << i) << make_lane_indices<uint32_t>()) != 0));
      }
      const U32Vector slots =
          load_packed_slots<kWidth>(static_cast<const uint8_t*>(block.slots) + 4 * row, kEachHalf);
      TAMIS_UNROLL
      for (uint32_t group = 0; group != kMaskCount; ++group)
        sums[group].add(rows, as<U32Vector>(slots == block.first_group + group));
      sums[kMaskCount].add(rows);
    }
  }
  TAMIS_UNROLL
  for (uint32_t group = 0; group <= kMaskCount; ++group) results[group] = sums[group];
  return check.are_all_in_range();
}

// Rounds `mask_count` up to a number that has a loop.
template <class Lanes, bool kZeroesNulls, uint32_t kMaxMaskCount, uint32_t kMaskCount>
TAMIS_INLINE bool sum_by_mask_count(uint32_t& mask_count, const LowCardinalityBlock& block,
                                    tamis_type type, const uint8_t* values,
                                    const uint64_t* validity, Lanes* results) {
  if constexpr (kMaskCount < kMaxMaskCount) {
    constexpr uint32_t kNextCount =
        std::min(kMaskCount == 3 ? 4 : 2 * kMaskCount + 1, kMaxMaskCount);
    if (mask_count > kMaskCount)
      return sum_by_mask_count<Lanes, kZeroesNulls, kMaxMaskCount, kNextCount>(
          mask_count, block, type, values, validity, results);
  }
  mask_count = kMaskCount;
  return type == TAMIS_DECIMAL128 ? sum_under_masks<Lanes, 16, kMaskCount, kZeroesNulls>(
                                        block, type, values, validity, results)
                                  : sum_under_masks<Lanes, 8, kMaskCount, kZeroesNulls>(
                                        block, type, values, validity, results);
}

// A SumIntegerGroupsFunction.
template <class Lanes, uint32_t kMaxMaskCount, uint32_t kMinMaskCount = 0>
bool sum_integer_groups(const LowCardinalityBlock& block, uint32_t mask_count, tamis_type type,
                        const void* values, const uint64_t* validity, Int128* totals) {
  Lanes sums[kMaxMaskCount + 1];
  uint32_t all_rows_index = mask_count;
  constexpr bool kCanZeroNulls = kZeroesNullsIn32Bits && std::is_same_v<Lanes, NarrowLanes>;
  const auto* bytes = static_cast<const uint8_t*>(values);
  if (!(kCanZeroNulls && validity != nullptr
            ? sum_by_mask_count<Lanes, kCanZeroNulls, kMaxMaskCount, kMinMaskCount>(
                  all_rows_index, block, type, bytes, validity, sums)
            : sum_by_mask_count<Lanes, false, kMaxMaskCount, kMinMaskCount>(
                  all_rows_index, block, type, bytes, validity, sums)))
    return false;
  Int128 remainder = sums[all_rows_index].get_total();
  TAMIS_ROLLED
  for (uint32_t group = 0; group < mask_count; ++group) {
    totals[group] = sums[group].get_total();
    remainder -= totals[group];
  }
  totals[mask_count] = remainder;
  return true;
}

TAMIS_END_ISA
#endif  // TAMIS_GROUPED_SUM_INTEGER_GROUPS_INL_H
