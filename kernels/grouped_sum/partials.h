// The partial totals that tamis_partial_width describes, and their conversion to and from records.
// Each has an integer part, whose addition can overflow, or a float part, or both in that order.
#pragma once

#include <cstdint>

#include "kernels/grouped_sum/state.h"

namespace tamis::grouped_sum {

// Holds a partial total of any type.
struct Partial {
  uint64_t words[sizeof(ExactPartial) / 8];
};

constexpr uint64_t get_partial_width(tamis_type type, uint32_t flags) {
  if (has_float_total(type)) return is_exact(type, flags) ? sizeof(ExactPartial) : sizeof(double);
  if (type == TAMIS_DECIMAL256) return 64;
  return is_decimal(type) ? 32 : 16;
}

TAMIS_INLINE bool are_words_equal(const void* words, uint64_t begin, uint64_t end, uint64_t word) {
  uint64_t difference = 0;
  TAMIS_ROLLED
  for (uint64_t i = begin; i < end; ++i) difference |= load<uint64_t>(words, i) ^ word;
  return difference == 0;
}

// The total of a sum that has one cell.
TAMIS_INLINE Int128 read_single_cell(const tamis_sum& sum, const uint8_t* record) {
  const auto cell = load<Cell>(record);
  if (!wraps(sum)) return decode_cell(cell);
  if (is_unsigned_integer(sum.type)) return cell.wrapped;
  return static_cast<int64_t>(cell.wrapped);
}

// Writes the lowest `word_count` words of the total of `cell_count` cells.
TAMIS_INLINE void read_cells(const uint8_t* record, uint64_t cell_count, uint64_t word_count,
                             void* words) {
  Int128 carry = 0;
  for (uint64_t i = 0; i < word_count; ++i, carry >>= 64) {
    if (i < cell_count) carry += decode_cell(load<Cell>(record, i));
    store(words, i, static_cast<uint64_t>(carry));
  }
}

// Writes zeros and returns false for a null group.
bool read_partial(const tamis_sum& sum, const uint8_t* record, void* partial);

// Makes the group valid. The caller must check the range, add the count and update the bounds.
void add_partial(tamis_sum& sum, uint8_t* record, const void* partial);

// Whether `row_count` values, at least one, can be exported as `partial`.
bool is_possible_total(const tamis_sum& sum, const void* partial, uint64_t row_count);

// Whether that many values of up to 64 bits, none above `max_value`, can have this total.
TAMIS_INLINE bool is_total_in_range(Int128 total, bool is_signed, uint64_t max_value,
                                    uint64_t row_count) {
  // A bias for each row avoids a branch on the sign.
  const uint64_t bias = is_signed ? max_value + 1 : 0;
  return (is_signed || total >= 0) && static_cast<Uint128>(total) + Uint128{row_count} * bias <=
                                          Uint128{row_count} * (max_value + bias);
}

// The highest value of an integer or decimal type, or INT64_MAX if that is less.
constexpr uint64_t get_max_word(tamis_type type) {
  const uint64_t width = get_byte_width(type);
  return kAllSet >> (64 - 8 * (width < 8 ? width : 8) + (is_unsigned_integer(type) ? 0 : 1));
}

// The integer part of a partial total, extended so that a few can be added without overflow.
class IntegerPart {
 public:
  // Zero if `partial` is null.
  IntegerPart(const tamis_sum& sum, const void* partial);

  [[nodiscard]] bool is_negative() const { return words_[word_count_ - 1] >> 63 != 0; }
  void add(const IntegerPart& other);

  // Whether `row_count` values can have a total of this magnitude.
  [[nodiscard]] bool is_in_range(uint64_t row_count) const;

  // Whether a record can hold it, with room for updates.
  [[nodiscard]] bool fits_record() const;

 private:
  // Whether floor(total / 2^bit) lies in [-limit, limit).
  [[nodiscard]] bool is_quotient_in_range(uint64_t bit, uint64_t limit) const;

  tamis_type type_;
  uint64_t word_count_;
  uint64_t words_[kLimbCount + 1];
};

}  // namespace tamis::grouped_sum
