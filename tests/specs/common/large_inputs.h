// Inputs whose row indices or offsets do not fit in 32 bits.
#pragma once

#include <cstdint>
#include <functional>

#include "tests/harness/buffer.h"
#include "tests/harness/inputs.h"

namespace tamis::specs {

// Selects only the rows 2^31 and 2^32 + 1, and ends at a guard page.
class LargeMask {
 public:
  static constexpr uint64_t kLength = (uint64_t{1} << 32) + 64;

  LargeMask();

  tamis_mask get_mask() const { return {{bits_, 0}, {}}; }

 private:
  harness::GuardedPages pages_{kLength / 8};
  uint8_t* bits_ = pages_.end() - kLength / 8;
};

// Calls check(source, offsets, first_offset) with the offsets of 64 segments of length 3: as
// TAMIS_UINT32 across 2^31, then as TAMIS_INT64 across 2^32.
void for_each_large_offsets(
    const std::function<void(harness::InputSource&, const harness::Integers&, uint64_t)>& check);

}  // namespace tamis::specs
