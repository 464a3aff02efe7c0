#include "kernels/take/workspace.h"

#include <cstring>

namespace tamis::take {

tamis_array concatenate_values(const tamis_array* chunks, const tamis_indices& indices,
                               uint64_t width, uint8_t* workspace) {
  tamis_array column = {};
  column.data = workspace;
  for (uint64_t i = 0; i < indices.chunk_count; column.length += chunks[i++].length) {
    if (chunks[i].length != 0)
      std::memcpy(workspace + column.length * width, chunks[i].data, chunks[i].length * width);
  }
  return column;
}

tamis_bits concatenate_bitmaps(ChunkBitmaps bitmaps, const tamis_indices& indices,
                               uint8_t* workspace) {
  constexpr uint64_t kPrefetchDistance = 4;  // Short chunks defeat the hardware's prefetcher.
  workspace[indices.row_count / 8] = 0;      // Vector loads include the bits after the last row.
  uint64_t first_row = 0;
  for (uint64_t i = 0; i < indices.chunk_count; first_row += indices.chunk_lengths[i++]) {
    if (i + kPrefetchDistance < indices.chunk_count) {
      const tamis_bits ahead = bitmaps[i + kPrefetchDistance];
      const uintptr_t address = reinterpret_cast<uintptr_t>(ahead.data) + ahead.offset / 8;
      prefetch(address);
      prefetch(address + kCacheLine);
    }
    copy_bits(bitmaps[i], indices.chunk_lengths[i], {workspace, first_row});
  }
  return {workspace, 0};
}

const uint8_t* write_address_addends(const tamis_array* chunks, const tamis_indices& indices,
                                     uint64_t width, uint8_t* workspace) {
  uint64_t ordinal = 0;
  uint64_t first_row = 0;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < indices.chunk_count; first_row += chunks[i++].length) {
    store<uint64_t>(workspace, ordinal,
                    reinterpret_cast<uintptr_t>(chunks[i].data) - first_row * width);
    ordinal += chunks[i].length != 0 ? 1 : 0;
  }
  return workspace;
}

BitAddressTable write_bit_address_table(ChunkBitmaps bitmaps, const tamis_indices& indices,
                                        uint8_t* workspace) {
  uint8_t* masks = workspace + indices.chunk_count * sizeof(uint64_t);
  uint64_t ordinal = 0;
  uint64_t first_row = 0;
  uint64_t address_bits = 0;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < indices.chunk_count; first_row += indices.chunk_lengths[i++]) {
    const tamis_bits bits = bitmaps[i];
    const uint64_t mask = bits.data == nullptr ? 0 : kAllSet;
    const uint64_t address =
        reinterpret_cast<uintptr_t>(select(bits.data == nullptr, &kSetByte, bits.data));
    address_bits |= address;
    store(workspace, ordinal, 8 * address + ((bits.offset - first_row) & mask));
    store(masks, ordinal, mask);
    ordinal += indices.chunk_lengths[i] != 0 ? 1 : 0;
  }
  return address_bits >> 60 == 0 ? BitAddressTable{workspace, masks} : BitAddressTable{};
}

}  // namespace tamis::take
