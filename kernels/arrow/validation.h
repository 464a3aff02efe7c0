// Validates the structure of input columns: all that can be checked without a loop over rows.
//
// This runs before the mask or the options select a code path, so every path rejects the same
// structures. A message names no column until it passes through add_error_context.
#pragma once

#include <cstdint>

#include "kernels/arrow/api.h"
#include "kernels/arrow/input.h"
#include "kernels/base/error.h"

namespace tamis::arrow {

// Checks that `schema` is live and has a format.
inline tamis_status validate_schema(const ArrowSchema* schema, tamis_error* error) {
  if (schema == nullptr) return fail_null(error, "schema");
  if (schema->release == nullptr) {
    return fail(error, TAMIS_INVALID, "schema is released (schema.release is NULL)");
  }
  return schema->format == nullptr ? fail_null(error, "schema.format") : TAMIS_OK;
}

// A cheap test that only valid columns pass, as do most of booleans or fixed-width values.
TAMIS_INLINE bool try_read_fixed_width(tamis_column source, InputColumn* column) {
  const auto [schema, array] = source;
  if (schema == nullptr || array == nullptr || schema->release == nullptr ||
      array->release == nullptr || array->n_buffers != 2 ||
      (schema->n_children | array->n_children) != 0 || schema->dictionary != nullptr ||
      array->dictionary != nullptr || schema->format == nullptr || array->buffers == nullptr ||
      array->buffers[1] == nullptr ||
      static_cast<uint64_t>(array->offset | array->length) > INT32_MAX) {
    return false;
  }
  const int64_t max_null_count = array->buffers[0] == nullptr ? 0 : array->length;
  if (array->null_count < -1 || array->null_count > max_null_count) return false;
  *column = InputColumn::wrap(source);
  return column->format.layout == Layout::kBoolean || column->format.layout == Layout::kFixedWidth;
}

// read_column_tree without its shortcut.
tamis_status read_any_column(tamis_column source, InputColumn* column, tamis_error* error);

// Validates a column and all its descendants.
inline tamis_status read_column_tree(tamis_column source, InputColumn* column, tamis_error* error) {
  return try_read_fixed_width(source, column) ? TAMIS_OK : read_any_column(source, column, error);
}

// Rejects an extension type, which gives the storage values a meaning of its own. With `is_bool8`,
// it accepts and reports arrow.bool8.
tamis_status validate_extension(const InputColumn& column, tamis_error* error,
                                bool* is_bool8 = nullptr);

// Validates one array whose values a kernel interprets rather than copies, so it rejects a
// dictionary, and calls validate_extension.
//
// The caller must check the format, and validate any children.
tamis_status read_operand(tamis_column source, InputColumn* column, tamis_error* error,
                          bool* is_bool8 = nullptr);

// Checks that the first and last offsets of strings or lists are an ordered range within `limit`.
tamis_status validate_offset_bounds(const InputColumn& column, uint64_t limit, tamis_error* error);

inline tamis_status validate_output(tamis_column out, tamis_error* error) {
  if (out.schema == nullptr) return fail_null(error, "out.schema");
  if (out.array == nullptr) return fail_null(error, "out.array");
  return TAMIS_OK;
}

inline tamis_status validate_length(const InputColumn& column, const InputColumn& values,
                                    tamis_error* error) {
  if (column.length == values.length) return TAMIS_OK;
  return fail(error, TAMIS_INVALID,
              "array.length (%" PRIu64 ") must equal values.array.length (%" PRIu64 ")",
              column.length, values.length);
}

inline tamis_status validate_selection(const tamis_selection* selection, const InputColumn& values,
                                       tamis_error* error) {
  if (selection == nullptr) return fail_null(error, "selection");
  if (selection->length == values.length) return TAMIS_OK;
  return fail(error, TAMIS_INVALID,
              "selection.length (%" PRIu64 ") must equal values.array.length (%" PRIu64 ")",
              selection->length, values.length);
}

// Fails with a message that names the `expected` formats and the column's.
TAMIS_COLD tamis_status reject_format(const InputColumn& column, tamis_status status,
                                      const char* expected, tamis_error* error);

}  // namespace tamis::arrow
