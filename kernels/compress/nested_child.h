// Builds the selection of a child from the ranges of child rows that its parent's rows refer to.
#pragma once

#include <cstdint>

#include "kernels/base/error.h"
#include "kernels/base/types.h"
#include "kernels/compress/api.h"
#include "kernels/compress/selection.h"

namespace tamis::compress {

// The ranges are at the start of `scratch`, and the mask that may replace them follows.
class ChildBuilder {
 public:
  explicit ChildBuilder(void* scratch)
      : first_(reinterpret_cast<tamis_range*>(static_cast<uint8_t*>(scratch) +
                                              -reinterpret_cast<uintptr_t>(scratch) % 8)),
        last_(first_) {}

  // A range that continues the previous one extends it, without a branch.
  TAMIS_INLINE void add_range(uint64_t begin, uint64_t end) {
    const bool is_new = begin != current_.end;
    is_ascending_ &= begin >= current_.end;
    current_ = {select(is_new, begin, current_.begin), end};
    last_ += is_new ? 1 : 0;
    *last_ = current_;
  }

  // Adds `count` rows from `begin`, which is ignored if there are none.
  TAMIS_INLINE void add_rows(uint64_t begin, uint64_t count) {
    begin = select(count == 0, current_.end, begin);
    add_range(begin, begin + count);
  }

  uint64_t get_range_count() const { return static_cast<uint64_t>(last_ - first_); }
  bool is_ascending() const { return is_ascending_; }

  // The ranges are within `child_length`, and have `row_count` rows in total.
  TAMIS_INLINE void finish(uint64_t child_length, uint64_t row_count,
                           tamis_selection* child) const {
    write_selection(first_, last_ + 1, is_ascending_, child_length, row_count, child);
  }

 private:
  static void write_selection(tamis_range* begin, tamis_range* end, bool is_ascending,
                              uint64_t child_length, uint64_t row_count, tamis_selection* child);

  tamis_range* first_;
  tamis_range* last_;
  tamis_range current_ = *first_ = {0, 0};
  bool is_ascending_ = true;
};

inline tamis_selection select_no_rows(uint64_t length) {
  return make_contiguous_selection(length, 0, 0);
}

// TAMIS_OVERFLOW for an output whose offsets or run ends, named `name`, pass their type's maximum.
TAMIS_COLD tamis_status fail_offset_overflow(tamis_error* error, const char* name, tamis_type type);

}  // namespace tamis::compress
