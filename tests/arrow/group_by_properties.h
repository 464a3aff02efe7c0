#pragma once

#include "tests/arrow/tree.h"

namespace tamis::arrow_test {

// Groups random keys of every layout in two objects, combines those by a merge or a shuffle, and
// compares the results with an ordered map's. One allocation may fail, and its call is repeated.
// Throws if it finds a fault.
void check_random_group_by(InputSource& source);

}  // namespace tamis::arrow_test
