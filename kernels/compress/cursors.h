// Cursors over the rows of a selection. next() returns the next range while has_next() is true.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/base/bits.h"
#include "kernels/compress/api.h"
#include "kernels/compress/mask.h"

namespace tamis::compress {

// An array of row indices.
template <class Index>
class RowCursor {
 public:
  static constexpr bool kSingleRows = true;
  static constexpr bool kAscending = true;

  RowCursor(const void* rows, uint64_t count)
      : next_(static_cast<const uint8_t*>(rows)), end_(next_ + count * sizeof(Index)) {}

  TAMIS_INLINE bool has_next() const { return next_ != end_; }
  TAMIS_INLINE tamis_range next() {
    const uint64_t row = load<Index>(next_);
    next_ += sizeof(Index);
    return {row, row + 1};
  }

 private:
  const uint8_t* next_;
  const uint8_t* end_;
};

// The begin and the end index of each run of a block.
class EdgeCursor {
 public:
  static constexpr bool kSingleRows = false;
  static constexpr bool kAscending = true;

  EdgeCursor(const uint16_t* edges, uint64_t count) : next_(edges), end_(edges + count) {}

  TAMIS_INLINE bool has_next() const { return next_ != end_; }
  TAMIS_INLINE tamis_range next() {
    next_ += 2;
    return {next_[-2], next_[-1]};
  }

 private:
  const uint16_t* next_;
  const uint16_t* end_;
};

// The ranges of a selection that has ranges or is contiguous. Some may be empty.
class RangeCursor {
 public:
  static constexpr bool kSingleRows = false;
  static constexpr bool kAscending = false;

  explicit RangeCursor(const tamis_selection& selection)
      : next_(selection.is_contiguous ? &selection.bounds : selection.ranges),
        skipped_count_(selection.skipped_count),
        remaining_count_(selection.count) {}

  TAMIS_INLINE bool has_next() const { return remaining_count_ != 0; }
  TAMIS_INLINE tamis_range next() {
    const auto range = load<tamis_range>(next_++);
    const uint64_t begin = range.begin + skipped_count_;
    const uint64_t count = std::min(range.end - begin, remaining_count_);
    skipped_count_ = 0;
    remaining_count_ -= count;
    return {begin, begin + count};
  }

 private:
  const tamis_range* next_;
  uint64_t skipped_count_;
  uint64_t remaining_count_;
};

inline bool has_ranges(const tamis_selection& selection) {
  return selection.is_contiguous || selection.ranges != nullptr;
}

// The number of rows within the bounds, whether selected or not.
inline uint64_t get_extent(const tamis_selection& selection) {
  return selection.bounds.end - selection.bounds.begin;
}

// The mask from the first row of the bounds.
inline tamis_mask get_bounded_mask(const tamis_selection& selection) {
  return advance_mask(selection.mask, selection.bounds.begin);
}

}  // namespace tamis::compress
