#include "kernels/grouped_sum/partials.h"

#include <algorithm>
#include <cstring>

namespace tamis::grouped_sum {
namespace {

constexpr uint64_t kExactWordCount = kLimbCount + 1;

// In units of 2^-1074, each finite value of a type is a multiple of 2^lowest_bit, and is less than
// 2^limit_bit in magnitude.
struct FloatRange {
  uint64_t lowest_bit;
  uint64_t limit_bit;
};

constexpr FloatRange get_float_range(tamis_type type) {
  if (type == TAMIS_FLOAT16) return {1074 - 24, 1074 + 16};
  if (type == TAMIS_FLOAT32) return {1074 - 149, 1074 + 128};
  return {0, 1074 + 1024};
}

bool is_group_valid(const tamis_sum& sum, const uint8_t* record) {
  if (!has_float_total(sum.type)) return !is_empty(load<Cell>(record));
  return is_exact(sum.type, sum.flags) ? is_exact_total_valid(record)
                                       : load<uint64_t>(record) != kNegativeZeroBits;
}

bool is_possible_float(const tamis_sum& sum, double total, uint64_t row_count) {
  const auto bits = std::bit_cast<uint64_t>(total);
  const uint64_t exponent = bits >> 52 & 0x7FF;
  if (sum.type == TAMIS_FLOAT64 || total == 0 || exponent == 0x7FF) return true;
  const FloatRange range = get_float_range(sum.type);
  // Twice the bound on a value allows for rounding. Without counts, no merge enforces a bound.
  const auto limit = std::bit_cast<double>((range.limit_bit - 1074 + 1024) << 52);
  return exponent + count_trailing_zeros(bits | uint64_t{1} << 52) > range.lowest_bit &&
         (!has_counts(sum) || __builtin_fabs(total) <= static_cast<double>(row_count) * limit);
}

bool is_well_formed_exact(tamis_type type, const void* partial) {
  const auto special = load<uint64_t>(partial, kExactWordCount);
  if (special == kNegativeZeroBits) return are_words_equal(partial, 0, kExactWordCount, 0);
  const uint64_t lowest_bit = get_float_range(type).lowest_bit;
  return (special == 0 || (special >> 52 & 0x7FF) == 0x7FF) &&
         are_words_equal(partial, 0, lowest_bit / 64, 0) &&
         (load<uint64_t>(partial, lowest_bit / 64) & ~(kAllSet << lowest_bit % 64)) == 0;
}

bool is_possible_wrapped(tamis_type type, Int128 total, uint64_t row_count) {
  const bool is_signed = is_signed_integer(type);
  const auto is_in_range = [&](Int128 value) {
    return is_total_in_range(value, is_signed, get_max_word(type), row_count);
  };
  const Int128 lowest = is_signed ? INT64_MIN : 0;
  const Int128 limit = lowest + (Int128{1} << 64);
  // A total can have wrapped only if the next integer outside 64 bits is in range.
  return total >= lowest && total < limit &&
         (is_in_range(total) || is_in_range(is_signed ? lowest - 1 : limit));
}

}  // namespace

bool read_partial(const tamis_sum& sum, const uint8_t* record, void* partial) {
  const uint64_t word_count = get_partial_width(sum.type, sum.flags) / 8;
  if (!is_group_valid(sum, record)) {
    std::memset(partial, 0, 8 * word_count);
    return false;
  }
  if (is_exact(sum.type, sum.flags)) {
    ExactPartial exact = normalize_words(record);
    exact.special = get_partial_special(record);
    store(partial, 0, exact);
  } else if (has_float_total(sum.type)) {
    store(partial, 0, read_float_total(record));
  } else if (is_integer(sum.type)) {
    store(partial, 0, read_single_cell(sum, record));
  } else {
    read_cells(record, get_cell_count(sum.type), word_count, partial);
  }
  return true;
}

void add_partial(tamis_sum& sum, uint8_t* record, const void* partial) {
  if (is_exact(sum.type, sum.flags)) return add_exact_partial(record, load<ExactPartial>(partial));
  if (has_float_total(sum.type)) return add_to_float_total(sum, record, load<double>(partial));
  const uint64_t last = get_cell_count(sum.type) - 1;
  TAMIS_ROLLED
  for (uint64_t i = 0; i <= last; ++i) {
    const uint8_t* word = static_cast<const uint8_t*>(partial) + 8 * i;
    add_to_any_cell(sum, record + i * sizeof(Cell),
                    i == last ? load<Int128>(word) : load<uint64_t>(word));
  }
}

bool is_possible_total(const tamis_sum& sum, const void* partial, uint64_t row_count) {
  if (is_exact(sum.type, sum.flags)) {
    if (!is_well_formed_exact(sum.type, partial)) return false;
  } else if (has_float_total(sum.type)) {
    return is_possible_float(sum, load<double>(partial), row_count);
  } else if (wraps(sum)) {
    return is_possible_wrapped(sum.type, load<Int128>(partial), row_count);
  }
  return IntegerPart(sum, partial).is_in_range(row_count);
}

IntegerPart::IntegerPart(const tamis_sum& sum, const void* partial) : type_(sum.type) {
  const uint64_t stored_count = std::min(get_partial_width(type_, sum.flags) / 8, kExactWordCount);
  word_count_ = std::max<uint64_t>(stored_count, 4);
  uint64_t sign = 0;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < word_count_; ++i) {
    words_[i] = partial != nullptr && i < stored_count ? load<uint64_t>(partial, i) : sign;
    sign = -(words_[i] >> 63);
  }
}

void IntegerPart::add(const IntegerPart& other) {
  Uint128 carry = 0;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < word_count_; ++i, carry >>= 64) {
    carry += Uint128{words_[i]} + other.words_[i];
    words_[i] = static_cast<uint64_t>(carry);
  }
}

bool IntegerPart::is_in_range(uint64_t row_count) const {
  if (has_float_total(type_))
    return is_quotient_in_range(get_float_range(type_).limit_bit, row_count);
  if (get_cell_count(type_) > 1)
    return is_quotient_in_range(64 * get_cell_count(type_) - 1, row_count);
  return is_quotient_in_range(127, 1) &&
         is_total_in_range(load<Int128>(words_), !is_unsigned_integer(type_), get_max_word(type_),
                           row_count);
}

bool IntegerPart::fits_record() const {
  // The last cell is then at most 2^126 + 2^64 in magnitude.
  return has_float_total(type_) ||
         is_quotient_in_range(64 * get_cell_count(type_), (uint64_t{1} << 62) + 1);
}

bool IntegerPart::is_quotient_in_range(uint64_t bit, uint64_t limit) const {
  const auto head = load<Int128>(words_ + bit / 64);
  const Int128 quotient = head >> bit % 64;
  return are_words_equal(words_, bit / 64 + 2, word_count_, head < 0 ? kAllSet : 0) &&
         quotient >= -Int128{limit} && quotient < Int128{limit};
}

}  // namespace tamis::grouped_sum
