// Checks the functions of a tamis_selection against the list of its rows.
#pragma once

#include <span>

#include "tests/harness/inputs.h"

namespace tamis::specs {

// Each optionally indexes and splits the selection, and then checks one generated use of it.
void check_selection_of_mask(harness::InputSource& source, const harness::Mask& mask,
                             uint64_t length);
void check_selection_of_ranges(harness::InputSource& source, std::span<const tamis_range> ranges,
                               uint64_t length);

void check_generated_selection(harness::InputSource& source);

}  // namespace tamis::specs
