// Loops that check and accumulate short lists in scalar registers, on every ISA. For so few
// entries, filling and reducing vectors costs more than they save. On AArch64 that holds for any
// length, since a load into a lane has no indexed form.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>

#include "kernels/grouping/gather.h"

// For a disjunction that is seldom true. Without this, Clang gives each operand a branch instead of
// a conditional comparison.
#ifdef __clang__
#define TAMIS_UNLIKELY_ANY(condition) __builtin_unpredictable(condition)
#else
#define TAMIS_UNLIKELY_ANY(condition) __builtin_expect(condition, 0)
#endif

namespace tamis::grouping {

// Requires `value` to be computed here. Otherwise compilers move each entry's additions behind the
// last range check of an iteration, and on x86 spill their operands.
template <class T>
TAMIS_INLINE void pin_value([[maybe_unused]] T& value) {
#ifdef __x86_64__
  // NOLINTNEXTLINE(bugprone-branch-clone): the constraints differ.
  if constexpr (std::is_floating_point_v<T>) {
    __asm__ volatile("" : "+x"(value));
  } else {
    __asm__ volatile("" : "+r"(value));
  }
#endif
}

// In a larger column, most values of a short list miss the caches.
inline constexpr uint64_t kMaxCachedColumnBytes = uint64_t{4} << 20;

TAMIS_INLINE bool is_short_and_nonempty(tamis_span list,
                                        uint64_t max_length = kMinLongListLength - 1) {
  return list.length - 1 < max_length && list.rows != nullptr;
}

// Iterates over the spans of a batch that are not empty, up to the first that is long or has no row
// indices. A driver could not inline a callback that is compiled for SVE.
class ShortListCursor {
 public:
  TAMIS_INLINE ShortListCursor(const ShortLists& lists, uint64_t max_length)
      : lists_(lists),
        max_length_(max_length),
        spans_(lists.spans),
        offset_(lists.group_offsets),
        end_(offset_ + lists.span_count) {}

  // Skips empty spans. Returns false if the iteration has ended.
  TAMIS_INLINE bool find_list() {
    TAMIS_ROLLED
    for (; offset_ != end_; advance()) {
      const tamis_span list = get_list();
      if (is_short_and_nonempty(list, max_length_)) [[likely]] {
        return true;
      }
      if (list.length != 0) break;
    }
    return false;
  }

  TAMIS_INLINE void advance() {
    ++offset_;
    spans_ += sizeof(tamis_span);
  }

  // The current span, or an unchecked one up to kListPrefetchDistance after it.
  [[nodiscard]] TAMIS_INLINE tamis_span get_list(uint64_t distance = 0) const {
    return load<tamis_span>(spans_, distance);
  }
  [[nodiscard]] TAMIS_INLINE uint64_t get_group_offset() const { return *offset_; }

  // The number of lists before the current one, or at the end that of the batch.
  [[nodiscard]] TAMIS_INLINE uint64_t count_preceding_lists() const {
    return offset_ == end_ ? lists_.list_count : *offset_;
  }

 private:
  const ShortLists& lists_;
  uint64_t max_length_;
  const uint8_t* spans_;
  const uint8_t* offset_;
  const uint8_t* end_;
};

// Prefetches the row indices of a later list: both ends at once, and the rest as the current
// list is read.
template <class Index>
class IndexPrefetcher {
 public:
  TAMIS_INLINE explicit IndexPrefetcher(const ShortListCursor& cursor) {
    const tamis_span list = cursor.get_list();
    const tamis_span later_list = cursor.get_list(kListPrefetchDistance / 2);
    const auto begin = reinterpret_cast<uintptr_t>(later_list.rows);
    prefetch(begin);
    prefetch(begin + later_list.length * sizeof(Index));
    distance_ = hide_value(begin - reinterpret_cast<uintptr_t>(list.rows));
  }

  TAMIS_INLINE void prefetch_for(const uint8_t* next_indices) const {
    prefetch(reinterpret_cast<uintptr_t>(next_indices) + distance_);
  }

