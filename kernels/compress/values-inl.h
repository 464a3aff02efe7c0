// Compresses fixed-width values. Each block is copied by runs, by vectors, by a bit scan or through
// a selection vector.
#ifndef TAMIS_COMPRESS_VALUES_INL_H
#define TAMIS_COMPRESS_VALUES_INL_H

#include <algorithm>
#include <concepts>
#include <cstring>

#include "kernels/compress/arguments.h"
#include "kernels/compress/block-inl.h"
#include "kernels/compress/cursors.h"
#include "kernels/compress/gather.h"
#include "kernels/compress/mask.h"
#include "kernels/compress/permute-inl.h"
#include "kernels/compress/selection-inl.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(compress)

// compress_rows<kWidth>(rows, mask_word, out) compresses 64 rows, in a time that does not depend on
// the mask, and returns the end of the output. It may overrun that within a capacity of 64 rows,
// but never onto an unread row. It beats the other methods from about kMinSelected rows per word.
template <class T>
concept DenseCompressor = requires(const uint8_t* rows, uint8_t* out) {
  { T::template kMinSelected<1> } -> std::convertible_to<uint64_t>;
  { T::template compress_rows<1>(rows, rows, out) } -> std::same_as<uint8_t*>;
};

template <RowPermuter Permuter>
struct PermutingCompressor {
  static consteval uint64_t get_min_selected(size_t width, size_t rows_per_vector) {
    if (rows_per_vector >= 32) return 0;  // At two vectors per word, no other method is faster.
    if (rows_per_vector == 16) return 2;
    return rows_per_vector == 8 ? 2 + width / 2 : std::min<uint64_t>(96 / rows_per_vector, 44);
  }

  template <size_t kWidth>
  static constexpr uint64_t kMinSelected =
      get_min_selected(kWidth, kRowsPerVector<Permuter, kWidth>);

  template <size_t kWidth>
  TAMIS_INLINE static uint8_t* compress_rows(const uint8_t* rows, const uint8_t* mask_word,
                                             uint8_t* out) {
    constexpr size_t kRows = kRowsPerVector<Permuter, kWidth>;
    constexpr size_t kUnrolledRows = std::min<size_t>(64, 16 * kRows);
    uint64_t selected_count = 0;  // Not a pointer: a scaled addition takes two cycles on AMD.
    TAMIS_ROLLED
    for (size_t first = 0; first < 64; first += kUnrolledRows) {
      MaskReader<kRows> reader(mask_word, first);
      TAMIS_UNROLL
      for (size_t row = 0; row < kUnrolledRows; row += kRows) {
        const uint64_t bits = reader.read_field(row);
        const auto vector = load_vector<RowVector<Permuter, kWidth>>(rows + (first + row) * kWidth);
        if constexpr (kRows == 1) {
          store_vector(out + selected_count * kWidth, vector);
        } else {
          store_vector(out + selected_count * kWidth,
                       Permuter::template permute_rows<kWidth, false>(vector, bits));
        }
        selected_count += popcount_field<kRows>(bits);
      }
    }
    return out + selected_count * kWidth;
  }
};

// Compresses the words of `nonzero_word_mask`, and clears their bits, until the overrun of one
// would pass `end`. Returns the end of the output.
using CompressWords = uint8_t* (*)(const uint8_t* rows, const uint8_t* masks,
                                   uint64_t& nonzero_word_mask, uint8_t* out, const uint8_t* end);

template <DenseCompressor Dense, size_t kWidth>
uint8_t* compress_dense(const uint8_t* rows, const uint8_t* masks, uint64_t& nonzero_word_mask,
                        uint8_t* out, const uint8_t* end) {
  uint64_t remaining = nonzero_word_mask;
  if constexpr (kBytes >= 32 && kWidth * 16 <= kBytes) {
    constexpr uint64_t kWords = kBytes == 64 ? 4 / kWidth : 1;  // Per iteration.
    constexpr ptrdiff_t kMaxBytes = kWords * 64 * kWidth;
    if (has_few_zero_words(remaining) && end - out >= kMaxBytes) {
      const uint8_t* limit = end - kMaxBytes;
      uint64_t offset = 0;  // In bytes of the mask.
      TAMIS_ROLLED
      while (offset < 8 * kBlockWords && out <= limit) {
        TAMIS_UNROLL
        for (uint64_t i = 0; i < 8 * kWords; i += 8)
          out = Dense::template compress_rows<kWidth>(rows + 8 * (offset + i) * kWidth,
                                                      masks + offset + i, out);
        offset = hide_value(offset + 8 * kWords);
      }
      remaining &= ~make_low_mask(offset / 8);
    }
  }
  TAMIS_ROLLED
  for (; remaining != 0 && end - out >= static_cast<ptrdiff_t>(64 * kWidth);
       remaining &= remaining - 1) {
    const uint64_t i = count_trailing_zeros(remaining);
    out = Dense::template compress_rows<kWidth>(rows + 64 * i * kWidth, masks + 8 * i, out);
  }
  nonzero_word_mask = remaining;
  return out;
}

