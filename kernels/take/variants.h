#pragma once

#include <cstdint>

#include "kernels/cpu/dispatch.h"
#include "kernels/take/api.h"
#include "kernels/take/block.h"
#include "kernels/take/chunk_map.h"

namespace tamis::take {

constexpr bool has_gather_loop(uint64_t width) { return width <= 16 && (width & (width - 1)) == 0; }

// No length is 0.
struct FunctionTable {
  // Whether no unsigned integer of `width` bytes exceeds `max_index`, which is below 2^63 and fits.
  bool (*is_in_range)(const uint8_t* indices, uint64_t width, uint64_t length, uint64_t max_index);
  // Widens indices to at least 32 bits, and zeroes the null ones. Those of 4 or 8 bytes have
  // validity.
  void (*load_indices)(const uint8_t* indices, uint64_t width, tamis_bits validity, uint64_t length,
                       uint8_t* out);
  // Adds `addend` to each row, modulo its width. It may work in place.
  void (*add_to_rows)(const IndexBlock& block, uint64_t addend, uint8_t* out);
  // Bit i of the result is set if group i of `block`, of at most 64 whole ones, is a run.
  uint64_t (*find_runs)(const IndexBlock& block);

  // These three read rows of kUnknownChunk, and write a word for each to BlockReader::get_buffer.
  void (*map_locations)(const ChunkMap& map, const IndexBlock& block, uint8_t* out);
  // Writes and prefetches row * stride + addends[ordinal].
  void (*map_addresses)(const ChunkMap& map, const uint8_t* addends, uint64_t stride,
                        const IndexBlock& block, uint8_t* out);
  void (*gather_mapped_bits)(const ChunkMap& map, BitAddressTable table, const IndexBlock& block,
                             uint8_t* addresses, uint8_t* out);

  // These two read the rows of one chunk. A bitmap is present, and `out` holds kBlockLength bits.
  void (*gather_values)(const uint8_t* values, ValueLayout layout, const IndexBlock& block,
                        uint8_t* out);
  void (*gather_bits)(tamis_bits bits, const IndexBlock& block, uint8_t* out);

  void (*copy_ranges)(const RangeCopy& copy);
};

extern const FunctionTable kPortable, kAvx2, kAvx512, kSve;

// On AArch64 the portable variant is NEON code: loads into lanes are no faster than scalar ones.
inline constexpr cpu::Variant<FunctionTable> kVariants[] = {
#ifdef TAMIS_X86
    {"avx512", cpu::kAvx512, 0, &kAvx512},
    {"avx2", cpu::kAvx2, 0, &kAvx2},
#endif
#ifdef TAMIS_SVE
    {"sve", cpu::kSve, cpu::kWideSve, &kSve},
#endif
    {"portable", 0, 0, &kPortable},
};

constexpr void visit_variant_tables(auto&& visit) { visit("take", kVariants); }

TAMIS_INLINE const FunctionTable& get_functions() { return cpu::select_functions(kVariants); }

}  // namespace tamis::take
