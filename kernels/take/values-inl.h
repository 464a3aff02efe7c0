// Gathers values whose width is a power of two, up to 16 bytes.
#ifndef TAMIS_TAKE_VALUES_INL_H
#define TAMIS_TAKE_VALUES_INL_H

#include <algorithm>
#include <cstring>

#include "kernels/simd/simd.h"
#include "kernels/take/block.h"
#include "kernels/take/gather.h"
#include "kernels/take/indices-inl.h"

TAMIS_BEGIN_ISA(take)

inline constexpr uint64_t kGroupPrefetchDistance = 16 * kGroupLength;

// GCC would split a memcpy into 16-byte moves.
template <uint64_t kSize>
TAMIS_INLINE void copy_fixed_size(const uint8_t* from, uint8_t* to) {
  if constexpr (kSize < kBytes) {
    std::memcpy(to, from, kSize);
  } else {
    TAMIS_UNROLL
    for (uint64_t offset = 0; offset < kSize; offset += kBytes)
      store_vector(to + offset, load_vector(from + offset));
  }
}

// Copies `length` values, in whole groups, from each group whose bit is set in `first_groups`.
// Values start kStride bytes apart. A group that starts before `prefetched_length` also prefetches
// the row kGroupPrefetchDistance indices later.
template <class Index, uint64_t kWidth, uint64_t kStride>
void gather_groups(const uint8_t* values, const uint8_t* indices, uint64_t first_groups,
                   uint64_t length, uint64_t prefetched_length, uint8_t* out) {
  // Loads and stores are the bottleneck, so where an insertion into a vector is one instruction,
  // several rows share a store. On Zen 3 that is 1.3x to 1.7x faster.
  constexpr bool kSharesStores = kBytes > 16 && kWidth <= 8;
  constexpr uint64_t kLanes = kSharesStores && kWidth < 4 ? 16 / kWidth : 4;
  using Narrow = std::conditional_t<kWidth == 1, uint8_t, uint16_t>;
  using T = std::conditional_t<kWidth <= 2, Narrow, std::conditional_t<kWidth == 4, float, double>>;
  using Span = IndexSpan<sizeof(Index) == 4 ? IndexKind::kRows32 : IndexKind::kRows64>;
  TAMIS_ROLLED
  for (; first_groups != 0; first_groups &= first_groups - 1) {
    uint64_t first = count_trailing_zeros(first_groups) * kGroupLength;
    const uint64_t end = first + length;
    TAMIS_ROLLED
    do {
      const Span rows = Span{indices}.advance(first);
      uint8_t* group_out = out + first * kWidth;
      if (first < prefetched_length) [[unlikely]] {
        prefetch(reinterpret_cast<uintptr_t>(values) + rows[kGroupPrefetchDistance] * kStride);
      }
      if constexpr (kSharesStores) {
        TAMIS_UNROLL
        for (uint64_t i = 0; i < kGroupLength; i += kLanes) {
          Vector<T, kLanes> lanes{};
          TAMIS_UNROLL
          for (uint64_t lane = 0; lane < kLanes; lane += 2) {
            const auto [even, odd] = rows.load_pair(i + lane);
            lanes[lane] = load<T>(values + even * kStride);
            lanes[lane + 1] = load<T>(values + odd * kStride);
          }
          store_vector(group_out + i * kWidth, hide_vector(lanes));
        }
      } else {
        TAMIS_ROLLED
        for (uint64_t i = 0; i < kGroupLength; i += 4, group_out += 4 * kWidth) {
          const auto [row0, row1] = rows.load_pair(i);
          const auto [row2, row3] = rows.load_pair(i + 2);
          std::memcpy(group_out, values + row0 * kStride, kWidth);
          std::memcpy(group_out + kWidth, values + row1 * kStride, kWidth);
          std::memcpy(group_out + 2 * kWidth, values + row2 * kStride, kWidth);
          std::memcpy(group_out + 3 * kWidth, values + row3 * kStride, kWidth);
        }
      }
      first += kGroupLength;
    } while (first != end);
  }
}

