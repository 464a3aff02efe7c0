// Converts a block to a selection vector, of its rows or of its runs, with no branch that depends
// on a single row. The consumer is one flat loop, which mispredicts once per block, not once per
// word.
#ifndef TAMIS_COMPRESS_SELECTION_INL_H
#define TAMIS_COMPRESS_SELECTION_INL_H

#include <algorithm>
#include <cstring>

#include "kernels/compress/block-inl.h"
#include "kernels/compress/gather.h"
#include "kernels/compress/permute-inl.h"
#include "kernels/compress/shuffle_table.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(compress)

struct SelectionVector {
  alignas(kCacheLine) uint16_t indices[kBlockRows + 64];  // Padded for the overrun of one word.
};

// Scans kUnrollFactor set bits per iteration, so that most words need only one.
template <int kUnrollFactor>
TAMIS_INLINE uint16_t* select_by_scan(const uint8_t* mask, uint64_t first_row, uint16_t* out) {
  auto word = load<uint64_t>(mask);
  uint16_t* end = out + popcount(word);
  TAMIS_ROLLED
  do {
    TAMIS_UNROLL
    for (int i = 0; i < kUnrollFactor; ++i, word &= word - 1) {
      *out++ = static_cast<uint16_t>(first_row + count_trailing_zeros(word | uint64_t{1} << 63));
    }
  } while (out < end);
  return end;
}

// Writes the indices of a word's selected rows, and returns their count. `out` needs capacity
// for 64.
template <RowPermuter Permuter, class Index>
TAMIS_INLINE uint64_t write_word_indices(const uint8_t* word, Index first_row, uint8_t* out) {
  constexpr size_t kRows = std::max<size_t>(8, kRowsPerVector<Permuter, sizeof(Index)>);
  using Indices = Vector<Index, kRows>;
  MaskReader<kRows> reader(word);
  Indices base = Indices{} + first_row;
  // Without the barrier, Clang loads another constant for each vector, and GCC broadcasts one.
  const Indices stride = hide_vector(Indices{} + static_cast<Index>(kRows));
  uint64_t selected_count = 0;
  TAMIS_UNROLL
  for (size_t row = 0; row < 64; row += kRows, base += stride) {
    const uint64_t bits = reader.read_field(row);
    uint8_t* to = out + selected_count * sizeof(Index);
    if constexpr (kRows == 8) {
      store_vector(to,
                   load_widened<Index, uint8_t, 8>(kShuffleTable<8, 1, false>[bits].data()) + base);
    } else {
      const auto rows =
          as<RowVector<Permuter, sizeof(Index)>>(make_lane_indices<Index, kRows>() + base);
      store_vector(to, Permuter::template permute_rows<sizeof(Index), false>(rows, bits));
    }
    selected_count += popcount_field<kRows>(bits);
  }
  return selected_count;
}

template <RowPermuter Permuter>
TAMIS_INLINE uint16_t* select_by_vectors(const uint8_t* word, uint64_t first_row, uint16_t* out) {
  return out + write_word_indices<Permuter>(word, static_cast<uint16_t>(first_row),
                                            reinterpret_cast<uint8_t*>(out));
}

template <auto kSelectWord>
TAMIS_INLINE uint64_t select_in_words(const uint8_t* words, uint64_t nonzero_word_mask,
                                      SelectionVector& selection) {
  uint16_t* out = selection.indices;
  TAMIS_ROLLED
  for (; nonzero_word_mask != 0; nonzero_word_mask &= nonzero_word_mask - 1) {
    const uint64_t i = count_trailing_zeros(nonzero_word_mask);
    out = kSelectWord(words + 8 * i, 64 * i, out);
  }
  return static_cast<uint64_t>(out - selection.indices);
}

// Up to this many selected rows in a BlockSample, a bit scan is faster than vectors.
inline constexpr uint64_t kMaxScannedSample = 10;

