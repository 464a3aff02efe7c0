// Overwrites the values of null rows.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/base/bits.h"
#include "kernels/base/memory.h"

namespace tamis::take {

// Sets the null rows of `out` to `value`.
template <class T>
void fill_null_rows(tamis_bits validity, uint64_t length, T value, void* out) {
  TAMIS_ROLLED
  for (uint64_t first = 0; validity.data != nullptr && first < length; first += 64) {
    const uint64_t count = std::min<uint64_t>(64, length - first);
    uint64_t nulls =
        read_bits_or_set(advance_bitmap(validity, first), count) ^ make_low_mask(count);
    TAMIS_ROLLED
    for (; nulls != 0; nulls &= nulls - 1) store(out, first + count_trailing_zeros(nulls), value);
  }
}

}  // namespace tamis::take
