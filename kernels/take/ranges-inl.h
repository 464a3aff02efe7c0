// Copies ranges: strings, the items of lists, and values of any width.
#ifndef TAMIS_TAKE_RANGES_INL_H
#define TAMIS_TAKE_RANGES_INL_H

#include <algorithm>

#include "kernels/simd/simd.h"
#include "kernels/take/block.h"
#include "kernels/take/values-inl.h"

TAMIS_BEGIN_ISA(take)

// Policies for the end of each range in the output, in items.
template <class Offset>
struct StoredOffsets {
  explicit StoredOffsets(const RangeCopy& copy) : offsets(copy.offsets) {}
  uint64_t get_end(uint64_t i) const { return load<Offset>(offsets, i + 1); }

  const void* offsets;
};

struct UniformOffsets {
  explicit UniformOffsets(const RangeCopy& copy) : range_length(copy.range_length) {}
  uint64_t get_end(uint64_t i) const { return (i + 1) * range_length; }

  uint64_t range_length;
};

// A range of up to kCopySize bytes is copied as exactly that many, without a branch on its size,
// where both buffers extend that far. The next range overwrites the excess.
template <class Span, class Offsets, uint64_t kCopySize>
void copy_short_ranges(const RangeCopy& arguments) {
  constexpr uint64_t kPrefetchDistance = 24;
  const RangeCopy copy = arguments;  // `out` cannot alias a local.
  const Span starts{copy.starts.data};
  const Offsets offsets(copy);
  const uint64_t length = copy.starts.length;
  const auto* first_items = static_cast<const uint8_t*>(copy.items[0]);
  const uint64_t first_max_offset = copy.item_counts[0] * copy.width - kCopySize;
  const auto get_items = [&](uint64_t start) {
    return Span::kIsChunked ? static_cast<const uint8_t*>(copy.items[Span::get_chunk(start)])
                            : first_items;
  };
  const bool is_large = copy.starts.row_count > kMinPrefetchedSize / copy.width;
  const uint64_t prefetched_end =
      hide_value(is_large ? length - std::min(length, kPrefetchDistance) : 0);
  const uint64_t max_out_offset = copy.out_size - kCopySize;
  uint64_t out_offset = 0;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < length; ++i) {
    if (i < prefetched_end) {
      const uint64_t start = starts[i + kPrefetchDistance];
      const uintptr_t address =
          reinterpret_cast<uintptr_t>(get_items(start)) + Span::get_row(start) * copy.width;
      prefetch(address);
      prefetch(address + kCopySize - 1);
    }
    const uint64_t start = starts[i];
    const uint64_t offset = Span::get_row(start) * copy.width;
    const uint64_t max_offset =
        Span::kIsChunked ? copy.item_counts[Span::get_chunk(start)] * copy.width - kCopySize
                         : first_max_offset;
    const uint64_t out_end = offsets.get_end(i) * copy.width;
    const uint64_t size = out_end - out_offset;
    if (size <= kCopySize && ((max_offset - offset) | (max_out_offset - out_offset)) >> 63 == 0)
        [[likely]] {
      copy_fixed_size<kCopySize>(get_items(start) + offset, copy.out + out_offset);
    } else if (size != 0) {
      std::memcpy(copy.out + out_offset, get_items(start) + offset, size);
    }
    out_offset = out_end;
  }
}

template <class Span, class Offsets>
constexpr decltype(&copy_short_ranges<Span, Offsets, 32>) kRangeLoops[] = {
    copy_short_ranges<Span, Offsets, 32>, copy_short_ranges<Span, Offsets, 128>};

template <class Span>
constexpr auto select_range_loops(uint64_t offset_width) {
  if (offset_width == 0) return kRangeLoops<Span, UniformOffsets>;
  return offset_width == 4 ? kRangeLoops<Span, StoredOffsets<uint32_t>>
                           : kRangeLoops<Span, StoredOffsets<uint64_t>>;
}

inline void copy_ranges(const RangeCopy& copy) {
  constexpr uint64_t kSampleCount = 16;
  // A sample may miss the longest ranges, so the mean counts too.
  uint64_t max_size = copy.out_size / copy.starts.length * 3 / 2;
  const uint64_t offset_width = copy.offsets == nullptr ? 0 : copy.offset_width;
  TAMIS_ROLLED
  for (uint64_t i = 0; offset_width != 0 && i < std::min(copy.starts.length, kSampleCount); ++i) {
    const uint64_t length =
        offset_width == 4 ? load<uint32_t>(copy.offsets, i + 1) - load<uint32_t>(copy.offsets, i)
                          : load<uint64_t>(copy.offsets, i + 1) - load<uint64_t>(copy.offsets, i);
    max_size = std::max(max_size, length * copy.width);
  }
  // Ranges with stored offsets always have 64-bit starts.
  const auto* loops = kRangeLoops<IndexSpan<IndexKind::kRows32>, UniformOffsets>;
  if (copy.starts.kind == IndexKind::kRows64)
    loops = select_range_loops<IndexSpan<IndexKind::kRows64>>(offset_width);
  if (copy.starts.kind == IndexKind::kLocations)
    loops = select_range_loops<IndexSpan<IndexKind::kLocations>>(offset_width);
  loops[max_size <= 32 ? 0 : 1](copy);
}

TAMIS_END_ISA
#endif  // TAMIS_TAKE_RANGES_INL_H
