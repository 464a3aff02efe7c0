// What must hold for every column. The tests run these from seeds, and the fuzzer from its bytes.
// Each throws if it finds a fault.
#pragma once

#include "tests/arrow/tree.h"

namespace tamis::arrow_test {

// Any column, borrowed or handed over, with an allocation that may fail.
void check_random_filter(InputSource& source);

// The same for two columns, by a prepared selection of a mask or of ranges in any order.
void check_random_selection(InputSource& source);

// The same with offsets and views out of range, which may be rejected but must not be dereferenced.
// TAMIS_FILTER_HAND_OVER must not change the status. Returns whether the column was rejected.
bool check_corrupt_rows(InputSource& source);

// A mask whose run ends may not ascend. Returns whether it was rejected.
bool check_corrupt_mask(InputSource& source);

// A column with one structural defect, which every mask and flag must reject with the same message.
void check_invalid_structure(InputSource& source);

// Slices of any column through a coalescer, with pushes and pops that may run out of memory.
void check_random_coalescer(InputSource& source);

// Integers by ids or lists, with totals that may overflow and an allocation that may fail.
void check_random_sum(InputSource& source);

}  // namespace tamis::arrow_test
