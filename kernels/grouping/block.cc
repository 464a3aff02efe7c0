#include "kernels/grouping/block.h"

#include <algorithm>
#include <cstring>

namespace tamis::grouping {
namespace {

TAMIS_INLINE uint64_t intersect_word(const uint64_t* words, uint64_t i, uint64_t word) {
  return words != nullptr ? words[i] & word : word;
}

}  // namespace

void BlockMask::intersect_range(tamis_bits bits, uint64_t row_count) {
  const uint64_t* previous = words_;
  const ShiftedBits shifted{bits.data + bits.offset / 8, bits.offset % 8};
  const uint64_t word_count = row_count / 64;
  if (shifted.shift == 0) {
    for (uint64_t i = 0; i < word_count; ++i)
      storage_[i] = intersect_word(previous, i, load<uint64_t>(shifted.data, i));
  } else {
    for (uint64_t i = 0; i < word_count; ++i)
      storage_[i] = intersect_word(previous, i, shifted.word(8 * i));
  }
  if (row_count % 64 != 0)
    storage_[word_count] = intersect_word(
        previous, word_count, read_bits(advance_bitmap(bits, 64 * word_count), row_count % 64));
  storage_[get_word_count(row_count)] = 0;
  words_ = storage_;
}

void BlockMask::intersect_gathered(tamis_bits bits, const uint64_t* row_indices,
                                   uint64_t row_count) {
  const uint64_t* previous = words_;
  for (uint64_t first = 0; first < row_count; first += 64) {
    uint64_t word = 0;
    TAMIS_ROLLED
    for (uint64_t i = std::min(row_count, first + 64); i-- > first;) {
      word += word + (get_bit(bits.data, bits.offset + row_indices[i]) ? 1 : 0);
    }
    storage_[first / 64] = intersect_word(previous, first / 64, word);
  }
  storage_[get_word_count(row_count)] = 0;
  words_ = storage_;
}

void BlockMask::zero_unselected(const void* values, uint64_t width, uint64_t row_count,
                                void* out) const {
  std::memmove(out, values, row_count * width);
  TAMIS_ROLLED
  for (uint64_t first = 0; first < row_count; first += 64) {
    uint64_t nulls = ~words_[first / 64] & make_low_mask(std::min<uint64_t>(64, row_count - first));
    TAMIS_ROLLED
    for (; nulls != 0; nulls &= nulls - 1) {
      uint8_t* value = static_cast<uint8_t*>(out) + (first + count_trailing_zeros(nulls)) * width;
      store<uint64_t>(value, 0, 0);
      store<uint64_t>(value + width - 8, 0, 0);
    }
  }
}

}  // namespace tamis::grouping
