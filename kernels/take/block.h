// The three forms in which the gather loops read indices, and the rows that those refer to.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "kernels/base/bits.h"
#include "kernels/take/api.h"

namespace tamis::take {

// A location is a row of a chunked column: the chunk's index above kRowBits, and its row below.
inline constexpr uint64_t kRowBits = 40;
inline constexpr uint64_t kMaxChunkLength = (uint64_t{1} << kRowBits) - 1;
static_assert(TAMIS_MAX_CHUNK_COUNT == uint64_t{1} << (64 - kRowBits));

constexpr uint64_t make_location(uint64_t chunk, uint64_t row) { return chunk << kRowBits | row; }

enum class IndexKind : uint8_t { kRows32, kRows64, kLocations };

template <IndexKind kKind>
struct IndexSpan {
  using Index = std::conditional_t<kKind == IndexKind::kRows32, uint32_t, uint64_t>;
  static constexpr bool kIsChunked = kKind == IndexKind::kLocations;

  static uint64_t get_chunk(uint64_t index) { return kIsChunked ? index >> kRowBits : 0; }
  static uint64_t get_row(uint64_t index) { return kIsChunked ? index & kMaxChunkLength : index; }

  uint64_t operator[](uint64_t i) const { return load<Index>(data, i); }
  // Indices i and i + 1, with one load if they have 32 bits.
  TAMIS_INLINE std::array<uint64_t, 2> load_pair(uint64_t i) const {
    if constexpr (sizeof(Index) == 8) return {(*this)[i], (*this)[i + 1]};
    const auto pair = load<uint64_t>(data + i * sizeof(Index));
    // Clang would fold a scale into each half, which takes more instructions than addressing does.
    return {hide_value(pair & UINT32_MAX), hide_value(pair >> 32)};
  }

  IndexSpan advance(uint64_t count) const { return {data + count * sizeof(Index)}; }

  const uint8_t* data;
};

struct Location {
  uint64_t chunk;
  uint64_t row;
};

// As IndexBlock::chunk: the rows count from the start of the column, and need a ChunkMap.
inline constexpr uint64_t kUnknownChunk = TAMIS_MAX_CHUNK_COUNT;

// Indices that are all in range, even the null ones.
struct IndexBlock {
  uint64_t get_width() const { return kind == IndexKind::kRows32 ? 4 : 8; }

  uint64_t operator[](uint64_t i) const {
    return kind == IndexKind::kRows32 ? load<uint32_t>(data, i) : load<uint64_t>(data, i);
  }

  Location get_location(uint64_t i) const {
    const uint64_t index = (*this)[i];
    if (kind != IndexKind::kLocations) return {chunk, index};
    return {index >> kRowBits, index & kMaxChunkLength};
  }

  const uint8_t* data;
  uint64_t length;
  uint64_t position;   // of the first index among all indices
  uint64_t row_count;  // of `chunk`, or of all chunks if the block spans several
  IndexKind kind;
  uint64_t chunk = 0;  // in which rows count; 0 for locations
};

inline constexpr uint64_t kBlockLength = 1024;

// A group of indices is a run if they are consecutive, and is then copied as a whole.
inline constexpr uint64_t kGroupLength = kBlockLength / 64;

// The positions in a block that satisfy a predicate, on which a branch would mispredict.
class BlockPositions {
 public:
  template <class Predicate>
  TAMIS_INLINE BlockPositions(uint64_t length, Predicate predicate) {
    uint64_t count = 0;
    TAMIS_ROLLED
    for (uint64_t i = 0; i < length; ++i) {
      positions_[count] = static_cast<uint16_t>(i);
      count += predicate(i) ? 1 : 0;
    }
    count_ = count;
  }

  const uint16_t* begin() const { return positions_; }
  const uint16_t* end() const { return positions_ + count_; }

 private:
  uint16_t positions_[kBlockLength];
  uint64_t count_;
};

// Above this size in bytes, scattered rows are prefetched.
inline constexpr uint64_t kMinPrefetchedSize = uint64_t{1} << 20;

// Up to this row count, the sum of a row and a small constant fits in 32 bits.
inline constexpr uint64_t kMaxRowCount32 = uint64_t{1} << 31;

// One field of each tamis_array of a column, so that a loop serves for any field of that type.
template <class T>
struct ChunkField {
  const T& operator[](uint64_t chunk) const {
    return *reinterpret_cast<const T*>(reinterpret_cast<const uint8_t*>(first) +
                                       chunk * sizeof(tamis_array));
  }

  const T* first;
};

struct ErasedPointer {
  const void* address;
};

// Every row of an absent bitmap refers to this byte.
inline constexpr uint8_t kSetByte = 0xFF;

// The validity or the boolean values of each chunk.
struct ChunkBitmaps {
  tamis_bits operator[](uint64_t chunk) const {
    return {static_cast<const uint8_t*>(load<ErasedPointer>(&data[chunk]).address), offsets[chunk]};
  }

  ChunkField<uint8_t> data;  // the first byte of a pointer, whose type depends on the field
  ChunkField<uint64_t> offsets;
};

template <class T>
ChunkBitmaps make_bitmaps(const T* const* data, const uint64_t* offset) {
  return {{reinterpret_cast<const uint8_t*>(data)}, {offset}};
}

// Values of `width` bytes, which satisfies has_gather_loop, that start `stride` bytes apart. That
// is `width`, or for pairs of consecutive offsets 4 or 8, which is half of it.
struct ValueLayout {
  uint32_t width;
  uint32_t stride;
};

// For each ordinal of a ChunkMap, the bit of a row is at bit address (row & mask) + addend, where a
// bit address is 8 times the address of a byte, plus 0 to 7.
struct BitAddressTable {
  const uint8_t* addends;
  const uint8_t* masks;
};

// A copy of consecutive ranges of items to `out`.
struct RangeCopy {
  ChunkField<const void*> items;
  ChunkField<uint64_t> item_counts;
  uint64_t width;     // of an item; not 0
  IndexBlock starts;  // the first item of each range; 0 for an empty one
  const void*
      offsets;  // of each range in `out`, and the end; NULL if each has `range_length` items
  uint64_t offset_width;
  uint64_t range_length;
  uint8_t* out;
  uint64_t out_size;
};

}  // namespace tamis::take
