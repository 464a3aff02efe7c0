#include "kernels/grouping/input.h"

#include "kernels/base/error.h"
#include "kernels/base/types.h"

namespace tamis::grouping {
namespace {

tamis_status check_indices(const tamis_values& indices, uint64_t count, tamis_error* error) {
  if (!is_integer(indices.type))
    return fail_not_integers(error, "groups.indices.type", indices.type);
  if (indices.data == nullptr && count != 0) return fail_null(error, "groups.indices.data");
  return TAMIS_OK;
}

tamis_status check_offsets(const tamis_groups& groups, tamis_error* error) {
  if (!is_integer(groups.offsets.type))
    return fail_not_integers(error, "groups.offsets.type", groups.offsets.type);
  if (groups.offsets.data == nullptr && groups.list_count != 0)
    return fail_null(error, "groups.offsets.data");
  return TAMIS_OK;
}

tamis_status check_ids(const Input& input, tamis_error* error) {
  const tamis_groups& groups = input.groups;
  if (groups.first_group != 0) {
    return fail(error, TAMIS_INVALID, "groups.first_group must be 0 for TAMIS_BY_IDS, got %" PRIu64,
                groups.first_group);
  }
  if (groups.offsets.validity.data != nullptr)
    return fail(error, TAMIS_INVALID, "groups.offsets.validity must be absent for TAMIS_BY_IDS");
  return check_indices(groups.indices, input.length, error);
}

tamis_status check_lists(const Input& input, tamis_error* error) {
  const tamis_groups& groups = input.groups;
  if (groups.first_group > input.group_count ||
      groups.list_count > input.group_count - groups.first_group) {
    return fail(error, TAMIS_INVALID,
                "groups.first_group (%" PRIu64 ") + groups.list_count (%" PRIu64
                ") exceeds group_count (%" PRIu64 ")",
                groups.first_group, groups.list_count, input.group_count);
  }
  if (groups.form != TAMIS_BY_LISTS && groups.indices.validity.data != nullptr) {
    return fail(error, TAMIS_INVALID,
                "groups.indices.validity requires TAMIS_BY_IDS or TAMIS_BY_LISTS, but groups.form "
                "is %" PRId32,
                groups.form);
  }
  switch (groups.form) {
    case TAMIS_BY_LISTS:
      if (const tamis_status status = check_indices(groups.indices, groups.index_count, error))
        return status;
      [[fallthrough]];
    case TAMIS_BY_RUNS:
      return check_offsets(groups, error);
    case TAMIS_BY_SPANS:
      if (groups.spans == nullptr && groups.list_count != 0)
        return fail_null(error, "groups.spans");
      return check_indices(groups.indices, 0, error);
    case TAMIS_UNGROUPED:
      if (groups.list_count == 1) return TAMIS_OK;
      return fail(error, TAMIS_INVALID,
                  "groups.list_count must be 1 for TAMIS_UNGROUPED, got %" PRIu64,
                  groups.list_count);
    default:
      return fail(error, TAMIS_INVALID, "groups.form (%" PRId32 ") is not a tamis_group_form",
                  groups.form);
  }
}

}  // namespace

tamis_status check_input(const Input& input, tamis_error* error) {
  TAMIS_ROLLED
  for (uint64_t c = 0; c < input.columns.size(); ++c) {
    if (input.columns[c].data == nullptr && input.length != 0)
      return fail(error, TAMIS_INVALID, "columns[%" PRIu64 "].data is NULL", c);
  }
  return input.groups.form == TAMIS_BY_IDS ? check_ids(input, error) : check_lists(input, error);
}

}  // namespace tamis::grouping
