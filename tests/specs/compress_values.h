// Each function compares every variant with the reference on one input, and generates the rest of
// the arguments itself.
#pragma once

#include "tests/harness/inputs.h"
#include "tests/harness/spec.h"

namespace tamis::specs {

using namespace harness;

uint64_t generate_length(InputSource& source);
uint64_t generate_width(InputSource& source, uint64_t length);

struct GeneratedStrings {
  Integers offsets;
  Buffer data;
};

// Occasionally with offsets that decrease or exceed the data.
GeneratedStrings generate_strings(InputSource& source, uint64_t length);

// tamis_compress_values into an output of exactly the selected size, and that tamis_expand_values
// inverts it.
void check_values_by_mask(InputSource& source, const Bitmap& mask, uint64_t length, uint64_t width);

void check_mask_to_rows(InputSource& source, const Mask& mask, uint64_t length, uint64_t base,
                        tamis_type type);

// tamis_compress_strings_size and tamis_compress_strings.
void check_strings(InputSource& source, const Mask& mask, const Integers& offsets,
                   const Buffer& data);

extern const Spec& kCompressValuesSpec;

}  // namespace tamis::specs
