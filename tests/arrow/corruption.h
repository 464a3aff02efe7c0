#pragma once

#include "tests/arrow/tree.h"

namespace tamis::arrow_test {

// Gives one array of a valid tree a defect that can be detected without a loop over rows.
void corrupt_structure(InputSource& source, Tree& root);

}  // namespace tamis::arrow_test
