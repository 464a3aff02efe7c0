#include "kernels/grouping/list.h"

#include "kernels/base/error.h"

namespace tamis::grouping {

tamis_status fail_list(const Input& input, uint64_t index, tamis_error* error) {
  const tamis_groups& groups = input.groups;
  const List list = read_list(input, index);
  if (list.row_indices != nullptr) {
    const tamis_type type = groups.indices.type;
    uint64_t i = 0;
    while (!is_set(groups.indices.validity, list.offset + i) ||
           load_index(type, list.row_indices, i) < input.length)
      ++i;
    const SignedIndex row = split_sign(type, load_index(type, list.row_indices, i));
    return fail_at(error, TAMIS_OUT_OF_RANGE, index,
                   "list %" PRIu64 " has row index %s%" PRIu64
                   ", which is out of range for length (%" PRIu64 ")",
                   index, row.sign, row.magnitude, input.length);
  }
  if (groups.form == TAMIS_BY_SPANS) {
    return fail_at(error, TAMIS_INVALID, index,
                   "groups.spans[%" PRIu64 "].rows is NULL, but its length is %" PRIu64, index,
                   list.length);
  }
  const bool is_run = groups.form == TAMIS_BY_RUNS;
  return fail_offsets(error, is_run ? "run" : "list", index, groups.offsets.type,
                      groups.offsets.data, get_max_offset(input), is_run ? "rows" : "row indices");
}

}  // namespace tamis::grouping
