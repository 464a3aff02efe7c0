// Checks of the offsets of lists, list views and dense unions.
#pragma once

#include <cstdint>

#include "kernels/base/error.h"
#include "kernels/simd/portable.h"

namespace tamis::compress {

// Reads the ends of `count` lists, which follow offsets[0]. Returns a value whose high bit is set
// if one is negative or less than the offset before it. If kWrites, writes each plus `shift` to
// `out`.
template <class Offset, bool kWrites>
TAMIS_INLINE Offset shift_offsets(const uint8_t* offsets, uint64_t count, Offset shift = 0,
                                  uint8_t* out = nullptr) {
  using Lanes = simd::portable::Vector<Offset>;
  constexpr uint64_t kLaneCount = sizeof(Lanes) / sizeof(Offset);
  Lanes lane_signs = {};
  uint64_t i = 0;
  TAMIS_UNROLL_BY(2)
  for (; i + kLaneCount <= count; i += kLaneCount) {
    const auto ends = load<Lanes>(offsets + (i + 1) * sizeof(Offset));
    lane_signs |= ends | (ends - load<Lanes>(offsets + i * sizeof(Offset)));
    if constexpr (kWrites) store(out + i * sizeof(Offset), 0, ends + shift);
  }
  Offset signs = 0;
  TAMIS_UNROLL
  for (uint64_t lane = 0; lane < kLaneCount; ++lane) signs |= lane_signs[lane];
  TAMIS_ROLLED
  for (; i < count; ++i) {
    const auto end = load<Offset>(offsets, i + 1);
    signs |= end | (end - load<Offset>(offsets, i));
    if constexpr (kWrites) store<Offset>(out, i, end + shift);
  }
  return signs;
}

// TAMIS_INVALID for a row that is outside the child. `offset` and `size` are sign-extended.
TAMIS_COLD tamis_status fail_list_view(tamis_error* error, uint64_t row, uint64_t offset,
                                       uint64_t size, uint64_t child_length);
TAMIS_COLD tamis_status fail_union_offset(tamis_error* error, uint64_t row, uint64_t offset,
                                          uint64_t child_length);

}  // namespace tamis::compress
