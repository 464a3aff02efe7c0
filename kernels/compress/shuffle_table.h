// The shuffle indices for every mask of kRows rows. A row is kLanes lanes, of the size that the
// instruction moves: a byte or 32 bits.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tamis::compress {

// A negative index produces zero.
template <unsigned kRows, unsigned kLanes, bool kExpand, class Index = int8_t>
alignas(64) inline constexpr auto kShuffleTable = [] {
  std::array<std::array<Index, size_t{kRows} * kLanes>, size_t{1} << kRows> table{};
  for (unsigned mask = 0; mask < table.size(); ++mask) {
    Index* indices = table[mask].data();  // Each constexpr call of operator[] is slow to compile.
    for (unsigned lane = 0; lane < kRows * kLanes; ++lane) indices[lane] = -1;
    unsigned compressed = 0;
    for (unsigned expanded = 0; expanded < kRows * kLanes; ++expanded) {
      if ((mask >> expanded / kLanes & 1) == 0) continue;
      indices[kExpand ? expanded : compressed] =
          static_cast<Index>(kExpand ? compressed : expanded);
      ++compressed;
    }
  }
  return table;
}();

}  // namespace tamis::compress
