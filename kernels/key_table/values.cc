#include "kernels/key_table/values.h"

#include <cstdio>

#include "kernels/base/error.h"

namespace tamis::key_table {
namespace {

constexpr uint8_t kEmptyString[1] = {};

// `kType` is a string type, or 0 for any other.
template <tamis_type kType>
TAMIS_INLINE bool try_load_value(tamis_array array, uint64_t width, uint64_t row, StringSpan& span,
                                 uint64_t& converted) {
  if constexpr (kType != 0) {
    array.type = kType;
    if (array.bytes == nullptr) array.bytes = kEmptyString;
    return try_load_string(array, row, span) && span.size <= UINT32_MAX;
  } else {
    const auto* data = static_cast<const uint8_t*>(array.data);
    if (array.type == TAMIS_BOOLEAN) {
      converted = get_bit(data, array.bit_offset + row) ? 1 : 0;
    } else if (array.type == TAMIS_FLOAT64) {
      converted = canonicalize_float(load<uint64_t>(data, row));
    } else if (array.type == TAMIS_FLOAT32) {
      converted = canonicalize_float(load<uint32_t>(data, row));
    } else if (array.type == TAMIS_FLOAT16) {
      converted = canonicalize_float(load<uint16_t>(data, row));
    } else {
      span = {width == 0 ? kEmptyString : data + row * width, width};
      return true;
    }
    span = {reinterpret_cast<const uint8_t*>(&converted), width};
    return true;
  }
}

uint64_t get_value_width(const tamis_array& array) {
  return array.type == TAMIS_BOOLEAN ? 1 : get_element_width(array);
}

// These two return the first invalid row, or kBlockRows. `rows` are valid in `column` itself.
template <tamis_type kType>
uint64_t load_flat_rows(const tamis_array& column, uint64_t first_row, const RowSet& rows,
                        Values& values) {
  const tamis_array array = column;
  const uint64_t width = get_value_width(array);
  for (const uint64_t i : rows) {
    if (!try_load_value<kType>(array, width, first_row + i, values.spans[i], values.converted[i]))
      return i;
  }
  return kBlockRows;
}

uint64_t load_dictionary_rows(const tamis_array& column, uint64_t first_row, const RowSet& rows,
                              Values& values) {
  tamis_array array = *column.dictionary;
  if (array.bytes == nullptr) array.bytes = kEmptyString;
  const uint64_t width = get_value_width(array);
  for (const uint64_t i : rows) {
    const uint64_t entry = load_index(column.type, column.data, first_row + i);
    StringSpan& span = values.spans[i];
    if (entry >= array.length) return i;
    if (array.type == TAMIS_NULL || !is_set(array.validity, entry)) {
      span = {};
    } else if (!is_string(array.type)) {
      try_load_value<0>(array, width, entry, span, values.converted[i]);
    } else if (!try_load_string(array, entry, span) || span.size > UINT32_MAX) {
      return i;
    }
  }
  return kBlockRows;
}

TAMIS_COLD tamis_status fail_value(const tamis_array& column, uint64_t column_index, uint64_t row,
                                   tamis_error* error) {
  const bool has_dictionary = column.dictionary != nullptr;
  const tamis_array& array = has_dictionary ? *column.dictionary : column;
  const uint64_t entry = has_dictionary ? load_index(column.type, column.data, row) : row;
  char name[48];
  std::snprintf(name, sizeof name, "columns[%" PRIu64 "]%s", column_index,
                has_dictionary ? ".dictionary" : "");
  if (entry >= array.length) {
    const SignedIndex index = split_sign(column.type, entry);
    return fail_at(error, TAMIS_OUT_OF_RANGE, row,
                   "the index of row %" PRIu64 " (%s%" PRIu64
                   ") must be non-negative and less than %s->length (%" PRIu64 ")",
                   row, index.sign, index.magnitude, name, array.length);
  }
  if (StringSpan span; try_load_string(array, entry, span)) {
    return fail_at(error, TAMIS_UNSUPPORTED, row,
                   "%s: the length of row %" PRIu64 " (%" PRIu64 ") must be less than 2^32", name,
                   entry, span.size);
  }
  const tamis_status status = fail_string(error, array, name, entry);
  if (error != nullptr) error->index = row;
  return status;
}

}  // namespace

tamis_status load_values(const tamis_array& column, uint64_t column_index, uint64_t first_row,
                         const RowSet& rows, Values& values, tamis_error* error) {
  const uint64_t row_count = std::min(kBlockRows, column.length - first_row);
  const RowSet valid = column.type == TAMIS_NULL
                           ? RowSet{}
                           : intersect_rows(rows, column.validity, first_row, row_count);
  const RowSet nulls = rows - valid;
  for (const uint64_t i : nulls) values.spans[i] = {};
  const tamis_type type = column.type;
  uint64_t invalid_row = 0;
  if (column.dictionary != nullptr) {
    invalid_row = load_dictionary_rows(column, first_row, valid, values);
  } else if (type == TAMIS_BINARY) {
    invalid_row = load_flat_rows<TAMIS_BINARY>(column, first_row, valid, values);
  } else if (type == TAMIS_LARGE_BINARY) {
    invalid_row = load_flat_rows<TAMIS_LARGE_BINARY>(column, first_row, valid, values);
  } else if (type == TAMIS_BINARY_VIEW) {
    invalid_row = load_flat_rows<TAMIS_BINARY_VIEW>(column, first_row, valid, values);
  } else {
    invalid_row = load_flat_rows<0>(column, first_row, valid, values);
  }
  if (invalid_row == kBlockRows) return TAMIS_OK;
  return fail_value(column, column_index, first_row + invalid_row, error);
}

}  // namespace tamis::key_table
