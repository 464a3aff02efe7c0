// The vector operations that the key table's loops share, and those that a variant must supply.
#ifndef TAMIS_KEY_TABLE_OPERATIONS_INL_H
#define TAMIS_KEY_TABLE_OPERATIONS_INL_H

#include <concepts>
#include <utility>

#include "kernels/key_table/index.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(key_table)

// A bucket is one or two of these.
inline constexpr size_t kSlotLanes = kU32Lanes < kBucketSlots ? kU32Lanes : kBucketSlots;
using SlotVector = Vector<uint32_t, kSlotLanes>;
using SlotBytes = Vector<uint8_t, 4 * kSlotLanes>;
using HalfWords = Vector<uint64_t, kSlotLanes / 2>;

// The rows of one iteration of a loop of a few instructions. On AArch64, a loop of one vector would
// spend as long on its counter and its post-indexed addresses.
#ifdef TAMIS_NEON
inline constexpr uint64_t kShortLoopRows = kRowMultiple;
#else
inline constexpr uint64_t kShortLoopRows = kU32Lanes;
#endif

// Gives the 64-bit product of the two halves of each lane.
template <class T>
concept HashOperations = std::same_as<decltype(&T::multiply_halves), U64Vector (*)(U64Vector)>;

// Also gives a bit for each lane, which is all zeros or all ones, and sum_weighted_bytes.
template <class T>
concept Operations =
    HashOperations<T> && std::same_as<decltype(&T::get_lane_bits), uint32_t (*)(SlotVector)> &&
    std::same_as<decltype(&T::sum_weighted_bytes),
                 SlotVector (*)(SlotVector, SlotVector, SlotVector)>;

// narrow_lanes saturates lanes below 2^31 to bytes. lookup_bytes gives 0 for an index above 15.
template <class T>
concept ShuffleOperations =
    std::same_as<decltype(&T::narrow_lanes), SlotBytes (*)(const SlotVector (&)[4])> &&
    std::same_as<decltype(&T::lookup_bytes), SlotBytes (*)(U8x16, SlotBytes)>;

struct GenericOperations {
  // The sum of the bytes of each lane, each times its own weight and that of its pair. The weights
  // and the sum of a pair are below the sign bit.
  TAMIS_INLINE static SlotVector sum_weighted_bytes(SlotVector bytes, SlotVector byte_weights,
                                                    SlotVector pair_weights) {
    using Pairs = Vector<uint16_t, 2 * kSlotLanes>;
    const auto pairs = as<Pairs>(bytes);
    const auto weights = as<Pairs>(byte_weights);
    const auto sums =
        as<SlotVector>((pairs & 0xFF) * (weights & 0xFF) + (pairs >> 8) * (weights >> 8));
    return (sums & 0xFFFF) * (pair_weights & 0xFFFF) + (sums >> 16) * (pair_weights >> 16);
  }
};

template <class V>
TAMIS_INLINE V get_minimum(V a, V b) {
  return a < b ? a : b;
}

template <class V>
TAMIS_INLINE V get_maximum(V a, V b) {
  return a > b ? a : b;
}

// The row of the next iteration. Hidden on AArch64, or Clang would post-index one of the loads.
[[maybe_unused]] TAMIS_INLINE uint64_t advance_short_loop(uint64_t row) {
  return kShortLoopRows == kU32Lanes ? row + kU32Lanes : hide_value(row + kShortLoopRows);
}

// After all loads, so that a compiler can pair both those and the stores.
template <size_t kCount>
TAMIS_INLINE void store_vectors(uint32_t* to, const U32Vector (&vectors)[kCount]) {
  TAMIS_UNROLL
  for (size_t i = 0; i < kCount; ++i) store_vector(to + i * kU32Lanes, vectors[i]);
}

// The bits of a vector's rows, from `row` on, in the low bits of the result.
TAMIS_INLINE uint64_t get_row_bits(const RowSet& rows, uint64_t row) {
  return rows.words[row / 64] >> row % 64;
}

// Lane i is the T at base + indices[i] * scale. Gather instructions are no faster than scalar loads
// on AMD CPUs, and are much slower on Intel CPUs with the Downfall microcode.
template <class T, class Index, size_t... kLane>
TAMIS_INLINE auto gather_lanes(const void* base, const void* indices, uint64_t scale,
                               std::index_sequence<kLane...> /*lanes*/) {
  const auto* bytes = static_cast<const uint8_t*>(base);
  return Vector<T, sizeof...(kLane)>{load<T>(bytes + load<Index>(indices, kLane) * scale)...};
}

template <class T, class Index, size_t kLanes>
TAMIS_INLINE Vector<T, kLanes> gather_lanes(const void* base, const void* indices, uint64_t scale) {
  return gather_lanes<T, Index>(base, indices, scale, std::make_index_sequence<kLanes>{});
}

template <size_t... kLane>
TAMIS_INLINE U64Vector load_strided(const void* data, uint64_t stride,
                                    std::index_sequence<kLane...> /*lanes*/) {
  return U64Vector{load<uint64_t>(static_cast<const uint8_t*>(data) + kLane * stride)...};
}

// `stride` is in bytes.
TAMIS_INLINE U64Vector load_strided(const void* data, uint64_t stride) {
  return load_strided(data, stride, std::make_index_sequence<kU64Lanes>{});
}

// Fetches what the same row of the next block will read. A loop reads a column in bursts, which the
// hardware prefetcher does not follow.
TAMIS_INLINE void prefetch_next_block(const void* column, uint64_t row, uint64_t width) {
  prefetch(reinterpret_cast<uintptr_t>(column) + (row + kBlockRows) * width);
}

TAMIS_END_ISA

#endif
