// Adds each row to its record, with no branch that depends on the values.
#ifndef TAMIS_GROUPED_SUM_SCATTER_INL_H
#define TAMIS_GROUPED_SUM_SCATTER_INL_H

#include <algorithm>
#include <type_traits>
#include <utility>

#include "kernels/grouped_sum/float_batch-inl.h"
#include "kernels/grouped_sum/functions.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(grouped_sum)

// Stores limit these loops, so 512-bit vectors would gain nothing.
inline constexpr size_t kWordLanes = std::min<size_t>(kU64Lanes, 4);
using WordVector = Vector<uint64_t, kWordLanes>;

// Cell::upper of the addend of each word.
template <class V>
TAMIS_INLINE V compute_uppers(V words, V sign_bits) {
  V bias = 1 - (sign_bits >> 32);
  if constexpr (sizeof(V) > 8) bias = hide_vector(bias);  // Or it is added in two parts.
  return ((words ^ sign_bits) >> 32) + bias;
}

// The cells of the even or odd words. No word crosses a 128-bit boundary.
template <size_t kParity, class V>
TAMIS_INLINE V pair_words(V words, V uppers) {
  if constexpr (sizeof(V) == 16) {
    return __builtin_shufflevector(words, uppers, kParity, 2 + kParity);
  } else {
    return __builtin_shufflevector(words, uppers, kParity, 4 + kParity, 2 + kParity, 6 + kParity);
  }
}

template <class V>
TAMIS_INLINE CellVector extract_cell(V cells, size_t index) {
  constexpr size_t kLast = sizeof(V) / 8 - 1;
  return index == 0 ? __builtin_shufflevector(cells, cells, 0, 1)
                    : __builtin_shufflevector(cells, cells, kLast - 1, kLast);
}

template <class V>
TAMIS_INLINE void add_to_memory(uint8_t* memory, V addend) {
  store_vector(memory, load_vector<V>(memory) + addend);
}

// The records of kLanes consecutive rows. Unless kIsFar, one multiplication gives two offsets.
template <bool kIsFar>
class RecordBatch {
 public:
  TAMIS_INLINE RecordBatch(const Scatter& scatter, uint64_t row)
      : scatter_(scatter), slots_(static_cast<const uint8_t*>(scatter.slots) + 4 * row) {
    TAMIS_UNROLL
    for (size_t i = 0; i < kLanes / 2; ++i)
      offset_pairs_[i] = load<uint64_t>(slots_, i) * scatter.stride;
  }

  TAMIS_INLINE uint8_t* get_record(size_t i) const {
    if constexpr (kIsFar) return scatter_.get_record(load<uint32_t>(slots_, i), i % kCopyCount);
    return scatter_.get_record(0, i % kCopyCount) +
           (offset_pairs_[i / 2] >> i % 2 * 32 & UINT32_MAX);
  }

 private:
  const Scatter& scatter_;
  const uint8_t* slots_;
  uint64_t offset_pairs_[kLanes / 2];
};

// The same for records of kStride bytes, which a load or store can index by itself.
template <size_t kStride>
class IndexedRecordBatch {
 public:
  TAMIS_INLINE IndexedRecordBatch(const Scatter& scatter, uint64_t row)
      : records_(scatter.get_record(0)) {
    TAMIS_UNROLL
    for (size_t i = 0; i < kLanes; ++i) slots_[i] = load<uint32_t>(scatter.slots, row + i);
  }

  TAMIS_INLINE uint8_t* get_record(size_t i) const { return records_ + slots_[i] * kStride; }

 private:
  uint8_t* records_;
  uint64_t slots_[kLanes];
};

template <size_t kCellCount>
class CellAdder {
 public:
  static constexpr uint64_t kTotalWidth = kCellCount * sizeof(Cell);

  TAMIS_INLINE explicit CellAdder(uint64_t sign_bit) : sign_bit_(sign_bit) {}

