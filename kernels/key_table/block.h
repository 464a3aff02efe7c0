// Keys are processed in blocks of rows, one short loop after another, so that cache misses overlap.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/base/bits.h"
#include "kernels/simd/portable.h"

namespace tamis::key_table {

// A 64-bit lane of a block takes 4 KiB, so the working set stays in the L1 cache.
inline constexpr uint64_t kBlockRows = 512;
inline constexpr uint64_t kBlockWords = kBlockRows / 64;

// Vector loops take a multiple of this many rows, and so have no tail.
inline constexpr uint64_t kRowMultiple = 16;

constexpr uint64_t pad_row_count(uint64_t count) {
  return (count + kRowMultiple - 1) & -kRowMultiple;
}

// A subset of the rows of a block.
struct RowSet {
  uint64_t words[kBlockWords];

  // Visits the rows in ascending order. The current row may be removed meanwhile.
  class Iterator {
   public:
    TAMIS_INLINE explicit Iterator(const uint64_t* words) : words_(words), bits_(words[0]) {}

    TAMIS_INLINE uint64_t operator*() const { return first_row_ + count_trailing_zeros(bits_); }
    TAMIS_INLINE void operator++() { bits_ &= bits_ - 1; }
    TAMIS_INLINE bool operator!=(std::nullptr_t /*end*/) {
      TAMIS_ROLLED
      while (bits_ == 0) [[unlikely]] {
        first_row_ += 64;
        if (first_row_ == kBlockRows) return false;
        bits_ = words_[first_row_ / 64];
      }
      return true;
    }

   private:
    const uint64_t* words_;
    uint64_t bits_;
    uint64_t first_row_ = 0;
  };

  Iterator begin() const { return Iterator(words); }
  static std::nullptr_t end() { return nullptr; }

  uint8_t* get_bytes() { return reinterpret_cast<uint8_t*>(words); }
  const uint8_t* get_bytes() const { return reinterpret_cast<const uint8_t*>(words); }
  void add_row(uint64_t row) { words[row / 64] |= uint64_t{1} << row % 64; }
  void remove_row(uint64_t row) { words[row / 64] &= ~(uint64_t{1} << row % 64); }

  bool is_empty() const {
    uint64_t any = 0;
    for (const uint64_t word : words) any |= word;
    return any == 0;
  }

  [[gnu::noinline]] uint64_t get_count() const {
    uint64_t count = 0;
    for (const uint64_t word : words) count += simd::portable::popcount(word);
    return count;
  }

  friend RowSet operator&(RowSet a, const RowSet& b) {
    for (uint64_t i = 0; i < kBlockWords; ++i) a.words[i] &= b.words[i];
    return a;
  }

  friend RowSet operator|(RowSet a, const RowSet& b) {
    for (uint64_t i = 0; i < kBlockWords; ++i) a.words[i] |= b.words[i];
    return a;
  }

  friend RowSet operator-(RowSet a, const RowSet& b) {
    for (uint64_t i = 0; i < kBlockWords; ++i) a.words[i] &= ~b.words[i];
    return a;
  }
};

// The set bits among `count` bits from `first` on. An absent bitmap gives the first `count` rows.
[[gnu::noinline]] inline RowSet read_row_set(tamis_bits bits, uint64_t first, uint64_t count) {
  RowSet rows{};
  if (count == kBlockRows && bits.data == nullptr) {
    std::memset(&rows, 0xFF, sizeof rows);
    return rows;
  }
  if (count == kBlockRows && (bits.offset + first) % 8 == 0)
    return load<RowSet>(bits.data + (bits.offset + first) / 8);
  TAMIS_ROLLED
  for (uint64_t row = 0; row < count; row += 64) {
    const uint64_t bit_count = std::min<uint64_t>(64, count - row);
    rows.words[row / 64] = bits.data == nullptr
                               ? make_low_mask(bit_count)
                               : read_bits(advance_bitmap(bits, first + row), bit_count);
  }
  return rows;
}

// The part of `rows` whose bits are set.
[[gnu::noinline]] inline RowSet intersect_rows(const RowSet& rows, tamis_bits bits, uint64_t first,
                                               uint64_t count) {
  return bits.data == nullptr ? rows : rows & read_row_set(bits, first, count);
}

struct Block {
  uint64_t first_row;  // In the batch.
  uint64_t row_count;
  RowSet selected;
  bool is_dense;  // Whether `selected` is all of pad_row_count(row_count) rows.
  // If a cache has selected one row for each key, their count, and otherwise 0.
  uint32_t known_key_count = 0;

  uint64_t get_padded_count() const { return pad_row_count(row_count); }
};

[[gnu::noinline]] inline Block make_block(const tamis_mask& mask, uint64_t first_row,
                                          uint64_t length) {
  const uint64_t count = std::min(kBlockRows, length - first_row);
  const RowSet rows = read_row_set(mask.bits, first_row, count);
  return {first_row, count, intersect_rows(rows, mask.validity, first_row, count),
          mask.bits.data == nullptr && mask.validity.data == nullptr && count % kRowMultiple == 0};
}

}  // namespace tamis::key_table
