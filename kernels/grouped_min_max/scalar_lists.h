// Lists of int64_t or double values, in general registers. On AArch64 that takes fewer instructions
// than vectors do, since a load into a lane has no indexed form.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernels/grouped_min_max/variants.h"
#include "kernels/grouping/short_gather.h"

namespace tamis::grouped_min_max::scalar {

// A Range whose minimum is not complemented.
struct Extrema {
  int64_t min;
  int64_t max;
};

TAMIS_INLINE Extrema unite_extrema(Extrema a, Extrema b) {
  return {select(a.min < b.min, a.min, b.min), select_max(a.max, b.max)};
}

TAMIS_INLINE Extrema load_extrema(const void* field) {
  const auto range = load_range<int64_t>(field);
  return {~range.inverted_min, range.max};
}

TAMIS_INLINE void store_extrema(void* field, Extrema extrema) {
  store_range<int64_t>(field, {~extrema.min, extrema.max});
}

// Such values are their own keys.
template <class Value>
inline constexpr bool kIsUnbiased = std::is_same_v<Value, int64_t>;

// Of kCount keys. Ordering each pair first saves a quarter of the comparisons.
template <uint64_t kCount>
TAMIS_INLINE Extrema find_extrema(const int64_t* keys) {
  if constexpr (kCount == 2) {
    const bool is_ordered = keys[0] < keys[1];
    return {select(is_ordered, keys[0], keys[1]), select(is_ordered, keys[1], keys[0])};
  } else {
    return unite_extrema(find_extrema<kCount / 2>(keys),
                         find_extrema<kCount / 2>(keys + kCount / 2));
  }
}

template <class Value, class Index, bool kHasNulls>
class ListScanner {
 public:
  // A ShortListFunction.
  static uint64_t add_short_lists(const grouping::GatherSource& source,
                                  const grouping::ShortLists& lists, grouping::Accumulators fields,
                                  Biases biases) {
    const ListScanner scanner(source, biases);
    const auto stride = static_cast<uint32_t>(fields.stride);
    uint8_t* first_field = fields.data;
    grouping::ShortListCursor cursor(lists, grouping::kMinLongListLength - 1);
    TAMIS_ROLLED
    for (; cursor.find_list(); cursor.advance()) {
      prefetch(reinterpret_cast<uintptr_t>(cursor.get_list(grouping::kListPrefetchDistance).rows));
      uint8_t* field = first_field + cursor.get_group_offset() * stride;
      Extrema extrema = load_extrema(field);
      if (!scanner.try_add_list(cursor.get_list(), extrema)) break;
      store_extrema(field, extrema);
    }
    return cursor.count_preceding_lists();
  }

  // A GatherFunction.
  static void gather_long_list(grouping::GatherSource& source,
                               grouping::ListCursor<GatherState>& cursor) {
    using grouping::kLanes;
    const ListScanner scanner(source, cursor.state.biases);
    Extrema extrema = load_extrema(cursor.state.field);
    uintptr_t prefetch_address = source.prefetch_address;
    const uint8_t* next = cursor.row_indices;
    const uint8_t* end = next + cursor.remaining_count / kLanes * kLanes * sizeof(Index);
    const auto advance = [&] {
      grouping::prefetch_next_tile<Value, Index>(prefetch_address, next);
      next = hide_value(next + kLanes * sizeof(Index));
    };
    // In unordered input, soon nearly all values are between the extrema. Where they are not, the
    // steps between two attempts to skip them double.
    uint64_t size = kLanes * sizeof(Index);
    TAMIS_ROLLED
    while (next != end) {
      const uint8_t* stop = next + std::min<uint64_t>(size, static_cast<uint64_t>(end - next));
      TAMIS_ROLLED
      while (next != stop && scanner.try_add_entries<kLanes>(next, extrema)) advance();
      if (next != stop) break;
      if (extrema.min <= extrema.max) {
        TAMIS_ROLLED
        while (next != end && scanner.are_between<kLanes>(next, extrema)) advance();
      }
      size = next == stop ? 2 * size : kLanes * sizeof(Index);
    }
    source.prefetch_address = prefetch_address;
    // finish_gather ignores the valid count.
    cursor.advance<Index>(static_cast<uint64_t>(next - cursor.row_indices) / sizeof(Index), 0);
    store_extrema(cursor.state.field, extrema);
  }

 private:
  static constexpr uint64_t kShortStep = 4;

