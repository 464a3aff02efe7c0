#include "kernels/grouped_sum/finish.h"

#include <algorithm>
#include <array>

#include "kernels/base/error.h"
#include "kernels/base/float_environment.h"
#include "kernels/grouped_sum/partials.h"
#include "kernels/grouped_sum/variants.h"

namespace tamis::grouped_sum {
namespace {

tamis_status check_output(const tamis_sum* sum, const tamis_sum_output* out, tamis_error* error) {
  if (const tamis_status status = check_started(sum, "sum", error)) return status;
  if (sum->group_count == 0) return TAMIS_OK;
  if (out == nullptr) return fail_null(error, "out");
  if (out->sums == nullptr) return fail_null(error, "out->sums");
  if (out->capacity < sum->group_count) {
    return fail(error, TAMIS_TOO_SMALL,
                "out->capacity (%" PRIu64 ") is less than group_count (%" PRIu64 ")", out->capacity,
                sum->group_count);
  }
  if (out->counts != nullptr && (sum->flags & TAMIS_SUM_COUNTS) == 0) {
    return fail(error, TAMIS_INVALID,
                "out->counts requires TAMIS_SUM_COUNTS, but flags is 0x%" PRIx32, sum->flags);
  }
  return TAMIS_OK;
}

// 10^digit_count, in words.
consteval std::array<uint64_t, 4> make_power_of_ten(int digit_count) {
  std::array<uint64_t, 4> words{1};
  for (int digit = 0; digit < digit_count; ++digit) {
    Uint128 carry = 0;
    for (uint64_t& word : words) {
      carry += Uint128{word} * 10;
      word = static_cast<uint64_t>(carry);
      carry >>= 64;
    }
  }
  return words;
}

// The total of some cells, in two more words than those, and as a sign and a magnitude.
struct Magnitude {
  static constexpr uint64_t kWordCount = 6;

  Magnitude(const uint8_t* record, uint64_t cell_count) {
    read_cells(record, cell_count, kWordCount, words);
    is_negative = words[kWordCount - 1] >> 63 != 0;
    if (is_negative) negate_words(words, kWordCount);
  }

