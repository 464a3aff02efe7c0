// Gather and scatter by a selection vector of at least one index. Scalar code is as fast as any
// ISA.
#pragma once

#include <cstdint>

#include "kernels/compress/api.h"

namespace tamis::compress {

inline constexpr uint64_t kMaxGatherWidth = 32;

// Row rows[i] of `from` becomes row i of `to`, which may be `from` if `rows` is ascending.
void gather_rows(const uint8_t* from, uint64_t width, const uint16_t* rows, uint64_t count,
                 uint8_t* to);

// The same for ascending uint32 `rows` at any alignment, and for any width.
void gather_indexed_rows(const uint8_t* from, uint64_t width, const void* rows, uint64_t count,
                         uint8_t* to);
void gather_bits(tamis_bits from, const void* rows, uint64_t count, tamis_mutable_bits to);

// `selection` has ranges or is contiguous.
void gather_bit_ranges(tamis_bits from, const tamis_selection& selection, tamis_mutable_bits to);

// Row i of `from` becomes row rows[i] of `to`.
void scatter_rows(const uint8_t* from, uint64_t width, const uint16_t* rows, uint64_t count,
                  uint8_t* to);

}  // namespace tamis::compress
