// Vectors of keys. The loops take the key's size as a policy: NarrowKeys or WideKeys.
#ifndef TAMIS_GROUPED_MIN_MAX_LANES_INL_H
#define TAMIS_GROUPED_MIN_MAX_LANES_INL_H

#include <concepts>
#include <utility>

#include "kernels/grouped_min_max/keys.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(grouped_min_max)

using I64Vector = Vector<int64_t>;

// A Range in each lane.
template <class Lanes>
struct RangeLanes {
  Lanes inverted_min;
  Lanes max;
};

// Lanes holds kU64Lanes keys. PackedRange is one Range as a vector, with the bytes of a field.
template <class K>
concept KeyPolicy =
    requires(const K keys, K::Key key, K::Lanes lanes, K::PackedRange packed,
             RangeLanes<typename K::Lanes> ranges, const void* values, I64Vector mask) {
      K(Biases{});
      { keys.load_rows(values) } -> std::same_as<decltype(ranges)>;
      { keys.load_row(values) } -> std::same_as<decltype(packed)>;
      { K::splat_key(key) } -> std::same_as<decltype(lanes)>;
      { K::is_greater(lanes, lanes) } -> std::same_as<I64Vector>;
      { K::select_lanes(mask, lanes, lanes) } -> std::same_as<decltype(lanes)>;
      { K::unite_packed(packed, packed) } -> std::same_as<decltype(packed)>;
      { K::reduce_lanes(ranges) } -> std::same_as<decltype(packed)>;
    };

template <class V>
TAMIS_INLINE V max_lanes(V a, V b) {
  return a > b ? a : b;
}

// Lane kFirst of each pair of lanes, alternately from `a` and `b`.
template <size_t kFirst, size_t... kLane>
TAMIS_INLINE I64Vector interleave_lanes(I64Vector a, I64Vector b,
                                        std::index_sequence<kLane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (kLane / 2 * 2 + kFirst + kLane % 2 * kU64Lanes)...);
}

class NarrowKeys {
 public:
  using Key = int64_t;
  using Lanes = I64Vector;
  using PackedRange = Vector<int64_t, 2>;

  TAMIS_INLINE explicit NarrowKeys(Biases biases) : biases_(biases) {}

  TAMIS_INLINE RangeLanes<Lanes> make_ranges(U64Vector words) const {
    return {as<Lanes>(~biases_.min - words), as<Lanes>(words + biases_.max)};
  }
  TAMIS_INLINE RangeLanes<Lanes> load_rows(const void* values) const {
    return make_ranges(load_vector(values));
  }
  TAMIS_INLINE PackedRange load_row(const void* value) const {
    using Words = Vector<uint64_t, 2>;
    const auto word = load<uint64_t>(value);
    return as<PackedRange>((Words{word, word} ^ Words{kAllSet, 0}) +
                           Words{-biases_.min, biases_.max});
  }

  TAMIS_INLINE static Lanes splat_key(Key key) { return splat(key); }
  TAMIS_INLINE static I64Vector is_greater(Lanes a, Lanes b) { return a > b; }
  TAMIS_INLINE static Lanes select_lanes(I64Vector mask, Lanes a, Lanes b) { return mask ? a : b; }
  TAMIS_INLINE static PackedRange unite_packed(PackedRange a, PackedRange b) {
    return max_lanes(a, b);
  }

  TAMIS_INLINE static PackedRange reduce_lanes(const RangeLanes<Lanes>& ranges) {
    constexpr std::make_index_sequence<kU64Lanes> kEachLane;
    return fold_halves(max_lanes(interleave_lanes<0>(ranges.inverted_min, ranges.max, kEachLane),
                                 interleave_lanes<1>(ranges.inverted_min, ranges.max, kEachLane)));
  }

 private:
  template <class V>
  TAMIS_INLINE static PackedRange fold_halves(V ranges) {
    if constexpr (sizeof(V) == 64) {
      return fold_halves(max_lanes(__builtin_shufflevector(ranges, ranges, 0, 1, 2, 3),
                                   __builtin_shufflevector(ranges, ranges, 4, 5, 6, 7)));
    } else if constexpr (sizeof(V) == 32) {
      return max_lanes(__builtin_shufflevector(ranges, ranges, 0, 1),
                       __builtin_shufflevector(ranges, ranges, 2, 3));
    } else {
      return ranges;
    }
  }

  Biases biases_;
};

// The vector form of order_float.
TAMIS_INLINE U64Vector order_float_lanes(U64Vector bits) {
  return bits ^ as<U64Vector>(as<I64Vector>(bits) >> 63) >> 1;
}

template <KeyPolicy K>
using RangesOf = RangeLanes<typename K::Lanes>;

template <KeyPolicy K>
TAMIS_INLINE RangesOf<K> splat_range(const Range<typename K::Key>& range) {
  return {K::splat_key(range.inverted_min), K::splat_key(range.max)};
}

// Extends the lanes of `ranges` in which `mask` is set.
template <KeyPolicy K>
TAMIS_INLINE void extend_lanes(RangesOf<K>& ranges, const RangesOf<K>& rows,
                               I64Vector mask = ~I64Vector{}) {
  ranges.inverted_min =
      K::select_lanes(K::is_greater(rows.inverted_min, ranges.inverted_min) & mask,
                      rows.inverted_min, ranges.inverted_min);
  ranges.max = K::select_lanes(K::is_greater(rows.max, ranges.max) & mask, rows.max, ranges.max);
}

// Without the barrier, Clang emits a masked store, which takes three times as long on Zen 3.
template <KeyPolicy K>
TAMIS_INLINE void extend_by_packed(void* field, typename K::PackedRange range) {
  store_vector(field, hide_vector(K::unite_packed(range, load_vector<decltype(range)>(field))));
}

TAMIS_END_ISA
#endif  // TAMIS_GROUPED_MIN_MAX_LANES_INL_H