  uint64_t words[kWordCount];
  bool is_negative;
};

[[gnu::noinline]] bool fits_precision(tamis_type type, const uint8_t* record) {
  static constexpr std::array<uint64_t, 4> kLimits[] = {make_power_of_ten(38),
                                                        make_power_of_ten(76)};
  const uint64_t* limit = kLimits[type == TAMIS_DECIMAL256 ? 1 : 0].data();
  const Magnitude total(record, get_cell_count(type));
  if (!are_words_equal(total.words, 4, Magnitude::kWordCount, 0)) return false;
  uint64_t i = 3;
  while (i > 0 && total.words[i] == limit[i]) --i;
  return total.words[i] < limit[i];
}

// Returns the first group whose total has too many digits, or the number of groups.
uint64_t find_decimal_overflow(const tamis_sum& sum) {
  const Accumulators records = get_records(sum);
  const uint64_t last = get_cell_count(sum.type) - 1;
  // A last cell within 2^59 of zero leaves a total of several cells below its limit.
  constexpr uint64_t kBound = uint64_t{1} << 26;
  const bool is_regular = sum.has_irregular_records == 0;
  if (last == 0 && is_regular) return records.group_count;
  const auto are_small = [&](uint64_t first, uint64_t count) {
    uint64_t biased_uppers = 0;
    uint64_t slacks = 0;
    const uint8_t* record = records.get_field(first) + last * sizeof(Cell);
    TAMIS_UNROLL_BY(4)
    for (uint64_t i = 0; i < count; ++i, record = hide_value(record + records.stride)) {
      if (i % 2 == 0) prefetch_ahead(record);
      biased_uppers |= load<Cell>(record).upper + kBound;
      slacks |= get_slack(load<Cell>(record));
    }
    return (biased_uppers / (2 * kBound) | slacks >> 58) == 0;
  };
  uint64_t g = 0;
  TAMIS_ROLLED
  while (is_regular && g + 4 <= records.group_count && are_small(g, 4)) g += 4;
  TAMIS_ROLLED
  while (g < records.group_count &&
         ((is_regular && are_small(g, 1)) || fits_precision(sum.type, records.get_field(g))))
    ++g;
  return g;
}

// The same for totals that must fit in 64 bits.
uint64_t find_integer_overflow(const tamis_sum& sum) {
  const Accumulators records = get_records(sum);
  const uint64_t sign_bit = is_signed_integer(sum.type) ? uint64_t{1} << 63 : 0;
  const auto read_excess = [&](uint64_t g) {
    return get_excess(load<Cell>(records.get_field(g)), sign_bit);
  };
  uint64_t g = 0;
  const auto are_cells_in_range = cpu::select_functions(kVariants).are_cells_in_range;
  if (records.stride == sizeof(Cell) && are_cells_in_range != nullptr) {
    const uint64_t count = records.group_count & -kLanes;
    if (are_cells_in_range(records.data, count, sign_bit)) g = count;
  }
  TAMIS_ROLLED
  for (; g + 4 <= records.group_count; g += 4) {
    prefetch_ahead(records.get_field(g));
    if ((read_excess(g) | read_excess(g + 1) | read_excess(g + 2) | read_excess(g + 3)) >> 32 != 0)
      break;
  }
  TAMIS_ROLLED
  while (g < records.group_count && read_excess(g) >> 32 == 0) ++g;
  return g;
}

// `validity` has a bit for each group from `first` to `end`.
[[gnu::noinline]] void write_validity_and_counts(const tamis_sum& sum, const tamis_sum_output& out,
                                                 uint64_t first, uint64_t end,
                                                 const uint8_t* validity) {
  if (out.validity.data != nullptr) {
    copy_bits({validity, 0}, end - first, advance_bitmap(out.validity, first));
  }
  void* counts = out.counts;  // Otherwise the compiler would assume that it is aligned.
  if (counts == nullptr) return;
  const Accumulators records = get_records(sum);
  const uint64_t offset = get_count_offset(sum);
  TAMIS_ROLLED
  for (uint64_t g = first; g < end; ++g)
    store(counts, g, load<uint64_t>(records.get_field(g) + offset));
}

using WriteResultsFunction = decltype(FunctionTable::write_float_results);

// Calls write_total(record, g), which returns whether the group is valid, for each group that the
// optional `write_vectors` does not take. Writes the validity and the counts.
template <class WriteTotal>
[[gnu::noinline]] void write_groups(const tamis_sum& sum, const tamis_sum_output& out,
                                    WriteTotal write_total,
                                    WriteResultsFunction write_vectors = nullptr) {
  constexpr uint64_t kChunkLength = 1024;
  const Accumulators records = get_records(sum);
  for (uint64_t first = 0; first < records.group_count; first += kChunkLength) {
    const uint64_t end = std::min(first + kChunkLength, records.group_count);
    uint8_t validity[kChunkLength / 8 + sizeof(uint64_t)];
    uint64_t begin = first;
    if (const uint64_t count = (end - first) & -kLanes;
        write_vectors != nullptr && write_vectors(records.get_field(first), count,
                                                  static_cast<uint8_t*>(out.sums) +
                                                      get_result_width(sum.type, sum.flags) * first,
                                                  validity))
      begin += count;
    TAMIS_ROLLED
    for (; begin < end; begin += 64) {
      // Backward, so that one addition appends a bit.
      uint64_t g = std::min(begin + 64, end);
      const uint8_t* record = records.get_field(g);
      uint64_t word = 0;
      TAMIS_ROLLED
      do {
        record -= records.stride;
        prefetch_ahead(record);
        word += word + uint64_t{write_total(record, --g)};
      } while (g != begin);
      store(validity + (begin - first) / 8, 0, word);
    }
    write_validity_and_counts(sum, out, first, end, validity);
  }
}

TAMIS_COLD uint64_t decode_high_word(Cell cell) {
  return static_cast<uint64_t>(decode_cell(cell) >> 64);
}

double round_cells(const uint8_t* record, uint64_t cell_count) {
  const Magnitude total(record, cell_count);
  const double result = round_words(total.words, Magnitude::kWordCount, 1074);
  return total.is_negative ? -result : result;
}

}  // namespace

tamis_status check_results(const tamis_sum& sum, tamis_error* error) {
  constexpr uint32_t kUncheckedFlags = TAMIS_SUM_WRAP | TAMIS_SUM_WIDEN;
  const bool has_integers = is_integer(sum.type);
  const bool cannot_overflow = get_byte_width(sum.type) <= 4 && sum.row_bound >> 32 == 0;
  if (has_float_total(sum.type) || (has_integers && (sum.flags & kUncheckedFlags) != 0) ||
      cannot_overflow)
    return TAMIS_OK;
  const uint64_t g = has_integers ? find_integer_overflow(sum) : find_decimal_overflow(sum);
  if (g == sum.group_count) return TAMIS_OK;
  const char* integer_limit = is_signed_integer(sum.type) ? "int64" : "uint64";
  const char* decimal_limit = sum.type == TAMIS_DECIMAL256 ? "76 digits" : "38 digits";
  return fail_at(error, TAMIS_OVERFLOW, g, "the sum of group %" PRIu64 " overflows %s", g,
                 has_integers ? integer_limit : decimal_limit);
}

void write_results(const tamis_sum& sum, const tamis_sum_output& out) {
  void* sums = out.sums;
  const uint64_t width = get_result_width(sum.type, sum.flags);
  const FunctionTable& functions = cpu::select_functions(kVariants);
  if (is_exact(sum.type, sum.flags)) {
    const DefaultFloatScope float_scope(true);
    write_groups(sum, out, [sums](const uint8_t* record, uint64_t g) {
      const bool is_valid = is_exact_total_valid(record);
      store(sums, g, is_valid ? round_exact(record) : 0.0);
      return is_valid;
    });
  } else if (has_float_total(sum.type)) {
    write_groups(
        sum, out,
        [sums](const uint8_t* record, uint64_t g) {
          const auto bits = load<uint64_t>(record);
          const bool is_valid = bits != kNegativeZeroBits;
          store(sums, g, select<uint64_t>(is_valid, bits, 0));
          if (bits == kValidNegativeZero) [[unlikely]] {
            store(sums, hide_value(g), kNegativeZeroBits);
          }
          return is_valid;
        },
        sum.stride == sizeof(double) ? functions.write_float_results : nullptr);
  } else if (width == 8) {
    write_groups(
        sum, out,
        [sums](const uint8_t* record, uint64_t g) {
          const auto cell = load<Cell>(record);
          store(sums, g, cell.wrapped);
          return !is_empty(cell);
        },
        sum.stride == sizeof(Cell) ? functions.write_integer_results : nullptr);
  } else if (width == 16) {
    // A second cell counts only modulo 2^64.
    const bool has_two_cells = sum.type == TAMIS_DECIMAL128;
    write_groups(
        sum, out,
        [=](const uint8_t* record, uint64_t g) {
          const auto cell = load<Cell>(record);
          // The slack of a sum's own cell is far below 2^64, so it borrows from no higher bit.
          auto high =
              static_cast<uint64_t>(static_cast<int64_t>(cell.upper - (cell.wrapped >> 32)) >> 32);
          if (is_wide(cell)) [[unlikely]] {
            high = decode_high_word(cell);
          }
          store(sums, 2 * g, cell.wrapped);
          store(sums, 2 * g + 1, high + (has_two_cells ? load<Cell>(record, 1).wrapped : 0));
          return !is_empty(cell);
        },
        has_two_cells && sum.stride == 2 * sizeof(Cell) ? functions.write_decimal_results
                                                        : nullptr);
  } else {
    write_groups(sum, out, [sums](const uint8_t* record, uint64_t g) {
      read_cells(record, 4, 4, static_cast<uint8_t*>(sums) + 32 * g);
      return !is_empty(load<Cell>(record));
    });
  }
}

void write_partials(const tamis_sum& sum, const tamis_sum_output& out) {
  const uint64_t width = get_partial_width(sum.type, sum.flags);
  if (width <= 16 && !(is_integer(sum.type) && wraps(sum))) {
    return write_results(make_sum(sum.type, sum.flags | TAMIS_SUM_WIDEN, get_records(sum)), out);
  }
  const DefaultFloatScope float_scope(has_float_total(sum.type));
  write_groups(sum, out, [&sum, width, sums = out.sums](const uint8_t* record, uint64_t g) {
    return read_partial(sum, record, static_cast<uint8_t*>(sums) + g * width);
  });
}

void write_doubles(const tamis_sum& sum, void* totals) {
  if (has_float_total(sum.type)) return write_results(sum, {totals, {}, nullptr, sum.group_count});
  const DefaultFloatScope float_scope(true);
  const Accumulators records = get_records(sum);
  const uint64_t cell_count = get_cell_count(sum.type);
  TAMIS_ROLLED
  for (uint64_t g = 0; g < records.group_count; ++g) {
    const uint8_t* record = records.get_field(g);
    const auto first = load<Cell>(record);
    const auto low = static_cast<int64_t>(first.wrapped);
    if (cell_count == 1 && get_excess(first, uint64_t{1} << 63) >> 32 == 0) {
      store(totals, g, static_cast<double>(low));
      continue;
    }
    // What remains of the total without `low`.
    Int128 rest = (decode_cell(first) - low) >> 64;
    bool fits_64_bits = true;
    TAMIS_ROLLED
    for (uint64_t i = 1; i < cell_count; ++i) {
      rest += decode_cell(load<Cell>(record, i));
      fits_64_bits &= static_cast<uint64_t>(rest) == 0;
      rest >>= 64;
    }
    store(totals, g,
          fits_64_bits && rest == 0 ? static_cast<double>(low) : round_cells(record, cell_count));
  }
}

extern "C" tamis_status tamis_sum_finish(const tamis_sum* sum, const tamis_sum_output* out,
                                         tamis_error* error) {
  if (const tamis_status status = check_output(sum, out, error)) return status;
  if (sum->group_count == 0) return TAMIS_OK;
  if (const tamis_status status = check_results(*sum, error)) return status;
  write_results(*sum, *out);
  return TAMIS_OK;
}

extern "C" uint64_t tamis_partial_width(tamis_type type, uint32_t flags) {
  return check_parameters(type, flags, 0, nullptr) == TAMIS_OK ? get_partial_width(type, flags) : 0;
}

extern "C" tamis_status tamis_sum_export(const tamis_sum* sum, const tamis_sum_output* out,
                                         tamis_error* error) {
  if (const tamis_status status = check_output(sum, out, error)) return status;
  if (sum->group_count != 0) write_partials(*sum, *out);
  return TAMIS_OK;
}

}  // namespace tamis::grouped_sum