  TAMIS_INLINE void add_batch(const auto& batch, const uint8_t* values) const {
    TAMIS_UNROLL
    for (size_t first = 0; first < kLanes * kCellCount; first += kWordLanes) {
      auto words = load_vector<WordVector>(values + 8 * first);
      // With AVX2, one addition then takes two cells of a record.
      constexpr bool kAddsPairs = kCellCount > 1 && kWordLanes == 4;
      WordVector sign_bits{};
      TAMIS_UNROLL
      for (size_t lane = 0; lane < kWordLanes; ++lane)
        sign_bits[lane] = (first + lane + 1) % kCellCount == 0 ? sign_bit_ : 0;
      if constexpr (kAddsPairs) {
        words = swap_middle_lanes(words);
        sign_bits = swap_middle_lanes(sign_bits);
      }
      const WordVector uppers = compute_uppers(words, sign_bits);
      const WordVector cells[] = {pair_words<0>(words, uppers), pair_words<1>(words, uppers)};
      TAMIS_UNROLL
      for (size_t i = 0; i < kWordLanes; i += kAddsPairs ? 2 : 1) {
        uint8_t* cell =
            batch.get_record((first + i) / kCellCount) + (first + i) % kCellCount * sizeof(Cell);
        if constexpr (kAddsPairs) {
          add_to_memory(cell, cells[i / 2]);
        } else {
          add_to_memory(cell, extract_cell(cells[i % 2], i / 2));
        }
      }
    }
  }

  TAMIS_INLINE void add_row(uint8_t* record, const uint8_t* value) const {
    TAMIS_UNROLL
    for (size_t i = 0; i < kCellCount; ++i) {
      const auto word = load<uint64_t>(value, i);
      add_to_memory(record + i * sizeof(Cell),
                    CellVector{word, compute_uppers(word, i + 1 == kCellCount ? sign_bit_ : 0)});
    }
  }

 private:
  template <class V>
  TAMIS_INLINE static V swap_middle_lanes(V words) {
    return __builtin_shufflevector(words, words, 0, 2, 1, 3);
  }

  uint64_t sign_bit_;
};

// On AArch64, a pair of scalar registers takes a cell in fewer operations than a vector.
template <class Integer>
struct ScalarCellAdder {
  static constexpr uint64_t kTotalWidth = sizeof(Cell);

  TAMIS_INLINE static void add_batch(const auto& batch, const uint8_t* values) {
    Integer words[kLanes];
    TAMIS_UNROLL
    for (size_t i = 0; i < kLanes; ++i) words[i] = hide_value(load<Integer>(values, i));
    TAMIS_UNROLL
    for (size_t i = 0; i < kLanes; ++i) {
      uint8_t* record = hide_value(batch.get_record(i));
      const auto cell = load<Cell>(record);
      store(record, 0,
            Cell{cell.wrapped + static_cast<uint64_t>(words[i]),
                 hide_value(cell.upper + 1) + static_cast<uint64_t>(words[i] >> 32)});
    }
  }
};

class FloatAdder {
 public:
  static constexpr uint64_t kTotalWidth = sizeof(double);

  // GCC compiles an implicit constructor for the baseline.
  TAMIS_INLINE FloatAdder() {}  // NOLINT(modernize-use-equals-default)

  TAMIS_INLINE void add_batch(const auto& batch, const uint8_t* values) {
    const FloatBatch floats(values);
    TAMIS_UNROLL
    for (size_t i = 0; i < kLanes; ++i) floats.add_to_total(batch.get_record(i), i);
    negative_zeros_ |= floats.find_negative_zeros();
  }

  TAMIS_INLINE void add_row(uint8_t* record, const uint8_t* value) {
    add_to(record, 0, load<double>(value));
    has_negative_zero_ |= load<uint64_t>(value) == kNegativeZeroBits;
  }

  TAMIS_INLINE bool has_negative_zero() const {
    return has_negative_zero_ || any_set(negative_zeros_);
  }

 private:
  U64Vector negative_zeros_{};
  bool has_negative_zero_ = false;
};

template <size_t kValueWidth, bool kIsFar, class Adder>
TAMIS_INLINE void add_batch(const Scatter& scatter, uint64_t row, bool counts_rows, Adder& adder) {
  const RecordBatch<kIsFar> batch(scatter, row);
  adder.add_batch(batch, static_cast<const uint8_t*>(scatter.values) + row * kValueWidth);
  if (!counts_rows) return;
  TAMIS_UNROLL
  for (size_t i = 0; i < kLanes; ++i)
    add_to<uint64_t>(batch.get_record(i), Adder::kTotalWidth / 8, 1);
}

// For 8-byte values and records that hold only a total. Returns the number of rows added.
template <class Adder>
TAMIS_INLINE uint64_t add_indexed_batches(const Scatter& scatter, Adder&& adder) {
  using Batch = IndexedRecordBatch<std::remove_reference_t<Adder>::kTotalWidth>;
  const uint64_t row_count = scatter.row_count & -(2 * kLanes);
  TAMIS_ROLLED
  for (uint64_t row = 0; row != row_count; row += 2 * kLanes) {
    scatter.next_ids.prefetch_row(row);
    TAMIS_UNROLL
    for (uint64_t i = row; i != row + 2 * kLanes; i += kLanes)
      adder.add_batch(Batch(scatter, i), static_cast<const uint8_t*>(scatter.values) + 8 * i);
  }
  return row_count;
}

