// The bounds of both sums usually show that nothing can overflow, and that their records can be
// added word by word. Otherwise each group goes through its partial total.

#include "kernels/grouped_sum/merge.h"

#include <algorithm>

#include "kernels/base/error.h"
#include "kernels/base/float_environment.h"
#include "kernels/grouped_sum/partials.h"
#include "kernels/grouped_sum/scatter.h"
#include "kernels/grouping/mapping.h"

namespace tamis::grouped_sum {
namespace {

// A total is limited to what this many values can sum to, and a count to this number.
constexpr uint64_t kMaxRowCount = UINT64_MAX;

// Beyond these, a sum is_near_row_limit. Below them, updates need no check: at a row a nanosecond,
// the 2^60 more that a cell has room for take 36 years.
constexpr uint64_t kMaxUpdatableCount = INT64_MAX;
constexpr uint64_t kMaxUpdatableTotalRows = uint64_t{1} << 62;

// Without counts, each imported total that this many rows can give adds as many to row_bound.
constexpr uint64_t kAssumedRowCount = uint64_t{1} << 24;

bool has_integer_part(const tamis_sum& sum) {
  return has_float_total(sum.type) ? is_exact(sum.type, sum.flags) : !wraps(sum);
}

bool is_plain_integer_sum(const tamis_sum& sum) { return is_integer(sum.type) && !has_counts(sum); }

TAMIS_INLINE uint64_t read_count(const tamis_sum& sum, const uint8_t* record) {
  return has_counts(sum) ? load<uint64_t>(record + get_count_offset(sum)) : 0;
}

struct SourceGroup {
  const void* partial;  // Null if the group is.
  uint64_t count;       // 0 without TAMIS_SUM_COUNTS.
};

[[gnu::noinline]] SourceGroup read_group(const MergeSource& source, uint64_t g, Partial& buffer) {
  const tamis_sum& sum = source.sum;
  const uint8_t* record = get_records(sum).get_field(g);
  if (source.is_exported) {
    const uint64_t count = has_counts(sum) ? load<uint64_t>(source.counts, g) : 0;
    if (!is_set(source.validity, g) || (has_counts(sum) && count == 0)) return {nullptr, 0};
    return {record, count};
  }
  if (!read_partial(sum, record, &buffer)) return {nullptr, 0};
  return {&buffer, read_count(sum, record)};
}

// Calls visit(g, group, target) for each valid source group that is not skipped, until it returns
// false.
template <class Visit>
void for_each_source_group(const MergeSource& source, const tamis_values& mapping, Visit visit) {
  grouping::for_each_mapped_group(
      mapping, source.sum.group_count, [](uint64_t) { return kAllSet; },
      [&](uint64_t g, uint64_t target) {
        Partial buffer;
        const SourceGroup group = read_group(source, g, buffer);
        return group.partial == nullptr || visit(g, group, target);
      });
}

// Whether the bytes of a null group are those that tamis_sum_export or initialize_records writes.
bool is_null_group_clear(const MergeSource& source, uint64_t g) {
  const tamis_sum& sum = source.sum;
  if (source.is_exported && !is_set(source.validity, g)) return true;
  const uint8_t* record = get_records(sum).get_field(g);
  const uint64_t width = source.is_exported ? sum.stride : get_record_width(sum.type, sum.flags);
  const bool starts_with_negative_zero =
      !source.is_exported && get_total_width(sum.type, sum.flags) == sizeof(double);
  return are_words_equal(record, starts_with_negative_zero ? 1 : 0, width / 8, 0);
}

// Returns false if the group is corrupt.
[[gnu::noinline]] bool validate_group(MergeSource& source, uint64_t g) {
  if (!is_set(source.mapping_validity, g)) return true;
  tamis_sum& sum = source.sum;
  Partial buffer;
  const auto [partial, count] = read_group(source, g, buffer);
  if (partial == nullptr) {
    // merge_source finds the nulls of regular exported totals by their validity alone.
    if (source.is_exported && is_set(source.validity, g)) sum.has_irregular_records = 1;
    return is_null_group_clear(source, g);
  }
  if (has_counts(sum) && count == 0) return false;
  const uint64_t row_count = has_counts(sum) ? count : kAssumedRowCount;
  const bool is_bounded = is_possible_total(sum, partial, row_count);
  sum.row_bound = is_bounded ? add_saturating(sum.row_bound, row_count) : UINT64_MAX;
  // QuickValidator has not added its weight.
  if (source.is_exported && !has_float_total(sum.type)) sum.has_irregular_records = 1;
  return is_bounded || (!has_counts(sum) && is_possible_total(sum, partial, kMaxRowCount));
}

// Accepts most valid totals of cells without a call, and adds up their bounds.
class QuickValidator {
 public:
  explicit QuickValidator(const tamis_sum& sum)
      : is_signed_(!is_unsigned_integer(sum.type)),
        wraps_(wraps(sum)),
        max_word_(get_max_word(sum.type)) {}

