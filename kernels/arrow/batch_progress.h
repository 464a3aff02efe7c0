#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/base/memory.h"

namespace tamis::arrow {

// How much of the output batch exists, from which the final size of each buffer is estimated.
struct BatchProgress {
  uint64_t row_count;  // including the rows that are being appended
  uint64_t final_row_count;
};

// The bytes to reserve in addition to `size`, for the remaining rows of the batch.
inline uint64_t estimate_spare_size(const BatchProgress& progress, uint64_t size) {
  // One long value must not reserve as much for every row.
  constexpr uint64_t kMaxBytesPerRow = 64;
  const uint64_t limit = std::max(3 * size, kMaxBytesPerRow * progress.final_row_count);
  const uint64_t remaining_count = progress.final_row_count - progress.row_count;
  if (remaining_count == 0) return 0;
  // In 1/256 of `size`. The margin covers variation, and makes repeated growth geometric.
  constexpr uint64_t kMargin = 32;
  const uint64_t factor = (256 + kMargin) * remaining_count / progress.row_count + kMargin;
  return static_cast<uint64_t>(std::min<Uint128>(Uint128{size} * factor / 256, limit));
}

}  // namespace tamis::arrow
