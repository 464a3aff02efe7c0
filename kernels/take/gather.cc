#include "kernels/take/gather.h"

#include <algorithm>
#include <cstring>

#include "kernels/take/variants.h"

namespace tamis::take {
namespace {

template <class Index, uint64_t kWidth, uint64_t kStride>
void gather_rows(const uint8_t* values, const uint8_t* rows, uint64_t length, bool is_scattered,
                 uint8_t* out) {
  constexpr uint64_t kDistance = 64;
  const uint64_t prefetched_length = is_scattered ? length - std::min(length, kDistance) : 0;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < length; ++i) {
    if (i < prefetched_length)
      prefetch(reinterpret_cast<uintptr_t>(values) + load<Index>(rows, i + kDistance) * kStride);
    std::memcpy(out + i * kWidth, values + load<Index>(rows, i) * kStride, kWidth);
  }
}

template <class Index>
constexpr decltype(&gather_rows<Index, 1, 1>) kRowLoops[kLayoutCount] = {
    gather_rows<Index, 1, 1>, gather_rows<Index, 2, 2>,   gather_rows<Index, 4, 4>,
    gather_rows<Index, 8, 8>, gather_rows<Index, 16, 16>, gather_rows<Index, 8, 4>,
    gather_rows<Index, 16, 8>};

// Values of several chunks take two loops: one computes and prefetches their addresses, whatever
// the width, and this one copies them.
template <uint64_t kWidth>
void copy_from_addresses(const uint8_t* addresses, uint64_t length, uint8_t* out) {
  TAMIS_UNROLL_BY(2)
  for (uint64_t i = 0; i < length; ++i)
    std::memcpy(out + i * kWidth, load<ErasedPointer>(addresses, i).address, kWidth);
}

constexpr decltype(&copy_from_addresses<1>) kAddressLoops[] = {
    copy_from_addresses<1>, copy_from_addresses<2>, copy_from_addresses<4>, copy_from_addresses<8>,
    copy_from_addresses<16>};

// Shifts in the bits of `count` rows, from the last.
template <IndexKind kKind>
TAMIS_INLINE uint32_t load_row_bits(ChunkBitmaps bitmaps, IndexSpan<kKind> rows, uint64_t count) {
  const tamis_bits first_bitmap = bitmaps[0];
  uint32_t word = 0;
  TAMIS_UNROLL_BY(2)
  for (uint64_t i = count; i-- > 0;) {
    const tamis_bits bits = advance_bitmap(
        rows.kIsChunked ? bitmaps[rows.get_chunk(rows[i])] : first_bitmap, rows.get_row(rows[i]));
    const uintptr_t address = reinterpret_cast<uintptr_t>(bits.data) + bits.offset / 8;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an absent bitmap allows no pointer arithmetic.
    const auto* byte = reinterpret_cast<const uint8_t*>(address);
    if constexpr (kKind == IndexKind::kLocations)
      byte = select(bits.data == nullptr, &kSetByte, byte);
    word += word + (uint32_t{*byte} >> bits.offset % 8 & 1);
  }
  return word;
}

}  // namespace

[[gnu::noinline]] bool is_typical_difference(const IndexBlock& block, uint64_t distance,
                                             uint64_t min_difference, uint64_t max_difference) {
  constexpr uint64_t kSampleCount = 8;
  if (block.length < kSampleCount * (distance + 1)) return false;
  uint64_t match_count = 0;
  TAMIS_ROLLED
  for (uint64_t sample = 0; sample < kSampleCount; ++sample) {
    const uint64_t i = block.length / kSampleCount * sample;
    const uint64_t difference = block[i + distance] - block[i];
    match_count += difference - min_difference <= max_difference - min_difference ? 1 : 0;
  }
  return match_count >= kSampleCount / 2;
}

// Past kMaxRowCount32, 32-bit indices could appear consecutive by wrapping around.
bool has_many_runs(const IndexBlock& block) {
  return (block.kind != IndexKind::kRows32 || block.row_count <= kMaxRowCount32) &&
         is_typical_difference(block, kGroupLength - 1, kGroupLength - 1, kGroupLength - 1);
}

