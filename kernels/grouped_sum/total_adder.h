// Adds the totals of many rows to their groups, in a sum that is not exact.
#pragma once

#include <cstdint>

#include "kernels/grouped_sum/functions.h"

namespace tamis::grouped_sum {

// A total whose `valid_count` is 0 must be the identity. The destructor updates the sum's bounds.
class TotalAdder {
 public:
  TAMIS_INLINE explicit TotalAdder(tamis_sum& sum)
      : sum_(sum),
        records_(get_records(sum)),
        count_offset_(get_count_offset(sum)),
        max_weight_(sum.has_irregular_records != 0 ? 0 : kMaxWeight) {}
  TAMIS_INLINE ~TotalAdder() { update_bounds(sum_, row_count_, row_count_); }

  TotalAdder(const TotalAdder&) = delete;
  TotalAdder& operator=(const TotalAdder&) = delete;

  TAMIS_INLINE void add(uint64_t group, double total, uint64_t valid_count) {
    add_to_float_total(sum_, add_count(group, valid_count), total, valid_count != 0);
  }

  // For integers or decimals of any type, if each value fits in 64 bits.
  TAMIS_INLINE void add(uint64_t group, Int128 total, uint64_t valid_count) {
    add_words(add_count(group, valid_count), total, valid_count);
  }

  // For TAMIS_DECIMAL128.
  TAMIS_INLINE void add(uint64_t group, const WideTotal& total, uint64_t valid_count) {
    uint8_t* record = add_count(group, valid_count);
    add_words(record, static_cast<uint64_t>(total.low), valid_count);
    add_words(record + sizeof(Cell), (total.low >> 64) + (Int128{total.carry} << 64), valid_count);
  }

 private:
  // Returns the group's record.
  TAMIS_INLINE uint8_t* add_count(uint64_t group, uint64_t valid_count) {
    uint8_t* record = records_.get_field(group);
    if (count_offset_ != 0) add_to(record + count_offset_, 0, valid_count);
    row_count_ += valid_count;
    return record;
  }

  TAMIS_INLINE void add_words(uint8_t* cell, Int128 total, uint64_t valid_count) {
    if (row_count_ <= max_weight_) [[likely]] {
      add_addend(cell, make_addend(total, valid_count != 0));
    } else if (valid_count != 0) {
      add_to_any_cell(sum_, cell, total);
    }
  }

  tamis_sum& sum_;
  const Accumulators records_;
  const uint64_t count_offset_;
  const uint64_t max_weight_;
  uint64_t row_count_ = 0;
};

}  // namespace tamis::grouped_sum
