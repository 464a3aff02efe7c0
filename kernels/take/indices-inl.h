// Checks indices, converts them, and finds runs in them.
#ifndef TAMIS_TAKE_INDICES_INL_H
#define TAMIS_TAKE_INDICES_INL_H

#include <algorithm>

#include "kernels/simd/simd.h"
#include "kernels/take/block.h"

TAMIS_BEGIN_ISA(take)

// Accumulates vectors of indices, and then tells whether any exceeded the maximum.
template <class Index>
struct RangeCheck {
  TAMIS_INLINE void add(const uint8_t* indices) {
    const auto lanes = load_vector<Vector<Index>>(indices);
    if constexpr (kUsesSignBits) {
      state |= lanes | (max_index - lanes);
    } else {
      state = state > lanes ? state : lanes;
    }
  }

  TAMIS_INLINE U64Vector get_failures() const {
    if constexpr (kUsesSignBits) return state >> 63;
    return as<U64Vector>(state > max_index);
  }

  // Only AVX-512 has a maximum of 64-bit lanes.
  static constexpr bool kUsesSignBits = sizeof(Index) == 8 && kBytes != 64;

  Vector<Index> max_index;
  Vector<Index> state;
};

template <class Index>
TAMIS_INLINE bool is_in_range(const uint8_t* indices, uint64_t length, uint64_t max_index) {
  const uint64_t size = length * sizeof(Index);
  if (size < kBytes) {
    bool has_failure = false;
    TAMIS_ROLLED
    for (uint64_t i = 0; i < length; ++i) has_failure |= load<Index>(indices, i) > max_index;
    return !has_failure;
  }
  RangeCheck<Index> even{splat(static_cast<Index>(max_index)), {}};
  RangeCheck<Index> odd = even;
  uint64_t offset = 0;
  TAMIS_ROLLED
  for (; sizeof(Index) >= 4 && offset + 4 * kBytes <= size; offset += 4 * kBytes) {
    even.add(indices + offset);
    odd.add(indices + offset + kBytes);
    even.add(indices + offset + 2 * kBytes);
    odd.add(indices + offset + 3 * kBytes);
  }
  TAMIS_ROLLED
  for (; offset < size; offset += kBytes) even.add(indices + std::min(offset, size - kBytes));
  return !any_set(even.get_failures() | odd.get_failures());
}

inline bool is_in_range(const uint8_t* indices, uint64_t width, uint64_t length,
                        uint64_t max_index) {
  if (width == 4) return is_in_range<uint32_t>(indices, length, max_index);
  if (width == 8) return is_in_range<uint64_t>(indices, length, max_index);
  if (width == 2) return is_in_range<uint16_t>(indices, length, max_index);
  return is_in_range<uint8_t>(indices, length, max_index);
}

template <class Narrow>
TAMIS_INLINE void widen_indices(const uint8_t* indices, uint64_t length, uint8_t* out) {
  uint64_t i = 0;
  TAMIS_ROLLED
  for (; i + kU32Lanes <= length; i += kU32Lanes)
    store_vector(out + 4 * i, load_widened<uint32_t, Narrow>(indices + i * sizeof(Narrow)));
  TAMIS_ROLLED
  for (; i < length; ++i) store<uint32_t>(out, i, load<Narrow>(indices, i));
}

// An index is 1 << `lane_shift` lanes of 32 bits, which all test the same bit of validity.
inline void mask_indices(const uint8_t* indices, uint64_t lane_shift, tamis_bits validity,
                         uint64_t length, uint8_t* out) {
  const U32Vector first_bits = splat(uint32_t{1}) << (make_lane_indices<uint32_t>() >> lane_shift);
  const uint64_t step = kU32Lanes >> lane_shift;
  const uint64_t size = 4 * length << lane_shift;
  uint64_t offset = 0;
  TAMIS_ROLLED
  for (uint64_t first = 0; first + 64 <= length; first += 64) {
    uint64_t bits = read_bits(advance_bitmap(validity, first), 64);
    TAMIS_UNROLL_BY(2)
    for (uint64_t i = 0; i < 64; i += step, bits >>= step, offset += kBytes) {
      const U32Vector is_valid =
          as<U32Vector>((splat(static_cast<uint32_t>(bits)) & first_bits) == first_bits);
      store_vector(out + offset, load_vector<U32Vector>(indices + offset) & is_valid);
    }
  }
  TAMIS_ROLLED
  for (; offset < size; offset += 4) {
    const bool is_valid = get_bit(validity.data, validity.offset + (offset / 4 >> lane_shift));
    store(out + offset, 0, select<uint32_t>(is_valid, load<uint32_t>(indices + offset), 0));
  }
}

[[maybe_unused]] inline void load_indices(const uint8_t* indices, uint64_t width,
                                          tamis_bits validity, uint64_t length, uint8_t* out) {
  if (width == 2) widen_indices<uint16_t>(indices, length, out);
  if (width == 1) widen_indices<uint8_t>(indices, length, out);
  if (validity.data != nullptr)
    mask_indices(width < 4 ? out : indices, width / 8, validity, length, out);
}

template <class Index>
TAMIS_INLINE void add_to_rows(const uint8_t* rows, uint64_t length, Index addend, uint8_t* out) {
  const uint64_t size = length * sizeof(Index);
  uint64_t offset = 0;
  TAMIS_ROLLED
  for (; offset + kBytes <= size; offset += kBytes)
    store_vector(out + offset, load_vector<Vector<Index>>(rows + offset) + addend);
  TAMIS_ROLLED
  for (; offset < size; offset += sizeof(Index))
    store<Index>(out + offset, 0, load<Index>(rows + offset) + addend);
}

[[maybe_unused]] inline void add_to_rows(const IndexBlock& block, uint64_t addend, uint8_t* out) {
  if (block.kind != IndexKind::kRows32) return add_to_rows(block.data, block.length, addend, out);
  return add_to_rows(block.data, block.length, static_cast<uint32_t>(addend), out);
}

template <class Index>
TAMIS_INLINE uint64_t find_runs(const uint8_t* indices, uint64_t group_count) {
  constexpr uint64_t kLanes = kBytes / sizeof(Index);
  uint64_t runs = 0;
  TAMIS_ROLLED
  for (uint64_t group = group_count; group-- > 0;) {
    const uint8_t* first = indices + group * kGroupLength * sizeof(Index);
    const Vector<Index> expected = splat(load<Index>(first)) + make_lane_indices<Index>();
    Vector<Index> differences{};
    TAMIS_UNROLL
    for (Index lane = 0; lane < kGroupLength; lane += kLanes)
      differences |= load_vector<Vector<Index>>(first + lane * sizeof(Index)) ^ (expected + lane);
    runs += runs + (any_set(as<U64Vector>(differences)) ? 0 : 1);
  }
  return runs;
}

[[maybe_unused, gnu::noinline]] inline uint64_t find_runs(const IndexBlock& block) {
  const uint64_t group_count = std::min(block.length, kBlockLength) / kGroupLength;
  return block.kind == IndexKind::kRows32 ? find_runs<uint32_t>(block.data, group_count)
                                          : find_runs<uint64_t>(block.data, group_count);
}

TAMIS_END_ISA
#endif  // TAMIS_TAKE_INDICES_INL_H
