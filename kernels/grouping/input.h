#pragma once

#include <cstdint>
#include <span>

#include "kernels/grouping/api.h"

namespace tamis::grouping {

// One batch: columns of `length` rows, and the groups to which those rows belong.
struct Input {
  const tamis_groups& groups;
  std::span<const tamis_values> columns;  // At least one.
  uint64_t length;
  uint64_t group_count;  // At most TAMIS_MAX_GROUPS.
};

// Checks all but the elements of ids, row indices, offsets and spans, which are checked when read.
tamis_status check_input(const Input& input, tamis_error* error);

}  // namespace tamis::grouping