 private:
  uintptr_t distance_;
};

// Loads kCount row indices, and returns true if one is not below `row_limit`. On AArch64 that takes
// a conditional comparison for each, and one branch on the result of TAMIS_UNLIKELY_ANY.
template <class Index, uint64_t kCount>
TAMIS_INLINE bool load_and_find_invalid_row(const uint8_t* indices, uint64_t row_limit,
                                            uint64_t (&rows)[kCount]) {
  bool has_invalid_row = false;
  TAMIS_UNROLL
  for (uint64_t i = 0; i < kCount; ++i) {
    rows[i] = hide_value<uint64_t>(load<Index>(indices, i));
    has_invalid_row |= rows[i] >= row_limit;
  }
  return has_invalid_row;
}

// Reads the validity of rows that are in range.
template <bool kHasNulls>
class ValidityReader {
 public:
  TAMIS_INLINE explicit ValidityReader(tamis_bits validity)
      : bytes_(kHasNulls ? validity.data + validity.offset / 8 : nullptr),
        bit_offset_(validity.offset % 8) {}

  // Each row below the result has its bit in a whole 32-bit word of the bitmap, with no offset.
  [[nodiscard]] TAMIS_INLINE uint64_t get_word_limit(uint64_t row_limit) const {
    return bit_offset_ == 0 ? row_limit / 32 * 32 : 0;
  }

  // kLoadsWord requires a row below get_word_limit, and saves two instructions.
  template <bool kLoadsWord = false>
  [[nodiscard]] TAMIS_INLINE uint64_t load_bit(uint64_t row) const {
    if constexpr (!kHasNulls) return 1;
    const uint32_t one = kIsAArch64 ? one_ : 1;
    if constexpr (kLoadsWord)
      return (load<uint32_t>(bytes_, hide_value(row / 32)) & one << row % 32) != 0 ? 1 : 0;
    const uint64_t bit = row + bit_offset_;
    return (bytes_[bit / 8] & one << bit % 8) != 0 ? 1 : 0;
  }

 private:
  const uint8_t* bytes_;
  uint64_t bit_offset_;
  // Hidden, so that on AArch64 one test sets the flags for both a select and a count.
  uint32_t one_ = hide_value(1U);
};

// Accumulates one list. Entry i is added to lane i % kLaneCount, or on AArch64 to lane i % kLanes.
// A null entry is added as kIdentity.
template <class A>
concept ScalarAccumulator =
    std::default_initializable<A> && requires(A accumulator, uint64_t lane, A::Value value) {
      { A::kLaneCount } -> std::same_as<const uint64_t&>;
      { A::kIdentity } -> std::same_as<const typename A::Value&>;
      accumulator.add_value(lane, value);
    };

// Adds an accumulated list to its group.
template <class T, class Accumulator>
concept ListTarget = std::copyable<T> && requires(const T target, uint64_t group_offset,
                                                  const Accumulator& list, uint64_t valid_count) {
  target.add_list(group_offset, list, valid_count);
};

// Reads the values of rows that are in range.
template <ScalarAccumulator Accumulator, bool kHasNulls>
class ScalarReader {
 public:
  using Value = Accumulator::Value;

  TAMIS_INLINE explicit ScalarReader(const GatherSource& source)
      : values_(source.values), validity_(source.validity) {}

  [[nodiscard]] TAMIS_INLINE uint64_t get_word_limit(uint64_t row_limit) const {
    return validity_.get_word_limit(row_limit);
  }

  // kLoadsWord requires a row below get_word_limit.
  template <bool kLoadsWord = false>
  TAMIS_INLINE void add_row(uint64_t row, uint64_t lane, Accumulator& accumulator,
                            uint64_t& valid_count) const {
    if constexpr (kHasNulls) {
      const uint64_t is_valid = validity_.template load_bit<kLoadsWord>(row);
      valid_count += is_valid;
      pin_value(valid_count);
      accumulator.add_value(lane, load_value(row, is_valid));
    } else {
      accumulator.add_value(lane, load<Value>(values_, row));
    }
  }

  TAMIS_INLINE void prefetch_row(uint64_t row) const {
    prefetch(reinterpret_cast<uintptr_t>(values_) + row * sizeof(Value));
  }