// Faster loops for the common layouts of records that are not far. Returns the number of rows
// added.
template <size_t kValueWidth, class Adder>
TAMIS_INLINE uint64_t add_near_batches(const Scatter& scatter, Adder& adder) {
  if constexpr (grouping::kIsAArch64 && kValueWidth == 8) {
    if (scatter.stride == Adder::kTotalWidth) {
      if constexpr (std::is_same_v<Adder, FloatAdder>) {
        return add_indexed_batches(scatter, adder);
      } else {
        return scatter.sign_bit != 0 ? add_indexed_batches(scatter, ScalarCellAdder<int64_t>{})
                                     : add_indexed_batches(scatter, ScalarCellAdder<uint64_t>{});
      }
    }
  }
  uint64_t row = 0;
  if (scatter.count_offset == 0) {
    // The number of instructions limits this loop.
    constexpr uint64_t kStep = 16 / kValueWidth * kLanes;
    TAMIS_ROLLED
    for (; row + kStep <= (scatter.row_count & -kLanes); row += kStep) {
      scatter.next_ids.prefetch_row(row);
      TAMIS_UNROLL
      for (uint64_t i = 0; i != kStep; i += kLanes)
        add_batch<kValueWidth, false>(scatter, row + i, false, adder);
    }
  } else if constexpr (kValueWidth == 8) {
    TAMIS_ROLLED
    for (; row < (scatter.row_count & -kLanes); row += kLanes) {
      scatter.next_ids.prefetch_row(row);
      add_batch<kValueWidth, false>(scatter, row, true, adder);
    }
  }
  return row;
}

// Returns the number of rows added, which leaves fewer than kLanes.
template <size_t kValueWidth, class Adder>
TAMIS_INLINE uint64_t add_batches(const Scatter& scatter, Adder& adder) {
  const bool counts_rows = scatter.count_offset != 0;
  const uint64_t batched_count = scatter.row_count & -kLanes;
  uint64_t row = 0;
  if constexpr (kValueWidth <= 16) {
    if (!scatter.is_far) row = add_near_batches<kValueWidth>(scatter, adder);
  }
  constexpr uint64_t kPrefetchDistance = 8 * kLanes;
  uint64_t prefetched_count = scatter.is_far ? 0 : batched_count;
  TAMIS_ROLLED
  for (; row < batched_count; row += kLanes) {
    TAMIS_ROLLED
    for (; prefetched_count < std::min(batched_count, row + kPrefetchDistance);
         prefetched_count += kLanes) {
      TAMIS_UNROLL
      for (size_t i = 0; i < kLanes; ++i) {
        const auto slot = load<uint32_t>(scatter.slots, prefetched_count + i);
        prefetch(scatter.records + slot * scatter.stride);
      }
    }
    scatter.next_ids.prefetch_row(row);
    add_batch<kValueWidth, true>(scatter, row, counts_rows, adder);
  }
  return row;
}

// `scatter` is a copy, which no store to a record can alias.
template <size_t kValueWidth, bool kUsesBatches, class Adder>
TAMIS_INLINE void scatter_with(const Scatter scatter, Adder& adder) {
  uint64_t row = 0;
  if constexpr (kUsesBatches) row = add_batches<kValueWidth>(scatter, adder);
  TAMIS_ROLLED
  for (; row < scatter.row_count; ++row) {
    uint8_t* record = scatter.get_record(load<uint32_t>(scatter.slots, row));
    adder.add_row(record, static_cast<const uint8_t*>(scatter.values) + row * kValueWidth);
    if (scatter.count_offset != 0) add_to<uint64_t>(record, Adder::kTotalWidth / 8, 1);
  }
}

template <size_t kCellCount, bool kUsesBatches = true>
void scatter_cells(const Scatter& scatter) {
  CellAdder<kCellCount> adder(kCellCount == 1 ? scatter.sign_bit : uint64_t{1} << 63);
  scatter_with<8 * kCellCount, kUsesBatches>(scatter, adder);
}

template <bool kUsesBatches = true>
bool scatter_floats(const Scatter& shared_scatter) {
  Scatter scatter = shared_scatter;
  scatter.copy_stride = 0;
  FloatAdder adder;
  scatter_with<sizeof(double), kUsesBatches>(scatter, adder);
  return adder.has_negative_zero();
}

TAMIS_END_ISA
#endif  // TAMIS_GROUPED_SUM_SCATTER_INL_H
