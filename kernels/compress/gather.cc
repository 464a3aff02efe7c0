#include "kernels/compress/gather.h"

#include <algorithm>
#include <cstring>

#include "kernels/base/bits.h"
#include "kernels/base/memory.h"
#include "kernels/compress/cursors.h"

namespace tamis::compress {
namespace {

using CopyRows = void (*)(const uint8_t* from, uint64_t width, const void* rows, uint64_t count,
                          uint8_t* to);

template <class Visit>
TAMIS_INLINE void for_each_index(uint64_t count, Visit visit) {
  // Below this, a second loop's exit costs more than it saves.
  constexpr uint64_t kMinUnrolledCount = 64;
  uint64_t i = 0;
  if (count >= kMinUnrolledCount) {
    TAMIS_ROLLED
    while (i + 4 <= count) {
      TAMIS_UNROLL
      for (int k = 0; k < 4; ++k) visit(i++);
    }
  }
  TAMIS_ROLLED
  for (; i < count; ++i) visit(i);
}

// `width` equals kCopyBytes if kIsExact, and otherwise is between kCopyBytes / 2 and kCopyBytes.
template <class Index, size_t kCopyBytes, bool kIsExact>
struct Gather {
  // The copy of a narrower row overruns into the next, so the last row is copied separately.
  static void copy(const uint8_t* from, uint64_t width, const void* rows, uint64_t count,
                   uint8_t* to) {
    if constexpr (kIsExact) width = kCopyBytes;
    for_each_index(kIsExact ? count : count - 1, [=](uint64_t i) {
      std::memmove(to + i * width, from + load<Index>(rows, i) * width, kCopyBytes);
    });
    if constexpr (!kIsExact)
      std::memmove(to + (count - 1) * width, from + load<Index>(rows, count - 1) * width, width);
  }
};

template <class Index, size_t kCopyBytes, bool kIsExact>
struct Scatter {
  // A narrower row is copied as two overlapping halves.
  static void copy(const uint8_t* from, uint64_t width, const void* rows, uint64_t count,
                   uint8_t* to) {
    constexpr size_t kPartBytes = kIsExact ? kCopyBytes : kCopyBytes / 2;
    if constexpr (kIsExact) width = kCopyBytes;
    for_each_index(count, [=](uint64_t i) {
      uint8_t* destination = to + load<Index>(rows, i) * width;
      std::memcpy(destination, from + i * width, kPartBytes);
      if constexpr (!kIsExact)
        std::memcpy(destination + width - kPartBytes, from + (i + 1) * width - kPartBytes,
                    kPartBytes);
    });
  }
};

template <template <class, size_t, bool> class Method, class Index, size_t kCopyBytes = 1>
constexpr CopyRows select_function(uint64_t width) {
  if constexpr (kCopyBytes < kMaxGatherWidth) {
    if (width > kCopyBytes) return select_function<Method, Index, 2 * kCopyBytes>(width);
  }
  if constexpr (kCopyBytes > 2) {
    if (width < kCopyBytes) return Method<Index, kCopyBytes, false>::copy;
  }
  return Method<Index, kCopyBytes, true>::copy;
}

}  // namespace

void gather_rows(const uint8_t* from, uint64_t width, const uint16_t* rows, uint64_t count,
                 uint8_t* to) {
  select_function<Gather, uint16_t>(width)(from, width, rows, count, to);
}

void gather_indexed_rows(const uint8_t* from, uint64_t width, const void* rows, uint64_t count,
                         uint8_t* to) {
  if (width <= kMaxGatherWidth) {
    select_function<Gather, uint32_t>(width)(from, width, rows, count, to);
    return;
  }
  TAMIS_ROLLED
  for (uint64_t i = 0; i < count; ++i)
    std::memcpy(to + i * width, from + load<uint32_t>(rows, i) * width, width);
}

void gather_bits(tamis_bits from, const void* rows, uint64_t count, tamis_mutable_bits to) {
  TAMIS_ROLLED
  for (uint64_t first = 0; first < count; first += 64) {
    const uint64_t bit_count = std::min<uint64_t>(64, count - first);
    uint64_t word = 0;
    TAMIS_ROLLED
    for (uint64_t i = first + bit_count; i-- > first;)
      word = 2 * word + uint64_t{get_bit(from.data, from.offset + load<uint32_t>(rows, i))};
    write_bits(advance_bitmap(to, first), word, bit_count);
  }
}

void gather_bit_ranges(tamis_bits from, const tamis_selection& selection, tamis_mutable_bits to) {
  constexpr uint64_t kMaxLoadedBits = 56;  // What 8 bytes hold at any bit offset.
  uint64_t word = 0;                       // Has `bit_count` bits that are not yet written.
  uint64_t bit_count = 0;
  const auto flush_word = [&](uint64_t count) {
    if (count != 0) write_bits(to, word, count);
    to.offset += count;
  };
  TAMIS_ROLLED
  for (RangeCursor cursor(selection); cursor.has_next();) {
    const auto [begin, end] = cursor.next();
    const uint64_t count = end - begin;
    if (count > kMaxLoadedBits || selection.length - begin < 64) [[unlikely]] {
      flush_word(bit_count);
      word = bit_count = 0;
      copy_bits(advance_bitmap(from, begin), count, to);
      to.offset += count;
      continue;
    }
    const uint64_t position = from.offset + begin;
    const uint64_t bits =
        load<uint64_t>(from.data + position / 8) >> position % 8 & ((uint64_t{1} << count) - 1);
    word |= bits << bit_count;
    bit_count += count;
    if (bit_count >= 64) {
      flush_word(64);
      bit_count -= 64;
      word = bits >> (count - bit_count);
    }
  }
  flush_word(bit_count);
}

void scatter_rows(const uint8_t* from, uint64_t width, const uint16_t* rows, uint64_t count,
                  uint8_t* to) {
  select_function<Scatter, uint16_t>(width)(from, width, rows, count, to);
}

}  // namespace tamis::compress