  // Adds the pairs among the first `list_count` lists. Not inlined: it serves each index type.
  template <class Target>
  [[gnu::noinline]] static void add_pairs(const GatherSource& source,
                                          std::span<const RowPair> pairs, uint64_t list_count,
                                          const Target& shared_target) {
    const ScalarReader reader(source);
    const Target target = shared_target;  // A copy, which no store can alias.
    TAMIS_ROLLED
    for (const RowPair& pair : pairs) {
      if (pair.group_offset >= list_count) break;
      const auto [first, second] = pair.rows;
      const uint64_t is_first_valid = reader.validity_.load_bit(first);
      const uint64_t is_second_valid = reader.validity_.load_bit(second) & pair.has_second;
      Accumulator accumulator;
      accumulator.add_value(0, reader.load_value(first, is_first_valid));
      accumulator.add_value(1, reader.load_value(second, is_second_valid));
      target.add_list(pair.group_offset, accumulator, is_first_valid + is_second_valid);
    }
  }

 private:
  [[nodiscard]] TAMIS_INLINE Value load_value(uint64_t row, uint64_t is_valid) const {
    if constexpr (kIsAArch64)
      return select(is_valid != 0, load<Value>(values_, row), Accumulator::kIdentity);
    // Selects the address, since compilers branch to select a float.
    return load<Value>(
        hide_value(select<const void*>(is_valid != 0, values_ + row * sizeof(Value), identity_)));
  }

  const uint8_t* values_;
  ValidityReader<kHasNulls> validity_;
  // In a register, or GCC branches to load this address.
  const void* identity_ = hide_value<const void*>(&Accumulator::kIdentity);
};

template <ScalarAccumulator Accumulator, class Index, bool kHasNulls>
class ScalarGatherer {
 public:
  using Value = Accumulator::Value;

  // A ShortGatherFunction.
  template <ListTarget<Accumulator> Target>
  static AddedLists gather_lists(const GatherSource& source, const ShortLists& lists,
                                 const Target& shared_target) {
    const ScalarGatherer gatherer(source);
    const bool prefetches_values =
        lists.pairs.empty() && source.row_limit * sizeof(Value) > kMaxCachedColumnBytes;
    const Target target = shared_target;  // A copy, which no store can alias.
    uint64_t entry_count = 2 * lists.pairs.size();
    ShortListCursor cursor(lists, lists.max_length);
    TAMIS_ROLLED
    for (; cursor.find_list(); cursor.advance()) {
      const tamis_span list = cursor.get_list();
      if (prefetches_values) gatherer.prefetch_values(cursor.get_list(1));
      const IndexPrefetcher<Index> prefetcher(cursor);
      Accumulator accumulator;
      uint64_t valid_count = kHasNulls ? 0 : list.length;
      if (!gatherer.gather_list(list, prefetcher, accumulator, valid_count)) break;
      if (!kHasNulls && valid_count == 0) __builtin_unreachable();  // This saves the target a test.
      target.add_list(cursor.get_group_offset(), accumulator, valid_count);
      entry_count += list.length;
    }
    const uint64_t list_count = cursor.count_preceding_lists();
    Reader::add_pairs(source, lists.pairs, list_count, shared_target);
    return {list_count, entry_count};
  }

  // A GatherFunction, for AArch64 and an accumulator that can load and store a State.
  template <class State>
  static void gather_long_list(GatherSource& source, ListCursor<State>& cursor) {
    const ScalarGatherer gatherer(source);
    Accumulator accumulator;
    accumulator.load_state(cursor.state);
    uint64_t valid_count = 0;
    uintptr_t prefetch_address = source.prefetch_address;
    const uint8_t* next = cursor.row_indices;
    const uint8_t* end = next + cursor.remaining_count / kLanes * kLanes * sizeof(Index);
    gatherer.gather_steps(next, end, accumulator, valid_count, [&](const uint8_t* indices) {
      prefetch_next_tile<Value, Index>(prefetch_address, indices);
    });
    const uint64_t entry_count = static_cast<uint64_t>(next - cursor.row_indices) / sizeof(Index);
    source.prefetch_address = prefetch_address;
    cursor.template advance<Index>(entry_count, kHasNulls ? valid_count : entry_count);
    accumulator.store_state(entry_count, cursor.state);
  }

