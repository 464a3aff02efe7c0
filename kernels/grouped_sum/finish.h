// Writes a sum's final or partial totals. These read only its type, flags and records.
#pragma once

#include "kernels/grouped_sum/api.h"

namespace tamis::grouped_sum {

// Returns TAMIS_OVERFLOW for the first total that does not fit its result.
tamis_status check_results(const tamis_sum& sum, tamis_error* error);

void write_results(const tamis_sum& sum, const tamis_sum_output& out);
void write_partials(const tamis_sum& sum, const tamis_sum_output& out);

// Writes each total as a double, which is 0 for a null group.
void write_doubles(const tamis_sum& sum, void* totals);

}  // namespace tamis::grouped_sum
