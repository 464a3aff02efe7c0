// What must hold for the aggregates of every column. Each function throws if it finds a fault.
#pragma once

#include "tests/arrow/tree.h"

namespace tamis::arrow_test {

// Applies each function to `values`, by random groups and a mask of any encoding, with an
// allocation that may fail. The results pass through partial state. Sums are also made in one call.
// Returns whether the type has a sum.
bool check_aggregates(InputSource& source, tamis_column values);

// The same for a random column.
void check_random_aggregates(InputSource& source);

}  // namespace tamis::arrow_test
