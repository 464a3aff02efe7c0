// Expands fixed-width values, from the last block to the first, so that the output may be the
// input. Each method consumes the values that end at byte `offset`, and returns the offset of their
// start.
#ifndef TAMIS_COMPRESS_EXPAND_INL_H
#define TAMIS_COMPRESS_EXPAND_INL_H

#include <cstring>

#include "kernels/compress/arguments.h"
#include "kernels/compress/block-inl.h"
#include "kernels/compress/gather.h"
#include "kernels/compress/permute-inl.h"
#include "kernels/compress/selection-inl.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(compress)

template <RowPermuter Permuter, size_t kWidth>
[[gnu::noinline]] uint64_t expand_dense(const uint8_t* values, uint64_t offset,
                                        const CompressArguments& arguments, const Block& masks,
                                        uint8_t* out) {
  constexpr size_t kRows = kRowsPerVector<Permuter, kWidth>;
  alignas(kCacheLine) uint8_t scratch[64 * kWidth + kBytes];
  const uint64_t values_size = arguments.selected_count * kWidth;
  const bool is_in_place = values == arguments.out;
  const uint8_t* words = masks.data();
  TAMIS_ROLLED
  for (uint64_t remaining = masks.word_count(); remaining != 0; --remaining) {
    const uint64_t i = remaining - 1;
    const uint64_t size = popcount(load<uint64_t>(words, i)) * kWidth;
    uint8_t* to = out + 64 * i * kWidth;
    // A load would pass the end of the input, or a store would overwrite unread input.
    const bool needs_scratch =
        offset + kBytes > values_size || (is_in_place && values + offset > to);
    offset -= size;
    const uint8_t* from = values + offset;
    if (needs_scratch) [[unlikely]] {
      from = static_cast<const uint8_t*>(std::memcpy(scratch, from, size));
    }
    uint64_t consumed_count = 0;
    MaskReader<kRows> reader(words + 8 * i);
    TAMIS_UNROLL
    for (size_t row = 0; row < 64; row += kRows) {
      const uint64_t bits = reader.read_field(row);
      const auto vector = load_vector<RowVector<Permuter, kWidth>>(from + consumed_count * kWidth);
      store_vector(to + row * kWidth, Permuter::template permute_rows<kWidth, true>(vector, bits));
      consumed_count += popcount_field<kRows>(bits);
    }
  }
  return offset;
}

TAMIS_INLINE uint64_t expand_by_runs(const uint8_t* values, uint64_t offset, uint64_t width,
                                     const SelectionVector& runs, uint64_t edge_count,
                                     uint64_t row_count, bool overlaps, uint8_t* out) {
  uint64_t gap_end = row_count * width;
  // One memset of the whole block is faster than many short ones, but would erase overlapping
  // input.
  const bool clears_each_gap = overlaps || (width > 2 && gap_end >= 768 * edge_count);
  if (!clears_each_gap) std::memset(out, 0, gap_end);
  TAMIS_ROLLED
  for (uint64_t i = edge_count; i > 0; i -= 2) {
    const uint64_t begin = runs.indices[i - 2] * width;
    const uint64_t end = runs.indices[i - 1] * width;
    if (clears_each_gap) std::memset(out + end, 0, gap_end - end);
    offset -= end - begin;
    std::memmove(out + begin, values + offset, end - begin);
    gap_end = begin;
  }
  if (clears_each_gap) std::memset(out, 0, gap_end);
  return offset;
}

// The dense method for one width. The default is never selected.
struct DenseExpander {
  uint64_t min_selected = kBlockRows;  // Per 16 words, from which it beats a selection vector.
  uint64_t (*expand)(const uint8_t* values, uint64_t offset, const CompressArguments& arguments,
                     const Block& masks, uint8_t* out) = nullptr;
};

template <RowPermuter Permuter, size_t kWidth>
consteval DenseExpander make_dense_expander() {
  constexpr uint64_t kRows = kRowsPerVector<Permuter, kWidth>;
  if constexpr (kRows >= 4)
    return {(kWidth <= 2 ? 1536 : 4096) / (kRows * kRows), expand_dense<Permuter, kWidth>};
  return {};
}

// Indexed by log2(width).
template <RowPermuter Permuter>
constexpr DenseExpander kDenseExpanders[] = {
    make_dense_expander<Permuter, 1>(), make_dense_expander<Permuter, 2>(),
    make_dense_expander<Permuter, 4>(), make_dense_expander<Permuter, 8>(),
    make_dense_expander<Permuter, 16>()};

template <RowPermuter Permuter>
void expand_values(const uint8_t* values, const CompressArguments& arguments) {
  const uint64_t width = arguments.width;
  const DenseExpander dense = is_vector_width(width)
                                  ? kDenseExpanders<Permuter>[count_trailing_zeros(width)]
                                  : DenseExpander{};
  SelectionVector selection;
  uint64_t offset = arguments.selected_count * width;
  TAMIS_ROLLED
  for (uint64_t end = arguments.length; end > 0;) {
    const uint64_t row = end % 64 != 0 ? end - end % 64 : (end - 1) / kBlockRows * kBlockRows;
    const Block masks(arguments.mask.bits, row, end - row);
    end = row;
    uint8_t* out = arguments.out + row * width;
    const uint64_t nonzero_word_mask = masks.compute_nonzero_word_mask();
    if (nonzero_word_mask == 0) {
      std::memset(out, 0, masks.row_count() * width);
      continue;
    }
    const BlockSample sample = masks.sample_words(nonzero_word_mask);
    const bool overlaps = values == arguments.out && offset > row * width;
    const bool is_dense =
        masks.row_count() >= 64 && 4 * sample.selected_count * popcount(nonzero_word_mask) >=
                                       dense.min_selected * masks.word_count();
    uint64_t edge_count =
        select_long_runs<Permuter>(masks, sample, masks.word_count() * 3 / 4, width, selection);
    if (edge_count == 0 && overlaps && !is_dense)
      edge_count = select_runs<Permuter>(masks, sample, selection);
    if (edge_count != 0) {
      offset = expand_by_runs(values, offset, width, selection, edge_count, masks.row_count(),
                              overlaps, out);
    } else if (is_dense) {
      offset = dense.expand(values, offset, arguments, masks, out);
    } else {
      const uint64_t count =
          select_rows<Permuter>(masks, nonzero_word_mask, sample.selected_count, selection);
      offset -= count * width;
      std::memset(out, 0, masks.row_count() * width);
      scatter_rows(values + offset, width, selection.indices, count, out);
    }
  }
}

TAMIS_END_ISA
#endif  // TAMIS_COMPRESS_EXPAND_INL_H
