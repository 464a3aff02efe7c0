// Compares the whole strings of 64 rows. Only the search for the first differing byte takes one row
// at a time. Unless two strings share a whole chunk, no branch depends on their bytes or lengths.
#ifndef TAMIS_COMPARE_STRINGS_INL_H
#define TAMIS_COMPARE_STRINGS_INL_H

#include <algorithm>
#include <concepts>

#include "kernels/base/array.h"
#include "kernels/compare/masks-inl.h"
#include "kernels/compare/variants.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(compare)

// Consecutive rows mostly have consecutive strings. They are read in bursts, between other passes,
// so the hardware prefetcher does not get far enough ahead.
inline constexpr uint64_t kStringPrefetchDistance = 2048;

struct SpanLanes {
  U64Vector addresses;
  U64Vector sizes;
  U64Vector failures;  // The sign bit is set for a string that cannot be located.
};

// Checks only that the offsets ascend.
template <class Offset>
struct OffsetLocator {
  TAMIS_INLINE SpanLanes locate_rows(uint64_t row) const {
    const auto begins =
        as<U64Vector>(load_widened<int64_t, Offset>(offsets + row * sizeof(Offset)));
    const auto ends =
        as<U64Vector>(load_widened<int64_t, Offset>(offsets + (row + 1) * sizeof(Offset)));
    const U64Vector sizes = ends - begins;
    return {begins + bytes_address, sizes, sizeof(Offset) == 4 ? sizes : sizes | ends};
  }

  const uint8_t* offsets;
  uint64_t bytes_address;
};

// For views that are inline, or refer to one buffer.
struct ViewLocator {
  TAMIS_INLINE SpanLanes locate_rows(uint64_t row) const {
    const uint8_t* data = views + row * sizeof(StringView);
    prefetch(reinterpret_cast<uintptr_t>(data) + kStringPrefetchDistance);
    const auto [low, high] = VectorOperations::load_halves(data);
    const U64Vector sizes = as<U64Vector>(low) & UINT32_MAX;
    const U64Vector offsets = as<U64Vector>(high) >> 32;
    const U64Vector other_indices = (as<U64Vector>(high) & UINT32_MAX) ^ buffer_index;
    const auto is_long = as<I64Vector>(sizes) > int64_t{StringView::kMaxInlineLength};
    const U64Vector inline_addresses = make_lane_indices<uint64_t>() * sizeof(StringView) +
                                       (reinterpret_cast<uintptr_t>(data) + sizeof(uint32_t));
    return {is_long ? offsets + buffer_address : inline_addresses, sizes,
            as<U64Vector>(is_long) & ((max_end - offsets - sizes) | -other_indices)};
  }

  const uint8_t* views;
  uint64_t buffer_index;
  uint64_t buffer_address;
  uint64_t max_end;
};

template <class Locator>
TAMIS_INLINE bool try_locate_word(const Locator locator, StringSpans* spans) {
  U64Vector failures{};
  TAMIS_ROLLED
  for (uint64_t row = 0; row < 64; row += kU32Lanes) {
    const SpanLanes first = locator.locate_rows(row);
    const SpanLanes second = locator.locate_rows(row + kU64Lanes);
    store_vector(static_cast<void*>(spans->addresses + row), first.addresses);
    store_vector(static_cast<void*>(spans->addresses + row + kU64Lanes), second.addresses);
    store_vector(spans->sizes + row, truncate_to_u32(first.sizes, second.sizes));
    failures |= first.failures | second.failures;
  }
  return !any_set(failures >> 63);
}

template <class Offset>
TAMIS_INLINE bool try_locate_offsets(const StringColumn& column, uint64_t first_row,
                                     StringSpans* spans) {
  const auto* offsets =
      static_cast<const uint8_t*>(column.values->data) + first_row * sizeof(Offset);
  TAMIS_UNROLL
  for (uint64_t line = 0; line < 64 * sizeof(Offset) / kCacheLine; ++line)
    prefetch(reinterpret_cast<uintptr_t>(offsets) + kStringPrefetchDistance + line * kCacheLine);
  const auto begin = static_cast<uint64_t>(load<Offset>(offsets));
  const auto end = static_cast<uint64_t>(load<Offset>(offsets, 64));
  return column.has_range(begin, end) &&
         try_locate_word(OffsetLocator<Offset>{offsets, reinterpret_cast<uintptr_t>(column.bytes)},
                         spans);
}

