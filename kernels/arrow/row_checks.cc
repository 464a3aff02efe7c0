#include "kernels/arrow/row_checks.h"

#include "kernels/arrow/validation.h"
#include "kernels/compress/nested_offsets.h"

namespace tamis::arrow {
namespace {

tamis_status validate_offsets(const InputColumn& column, uint64_t limit, tamis_error* error) {
  const uint8_t* offsets = column.get_data();
  const uint64_t signs = column.format.width == 4
                             ? compress::shift_offsets<uint32_t, false>(offsets, column.length)
                             : compress::shift_offsets<uint64_t, false>(offsets, column.length);
  if (signs > get_max_value(get_offset_type(column.format))) {
    for (uint64_t row = 0; row < column.length; ++row) {
      if (const tamis_status status = validate_offset_bounds(column.slice(row, 1), limit, error)) {
        return status;
      }
    }
  }
  return validate_offset_bounds(column, limit, error);
}

tamis_status validate_list_views(const InputColumn& column, tamis_error* error) {
  const tamis_type type = get_offset_type(column.format);
  const uint64_t child_length = column.get_child_length(0);
  const uint64_t limit = std::min(child_length, get_max_value(type));
  const uint8_t* offsets = column.get_data();
  const uint8_t* sizes = column.get_sizes();
  for (uint64_t row = 0; row < column.length; ++row) {
    const uint64_t offset = load_index(type, offsets, row);
    const uint64_t size = load_index(type, sizes, row);
    if (size > limit - std::min(offset, limit)) {
      return compress::fail_list_view(error, row, offset, size, child_length);
    }
  }
  return TAMIS_OK;
}

tamis_status validate_union(const InputColumn& column, tamis_error* error) {
  const uint8_t* type_ids = column.get_type_ids();
  const tamis_status status = validate_type_ids(column, type_ids, column.length, error);
  if (status != TAMIS_OK || column.format.layout == Layout::kSparseUnion) return status;
  UnionTypes types;
  parse_union_types(column.schema->format, &types);
  const uint8_t* offsets = column.get_data();
  for (uint64_t row = 0; row < column.length; ++row) {
    const uint64_t offset = load_index(TAMIS_INT32, offsets, row);
    const uint64_t child_length = column.get_child_length(types.child_indices[type_ids[row]]);
    if (offset >= child_length)
      return compress::fail_union_offset(error, row, offset, child_length);
  }
  return TAMIS_OK;
}

tamis_status validate_runs(const InputColumn& column, tamis_error* error) {
  const tamis_run_ends runs = describe_run_ends(column);
  uint64_t previous_end = column.offset;
  for (uint64_t run = compress::find_run(runs, 0);
       run < runs.count && previous_end < column.offset + column.length; ++run) {
    const uint64_t end = compress::load_run_end(runs, run);
    if (end <= previous_end) return compress::fail_run_end(error, runs, run);
    previous_end = end;
  }
  return TAMIS_OK;
}

}  // namespace

tamis_status validate_type_ids(const InputColumn& column, const uint8_t* type_ids, uint64_t count,
                               tamis_error* error) {
  UnionTypes types;
  parse_union_types(column.schema->format, &types);
  TAMIS_UNROLL_BY(4)
  for (uint64_t i = 0; i < count; ++i) {
    if (type_ids[i] > INT8_MAX || types.child_indices[type_ids[i]] == UnionTypes::kUnlisted) {
      return fail_at(error, TAMIS_INVALID, i,
                     "the type id of selected row %" PRIu64 " (%" PRId32
                     ") is not listed in schema.format (\"%s\")",
                     i, int32_t{static_cast<int8_t>(type_ids[i])}, column.schema->format);
    }
  }
  return TAMIS_OK;
}

tamis_status validate_rows(const InputColumn& column, tamis_error* error) {
  if (column.length == 0) return TAMIS_OK;
  switch (column.format.layout) {
    case Layout::kViews: {
      const tamis_array views = describe_array(column);
      return tamis_views_check(&views, error);
    }
    case Layout::kStrings:
      return validate_offsets(column, column.get_string_data_size(), error);
    case Layout::kList:
    case Layout::kMap:
      return validate_offsets(column, column.get_child_length(0), error);
    case Layout::kListView:
      return validate_list_views(column, error);
    case Layout::kSparseUnion:
    case Layout::kDenseUnion:
      return validate_union(column, error);
    case Layout::kRunEnd:
      return validate_runs(column, error);
    default:
      return TAMIS_OK;
  }
}

}  // namespace tamis::arrow
