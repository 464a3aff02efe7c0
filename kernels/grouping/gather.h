// The fast path for lists: an aggregate's loops read values directly from the column.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "kernels/grouping/block.h"
#include "kernels/grouping/list.h"

namespace tamis::grouping {

// A column of 1 to 2^32 - 1 values of 4 to 16 bytes, for row indices of 4 or 8 bytes, none of which
// is null.
struct GatherSource {
  tamis_type type;
  uint32_t index_width;
  const uint8_t* values;
  tamis_bits validity;
  uint64_t row_limit;          // Rows from here on belong to a later tile, or are out of range.
  uintptr_t prefetch_address;  // The next cache line of `values` to prefetch.
};

// Returns false if the column is no GatherSource. That has one bitmap, so it cannot have both a
// filter and nulls.
bool make_gather_source(const Input& input, const tamis_values& column, GatherSource& source);

// A long list, part of which has been accumulated in `state`.
template <class State>
struct ListCursor {
  const uint8_t* row_indices;
  uint32_t remaining_count;
  uint32_t valid_count;
  State state;

  template <class Index>
  TAMIS_INLINE void advance(uint64_t entry_count, uint64_t valid_entry_count) {
    row_indices += entry_count * sizeof(Index);
    remaining_count -= static_cast<uint32_t>(entry_count);
    valid_count += static_cast<uint32_t>(valid_entry_count);
  }
};

// Advances a cursor by kLanes entries at a time, until fewer remain or one of the next kLanes is
// not below source.row_limit.
template <class State>
using GatherFunction = void (*)(GatherSource& source, ListCursor<State>& cursor);

inline constexpr uint64_t kListPrefetchDistance = 12;

// A list of one or two entries, whose rows are in range.
struct RowPair {
  uint32_t rows[2];  // Equal unless `has_second`.
  uint8_t has_second;
  uint8_t group_offset;
};

// A batch of consecutive lists. Each that is not empty is one of `spans` or of `pairs`.
struct ShortLists {
  static constexpr uint64_t kMaxCount = 256;
  static constexpr uint64_t kMaxLength = uint64_t{1} << 15;

  uint64_t list_count;
  // A longer list is long. An aggregate may treat any of kMinLongListLength entries as long too.
  uint64_t max_length;
  // Unaligned and unchecked tamis_span. kListPrefetchDistance more follow them, for prefetching.
  const uint8_t* spans;
  const uint8_t* group_offsets;  // Of each span, from the first group of the batch.
  uint64_t span_count;
  std::span<const RowPair> pairs;
};

struct AddedLists {
  uint64_t list_count;
  uint64_t max_entry_count;  // At least the number of their entries.
};

// Adds the lists of a batch to `target`, up to the first that is long or invalid.
template <class Target>
using ShortGatherFunction = AddedLists (*)(const GatherSource& source, const ShortLists& lists,
                                           const Target& target);

// Returns Functions::kFunction<Value, Index, kHasNulls> for `source`, or null if its values are not
// stored as one of `Values`. Each of those costs four copies of a loop.
template <class Function, class Functions, class... Values>
Function find_specialization(const GatherSource& source) {
  return visit_type(source.type, [&]<class Value>(Value) -> Function {
    if constexpr ((std::is_same_v<Value, Values> || ...)) {
      const bool is_narrow = source.index_width == 4;
      if (source.validity.data != nullptr) {
        if (is_narrow) return Functions::template kFunction<Value, uint32_t, true>;
        return Functions::template kFunction<Value, uint64_t, true>;
      }
      if (is_narrow) return Functions::template kFunction<Value, uint32_t, false>;
      return Functions::template kFunction<Value, uint64_t, false>;
    }
    return nullptr;
  });
}

// Estimates whether a list's rows are adjacent, as in a table that is sorted by its key. The
// hardware prefetcher then suffices.
constexpr bool is_clustered(uint64_t first_row, uint64_t last_row, uint64_t length) {
  return last_row - first_row < 2 * length;
}

// Prefetches both ends of a short list, and three points between them.
template <class Index>
TAMIS_INLINE void prefetch_list(tamis_span list) {
  const uint64_t quarter = list.length * sizeof(Index) / 4;
  TAMIS_UNROLL
  for (uint64_t i = 0; i < 5; ++i) prefetch(reinterpret_cast<uintptr_t>(list.rows) + i * quarter);
}

// For each kLanes entries gathered from this tile, prefetches as many values of the next tile, and
// later row indices.
template <class Value, class Index>
TAMIS_INLINE void prefetch_next_tile(uintptr_t& prefetch_address, const uint8_t* row_indices) {
  constexpr uint64_t kIndexPrefetchDistance = 96;
  prefetch(prefetch_address);
  if constexpr (kLanes * sizeof(Value) > kCacheLine) prefetch(prefetch_address + kCacheLine);
  prefetch_address += kLanes * sizeof(Value);
  prefetch(reinterpret_cast<uintptr_t>(row_indices) + kIndexPrefetchDistance * sizeof(Index));
}

}  // namespace tamis::grouping