  // `head` is the total without the words of all cells but the last.
  TAMIS_INLINE bool try_accept(Int128 head, uint64_t row_count) {
    const auto high = static_cast<uint64_t>(head >> 64);
    const uint64_t extension = is_signed_ ? -(static_cast<uint64_t>(head) >> 63) : 0;
    if (row_count - 1 >= kAssumedRowCount || (wraps_ && high != extension) ||
        !is_total_in_range(head, is_signed_, max_word_, row_count))
      return false;
    row_bound_ += row_count;
    weight_ += (high ^ -(high >> 63)) + 1;
    return true;
  }

  void accept_small_totals(uint64_t count) {
    row_bound_ += count * kAssumedRowCount;
    weight_ += count;
  }

  [[nodiscard]] uint64_t get_row_bound() const { return row_bound_; }
  [[nodiscard]] uint64_t get_weight() const { return weight_; }

  // Neither bound can overflow within this many groups.
  static constexpr uint64_t kMaxGroupCount = uint64_t{1} << 32;

 private:
  bool is_signed_;
  bool wraps_;
  uint64_t max_word_;
  uint64_t row_bound_ = 0;
  uint64_t weight_ = 0;
};

// Returns a number of first totals whose head is a 64-bit integer, so that any count can give it.
// The head is word kLast of kWordCount.
template <uint64_t kLast, uint64_t kWordCount>
uint64_t count_small_totals(const Accumulators& totals, uint64_t sign_mask) {
  constexpr uint64_t kStep = 4;
  uint64_t g = 0;
  TAMIS_ROLLED
  for (; g + kStep <= totals.group_count; g += kStep) {
    const uint8_t* first = totals.data + 8 * kWordCount * g;
    uint64_t difference = 0;
    TAMIS_UNROLL
    for (uint64_t i = 0; i < kStep * kWordCount; i += kWordCount) {
      if (i % 8 == 0) prefetch_ahead(first + 8 * i);
      const uint64_t extension = -(load<uint64_t>(first, i + kLast) >> 63) & sign_mask;
      TAMIS_UNROLL
      for (uint64_t word = kLast + 1; word < kWordCount; ++word)
        difference |= load<uint64_t>(first, i + word) ^ extension;
    }
    if (difference != 0) break;
  }
  return g;
}

// Each validate_ function returns the first corrupt group, or the number of groups.
uint64_t validate_exported_cells(MergeSource& source) {
  const tamis_type type = source.sum.type;
  const Accumulators totals = get_records(source.sum);
  const uint64_t last = get_cell_count(type) - 1;
  const tamis_bits validity = source.validity;
  const void* counts = has_counts(source.sum) ? source.counts : nullptr;
  QuickValidator validator(source.sum);
  uint64_t g = 0;
  if (counts == nullptr && (type == TAMIS_INT64 || type == TAMIS_UINT64))
    g = count_small_totals<0, 2>(totals, type == TAMIS_INT64 ? kAllSet : 0);
  if (counts == nullptr && type == TAMIS_DECIMAL128) g = count_small_totals<1, 4>(totals, kAllSet);
  validator.accept_small_totals(g);
  TAMIS_ROLLED
  for (; g < totals.group_count; ++g) {
    const uint8_t* total = totals.get_field(g);
    prefetch_ahead(total);
    const auto head = load<Int128>(total + 8 * last);
    const bool is_accepted =
        are_words_equal(total, last + 2, totals.stride / 8, head < 0 ? kAllSet : 0) &&
        validator.try_accept(head,
                             counts != nullptr ? load<uint64_t>(counts, g) : kAssumedRowCount);
    if (!is_accepted && is_set(validity, g) && !validate_group(source, g)) break;
  }
  const bool is_exact_bound = totals.group_count <= QuickValidator::kMaxGroupCount;
  source.sum.row_bound =
      is_exact_bound ? add_saturating(source.sum.row_bound, validator.get_row_bound()) : UINT64_MAX;
  source.sum.weight = is_exact_bound ? validator.get_weight() : UINT64_MAX;
  return g;
}

// Accepts the first records of one cell while they are null or have totals of 64 bits, with no
// branch between those cases. Returns their number, and sets their bounds.
uint64_t accept_small_cells(tamis_sum& sum) {
  const Accumulators records = get_records(sum);
  const uint64_t count_offset = get_count_offset(sum);
  const uint64_t sign_bit = get_sign_bit(sum.type);
  // A row adds from -bias to span - bias. Every total of 64 bits is possible for values of as many.
  const bool is_narrow = get_byte_width(sum.type) < 8;
  const uint64_t bias = sign_bit != 0 ? get_max_word(sum.type) + 1 : 0;
  const uint64_t span = get_max_word(sum.type) + bias;
  uint64_t row_bound = 0;
  uint64_t weight = 0;
  uint64_t g = 0;
  TAMIS_ROLLED
  for (; g < records.group_count; ++g) {
    const uint8_t* record = records.get_field(g);
    prefetch_ahead(record);
    const auto cell = load<Cell>(record);
    const uint64_t excess = get_excess(cell, sign_bit);
    const uint64_t valid_mask = -uint64_t{!is_empty(cell)};
    const uint64_t row_count =
        count_offset != 0 ? load<uint64_t>(record + count_offset) : kAssumedRowCount & valid_mask;
    // Both must be from 1 to kAssumedRowCount, or 0 for a null group.
    if (((excess + valid_mask) | (row_count + valid_mask)) >
            ((kAssumedRowCount - 1) & valid_mask) ||
        (is_narrow && cell.wrapped + row_count * bias > row_count * span))
      break;
    row_bound += row_count;
    weight += get_weight(cell);
  }
  sum.row_bound = row_bound;
  sum.weight = weight;
  return g;
}

uint64_t validate_cells(MergeSource& source) {
  uint64_t g = get_cell_count(source.sum.type) == 1 ? accept_small_cells(source.sum) : 0;
  const tamis_sum sum = source.sum;
  const Accumulators records = get_records(sum);
  const uint64_t cell_count = get_cell_count(sum.type);
  QuickValidator validator(sum);
  uint64_t weight = sum.weight;
  TAMIS_ROLLED
  for (; g < records.group_count; ++g) {
    const uint8_t* record = records.get_field(g);
    Int128 head = 0;
    TAMIS_ROLLED
    for (uint64_t i = 0; i < cell_count; ++i) {
      const auto cell = load<Cell>(record, i);
      head = (head >> 64) + decode_cell(cell);
      weight = add_saturating(weight, get_weight(cell));
    }
    const auto first = load<Cell>(record);
    // Such a cell could be added to another to give an empty one.
    if (get_slack(first) == 0 && !is_empty(first) && !is_wide(first)) break;
    const uint64_t row_count = has_counts(sum) ? read_count(sum, record) : kAssumedRowCount;
    if ((is_empty(first) || !validator.try_accept(head, row_count)) && !validate_group(source, g))
      break;
  }
  source.sum.row_bound = add_saturating(source.sum.row_bound, validator.get_row_bound());
  source.sum.weight = weight;
  return g;
}

// Returns the number of records before the first whose count contradicts its validity, and sets
// the bounds of those.
uint64_t scan_doubles(tamis_sum& sum) {
  const Accumulators records = get_records(sum);
  const uint64_t count_offset = get_count_offset(sum);
  bool has_negative_zero = false;
  Uint128 row_bound = 0;
  uint64_t g = 0;
  TAMIS_ROLLED
  for (; g < records.group_count; ++g) {
    const uint8_t* record = records.get_field(g);
    prefetch_ahead(record);
    const auto bits = load<uint64_t>(record);
    const bool is_valid = bits != kNegativeZeroBits;
    const auto count =
        count_offset != 0 ? load<uint64_t>(record + count_offset) : uint64_t{is_valid};
    if (is_valid != (count != 0)) break;
    has_negative_zero |= bits == kValidNegativeZero;
    row_bound += count;
  }
  sum.has_irregular_records = has_negative_zero ? 1 : 0;
  // validate_group sets that of narrower types.
  if (sum.type == TAMIS_FLOAT64)
    sum.row_bound = static_cast<uint64_t>(std::min<Uint128>(row_bound, UINT64_MAX));
  return g;
}

uint64_t validate_floats(MergeSource& source) {
  tamis_sum& sum = source.sum;
  if (!is_exact(sum.type, sum.flags)) {
    const uint64_t end = source.is_exported ? sum.group_count : scan_doubles(sum);
    // Every double is a possible total of doubles.
    if (sum.type == TAMIS_FLOAT64 && (!source.is_exported || !has_counts(sum))) return end;
  }
  uint64_t g = 0;
  while (g < sum.group_count && validate_group(source, g)) ++g;
  return g;
}

// Calls add(record, g) for each source group, with a null slot for those that are skipped or whose
// bit in `validity` is clear. Stops before a block with an invalid target, and returns its start.
template <class Add>
[[gnu::noinline]] uint64_t add_mapped_groups(const tamis_sum& into, uint64_t source_count,
                                             tamis_bits validity, const tamis_values& mapping,
                                             Add add) {
  constexpr uint64_t kPrefetchDistance = 32;
  const Accumulators records = get_records(into);
  if (mapping.data == nullptr && mapping.validity.data == nullptr && validity.data == nullptr &&
      source_count <= records.group_count) {
    TAMIS_ROLLED
    for (uint64_t g = 0; g < source_count; ++g) {
      prefetch_ahead(records.get_field(g));
      add(records.get_field(g), g);
    }
    return source_count;
  }
  grouping::TargetBlock block(mapping, source_count, into.group_count);
  for (uint64_t first = 0; first < source_count; first += kBlockRows) {
    if (!block.read_targets(first)) return first;
    const void* slots = block.load_slots(validity);
    const uint64_t count = std::min(kBlockRows, source_count - first);
    uint64_t i = 0;
    if (block.get_target_span() * records.stride > kMinPrefetchedBytes / 4) {
      TAMIS_ROLLED
      for (; i + kPrefetchDistance < count; ++i) {
        prefetch(reinterpret_cast<uintptr_t>(
            records.get_field(load<uint32_t>(slots, i + kPrefetchDistance))));
        add(records.get_field(load<uint32_t>(slots, i)), first + i);
      }
    }
    TAMIS_ROLLED
    for (; i < count; ++i) add(records.get_field(load<uint32_t>(slots, i)), first + i);
  }
  return source_count;
}

// Adds the words of `width` bytes.
TAMIS_INLINE void add_words(uint8_t* record, const uint8_t* addend, uint64_t width) {
  prefetch_ahead(addend);
  uint64_t i = 0;
  TAMIS_ROLLED
  for (; i < width / sizeof(Cell); ++i)
    store(record, i, load<CellVector>(record, i) + load<CellVector>(addend, i));
  if (width % sizeof(Cell) != 0) add_to(record, 2 * i, load<uint64_t>(addend, 2 * i));
}

// Adds or subtracts the first `count` records of `from`, which can_add_words.
template <bool kSubtracts>
uint64_t add_record_words(const tamis_sum& into, const tamis_sum& from, uint64_t count,
                          const tamis_values& mapping) {
  const Accumulators source = get_records(from);
  const uint64_t width = get_record_width(from.type, from.flags);
  if constexpr (kSubtracts) {
    return add_mapped_groups(into, count, {}, mapping, [=](uint8_t* record, uint64_t g) {
      TAMIS_ROLLED
      for (uint64_t i = 0; i < width / 8; ++i)
        add_to(record, i, -load<uint64_t>(source.get_field(g), i));
    });
  }
  if (width == sizeof(Cell)) {
    return add_mapped_groups(into, count, {}, mapping, [source](uint8_t* record, uint64_t g) {
      add_words(record, source.get_field(g), sizeof(Cell));
    });
  }
  if (width == 2 * sizeof(Cell)) {
    return add_mapped_groups(into, count, {}, mapping, [source](uint8_t* record, uint64_t g) {
      add_words(record, source.get_field(g), sizeof(Cell));
      add_to(record, 1, load<CellVector>(source.get_field(g), 1));
    });
  }
  return add_mapped_groups(into, count, {}, mapping, [=](uint8_t* record, uint64_t g) {
    add_words(record, source.get_field(g), width);
  });
}

// For records of one or two cells and no count, whose exported totals are as wide.
template <uint64_t kCellCount>
void add_exported_totals(const tamis_sum& into, const MergeSource& source,
                         const tamis_values& mapping) {
  const Accumulators totals = get_records(source.sum);
  add_mapped_groups(into, totals.group_count, source.validity, mapping,
                    [data = totals.data](uint8_t* record, uint64_t g) {
                      constexpr uint64_t kLast = kCellCount - 1;
                      const uint8_t* total = data + g * kCellCount * sizeof(Cell);
                      prefetch_ahead(total);
                      const Cell head = make_addend(load<Int128>(total + 8 * kLast));
                      const Cell low = make_addend(load<uint64_t>(total));
                      if (kLast != 0) add_to(record, 0, CellVector{low.wrapped, low.upper});
                      add_to(record, kLast, CellVector{head.wrapped, head.upper});
                    });
}

void add_exported_cells(const tamis_sum& into, const MergeSource& source,
                        const tamis_values& mapping) {
  if (is_plain_integer_sum(into)) return add_exported_totals<1>(into, source, mapping);
  if (into.type == TAMIS_DECIMAL128 && !has_counts(into))
    return add_exported_totals<2>(into, source, mapping);
  const Accumulators totals = get_records(source.sum);
  const uint64_t last = get_cell_count(into.type) - 1;
  const uint64_t count_offset = get_count_offset(into);
  add_mapped_groups(
      into, totals.group_count, source.validity, mapping,
      [=, counts = source.counts](uint8_t* record, uint64_t g) {
        const uint8_t* total = totals.get_field(g);
        prefetch_ahead(total);
        TAMIS_ROLLED
        for (uint64_t i = 0; i < last; ++i)
          add_addend(record + i * sizeof(Cell), make_addend(load<uint64_t>(total, i)));
        add_addend(record + last * sizeof(Cell), make_addend(load<Int128>(total + 8 * last)));
        if (count_offset != 0) add_to(record + count_offset, 0, load<uint64_t>(counts, g));
      });
}

void add_floats(tamis_sum& into, const MergeSource& source, const tamis_values& mapping) {
  const Accumulators totals = get_records(source.sum);
  const bool is_exported = source.is_exported;
  const bool adds_counts = has_counts(into);
  if (!is_exported && !adds_counts &&
      (into.has_irregular_records | source.sum.has_irregular_records) == 0) {
    // A null group adds the identity.
    add_mapped_groups(into, totals.group_count, {}, mapping, [totals](uint8_t* record, uint64_t g) {
      add_to(record, 0, load<double>(totals.get_field(g)));
    });
    return;
  }
  const auto* counts =
      is_exported ? static_cast<const uint8_t*>(source.counts) : totals.data + sizeof(double);
  add_mapped_groups(into, totals.group_count, source.validity, mapping,
                    [=, &into](uint8_t* record, uint64_t g) {
                      const uint8_t* total = totals.get_field(g);
                      if (is_exported) {
                        add_float_value(into, record, load<double>(total));
                      } else {
                        add_to_float_total(into, record, read_float_total(total),
                                           load<uint64_t>(total) != kNegativeZeroBits);
                      }
                      if (adds_counts)
                        add_to(record, 1, load<uint64_t>(counts + g * totals.stride));
                    });
}

void add_partials(tamis_sum& into, const MergeSource& source, const tamis_values& mapping) {
  const bool checks_limit = !is_far_from_limit(into, source.sum);
  for_each_source_group(source, mapping, [&](uint64_t, SourceGroup group, uint64_t target) {
    uint8_t* record = get_records(into).get_field(target);
    add_partial(into, record, group.partial);
    if (has_counts(into)) add_to(record + get_count_offset(into), 0, group.count);
    if (!checks_limit) return true;
    Partial total;
    read_partial(into, record, &total);
    if (read_count(into, record) > kMaxUpdatableCount ||
        (has_integer_part(into) && !IntegerPart(into, &total).is_in_range(kMaxUpdatableTotalRows)))
      into.is_near_row_limit = 1;
    return true;
  });
}

tamis_status merge_checked(tamis_sum& into, const MergeSource& source, const tamis_values& mapping,
                           tamis_error* error) {
  if (const tamis_status status = check_merge(into, source, mapping, error)) return status;
  merge_source(into, source, mapping);
  return TAMIS_OK;
}

}  // namespace

bool is_far_from_limit(const tamis_sum& into, const tamis_sum& from) {
  return add_saturating(into.row_bound, from.row_bound) <= kMaxUpdatableTotalRows;
}

bool can_add_words(const tamis_sum& into, const tamis_sum& from) {
  return !has_float_total(into.type) && from.weight <= kMaxWeight &&
         (into.has_irregular_records | from.has_irregular_records) == 0;
}

tamis_status validate_source(MergeSource& source, tamis_error* error) {
  const tamis_sum& sum = source.sum;
  const auto validate = [&] {
    if (has_float_total(sum.type)) return validate_floats;
    return source.is_exported ? validate_exported_cells : validate_cells;
  }();
  const uint64_t g = validate(source);
  if (g == sum.group_count) return TAMIS_OK;
  uint64_t count = kMaxRowCount;
  if (has_counts(sum)) {
    count = source.is_exported ? load<uint64_t>(source.counts, g)
                               : read_count(sum, get_records(sum).get_field(g));
  }
  return fail_at(error, TAMIS_INVALID, g,
                 "%s[%" PRIu64 "] is corrupt: no sum of %s%" PRIu64
                 " values of type %s with flags 0x%" PRIx32 " is exported as it",
                 source.is_exported ? "from.totals" : "records", g, has_counts(sum) ? "" : "up to ",
                 count, get_type_name(sum.type).text, sum.flags);
}

// A mapping may send several groups to one, so each target is checked against all source groups so
// far.
tamis_status check_merge(const tamis_sum& into, const MergeSource& source,
                         const tamis_values& mapping, tamis_error* error) {
  if (is_far_from_limit(into, source.sum)) return TAMIS_OK;
  Uint128 source_count = 0;
  IntegerPart totals_by_sign[] = {{into, nullptr}, {into, nullptr}};
  const auto overflows_total = [&](const void* partial, const uint8_t* record) {
    const IntegerPart addend(into, partial);
    IntegerPart& source_total = totals_by_sign[addend.is_negative() ? 1 : 0];
    source_total.add(addend);
    Partial buffer;
    read_partial(into, record, &buffer);
    IntegerPart total(into, &buffer);
    total.add(source_total);
    return !total.is_in_range(kMaxRowCount) || !total.fits_record();
  };
  tamis_status status = TAMIS_OK;
  for_each_source_group(source, mapping, [&](uint64_t g, SourceGroup group, uint64_t target) {
    const uint8_t* record = get_records(into).get_field(target);
    source_count += group.count;
    const bool overflows_count = source_count + read_count(into, record) > kMaxRowCount;
    if (!overflows_count && !(has_integer_part(into) && overflows_total(group.partial, record)))
      return true;
    status =
        fail_at(error, TAMIS_OVERFLOW, g,
                "adding group %" PRIu64 " of from overflows the %s of group %" PRIu64 " of into", g,
                overflows_count ? "count" : "total", target);
    return false;
  });
  return status;
}

void merge_source(tamis_sum& into, const MergeSource& source, const tamis_values& mapping) {
  const tamis_sum& from = source.sum;
  const bool is_bounded = is_far_from_limit(into, from);
  // Callers add records word by word themselves.
  if (source.is_exported && is_bounded && can_add_words(into, from)) {
    add_exported_cells(into, source, mapping);
    return update_bounds(into, from.row_bound, from.weight);
  }
  // An exported total that is irregular has no known weight.
  const bool has_weight = !source.is_exported || from.has_irregular_records == 0;
  if (is_bounded && get_total_width(from.type, from.flags) == sizeof(double) && has_weight) {
    add_floats(into, source, mapping);
  } else {
    add_partials(into, source, mapping);
  }
  into.row_bound = add_saturating(into.row_bound, from.row_bound);
  into.weight = has_weight ? add_saturating(into.weight, from.weight) : UINT64_MAX;
}

extern "C" tamis_status tamis_sum_merge(tamis_sum* into, const tamis_sum* from,
                                        tamis_values mapping, tamis_error* error) {
  if (const tamis_status status = check_started(into, "into", error)) return status;
  if (const tamis_status status = check_started(from, "from", error)) return status;
  if (is_overlapping(into->memory, get_memory_size(*into), from->memory, get_memory_size(*from)))
    return fail(error, TAMIS_INVALID, "the memory of into overlaps the memory of from");
  if (into->type != from->type) {
    return fail(error, TAMIS_INVALID, "from->type (%s) must equal into->type (%s)",
                get_type_name(from->type).text, get_type_name(into->type).text);
  }
  if (into->flags != from->flags) {
    return fail(error, TAMIS_INVALID,
                "from->flags (0x%" PRIx32 ") must equal into->flags (0x%" PRIx32 ")", from->flags,
                into->flags);
  }
  if (can_add_words(*into, *from) && is_far_from_limit(*into, *from) &&
      (mapping.data == nullptr || is_integer(mapping.type))) {
    // Words can be subtracted again, so the mapping needs no pass of its own.
    const uint64_t added_count = add_record_words<false>(*into, *from, from->group_count, mapping);
    if (added_count == from->group_count) {
      update_bounds(*into, from->row_bound, from->weight);
      return TAMIS_OK;
    }
    add_record_words<true>(*into, *from, added_count, mapping);
  }
  if (const tamis_status status =
          grouping::check_mapping(mapping, from->group_count, into->group_count, error))
    return status;
  const DefaultFloatScope float_scope(has_float_total(into->type));
  return merge_checked(*into, {*from}, mapping, error);
}

extern "C" tamis_status tamis_sum_import(tamis_sum* into, tamis_partials from, tamis_values mapping,
                                         tamis_error* error) {
  if (const tamis_status status = check_started(into, "into", error)) return status;
  if (from.length == 0) return TAMIS_OK;
  if (from.totals == nullptr) return fail_null(error, "from.totals");
  if (from.counts == nullptr && has_counts(*into)) return fail_null(error, "from.counts");
  if (const tamis_status status =
          grouping::check_mapping(mapping, from.length, into->group_count, error))
    return status;
  const DefaultFloatScope float_scope(has_float_total(into->type));
  const Accumulators totals{static_cast<uint8_t*>(const_cast<void*>(from.totals)),
                            get_partial_width(into->type, into->flags), from.length};
  MergeSource source{make_sum(into->type, into->flags, totals), true, from.validity,
                     mapping.validity, from.counts};
  if (const tamis_status status = validate_source(source, error)) return status;
  return merge_checked(*into, source, mapping, error);
}

}  // namespace tamis::grouped_sum
