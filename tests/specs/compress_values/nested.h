// Checks the selection of nested layouts, and the functions of string views.
#pragma once

#include "tests/harness/inputs.h"

namespace tamis::specs {

// Generates a column of each nested layout, and applies the mask to it.
void check_nested_layouts(harness::InputSource& source, const harness::Mask& mask, uint64_t length);

void check_generated_nested(harness::InputSource& source);
void check_generated_views(harness::InputSource& source);

}  // namespace tamis::specs
