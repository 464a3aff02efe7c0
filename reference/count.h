// The counting functions of tamis.h, one bit at a time.
#pragma once

#include <cstdint>

#include "reference/views.h"

namespace tamis::reference {

uint64_t count(Mask mask, uint64_t length);
void store_and(Bits a, Bits b, uint64_t length, MutableBits out);

// Both return the number of segments before the first invalid one.
uint64_t count_segments(Bits bits, uint64_t length, Integers offsets, uint64_t segment_count,
                        MutableIntegers counts);
uint64_t filter_offsets(Bits bits, uint64_t length, Integers offsets, uint64_t segment_count,
                        MutableIntegers out);

}  // namespace tamis::reference