// Returns the number of selected rows. `sampled_count` estimates that of four nonzero words.
template <RowPermuter Permuter>
[[gnu::noinline]] uint64_t select_rows(const Block& masks, uint64_t nonzero_word_mask,
                                       uint64_t sampled_count, SelectionVector& selection) {
  if (sampled_count <= kMaxScannedSample / 2)
    return select_in_words<select_by_scan<2>>(masks.data(), nonzero_word_mask, selection);
  if (sampled_count <= kMaxScannedSample)
    return select_in_words<select_by_scan<4>>(masks.data(), nonzero_word_mask, selection);
  return select_in_words<select_by_vectors<Permuter>>(masks.data(), nonzero_word_mask, selection);
}

// Writes the begin and the end index of each run, and returns the number of indices. Returns 0 if
// more than `max_edge_words` words contain an edge.
template <RowPermuter Permuter>
[[gnu::noinline]] uint64_t select_runs(const Block& masks, BlockSample sample,
                                       SelectionVector& runs,
                                       uint64_t max_edge_words = kBlockWords) {
  const Block edges(Block::EdgesOf{masks});
  const uint64_t nonzero_word_mask = edges.compute_nonzero_word_mask();
  if (popcount(nonzero_word_mask) > max_edge_words) return 0;
  const uint64_t count =
      select_rows<Permuter>(edges, nonzero_word_mask, sample.edge_count + 3, runs);
  runs.indices[count] = static_cast<uint16_t>(masks.row_count());
  return count + count % 2;
}

// select_runs, if rows of `width` bytes are fastest to copy by runs, and otherwise 0. Another
// method would visit `word_count` words. A run costs a mispredicted branch, and saves more with
// wider rows.
template <RowPermuter Permuter>
TAMIS_INLINE uint64_t select_long_runs(const Block& masks, BlockSample sample, uint64_t word_count,
                                       uint64_t width, SelectionVector& runs) {
  const bool has_long_runs = masks.row_count() >= 64 && sample.selected_count >= 32 &&
                             sample.edge_count <= width + 2 &&
                             sample.selected_count * width >= 32 * sample.edge_count;
  if (!has_long_runs && width <= kMaxGatherWidth) return 0;
  return select_runs<Permuter>(masks, sample, runs,
                               width <= 8 ? word_count * (4 + width) / 14 : kBlockWords);
}

// copy_with_overrun also reads and writes up to this many bytes after `size`.
inline constexpr uint64_t kOverrunBytes = 128;

// Copies a run with whole vectors. Sizes up to `typical_size`, which is at most kOverrunBytes, all
// take the same branches.
TAMIS_INLINE void copy_with_overrun(uint8_t* to, const uint8_t* from, uint64_t size,
                                    uint64_t typical_size) {
  constexpr uint64_t kHeadBytes = std::max<uint64_t>(kBytes, 32);
  uint64_t offset = 0;
  TAMIS_ROLLED
  do {
    TAMIS_UNROLL
    for (size_t i = 0; i < kHeadBytes; i += kBytes, offset += kBytes)
      store_vector(to + offset, load_vector(from + offset));
  } while (offset < typical_size);
  if (offset >= size) return;
  // An unaligned store costs several times as much.
  offset -= reinterpret_cast<uintptr_t>(to) % kBytes;
  TAMIS_ROLLED
  do {
    TAMIS_UNROLL
    for (size_t i = 0; i < kOverrunBytes; i += kBytes, offset += kBytes)
      store_vector(to + offset, load_vector(from + offset));
  } while (offset < size);
}

// Copies a run near the end of a buffer. It may overrun within `capacity` bytes of both.
TAMIS_INLINE void copy_within_capacity(uint8_t* to, const uint8_t* from, uint64_t size,
                                       uint64_t capacity) {
  if (size <= kBytes && capacity >= kBytes) {
    store_vector(to, load_vector(from));
  } else if (size != 0) {
    std::memmove(to, from, size);
  }
}

TAMIS_END_ISA
#endif  // TAMIS_COMPRESS_SELECTION_INL_H
