// Compresses or expands the rows of one vector, by their bits of the mask.
#ifndef TAMIS_COMPRESS_PERMUTE_INL_H
#define TAMIS_COMPRESS_PERMUTE_INL_H

#include <concepts>
#include <cstring>

#include "kernels/compress/arguments.h"
#include "kernels/compress/shuffle_table.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(compress)

// The vector in which a Permuter holds rows of kWidth bytes.
template <class Permuter, size_t kWidth>
using RowVector = Permuter::template Rows<kWidth>;

template <class Permuter, size_t kWidth>
constexpr size_t kRowsPerVector = sizeof(RowVector<Permuter, kWidth>) / kWidth;

// permute_rows<kWidth, kExpand>(rows, bits) compresses the rows, leaving unspecified values after
// them, or expands them, with zeros between. A vector of one row needs no permutation.
template <class T, size_t kWidth>
concept PermutesWidth =
    kRowsPerVector<T, kWidth> == 1 || requires(RowVector<T, kWidth> rows, uint64_t bits) {
      { T::template permute_rows<kWidth, false>(rows, bits) } -> std::same_as<decltype(rows)>;
      { T::template permute_rows<kWidth, true>(rows, bits) } -> std::same_as<decltype(rows)>;
    };

template <class T>
concept RowPermuter = PermutesWidth<T, 1> && PermutesWidth<T, 2> && PermutesWidth<T, 4> &&
                      PermutesWidth<T, 8> && PermutesWidth<T, 16>;

// Splits a mask word into fields of kRows bits, which must all be read, in order.
template <size_t kRows>
class MaskReader {
 public:
  TAMIS_INLINE explicit MaskReader(const uint8_t* word, size_t first_row = 0)
      : bytes_(word + first_row / 8), word_(load<uint64_t>(word) >> first_row) {}

  TAMIS_INLINE uint64_t read_field(size_t row) {
    if constexpr (kRows == 1) return word_ >> row & 1;
#ifdef TAMIS_X86
    if constexpr (kRows == 8) {
      // These loops are limited by loads, and x86 can address both low bytes of a register.
      if (row % 16 == 0 && row != 0) word_ = hide_value(word_ >> 16);
      return word_ >> row % 16 & 0xFF;
    }
#endif
    uint64_t bits = 0;
    std::memcpy(&bits, bytes_ + row / 8, (kRows + 7) / 8);
    return bits >> row % 8 & make_low_mask(kRows);
  }

 private:
  const uint8_t* bytes_;
  uint64_t word_;
};

template <size_t kRows>
TAMIS_INLINE uint64_t popcount_field(uint64_t bits) {
  if constexpr (kRows == 1) return bits;
  return kRows <= 8 ? popcount_byte(bits) : popcount(bits);
}

// A RowPermuter for 16-byte vectors, by a table of byte shuffles. Two rows are not worth a shuffle.
struct ShufflePermuter {
  template <size_t kWidth>
  using Rows = Vector<uint8_t, kWidth == 1 || kWidth == 8 ? 8 : 16>;

  template <size_t kWidth, bool kExpand>
  TAMIS_INLINE static Rows<kWidth> permute_rows(Rows<kWidth> rows, uint64_t bits) {
    const int8_t* indices = kShuffleTable<sizeof rows / kWidth, kWidth, kExpand>[bits].data();
    if constexpr (sizeof rows == 16) {
      return shuffle(rows, load_vector<U8x16>(indices));
    } else {
      const auto wide = __builtin_shufflevector(rows, rows, 0, 1, 2, 3, 4, 5, 6, 7, -1, -1, -1, -1,
                                                -1, -1, -1, -1);
      const auto shuffled = shuffle(wide, as<U8x16>(Vector<uint64_t, 2>{load<uint64_t>(indices)}));
      return __builtin_shufflevector(shuffled, shuffled, 0, 1, 2, 3, 4, 5, 6, 7);
    }
  }
};

TAMIS_END_ISA
#endif  // TAMIS_COMPRESS_PERMUTE_INL_H