// Copies kUnrollFactor rows per iteration, even if fewer remain, so that most words need only one.
template <size_t kWidth, size_t kUnrollFactor>
uint8_t* compress_by_scan(const uint8_t* rows, const uint8_t* masks, uint64_t& nonzero_word_mask,
                          uint8_t* out, const uint8_t* end) {
  uint64_t remaining = nonzero_word_mask;
  TAMIS_ROLLED
  for (; remaining != 0; remaining &= remaining - 1) {
    const uint8_t* from = rows + 64 * count_trailing_zeros(remaining) * kWidth;
    auto word = load<uint64_t>(masks, count_trailing_zeros(remaining));
    uint8_t* next = out + popcount(word) * kWidth;
    if (end - next < static_cast<ptrdiff_t>(kUnrollFactor * kWidth)) break;
    TAMIS_ROLLED
    do {
      TAMIS_UNROLL
      for (size_t i = 0; i < kUnrollFactor; ++i, word &= word - 1)
        std::memmove(out + i * kWidth,
                     from + count_trailing_zeros(word | uint64_t{1} << 63) * kWidth, kWidth);
      out += kUnrollFactor * kWidth;
    } while (word != 0);
    out = next;
  }
  nonzero_word_mask = remaining;
  return out;
}

// The methods for one width.
struct CompressMethods {
  uint64_t min_dense_sample;  // Of BlockSample::selected_count.
  CompressWords dense;
  CompressWords short_scan = nullptr;
  CompressWords long_scan = nullptr;

  // Returns nullptr if a selection vector is faster. Tuned on Zen 3: the long scan suits up to 9
  // rows per word, and the short one a block with many zero words.
  TAMIS_INLINE CompressWords select_method(uint64_t sampled_count, uint64_t nonzero_word_count,
                                           uint64_t column_bytes) const {
    if (sampled_count >= min_dense_sample) return dense;
    // In place, a scan could overrun onto unread rows of a full word that has barely moved. Such a
    // word is the block's first, or follows only nearly full ones, and the sample includes the
    // first.
    if (sampled_count > 4 * 9) return nullptr;
    if (nonzero_word_count >= 54 || sampled_count > 12) return long_scan;
    // In a column that exceeds the inner caches, a selection vector overlaps more of the misses.
    return column_bytes <= uint64_t{2} << 20 ? short_scan : nullptr;
  }
};

// Scans are large and need BMI, and AVX-512's dense method wins early, so only AVX2 has them.
template <DenseCompressor Dense, size_t kWidth>
consteval CompressMethods make_compress_methods() {
  CompressMethods methods{4 * Dense::template kMinSelected<kWidth>, compress_dense<Dense, kWidth>};
  if constexpr (kBytes == 32) {
    methods.short_scan = compress_by_scan<kWidth, 3>;
    methods.long_scan = methods.dense;  // As fast, for narrow rows.
    if constexpr (kWidth >= 4) methods.long_scan = compress_by_scan<kWidth, 8>;
  }
  return methods;
}

// Indexed by log2(width).
template <DenseCompressor Dense>
constexpr CompressMethods kCompressMethods[] = {
    make_compress_methods<Dense, 1>(), make_compress_methods<Dense, 2>(),
    make_compress_methods<Dense, 4>(), make_compress_methods<Dense, 8>(),
    make_compress_methods<Dense, 16>()};

// A copy may overrun its run within the first `readable_bytes` of `rows`.
template <class Cursor>
TAMIS_INLINE uint8_t* compress_by_runs(const uint8_t* rows, uint64_t readable_bytes, uint64_t width,
                                       Cursor runs, uint64_t typical_size, uint8_t* out,
                                       const uint8_t* end) {
  TAMIS_ROLLED
  while (runs.has_next()) {
    const tamis_range run = runs.next();
    const uint64_t begin = run.begin * width;
    const uint64_t size = run.end * width - begin;
    if (begin + size + kOverrunBytes <= readable_bytes &&
        size + kOverrunBytes <= static_cast<uint64_t>(end - out)) [[likely]] {
      copy_with_overrun(out, rows + begin, size, typical_size);
    } else {
      copy_within_capacity(out, rows + begin, size,
                           std::min<uint64_t>(std::max(readable_bytes, begin) - begin,
                                              static_cast<uint64_t>(end - out)));
    }
    out += size;
  }
  return out;
}

