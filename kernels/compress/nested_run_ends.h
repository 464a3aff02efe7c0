// Searches the ends of a run-end encoded column.
#pragma once

#include <cstdint>

#include "kernels/base/error.h"
#include "kernels/base/types.h"
#include "kernels/compress/api.h"

namespace tamis::compress {

// A negative end is read as 0, which no run can have.
TAMIS_INLINE uint64_t load_run_end(const tamis_run_ends& runs, uint64_t run) {
  const uint64_t end = load_index(runs.type, runs.ends, run);
  return end > INT64_MAX ? 0 : end;
}

// The index of the run that holds `row`, or of the last run. It never decreases as `row` grows,
// even if the ends do not ascend.
[[gnu::noinline]] inline uint64_t find_run(const tamis_run_ends& runs, uint64_t row) {
  uint64_t first = 0;
  for (uint64_t count = runs.count; count > 1; count -= count / 2) {
    const uint64_t middle = first + count / 2;
    first = select(load_run_end(runs, middle - 1) <= runs.first_row + row, middle, first);
  }
  return first;
}

// TAMIS_INVALID for a run that is empty, or does not hold the row that its position implies.
TAMIS_COLD tamis_status fail_run_end(tamis_error* error, const tamis_run_ends& runs, uint64_t run);

}  // namespace tamis::compress