 private:
  using Reader = ScalarReader<Accumulator, kHasNulls>;

  static constexpr uint64_t kStep = kIsAArch64 ? kLanes : Accumulator::kLaneCount;

  explicit ScalarGatherer(const GatherSource& source)
      : reader_(source),
        row_limit_(source.row_limit),
        word_limit_(reader_.get_word_limit(row_limit_)) {}

  TAMIS_INLINE bool gather_entry(const uint8_t* indices, uint64_t lane, Accumulator& accumulator,
                                 uint64_t& valid_count) const {
    const uint64_t row = load<Index>(indices, lane);
    if (row >= row_limit_) [[unlikely]] {
      return false;
    }
    reader_.add_row(row, lane, accumulator, valid_count);
    return true;
  }

  // Adds kStep entries. Returns false if one is out of range, on AArch64 having added none.
  template <bool kLoadsWords>
  TAMIS_INLINE bool gather_step(const uint8_t* indices, Accumulator& accumulator,
                                uint64_t& valid_count) const {
    if constexpr (kIsAArch64) {
      uint64_t rows[kLanes];
      const uint64_t limit = kLoadsWords ? word_limit_ : row_limit_;
      if (TAMIS_UNLIKELY_ANY(load_and_find_invalid_row<Index>(indices, limit, rows))) return false;
      TAMIS_UNROLL
      for (uint64_t lane = 0; lane < kLanes; ++lane)
        reader_.template add_row<kLoadsWords>(rows[lane], lane, accumulator, valid_count);
    } else {
      TAMIS_UNROLL
      for (uint64_t lane = 0; lane < kStep; ++lane) {
        if (!gather_entry(indices, lane, accumulator, valid_count)) return false;
      }
    }
    return true;
  }

  // Advances `next` to `end`, or returns false at a step with an entry that is out of range.
  template <bool kLoadsWords = kIsAArch64 && kHasNulls>
  TAMIS_INLINE bool gather_steps(const uint8_t*& next, const uint8_t* end, Accumulator& accumulator,
                                 uint64_t& valid_count, auto prefetch_for) const {
    TAMIS_ROLLED
    while (next != end) {
      if (!gather_step<kLoadsWords>(next, accumulator, valid_count)) [[unlikely]] {
        next = hide_value(next);  // Or each iteration copies it for this exit.
        if constexpr (kLoadsWords)
          return gather_steps<false>(next, end, accumulator, valid_count, prefetch_for);
        return false;
      }
      next = hide_value(next + kStep * sizeof(Index));
      prefetch_for(next);
    }
    return true;
  }

  TAMIS_INLINE bool gather_list(tamis_span list, IndexPrefetcher<Index> prefetcher,
                                Accumulator& accumulator, uint64_t& valid_count) const {
    const auto* next = static_cast<const uint8_t*>(list.rows);
    if (!gather_steps(next, next + list.length / kStep * kStep * sizeof(Index), accumulator,
                      valid_count,
                      [prefetcher](const uint8_t* indices) { prefetcher.prefetch_for(indices); }))
      return false;
    // One instruction of AArch64 tests a bit and branches.
    const uint64_t end_bit = hide_value(uint64_t{1} << list.length % kStep);
    TAMIS_UNROLL
    for (uint64_t lane = 0; lane < kStep - 1; ++lane) {
      if (kIsAArch64 ? (end_bit >> lane & 1) != 0 : lane == list.length % kStep) break;
      if (!gather_entry(next, lane, accumulator, valid_count)) return false;
    }
    return true;
  }

  TAMIS_INLINE void prefetch_values(tamis_span list) const {
    if (!is_short_and_nonempty(list) ||
        is_clustered(load<Index>(list.rows), load<Index>(list.rows, list.length - 1), list.length))
      return;
    TAMIS_ROLLED
    for (uint64_t i = 0; i < list.length; ++i) reader_.prefetch_row(load<Index>(list.rows, i));
  }

  Reader reader_;
  uint64_t row_limit_;
  uint64_t word_limit_;
};

}  // namespace tamis::grouping