template <RowPermuter>
void copy_ranges(const uint8_t* values, uint64_t width, const tamis_selection& selection,
                 uint8_t* out) {
  // Twice the mean size covers most ranges.
  const uint64_t typical_size = 2 * selection.mean_range_length * width;
  compress_by_runs(values, selection.length * width, width, RangeCursor(selection),
                   typical_size <= kOverrunBytes ? typical_size : 0, out,
                   out + selection.count * width);
}

// Whether the rows just after the block at `row` select enough to overwrite any overrun of the
// block's output. They are prefetched for the next block.
TAMIS_INLINE bool is_overrun_overwritten(const CompressArguments& arguments, uint64_t row) {
  constexpr uint64_t kProbedRows = 640;
  if (arguments.length - row < kBlockRows + kProbedRows) return false;
  const tamis_mask next = advance_mask(arguments.mask, row + kBlockRows);
  const uintptr_t address = reinterpret_cast<uintptr_t>(next.bits.data) + next.bits.offset / 8;
  TAMIS_UNROLL
  for (uint64_t i = 0; i < kBlockRows / 8; i += kCacheLine) prefetch(address + i);
  return count_selected(next, kProbedRows) >= kOverrunBytes;
}

template <RowPermuter Permuter, DenseCompressor Dense = PermutingCompressor<Permuter>>
uint8_t* compress_values(const uint8_t* values, const CompressArguments& arguments) {
  const uint64_t width = arguments.width;
  uint8_t* out = arguments.out;
  bool is_counted = arguments.selected_count != kUncounted;
  const uint8_t* end = out + (is_counted ? arguments.selected_count : arguments.length) * width;
  SelectionVector selection;
  TAMIS_ROLLED
  for (uint64_t row = 0; out < end && row < arguments.length;
       row += get_block_row_count(arguments.length - row)) {
    if (!is_counted && !is_overrun_overwritten(arguments, row)) {
      is_counted = true;
      end = out + count_selected(advance_mask(arguments.mask, row), arguments.length - row) * width;
    }
    const Block masks(arguments.mask, row, arguments.length - row);
    uint64_t nonzero_word_mask = masks.compute_nonzero_word_mask();
    if (nonzero_word_mask == 0) continue;
    const CompressMethods* methods = is_vector_width(width) && masks.row_count() >= 64
                                         ? &kCompressMethods<Dense>[count_trailing_zeros(width)]
                                         : nullptr;
    const bool is_always_dense =
        kBytes == 64 && methods != nullptr && methods->min_dense_sample == 0;
    const BlockSample sample =
        is_always_dense ? BlockSample{} : masks.sample_words(nonzero_word_mask);
    const uint8_t* rows = values + row * width;
    const CompressWords compress_words =
        methods == nullptr
            ? nullptr
            : methods->select_method(sample.selected_count, popcount(nonzero_word_mask),
                                     arguments.length * width);
    if (const uint64_t edge_count = select_long_runs<Permuter>(
            masks, sample, popcount(nonzero_word_mask), width, selection)) {
      // In place, an overrun could overwrite unread rows.
      const uint64_t readable_bytes =
          values == arguments.out ? 0 : (arguments.length - row) * width;
      out = compress_by_runs(rows, readable_bytes, width, EdgeCursor(selection.indices, edge_count),
                             0, out, end);
    } else if (compress_words != nullptr) {
      out = compress_words(rows, masks.data(), nonzero_word_mask, out, end);
      if (nonzero_word_mask == 0) continue;
      // The last rows go through a scratch buffer, so that the output needs no padding.
      auto* scratch = reinterpret_cast<uint8_t*>(selection.indices);
      const uint8_t* scratch_end = compress_words(rows, masks.data(), nonzero_word_mask, scratch,
                                                  scratch + sizeof selection.indices);
      const auto size = static_cast<uint64_t>(scratch_end - scratch);
      std::memcpy(out, scratch, size);
      out += size;
    } else {
      const uint64_t count =
          select_rows<Permuter>(masks, nonzero_word_mask, sample.selected_count, selection);
      gather_rows(rows, width, selection.indices, count, out);
      out += count * width;
    }
  }
  return out;
}

TAMIS_END_ISA
#endif  // TAMIS_COMPRESS_VALUES_INL_H
