// The KeyPolicy of Int128, for vectors of at least 32 bytes.
#ifndef TAMIS_GROUPED_MIN_MAX_WIDE_KEYS_INL_H
#define TAMIS_GROUPED_MIN_MAX_WIDE_KEYS_INL_H

#include "kernels/grouped_min_max/lanes-inl.h"

TAMIS_BEGIN_ISA(grouped_min_max)

// A template only so that it is not compiled for narrower vectors.
template <size_t kPackedLanes = 4>
struct WideKeys {
  using Key = Int128;
  using PackedRange = Vector<int64_t, kPackedLanes>;

  struct Lanes {
    I64Vector low;  // With the sign bit flipped, since AVX2 compares only signed integers.
    I64Vector high;
  };

  TAMIS_INLINE explicit WideKeys(Biases /*biases*/) {}

  TAMIS_INLINE static RangeLanes<Lanes> make_ranges(I64Vector low, I64Vector high) {
    return {{low ^ INT64_MAX, ~high}, {low ^ INT64_MIN, high}};
  }
  TAMIS_INLINE static RangeLanes<Lanes> load_rows(const void* values) {
    const auto first = load_vector<I64Vector>(values);
    const auto second = load_vector<I64Vector>(static_cast<const uint8_t*>(values) + kBytes);
    return make_ranges(extract_lanes<0, 2>(first, second), extract_lanes<1, 2>(first, second));
  }
  TAMIS_INLINE static PackedRange load_row(const void* value) {
    const auto key = load_vector<Vector<int64_t, kPackedLanes / 2>>(value);
    return __builtin_shufflevector(key, key, 0, 1, 0, 1) ^ PackedRange { -1, -1, 0, 0 };
  }

  TAMIS_INLINE static Lanes splat_key(Key key) {
    return {splat(static_cast<int64_t>(key) ^ INT64_MIN), splat(static_cast<int64_t>(key >> 64))};
  }
  TAMIS_INLINE static I64Vector is_greater(const Lanes& a, const Lanes& b) {
    return (a.high > b.high) | ((a.high == b.high) & (a.low > b.low));
  }
  TAMIS_INLINE static Lanes select_lanes(I64Vector mask, const Lanes& a, const Lanes& b) {
    return {mask ? a.low : b.low, mask ? a.high : b.high};
  }

  TAMIS_INLINE static PackedRange unite_packed(PackedRange a, PackedRange b) {
    const PackedRange low_signs{INT64_MIN, 0, INT64_MIN, 0};
    const PackedRange greater = hide_vector((a ^ low_signs) > (b ^ low_signs));
    const PackedRange in_high_lanes = hide_vector(
        greater | (hide_vector(a == b) & __builtin_shufflevector(greater, greater, 0, 0, 2, 2)));
    return __builtin_shufflevector(in_high_lanes, in_high_lanes, 1, 1, 3, 3) < 0 ? a : b;
  }

  TAMIS_INLINE static PackedRange reduce_lanes(const RangeLanes<Lanes>& ranges) {
    PackedRange range = pack_lane(ranges, 0);
    TAMIS_UNROLL
    for (size_t lane = 1; lane < kU64Lanes; ++lane)
      range = unite_packed(range, pack_lane(ranges, lane));
    return range;
  }

  TAMIS_INLINE static PackedRange pack_lane(const RangeLanes<Lanes>& ranges, size_t lane) {
    const auto& [inverted_min, max] = ranges;
    return PackedRange{inverted_min.low[lane], inverted_min.high[lane], max.low[lane],
                       max.high[lane]} ^
           PackedRange { INT64_MIN, 0, INT64_MIN, 0 };
  }
};

TAMIS_END_ISA
#endif  // TAMIS_GROUPED_MIN_MAX_WIDE_KEYS_INL_H
