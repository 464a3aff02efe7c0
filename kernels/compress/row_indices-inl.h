// Converts a mask to runs, or to row indices: directly if a block is dense, or else by widening its
// selection vector.
#ifndef TAMIS_COMPRESS_ROW_INDICES_INL_H
#define TAMIS_COMPRESS_ROW_INDICES_INL_H

#include <algorithm>

#include "kernels/compress/arguments.h"
#include "kernels/compress/block-inl.h"
#include "kernels/compress/permute-inl.h"
#include "kernels/compress/selection-inl.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(compress)

template <class Index>
TAMIS_INLINE void widen_vector(const uint16_t* rows, Index base, uint8_t* out) {
  store_vector(out, load_widened<Index, uint16_t>(rows) + base);
}

template <class Index>
TAMIS_INLINE void widen_selection(const SelectionVector& selection, uint64_t count,
                                  uint64_t capacity, Index base, uint8_t* out) {
  constexpr size_t kLanes = kBytes / sizeof(Index);
  const uint64_t vector_end = capacity >= count + 2 * kLanes ? count : count - count % (2 * kLanes);
  uint64_t i = 0;
  TAMIS_ROLLED
  for (; i < vector_end; i += 2 * kLanes) {
    widen_vector(selection.indices + i, base, out + i * sizeof(Index));
    widen_vector(selection.indices + i + kLanes, base, out + (i + kLanes) * sizeof(Index));
  }
  TAMIS_ROLLED
  for (; i < count; ++i) store(out, i, static_cast<Index>(base + selection.indices[i]));
}

// Converts the words of `nonzero_word_mask`, and clears their bits, while 64 more indices fit in
// `capacity`. Returns the number of indices.
template <RowPermuter Permuter, class Index>
uint64_t write_dense_indices(const uint8_t* masks, uint64_t& nonzero_word_mask, uint64_t capacity,
                             uint64_t base, uint8_t* out) {
  uint64_t count = 0;
  uint64_t remaining = nonzero_word_mask;
  if (sizeof(Index) == 2 && has_few_zero_words(remaining) && capacity >= 64) {
    uint64_t i = 0;
    TAMIS_ROLLED
    do {
      count += write_word_indices<Permuter>(masks + 8 * i, static_cast<Index>(base + 64 * i),
                                            out + count * sizeof(Index));
    } while (++i < kBlockWords && hide_value(count) <= capacity - 64);
    nonzero_word_mask &= ~make_low_mask(i);
    return count;
  }
  TAMIS_ROLLED
  for (; remaining != 0 && count + 64 <= capacity; remaining &= remaining - 1) {
    const uint64_t i = count_trailing_zeros(remaining);
    count += write_word_indices<Permuter>(masks + 8 * i, static_cast<Index>(base + 64 * i),
                                          out + count * sizeof(Index));
  }
  nonzero_word_mask = remaining;
  return count;
}

template <RowPermuter Permuter>
void write_row_indices(uint64_t base, const CompressArguments& arguments) {
  SelectionVector selection;
  uint64_t written_count = 0;
  TAMIS_ROLLED
  for (uint64_t row = 0; written_count < arguments.selected_count;
       row += get_block_row_count(arguments.length - row)) {
    const Block masks(arguments.mask, row, arguments.length - row);
    uint64_t nonzero_word_mask = masks.compute_nonzero_word_mask();
    if (nonzero_word_mask == 0) continue;
    const uint64_t sampled_count = masks.sample_words(nonzero_word_mask).selected_count;
    // A selection vector is as fast for 64-bit indices, and with 16-byte vectors.
    if constexpr (kBytes >= 32) {
      if (arguments.width <= 4 && sampled_count > kMaxScannedSample) {
        const auto write_indices = arguments.width == 2 ? write_dense_indices<Permuter, uint16_t>
                                                        : write_dense_indices<Permuter, uint32_t>;
        written_count +=
            write_indices(masks.data(), nonzero_word_mask, arguments.selected_count - written_count,
                          base + row, arguments.out + written_count * arguments.width);
        if (nonzero_word_mask == 0) continue;
      }
    }
    const uint64_t count =
        select_rows<Permuter>(masks, nonzero_word_mask, sampled_count, selection);
    const uint64_t capacity = arguments.selected_count - written_count;
    uint8_t* out = arguments.out + written_count * arguments.width;
    if (arguments.width == 2) {
      widen_selection(selection, count, capacity, static_cast<uint16_t>(base + row), out);
    } else if (arguments.width == 4) {
      widen_selection(selection, count, capacity, static_cast<uint32_t>(base + row), out);
    } else {
      widen_selection(selection, count, capacity, base + row, out);
    }
    written_count += count;
  }
}

template <RowPermuter Permuter>
RunsResult write_runs(const tamis_mask& mask, uint64_t length, uint64_t base, tamis_range* out,
                      uint64_t capacity) {
  SelectionVector edges;
  RunsResult result{0, 0};
  uint64_t last_end = kAllSet;
  TAMIS_ROLLED
  for (uint64_t row = 0; row < length; row += get_block_row_count(length - row)) {
    const Block masks(mask, row, length - row);
    const uint64_t nonzero_word_mask = masks.compute_nonzero_word_mask();
    if (nonzero_word_mask == 0) continue;
    const uint64_t edge_count =
        select_runs<Permuter>(masks, masks.sample_words(nonzero_word_mask), edges);
    uint64_t i = 0;
    if (row + edges.indices[0] == last_end) {  // The last run continues.
      store<uint64_t>(out, 2 * result.run_count - 1, base + row + edges.indices[1]);
      result.row_count += edges.indices[1];
      i = 2;
    }
    const uint64_t end = i + 2 * std::min((edge_count - i) / 2, capacity - result.run_count);
    TAMIS_ROLLED
    for (; i < end; i += 2) {
      const tamis_range run{base + row + edges.indices[i], base + row + edges.indices[i + 1]};
      store(out, result.run_count++, run);
      result.row_count += run.end - run.begin;
    }
    if (end < edge_count) break;
    last_end = row + edges.indices[edge_count - 1];
  }
  return result;
}

TAMIS_END_ISA
#endif  // TAMIS_COMPRESS_ROW_INDICES_INL_H
