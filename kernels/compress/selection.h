// Unchecked constructors of a tamis_selection, which is in one of these states:
//  - contiguous, and then only its bounds describe it;
//  - the rows of `mask` within its bounds, optionally indexed by `rows` or by `ranges`;
//  - `ranges` alone, in any order.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/compress/api.h"

namespace tamis::compress {

inline tamis_selection make_contiguous_selection(uint64_t length, uint64_t begin, uint64_t count) {
  return {length, count, {begin, begin + count}, true, {}, nullptr, nullptr, 0, 1, count};
}

// `mask` selects `count` rows within `bounds`. Its other bits are never read, and need not exist.
inline tamis_selection make_mask_selection(const tamis_mask& mask, tamis_range bounds,
                                           uint64_t length, uint64_t count) {
  const uint64_t unselected_count = bounds.end - bounds.begin - count;
  if (count == 0 || unselected_count == 0)
    return make_contiguous_selection(length, bounds.begin, count);
  return {length, count, bounds, false, mask, nullptr, nullptr, 0, unselected_count + 1, 0};
}

// The ranges have `count` rows in all, which lie within `bounds`.
inline tamis_selection make_range_selection(const tamis_range* ranges, uint64_t range_count,
                                            tamis_range bounds, uint64_t length, uint64_t count) {
  if (count == 0) return make_contiguous_selection(length, 0, 0);
  return {length, count, bounds, false, {}, nullptr, ranges, 0, range_count, count / range_count};
}

// An upper bound on the number of runs of a mask, or of nonempty ranges.
inline uint64_t get_max_range_count(const tamis_selection& selection) {
  return std::min(selection.count, selection.max_range_count);
}

}  // namespace tamis::compress
