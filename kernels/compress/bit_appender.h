#pragma once

#include <bit>

#include "kernels/base/bits.h"

namespace tamis::compress {

// Concatenates short bit strings without a branch. Each is rotated to its position in a word and
// added to one running sum, and totals[i] records that sum at the end of word i. So word i of the
// result is totals[i] - totals[i - 1]. `totals` is a scratch buffer with one word of padding.
struct BitAppender {
  uint64_t* totals;
  uint64_t position = 0;
  uint64_t sum = 0;

  // `count` is 0 to 64, and the higher bits of `bits` are zero.
  TAMIS_INLINE void append(uint64_t bits, uint64_t count) {
    // With the cast to 32 bits, the index is one instruction on Arm.
    totals[static_cast<uint32_t>(position) / 64] = sum + (bits << position % 64);
    sum += std::rotl(bits, static_cast<int>(position % 64));
    position += count;
  }

  void finish() const { totals[position / 64] = sum; }
};

}  // namespace tamis::compress
