// The loops that look up each row in a ChunkMap. They are compiled for each ISA because
// shifts by a variable are cheaper with BMI2.
#ifndef TAMIS_TAKE_CHUNK_MAP_INL_H
#define TAMIS_TAKE_CHUNK_MAP_INL_H

#include "kernels/simd/simd.h"
#include "kernels/take/block.h"
#include "kernels/take/chunk_map.h"

TAMIS_BEGIN_ISA(take)

// Each loop takes its arguments by value, so that `out` cannot alias them.
template <class Index, bool kIsAddress>
TAMIS_INLINE void map_rows(ChunkMap map, const uint8_t* addends, uint64_t stride,
                           const uint8_t* rows, uint64_t length, uint8_t* out) {
  TAMIS_UNROLL_BY(2)
  for (uint64_t i = 0; i < length; ++i) {
    const uint64_t row = load<Index>(rows, i);
    const uint64_t result = load<uint64_t>(addends, map.find_ordinal(row)) + row * stride;
    if constexpr (kIsAddress) prefetch(result);
    store(out, i, result);
  }
}

inline void map_locations(const ChunkMap& map, const IndexBlock& block, uint8_t* out) {
  if (block.kind == IndexKind::kRows32)
    return map_rows<uint32_t, false>(map, map.location_addends, 1, block.data, block.length, out);
  return map_rows<uint64_t, false>(map, map.location_addends, 1, block.data, block.length, out);
}

inline void map_addresses(const ChunkMap& map, const uint8_t* addends, uint64_t stride,
                          const IndexBlock& block, uint8_t* out) {
  if (block.kind == IndexKind::kRows32)
    return map_rows<uint32_t, true>(map, addends, stride, block.data, block.length, out);
  return map_rows<uint64_t, true>(map, addends, stride, block.data, block.length, out);
}

template <class Index>
TAMIS_INLINE void map_bit_addresses(ChunkMap map, BitAddressTable table, const uint8_t* rows,
                                    uint64_t length, uint8_t* addresses) {
  TAMIS_ROLLED
  for (uint64_t i = 0; i < length; ++i) {
    const uint64_t row = load<Index>(rows, i);
    const uint64_t ordinal = map.find_ordinal(row);
    store(addresses, i,
          (row & load<uint64_t>(table.masks, ordinal)) + load<uint64_t>(table.addends, ordinal));
  }
}

// In a single loop, a chain of four loads for each row would fill the CPU's scheduler.
inline void gather_mapped_bits(const ChunkMap& map, BitAddressTable table, const IndexBlock& block,
                               uint8_t* addresses, uint8_t* out) {
  const uint64_t length = block.length;
  if (block.kind == IndexKind::kRows32) {
    map_bit_addresses<uint32_t>(map, table, block.data, length, addresses);
  } else {
    map_bit_addresses<uint64_t>(map, table, block.data, length, addresses);
  }
  TAMIS_ROLLED
  for (uint64_t i = length; i % 8 != 0; ++i) store(addresses, i, load<uint64_t>(addresses));
  TAMIS_ROLLED
  for (uint64_t first = 0; first < length; first += 8) {
    uint32_t bits = 0;
    TAMIS_UNROLL
    for (uint64_t i = 8; i-- > 0;) {
      const uint64_t address = load<uint64_t>(addresses, first + i);
      // NOLINTNEXTLINE(performance-no-int-to-ptr): a bit address is not a pointer.
      bits += bits + (uint32_t{*reinterpret_cast<const uint8_t*>(address / 8)} >> address % 8 & 1);
    }
    out[first / 8] = static_cast<uint8_t>(bits);
  }
}

TAMIS_END_ISA
#endif  // TAMIS_TAKE_CHUNK_MAP_INL_H
