// Masks are processed in blocks of 4,096 rows. One pass finds a block's zero words, so that no
// later loop branches on them, and the method is selected once per block instead of once per word.
#ifndef TAMIS_COMPRESS_BLOCK_INL_H
#define TAMIS_COMPRESS_BLOCK_INL_H

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/base/bits.h"
#include "kernels/compress/arguments.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(compress)

// A block is whole words, or else the partial word that ends the mask.
TAMIS_INLINE uint64_t get_block_row_count(uint64_t remaining_rows) {
  return remaining_rows < 64 ? remaining_rows
                             : std::min(kBlockRows, remaining_rows - remaining_rows % 64);
}

// Whether a whole block has so few zero words that a cheap loop should visit every word, which
// saves finding each.
[[maybe_unused]] TAMIS_INLINE bool has_few_zero_words(uint64_t nonzero_word_mask) {
  return (nonzero_word_mask & nonzero_word_mask >> 63) != 0 && popcount(nonzero_word_mask) >= 58;
}

// Totals over four nonzero words of a block, so 256 rows.
struct BlockSample {
  uint64_t selected_count;
  uint64_t edge_count;  // Of the boundaries between a selected and an unselected row.
};

// The words of a block: the bitmap's own if they are byte-aligned, and otherwise a copy.
class Block {
 public:
  // The first block of the `length` rows from `first_row`, which is a multiple of 64.
  TAMIS_INLINE Block(tamis_bits bits, uint64_t first_row, uint64_t length)
      : row_count_(get_block_row_count(length)), word_count_((row_count_ + 63) / 64) {
    if (bits.data != nullptr && bits.offset % 8 == 0 && row_count_ >= 64) [[likely]] {
      data_ = bits.data + (bits.offset + first_row) / 8;
    } else {
      copy_bitmap<false>(advance_bitmap(bits, first_row));
    }
  }

  TAMIS_INLINE Block(const tamis_mask& mask, uint64_t first_row, uint64_t length)
      : Block(mask.bits, first_row, length) {
    if (mask.validity.data != nullptr) copy_bitmap<true>(advance_bitmap(mask.validity, first_row));
  }

  // Sets each row that differs from the previous row: the begin and the end of each run.
  struct EdgesOf {
    const Block& masks;
  };
  TAMIS_INLINE explicit Block(EdgesOf of)
      : row_count_(of.masks.row_count_), word_count_(of.masks.word_count_) {
    const uint8_t* words = of.masks.data_;
    uint64_t i = 0;
    if (word_count_ >= kU64Lanes) {
      const U64Vector first = load_vector(words);
      store_vector(copy_, find_edges(first, extract_lanes<kU64Lanes - 1, 1>(U64Vector{}, first)));
      TAMIS_ROLLED
      for (i = kU64Lanes; i + kU64Lanes <= word_count_; i += kU64Lanes) {
        store_vector(copy_ + i,
                     find_edges(load_vector(words + 8 * i), load_vector(words + 8 * i - 8)));
      }
    }
    TAMIS_ROLLED
    for (; i < word_count_; ++i)
      copy_[i] = find_edges<uint64_t>(of.masks[i], i == 0 ? 0 : of.masks[i - 1]);
    data_ = reinterpret_cast<const uint8_t*>(copy_);
  }

  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  TAMIS_INLINE uint64_t operator[](uint64_t i) const { return load<uint64_t>(data_, i); }
  TAMIS_INLINE const uint8_t* data() const { return data_; }
  TAMIS_INLINE uint64_t word_count() const { return word_count_; }
  TAMIS_INLINE uint64_t row_count() const { return row_count_; }

  // Bit i of the result is set if word i is nonzero.
  [[gnu::noinline]] uint64_t compute_nonzero_word_mask() const {
    if (word_count_ == kBlockWords) [[likely]]
      return find_32_nonzero_words(data_) | find_32_nonzero_words(data_ + 8 * 32) << 32;
    uint64_t bits = 0;
    if (word_count_ >= 8) {
      const uint64_t last = word_count_ - 8;  // The last 8 words overlap the previous ones.
      TAMIS_ROLLED
      for (uint64_t i = 0; i < last; i += 8) bits |= find_nonzero_words(data_ + 8 * i) << i;
      return bits | find_nonzero_words(data_ + 8 * last) << last;
    }
    TAMIS_ROLLED
    for (uint64_t i = 0; i < word_count_; ++i) bits |= uint64_t{(*this)[i] != 0} << i;
    return bits;
  }

  // Samples the first nonzero word from the start of each quarter of the block.
  [[gnu::noinline]] BlockSample sample_words(uint64_t nonzero_word_mask) const {
    BlockSample sample{0, 0};
    TAMIS_UNROLL
    for (int first = 0; first < 64; first += 16) {
      const uint64_t word =
          (*this)[(first + count_trailing_zeros(std::rotr(nonzero_word_mask, first))) % 64];
      sample.selected_count += popcount(word);
      sample.edge_count += popcount((word ^ word << 1) >> 1);
    }
    return sample;
  }

 private:
  template <class Word>
  TAMIS_INLINE static Word find_edges(Word word, Word previous) {
    return word ^ (word << 1 | previous >> 63);
  }

  // Replaces the words with those of `bits`, or with their AND if kAnd.
  template <bool kAnd>
  [[gnu::noinline]] void copy_bitmap(tamis_bits bits) {
    if (row_count_ < 64) {
      copy_[0] = read_bits_or_set(bits, row_count_) & (kAnd ? (*this)[0] : kAllSet);
    } else if (bits.data == nullptr) {
      std::memset(copy_, 0xFF, sizeof copy_);
    } else if (kAnd && bits.offset % 8 == 0) {
      copy_words<kAnd>(AlignedBits{bits.data + bits.offset / 8});
    } else {
      copy_words<kAnd>(ShiftedBits{bits.data + bits.offset / 8, bits.offset % 8});
    }
    data_ = reinterpret_cast<const uint8_t*>(copy_);
  }

  template <bool kAnd, class Source>
  TAMIS_INLINE void copy_words(Source source) {
    const uint8_t* current = data_;
    const uint64_t word_count = word_count_;
    uint64_t i = 0;
    TAMIS_ROLLED
    for (; i + kU64Lanes <= word_count; i += kU64Lanes) {
      store_vector(copy_ + i,
                   load_bits(source, 8 * i) & (kAnd ? load_vector(current + 8 * i) : ~U64Vector{}));
    }
    TAMIS_ROLLED
    for (; i < word_count; ++i)
      copy_[i] = source.word(8 * i) & (kAnd ? load<uint64_t>(current, i) : kAllSet);
  }

  const uint8_t* data_ = nullptr;
  uint64_t row_count_;
  uint64_t word_count_;
  alignas(kCacheLine) uint64_t copy_[kBlockWords];
};

TAMIS_END_ISA
#endif  // TAMIS_COMPRESS_BLOCK_INL_H
