// Each function compares every variant with the reference on one input, and generates the rest of
// the arguments itself.
#pragma once

#include "tests/harness/inputs.h"
#include "tests/harness/spec.h"

namespace tamis::specs {

using namespace harness;

// tamis_count, tamis_any and tamis_all, of a bitmap known to have `expected` bits set.
void check_count(tamis_bits bits, uint64_t length, uint64_t expected);
void check_count(const Bitmap& bits, uint64_t length);

// tamis_count_and and tamis_and. `out` may be `a`, `b` or NULL.
void check_and(const Bitmap& a, const Bitmap& b, uint64_t length, const Bitmap& out);

// tamis_count_segments or tamis_filter_offsets.
void check_segments(InputSource& source, const Bitmap& bits, uint64_t length,
                    const Integers& offsets);

extern const Spec& kCountSpec;

}  // namespace tamis::specs