  ListScanner(const grouping::GatherSource& source, Biases biases)
      : values_(source.values),
        validity_(source.validity),
        row_limit_(source.row_limit),
        biases_(kIsUnbiased<Value> ? kSignedBiases : biases) {}

  [[nodiscard]] TAMIS_INLINE uint64_t load_word(uint64_t row) const {
    const auto word = load<uint64_t>(values_, row);
    return std::is_integral_v<Value> ? word : order_float(word);
  }

  [[nodiscard]] TAMIS_INLINE Extrema load_entry(uint64_t row) const {
    const uint64_t word = load_word(row);
    const Extrema keys{static_cast<int64_t>(word + biases_.min),
                       static_cast<int64_t>(word + biases_.max)};
    if constexpr (!kHasNulls) return keys;
    const bool is_valid = validity_.load_bit(row) != 0;
    return {hide_value(select(is_valid, keys.min, INT64_MAX)),
            hide_value(select(is_valid, keys.max, INT64_MIN))};
  }

  template <uint64_t kCount>
  TAMIS_INLINE Extrema load_entries(const uint64_t* rows) const {
    if constexpr (kCount == 1) {
      return load_entry(rows[0]);
    } else if constexpr (kCount == 2 && kIsUnbiased<Value> && !kHasNulls) {
      const int64_t keys[] = {load_entry(rows[0]).min, load_entry(rows[1]).min};
      return find_extrema<2>(keys);
    } else {
      const Extrema first = load_entries<kCount / 2>(rows);
      return unite_extrema(first, load_entries<kCount / 2>(rows + kCount / 2));
    }
  }

  // Whether the rows are in range, and their values, null or not, would not change `extrema`.
  template <uint64_t kCount>
  TAMIS_INLINE bool are_between(const uint8_t* indices, Extrema extrema) const {
    static_assert(kIsUnbiased<Value>, "a float may have two biases");
    uint64_t rows[kCount];
    if (TAMIS_UNLIKELY_ANY(grouping::load_and_find_invalid_row<Index>(indices, row_limit_, rows)))
      return false;
    const auto first_word = static_cast<uint64_t>(extrema.min);
    const uint64_t distance =
        static_cast<uint64_t>(extrema.max) - static_cast<uint64_t>(extrema.min);
    bool has_outlier = false;
    TAMIS_UNROLL
    for (const uint64_t row : rows)
      has_outlier |= hide_value(load_word(row) - first_word) > distance;
    return hide_value<uint32_t>(has_outlier ? 1 : 0) == 0;
  }

  // Adds kCount entries, unless one is out of range.
  template <uint64_t kCount>
  TAMIS_INLINE bool try_add_entries(const uint8_t* indices, Extrema& extrema) const {
    uint64_t rows[kCount];
    if (TAMIS_UNLIKELY_ANY(grouping::load_and_find_invalid_row<Index>(indices, row_limit_, rows)))
      return false;
    extrema = unite_extrema(extrema, load_entries<kCount>(rows));
    return true;
  }

  // An entry that is added twice changes nothing, so the first step overlaps the second, and a
  // shorter list repeats its last entry.
  TAMIS_INLINE bool try_add_list(tamis_span list, Extrema& extrema) const {
    const auto* next = static_cast<const uint8_t*>(list.rows);
    Index padded[kShortStep];
    if (list.length < kShortStep) {
      TAMIS_UNROLL
      for (uint64_t i = 0; i < kShortStep; ++i)
        padded[i] = load<Index>(next, std::min(i, list.length - 1));
      next = reinterpret_cast<const uint8_t*>(padded);
      list.length = kShortStep;
    }
    const uint8_t* end = next + list.length * sizeof(Index);
    const uint8_t* second = next + ((list.length - 1) % kShortStep + 1) * sizeof(Index);
    if (!try_add_entries<kShortStep>(next, extrema)) return false;
    TAMIS_ROLLED
    for (next = second; next != end; next = hide_value(next + kShortStep * sizeof(Index))) {
      if (!try_add_entries<kShortStep>(next, extrema)) return false;
    }
    return true;
  }

  const uint8_t* values_;
  grouping::ValidityReader<kHasNulls> validity_;
  uint64_t row_limit_;
  Biases biases_;
};

struct ShortListFunctions {
  template <class Value, class Index, bool kHasNulls>
  static constexpr ShortListFunction kFunction =
      ListScanner<Value, Index, kHasNulls>::add_short_lists;
};

}  // namespace tamis::grouped_min_max::scalar