void gather_single_values(const uint8_t* values, ValueLayout layout, const IndexBlock& block,
                          bool is_scattered, uint8_t* out) {
  const auto* loops = block.kind == IndexKind::kRows32 ? kRowLoops<uint32_t> : kRowLoops<uint64_t>;
  loops[get_layout_index(layout)](values, block.data, block.length, is_scattered, out);
}

[[gnu::noinline]] void gather_block(const tamis_array* chunks, ValueLayout layout,
                                    const IndexBlock& block, uint8_t* addresses, uint8_t* out) {
  if (block.kind != IndexKind::kLocations) {
    return get_functions().gather_values(static_cast<const uint8_t*>(chunks[block.chunk].data),
                                         layout, block, out);
  }
  using Locations = IndexSpan<IndexKind::kLocations>;
  const Locations locations{block.data};
  const uint64_t length = block.length;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < length; ++i) {
    const uint64_t address =
        reinterpret_cast<uintptr_t>(chunks[Locations::get_chunk(locations[i])].data) +
        Locations::get_row(locations[i]) * layout.stride;
    prefetch(address);
    store(addresses, i, address);
  }
  kAddressLoops[count_trailing_zeros(layout.width)](addresses, length, out);
}

void gather_mapped_values(const ChunkMap& map, const uint8_t* addends, uint64_t width,
                          const IndexBlock& block, uint8_t* addresses, uint8_t* out) {
  constexpr uint64_t kPartLength = 256;  // Their cache lines stay in L1 between the two loops.
  IndexBlock part = block;
  TAMIS_ROLLED
  for (uint64_t first = 0; first < block.length; first += kPartLength) {
    part.data = block.data + first * block.get_width();
    part.length = std::min(block.length - first, kPartLength);
    get_functions().map_addresses(map, addends, width, part, addresses);
    kAddressLoops[count_trailing_zeros(width)](addresses, part.length, out + first * width);
  }
}

void gather_single_bits(tamis_bits bits, const IndexBlock& block, uint8_t* out) {
  IndexBlock rows = block;
  rows.chunk = 0;
  gather_located_bits(make_bitmaps(&bits.data, &bits.offset), rows, out);
}

[[gnu::noinline]] void gather_located_bits(ChunkBitmaps bitmaps, const IndexBlock& block,
                                           uint8_t* out) {
  static_assert(kGroupLength == 16);
  const IndexBlock rows = block;  // `out` cannot alias a local.
  const uint64_t runs = has_many_runs(block) ? get_functions().find_runs(block) : 0;
  TAMIS_ROLLED
  for (uint64_t groups = runs; groups != 0; groups &= groups - 1) {
    const uint64_t group = count_trailing_zeros(groups);
    const auto [chunk, row] = rows.get_location(group * kGroupLength);
    const tamis_bits bits = advance_bitmap(bitmaps[chunk], row);
    const uint64_t word = bits.data == nullptr ? kAllSet : read_bits(bits, kGroupLength);
    store(out, group, static_cast<uint16_t>(word));
  }
  const uint64_t all_groups = make_low_mask((rows.length + kGroupLength - 1) / kGroupLength);
  TAMIS_ROLLED
  for (uint64_t groups = runs ^ all_groups; groups != 0; groups &= groups - 1) {
    const uint64_t group = count_trailing_zeros(groups);
    const uint8_t* first = rows.data + group * kGroupLength * rows.get_width();
    const uint64_t count = std::min(kGroupLength, rows.length - group * kGroupLength);
    uint32_t word;
    if (rows.kind == IndexKind::kRows32) {
      word = load_row_bits<IndexKind::kRows32>(bitmaps, {first}, count);
    } else if (rows.kind == IndexKind::kRows64) {
      word = load_row_bits<IndexKind::kRows64>(bitmaps, {first}, count);
    } else {
      word = load_row_bits<IndexKind::kLocations>(bitmaps, {first}, count);
    }
    store(out, group, static_cast<uint16_t>(word));
  }
}

}  // namespace tamis::take