// Copies the groups of `block` that are runs, and returns their bits.
template <uint64_t kWidth>
uint64_t copy_runs(const uint8_t* values, const IndexBlock& block, bool is_large, uint8_t* out) {
  constexpr uint64_t kGroupSize = kGroupLength * kWidth;
  // A mask selects the first index of a group, so that one loop serves both of its widths.
  const uint8_t* indices = block.data;
  const uint64_t step = kGroupLength * block.get_width();
  const uint64_t mask = make_low_mask(8 * block.get_width());
  TAMIS_ROLLED
  for (uint64_t group = 0; is_large && group < block.length / kGroupLength; ++group) {
    const uint8_t* from = values + (load<uint64_t>(indices + group * step) & mask) * kWidth;
    TAMIS_UNROLL
    for (uint64_t offset = 0; offset < kGroupSize; offset += kCacheLine)
      prefetch(reinterpret_cast<uintptr_t>(from) + offset);
  }
  const uint64_t runs = find_runs(block);
  TAMIS_ROLLED
  for (uint64_t groups = runs; groups != 0; groups &= groups - 1) {
    const uint64_t group = count_trailing_zeros(groups);
    copy_fixed_size<kGroupSize>(values + (load<uint64_t>(indices + group * step) & mask) * kWidth,
                                out + group * kGroupSize);
  }
  return runs;
}

inline constexpr decltype(&copy_runs<1>) kRunLoops[] = {copy_runs<1>, copy_runs<2>, copy_runs<4>,
                                                        copy_runs<8>, copy_runs<16>};

template <class Index>
constexpr decltype(&gather_groups<Index, 1, 1>) kGroupLoops[kLayoutCount] = {
    gather_groups<Index, 1, 1>, gather_groups<Index, 2, 2>,   gather_groups<Index, 4, 4>,
    gather_groups<Index, 8, 8>, gather_groups<Index, 16, 16>, gather_groups<Index, 8, 4>,
    gather_groups<Index, 16, 8>};

// For at least one group.
[[gnu::noinline]] inline void gather_long_block(const uint8_t* values, ValueLayout layout,
                                                const IndexBlock& block, uint8_t* out) {
  const uint64_t stride_shift = count_trailing_zeros(layout.stride);
  const bool is_large = block.row_count > kMinPrefetchedSize >> stride_shift;
  const bool has_runs = layout.width == layout.stride && has_many_runs(block);
  if (is_large && !has_runs && !is_typical_difference(block, 8, 0, 32 * kCacheLine >> stride_shift))
    return gather_single_values(values, layout, block, /*is_scattered=*/true, out);

  const auto* loops =
      block.kind == IndexKind::kRows32 ? kGroupLoops<uint32_t> : kGroupLoops<uint64_t>;
  const auto gather = loops[get_layout_index(layout)];
  const uint64_t index_width = block.get_width();
  const uint64_t length = block.length / kGroupLength * kGroupLength;
  if (!has_runs) {
    // The hardware prefetches ascending rows, but only once they have missed in each page.
    gather(values, block.data, 1, length,
           is_large ? length - std::min(length, kGroupPrefetchDistance) : 0, out);
  }
  IndexBlock part = block;
  TAMIS_ROLLED
  for (uint64_t first = 0; has_runs && first < length; first += kBlockLength) {
    part.data = block.data + first * index_width;
    part.length = std::min(length - first, kBlockLength);
    // Runs and other groups have a loop each, since a branch between them would mispredict.
    uint8_t* part_out = out + first * layout.width;
    const uint64_t runs = kRunLoops[stride_shift](values, part, is_large, part_out);
    gather(values, part.data, runs ^ make_low_mask(part.length / kGroupLength), kGroupLength, 0,
           part_out);
  }
  part.data = block.data + length * index_width;
  part.length = block.length - length;
  gather_single_values(values, layout, part, /*is_scattered=*/false, out + length * layout.width);
}

inline void gather_values(const uint8_t* values, ValueLayout layout, const IndexBlock& block,
                          uint8_t* out) {
  if (block.length >= kGroupLength) return gather_long_block(values, layout, block, out);
  return gather_single_values(values, layout, block, /*is_scattered=*/false, out);
}

TAMIS_END_ISA
#endif  // TAMIS_TAKE_VALUES_INL_H