// A template, so that a variant need not compile it.
template <class = void>
bool try_locate_strings(const StringColumn* column, uint64_t first_row, uint64_t selection,
                        StringSpans* spans) {
  const tamis_array& values = *column->values;
  if (values.type == TAMIS_BINARY) return try_locate_offsets<int32_t>(*column, first_row, spans);
  if (values.type == TAMIS_LARGE_BINARY)
    return try_locate_offsets<int64_t>(*column, first_row, spans);
  if (values.type != TAMIS_BINARY_VIEW ||
      (first_row + 64) * sizeof(StringView) >= column->end_limit)
    return false;
  const uint8_t* views = column->bytes + first_row * sizeof(StringView);
  const uint64_t index = load<StringView>(views, count_trailing_zeros(selection)).buffer_index;
  if (index >= values.buffer_count) return false;
  const int64_t size = std::min<int64_t>(load<int64_t>(values.buffer_sizes, index), INT32_MAX);
  if (size < 0) return false;
  return try_locate_word(
      ViewLocator{views, index, reinterpret_cast<uintptr_t>(values.buffers[index]),
                  static_cast<uint64_t>(size) - kChunkSize},
      spans);
}

// find_difference returns the index of the first of kChunkSize bytes that differs, or kChunkSize.
template <class Isa>
concept ChunkOperations = MaskOperations<Isa> && requires(const uint8_t* data) {
  { Isa::find_difference(data, data) } -> std::same_as<uint64_t>;
};

// For strings whose first chunks are equal. Returns at least `size` if all of their bytes are.
template <ChunkOperations Isa>
TAMIS_INLINE uint64_t find_later_difference(const uint8_t* x, const uint8_t* y, uint64_t size) {
  uint64_t index = kChunkSize;
  TAMIS_ROLLED
  for (uint64_t offset = 0; index == offset + kChunkSize && index < size;) {
    offset = std::min(index, size - kChunkSize);  // The last chunk overlaps the previous one.
    index = offset + Isa::find_difference(x + offset, y + offset);
  }
  return index;
}

// The first difference of each row, which may lie past the end of a string.
template <ChunkOperations Isa>
struct FirstDifferences {
  TAMIS_INLINE void compare_row(const StringSpans& left, const StringSpans& right, uint64_t row) {
    const uint8_t* x = left.addresses[row];
    const uint8_t* y = right.addresses[row];
    prefetch(reinterpret_cast<uintptr_t>(x) + kStringPrefetchDistance);
    prefetch(reinterpret_cast<uintptr_t>(y) + kStringPrefetchDistance);
    uint64_t index = Isa::find_difference(x, y);
    if (index == kChunkSize) [[unlikely]] {
      const uint32_t size = std::min(left.sizes[row], right.sizes[row]);
      index = find_later_difference<Isa>(x, y, size);
      if (index >= size) {
        indices[row] = size;
        return;
      }
    }
    indices[row] = static_cast<uint32_t>(index);
    byte_orders[row] = x[index] - y[index];
  }

  uint32_t indices[64];
  int32_t byte_orders[64];
};

template <ChunkOperations Isa>
uint64_t compare_strings(const StringSpans* left, const StringSpans* right, OrderRange orders,
                         uint64_t selection) {
  FirstDifferences<Isa> differences;
  if (!Isa::kIsCompact && selection == kAllSet) {
    TAMIS_ROLLED
    for (uint64_t row = 0; row < 64; row += 2) {
      differences.compare_row(*left, *right, row);
      differences.compare_row(*left, *right, row + 1);
    }
  } else {
    TAMIS_ROLLED
    for (uint64_t rows = selection; rows != 0; rows &= rows - 1)
      differences.compare_row(*left, *right, count_trailing_zeros(rows));
  }
  typename Isa::Mask masks[64 / kU32Lanes];
  TAMIS_UNROLL_BY(1)
  for (uint64_t row = 0; row < 64; row += kU32Lanes) {
    const auto x_sizes = load_vector<U32Vector>(left->sizes + row);
    const auto y_sizes = load_vector<U32Vector>(right->sizes + row);
    const auto sizes = as<I32Vector>(x_sizes < y_sizes ? x_sizes : y_sizes);
    const I32Vector order = load_vector<I32Vector>(differences.indices + row) < sizes
                                ? load_vector<I32Vector>(differences.byte_orders + row)
                                : as<I32Vector>(x_sizes - y_sizes);
    masks[row / kU32Lanes] = as<typename Isa::Mask>((order > orders.low) & ~(order > orders.high));
  }
  return selection & pack_masks<Isa, 4, kU32Lanes>(masks);
}

TAMIS_END_ISA
#endif  // TAMIS_COMPARE_STRINGS_INL_H
