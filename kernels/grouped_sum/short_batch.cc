#include "kernels/grouped_sum/short_batch.h"

#include <type_traits>

#include "kernels/base/float_environment.h"

namespace tamis::grouped_sum {
namespace {

template <class Value>
TAMIS_INLINE void add_value(tamis_sum& sum, uint8_t* record, Value value) {
  if constexpr (std::is_floating_point_v<Value>) {
    add_float_value(sum, record, value);
  } else if constexpr (sizeof(Value) == 16) {
    add_addend(record, make_addend(static_cast<uint64_t>(value)));
    add_addend(record + sizeof(Cell), make_addend(value >> 64));
  } else {
    const CellVector addend{static_cast<uint64_t>(value), static_cast<uint64_t>((value >> 32) + 1)};
    store(record, 0, load<CellVector>(record) + addend);
  }
}

// `Value` is a Widened type. `selected_rows` has a bit for each row to add.
template <class Value, class Id>
tamis_status add_selected_rows(tamis_sum& sum, const void* values, uint64_t selected_rows,
                               const tamis_values& ids, tamis_error* error) {
  const DefaultFloatScope float_scope(std::is_floating_point_v<Value>);
  const Accumulators records = get_records(sum);
  const uint64_t limit = clamp_index_limit(ids.type, records.group_count);
  const bool counts_rows = has_counts(sum);
  const void* id_data = ids.data;
  constexpr uint64_t kCountIndex = std::is_floating_point_v<Value> ? 1 : sizeof(Value) / 4;
  // Most batches have no nulls, and need not visit each bit.
  if (sizeof(Value) == 8 && !counts_rows && (selected_rows & (selected_rows + 1)) == 0) {
    const uint64_t length = count_trailing_zeros(~selected_rows);
    uint64_t row = 0;
    TAMIS_ROLLED
    for (; row < length && load<Id>(id_data, row) < limit; ++row)
      add_value(sum, records.get_field(load<Id>(id_data, row)), load<Value>(values, row));
    selected_rows &= kAllSet << row;
  }
  TAMIS_ROLLED
  for (; selected_rows != 0; selected_rows &= selected_rows - 1) {
    const uint64_t row = count_trailing_zeros(selected_rows);
    const uint64_t id = load<Id>(id_data, row);
    if (id >= limit) [[unlikely]] {
      return grouping::fail_invalid_id(ids, row, records.group_count, error);
    }
    add_value(sum, records.get_field(id), load<Value>(values, row));
    if (counts_rows) add_to<uint64_t>(records.get_field(id), kCountIndex, 1);
  }
  return TAMIS_OK;
}

// An id must be in range even if its value is null. Returns the bit of the first that is not, or 0.
[[gnu::noinline]] uint64_t find_invalid_id(const tamis_values& ids, uint64_t rows,
                                           uint64_t group_count) {
  TAMIS_ROLLED
  while (rows != 0 && load_index(ids.type, ids.data, count_trailing_zeros(rows)) < group_count)
    rows &= rows - 1;
  return rows & -rows;
}

[[gnu::noinline]] void widen_column(const tamis_values& column, uint64_t length, void* out) {
  const DefaultFloatScope float_scope(is_float(column.type));
  cpu::select_functions(grouping::kVariants).widen_values(column.type, column.data, length, out);
}

TAMIS_INLINE uint64_t intersect_bits(uint64_t rows, tamis_bits bits, uint64_t length) {
  return bits.data == nullptr ? rows : rows & read_bits_or_set(bits, length);
}

}  // namespace

tamis_status add_short_batch(tamis_sum& sum, const tamis_values& column, uint64_t length,
                             const tamis_groups& groups, tamis_error* error) {
  uint64_t rows = intersect_bits(make_low_mask(length), groups.indices.validity, length);
  rows = intersect_bits(rows, groups.filter, length);
  const uint64_t nulls = rows ^ intersect_bits(rows, column.validity, length);
  if (nulls != 0) rows ^= nulls ^ find_invalid_id(groups.indices, nulls, sum.group_count);
  const bool has_narrow_ids = get_byte_width(groups.indices.type) == 4;
  const void* values = column.data;
  uint64_t widened_values[kMinLowCardinalityRows];
  if (get_byte_width(sum.type) < 8) {
    widen_column(column, length, widened_values);
    values = widened_values;
  }
  const tamis_status status = visit_type(sum.type, [&]<class Value>(Value) {
    return has_narrow_ids ? add_selected_rows<Widened<Value>, uint32_t>
                          : add_selected_rows<Widened<Value>, uint64_t>;
  })(sum, values, rows, groups.indices, error);
  update_bounds(sum, length, length);
  return status;
}

}  // namespace tamis::grouped_sum
