// Adds integers whose ids form runs. Adding each to memory would wait for the previous row's store,
// so a run's total is instead the difference of two prefix sums.
#ifndef TAMIS_GROUPED_SUM_SORTED_INL_H
#define TAMIS_GROUPED_SUM_SORTED_INL_H

#include <utility>

#include "kernels/grouped_sum/scatter-inl.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(grouped_sum)

// Repeats the last lane.
template <size_t... kLane>
TAMIS_INLINE U32Vector shift_lanes_down(U32Vector lanes, std::index_sequence<kLane...>) {
  return __builtin_shufflevector(lanes, lanes, std::min(kLane + 1, kU32Lanes - 1)...);
}

// Sets the bit of the last row of each run in a chunk, and of the chunk.
TAMIS_INLINE uint64_t find_run_ends(const uint8_t* ids) {
  U32Vector halves[2] = {};
  TAMIS_UNROLL
  for (size_t row = 0; row < kSortedChunkRows; row += kU32Lanes) {
    const auto current = load_vector<U32Vector>(ids + 4 * row);
    const U32Vector next = row + kU32Lanes < kSortedChunkRows
                               ? load_vector<U32Vector>(ids + 4 * row + 4)
                               : shift_lanes_down(current, std::make_index_sequence<kU32Lanes>{});
    halves[row / 32] |= as<U32Vector>(current != next) & splat(1U << row % 32)
                                                             << make_lane_indices<uint32_t>();
  }
  return (sum_lanes(halves[0]) | sum_lanes(halves[1]) << 32) | uint64_t{1} << 63;
}

[[maybe_unused]] uint64_t find_repeats(const void* ids) {
  return ~find_run_ends(static_cast<const uint8_t*>(ids));
}

[[maybe_unused]] void spread_group(const void* ids, uint64_t row_count, uint32_t group,
                                   uint32_t first_slot, uint32_t* slots) {
  static_assert(kU32Lanes <= kLanes);
  TAMIS_ROLLED
  for (uint64_t row = 0; row < row_count; row += kLanes) {
    TAMIS_UNROLL
    for (uint32_t i = 0; i < kLanes; i += kU32Lanes) {
      const auto id = load_vector<U32Vector>(static_cast<const uint8_t*>(ids) + 4 * (row + i));
      store_vector(slots + row + i,
                   id == group ? make_lane_indices<uint32_t>() + (first_slot + i) : id);
    }
  }
}

TAMIS_INLINE CellVector sum_into_cell(WordVector words, WordVector uppers) {
  const WordVector cells = pair_words<0>(words, uppers) + pair_words<1>(words, uppers);
  return kWordLanes == 2 ? extract_cell(cells, 0) : extract_cell(cells, 0) + extract_cell(cells, 1);
}

// Element kWordLanes + i is the sum of rows i, i - kWordLanes and so on. The kWordLanes elements
// from n on therefore add up to the first n rows.
struct PrefixSums {
  uint64_t words[kWordLanes + kSortedChunkRows];
  uint64_t uppers[kWordLanes + kSortedChunkRows];
};

// Returns the chunk's total.
template <bool kHasNulls, bool kStoresPrefixes>
TAMIS_INLINE CellVector sum_chunk(const uint8_t* values, uint64_t validity, WordVector sign_bits,
                                  PrefixSums& prefixes) {
  WordVector word_sum{};
  WordVector upper_sum{};
  WordVector lane_bits = (WordVector{} + 1) << make_lane_indices<uint64_t, kWordLanes>();
  TAMIS_UNROLL_BY(4)
  for (size_t row = 0; row < kSortedChunkRows; row += kWordLanes) {
    const auto words = load_vector<WordVector>(values + 8 * row);
    const WordVector mask = kHasNulls ? as<WordVector>((lane_bits & validity) != 0) : ~WordVector{};
    lane_bits <<= kWordLanes;
    word_sum += words & mask;
    upper_sum +=
        kStoresPrefixes ? compute_uppers(words, sign_bits) & mask : (words ^ sign_bits) >> 32;
    if constexpr (kStoresPrefixes) {
      store_vector(prefixes.words + kWordLanes + row, word_sum);
      store_vector(prefixes.uppers + kWordLanes + row, upper_sum);
    }
  }
  if constexpr (!kStoresPrefixes)
    upper_sum += (1 - (sign_bits >> 32)) * (kSortedChunkRows / kWordLanes);
  return sum_into_cell(word_sum, upper_sum);
}

[[maybe_unused]] void add_sorted(const Scatter& shared_scatter, const uint64_t* validity) {
  const Scatter scatter = shared_scatter;  // A copy, which no store to a record can alias.
  const WordVector sign_bits = WordVector{} + scatter.sign_bit;
  alignas(kCacheLine) PrefixSums prefixes;
  store_vector(prefixes.words, WordVector{});
  store_vector(prefixes.uppers, WordVector{});
  TAMIS_ROLLED
  for (uint64_t first = 0; first < scatter.row_count; first += kSortedChunkRows) {
    const uint8_t* ids = static_cast<const uint8_t*>(scatter.slots) + 4 * first;
    const uint8_t* values = static_cast<const uint8_t*>(scatter.values) + 8 * first;
    TAMIS_UNROLL
    for (uint64_t row = 0; row < kSortedChunkRows; row += 2 * kLanes)
      scatter.next_ids.prefetch_row(first + row);
    uint64_t valid_rows = validity != nullptr ? validity[first / 64] : kAllSet;
    uint64_t run_ends = find_run_ends(ids);
    if (valid_rows != kAllSet) {
      sum_chunk<true, true>(values, valid_rows, sign_bits, prefixes);
    } else if (run_ends << 1 != 0) {
      sum_chunk<false, true>(values, valid_rows, sign_bits, prefixes);
    } else {
      uint8_t* record = scatter.get_record(load<uint32_t>(ids));
      add_to_memory(record, sum_chunk<false, false>(values, valid_rows, sign_bits, prefixes));
      if (scatter.count_offset != 0) add_to(record + scatter.count_offset, 0, kSortedChunkRows);
      continue;
    }
    CellVector previous{};
    TAMIS_ROLLED
    for (; run_ends != 0; run_ends &= run_ends - 1) {
      const uint64_t last = count_trailing_zeros(run_ends);
      const uint64_t run_rows = valid_rows & (run_ends ^ (run_ends - 1));
      valid_rows ^= run_rows;
      const CellVector prefix = sum_into_cell(load_vector<WordVector>(prefixes.words + last + 1),
                                              load_vector<WordVector>(prefixes.uppers + last + 1));
      // A run without a valid row may have any id, and adds zeros to slot 0.
      uint8_t* record = scatter.get_record(select(run_rows != 0, load<uint32_t>(ids, last), 0U));
      add_to_memory(record, prefix - previous);
      if (scatter.count_offset != 0) add_to(record + scatter.count_offset, 0, popcount(run_rows));
      previous = prefix;
    }
  }
}

TAMIS_END_ISA
#endif  // TAMIS_GROUPED_SUM_SORTED_INL_H
