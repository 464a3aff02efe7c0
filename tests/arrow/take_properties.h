// What must hold for a take from any column. Each function throws if it finds a fault.
#pragma once

#include "tests/arrow/tree.h"

namespace tamis::arrow_test {

// Any column, borrowed or handed over, with an allocation that may fail.
void check_random_take(InputSource& source);

// The same for chunks, which are slices of one column or have their own memory and dictionaries.
void check_random_chunked_take(InputSource& source);

// Offsets, views, type ids and run ends out of range may be rejected, but must not be dereferenced.
// Returns whether the column was rejected.
bool check_corrupt_take(InputSource& source);

// A column with one structural defect, which any indices must reject.
void check_invalid_take(InputSource& source);

}  // namespace tamis::arrow_test
