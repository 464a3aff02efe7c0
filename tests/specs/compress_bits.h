// Each function compares every variant with the reference on one input, and generates the rest of
// the arguments itself.
#pragma once

#include "tests/harness/inputs.h"
#include "tests/harness/spec.h"

namespace tamis::specs {

using namespace harness;

// tamis_compress_word and tamis_expand_word.
void check_words(uint64_t value, uint64_t mask);

// tamis_compress_bits into an output of exactly the selected size, and that tamis_expand_bits
// inverts it.
void check_bits_by_mask(InputSource& source, const Bitmap& mask, uint64_t length,
                        uint64_t values_offset, uint64_t out_offset);

extern const Spec& kCompressBitsSpec;

}  // namespace tamis::specs
