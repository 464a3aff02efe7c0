// Rows that each have a group id. No branch depends on one value.
#ifndef TAMIS_GROUPED_MIN_MAX_ROWS_INL_H
#define TAMIS_GROUPED_MIN_MAX_ROWS_INL_H

#include <algorithm>
#include <concepts>

#include "kernels/grouped_min_max/runs-inl.h"
#include "kernels/grouped_min_max/scalar.h"
#include "kernels/grouped_min_max/variants.h"

TAMIS_BEGIN_ISA(grouped_min_max)

template <class T>
concept LanePacker = requires(const I64Vector (&masks)[16 / kU64Lanes]) {
  // Bit i is set if lane i of the vectors is. A lane has all bits set, or none.
  { T::pack_lanes(masks) } -> std::same_as<uint64_t>;
};

// Finds the values that would extend a range.
template <KeyPolicy K>
class OutlierFilter {
 public:
  TAMIS_INLINE OutlierFilter(const Range<typename K::Key>& range, Biases biases)
      : keys_(biases), range_(splat_range<K>(range)) {}

  TAMIS_INLINE static bool is_usable() { return true; }

  TAMIS_INLINE I64Vector find_outliers(const void* values) const {
    const RangesOf<K> rows = keys_.load_rows(values);
    return K::is_greater(rows.inverted_min, range_.inverted_min) |
           K::is_greater(rows.max, range_.max);
  }

 private:
  K keys_;
  RangesOf<K> range_;
};

// One comparison tests whether a word is between those of the minimum and the maximum. It also
// finds the NaNs that would be skipped.
template <>
class OutlierFilter<NarrowKeys> {
 public:
  TAMIS_INLINE OutlierFilter(const Range<int64_t>& range, Biases biases) {
    constexpr uint64_t kSignBit = uint64_t{1} << 63;
    const auto inverted_min = static_cast<uint64_t>(range.inverted_min);
    const auto max = static_cast<uint64_t>(range.max);
    const uint64_t first_word = ~inverted_min - biases.min;
    const uint64_t distance = max - biases.max - first_word;
    // Neither key of a word between the two may wrap.
    is_usable_ = distance <= std::min(inverted_min ^ kSignBit, max ^ kSignBit);
    // The sign bits make a signed comparison unsigned.
    first_word_ = splat(first_word ^ kSignBit);
    distance_ = splat(static_cast<int64_t>(distance ^ kSignBit));
  }

  TAMIS_INLINE bool is_usable() const { return is_usable_; }

  TAMIS_INLINE I64Vector find_outliers(const void* values) const {
    return as<I64Vector>(load_vector(values) - first_word_) > distance_;
  }

 private:
  U64Vector first_word_;
  I64Vector distance_;
  bool is_usable_;
};

template <KeyPolicy K, LanePacker Packer, bool kHasBiases>
class RowAdder {
 public:
  TAMIS_INLINE RowAdder(grouping::Accumulators fields, grouping::RowBlock& block,
                        const BlockValues& values)
      : fields_(fields),
        block_(block),
        ids_(block.get_id_range()),
        next_ids_(block.get_next_ids()),
        row_count_(block.get_row_count()),
        values_(values),
        keys_(values.biases),
        inverted_min_bias_(hide_value(~values.biases.min)) {}

  TAMIS_INLINE void add_block() {
    const uint64_t group_count = uint64_t{ids_.max} - ids_.min + 1;
    uint64_t row = group_count * kRowsPerCommonRange <= row_count_ && !ends_with_outlier()
                       ? add_outliers()
                       : 0;
    if (group_count == 1) row = add_as_run(row);
    if (row == row_count_) return;
    if (group_count <= kMaxCopiedGroups && group_count * kRowsPerCopy <= row_count_ - row)
      row = add_through_copies(row);
    if (row == row_count_) return;
    const uint8_t* slots = block_.load_slots();
    row = add_in_streams(slots, row);
    TAMIS_ROLLED
    for (; row < row_count_; ++row) add_row(slots, row);
  }

 private:
  using Key = K::Key;
  using PackedRange = K::PackedRange;

  // The rows that repay reading one group's range, and copying it.
  static constexpr uint64_t kRowsPerCommonRange = 8;
  static constexpr uint64_t kRowsPerCopy = 32;
  // NEON has no maximum of 64-bit lanes, and some cores run only one vector operation a cycle.
  static constexpr bool kIsScalar = kU64Lanes == 2;
  // Of 64 rows. With more, updating every row is faster.
  static constexpr uint64_t kMaxOutlierCount = kIsScalar ? 28 : 12;
  // An update of a field waits 12 cycles for the previous one on Zen 3. Rows of up to this many
  // groups, or sorted runs of 64 rows, meet often enough to need copies of the fields.
  static constexpr uint32_t kMaxCopiedGroups = 16;
  static constexpr uint64_t kCopyCount = 8;
  static constexpr uint64_t kStreamCount = 4;
  static constexpr uint64_t kStreamStep = kIsScalar ? 4 : 2;

  TAMIS_INLINE const uint8_t* get_value(uint64_t row) const {
    return static_cast<const uint8_t*>(values_.data) + row * sizeof(Key);
  }

  TAMIS_INLINE void extend_by_value(void* field, const uint8_t* value) const {
    if constexpr (kIsScalar) {
      const auto word = load<uint64_t>(value);
      // Hidden, or Clang would make a vector of both keys.
      const uint64_t inverted_min = hide_value(kHasBiases ? inverted_min_bias_ - word : ~word);
      extend_field<Key>(field, {static_cast<Key>(inverted_min),
                                static_cast<Key>(kHasBiases ? word + values_.biases.max : word)});
    } else {
      extend_by_packed<K>(field, keys_.load_row(value));
    }
  }

  // A product of 32-bit factors takes a third of the time on Neoverse N1.
  TAMIS_INLINE uint8_t* get_field(uint32_t slot) const {
    return fields_.data + uint64_t{slot} * static_cast<uint32_t>(fields_.stride);
  }

  TAMIS_INLINE void add_row(const void* slots, uint64_t row) const {
    extend_by_value(get_field(load<uint32_t>(slots, row)), get_value(row));
  }

  // The slots are loaded in pairs, which a store to a field would otherwise prevent.
  template <uint64_t kCount>
  TAMIS_INLINE void add_adjacent_rows(const void* slots, uint64_t row, auto find_field) const {
    const uint8_t* first_slot = static_cast<const uint8_t*>(slots) + 4 * row;
    const uint8_t* first_value = get_value(row);
    if constexpr (kIsScalar) {  // Or Clang computes each address by itself.
      first_slot = hide_value(first_slot);
      first_value = hide_value(first_value);
    }
    TAMIS_UNROLL
    for (uint64_t i = 0; i < kCount; i += 2) {
      const auto first = load<uint32_t>(first_slot, i);
      const auto second = load<uint32_t>(first_slot, i + 1);
      extend_by_value(find_field(first, i), first_value + i * sizeof(Key));
      extend_by_value(find_field(second, i + 1), first_value + (i + 1) * sizeof(Key));
    }
  }

  // Ids and values are read in separate passes, whose cache misses would not overlap.
  template <uint64_t kRowCount>
  TAMIS_INLINE void prefetch_next_block(uint64_t row) const {
    TAMIS_UNROLL
    for (uint64_t i = 0; i < kRowCount; i += kCacheLine / sizeof(Key))
      prefetch(values_.prefetch_address + (row + i) * sizeof(Key));
    TAMIS_UNROLL
    for (uint64_t i = 0; i < kRowCount; i += 8) next_ids_.prefetch_row(row + i);
  }

  // Whether the last row extends its own group, as in ordered input. Then most rows are outliers.
  TAMIS_INLINE bool ends_with_outlier() const {
    const uint64_t row = row_count_ - 1;
    if (block_.get_validity() != nullptr && (block_.get_validity()[row / 64] >> row % 64 & 1) == 0)
      return false;
    const auto range = load_range<Key>(get_field(load<uint32_t>(block_.get_ids(), row)));
    return unite_ranges(range, scalar::load_row<Key>(values_.data, row, values_.biases)) != range;
  }

  // The intersection of the ranges of the block's groups.
  TAMIS_INLINE Range<Key> find_common_range() const {
    auto common = load_range<Key>(fields_.get_field(ids_.min));
    TAMIS_ROLLED
    for (uint64_t group = uint64_t{ids_.min} + 1; group <= ids_.max; ++group) {
      const auto [inverted_min, max] = load_range<Key>(fields_.get_field(group));
      common = {select(common.inverted_min > inverted_min, inverted_min, common.inverted_min),
                select(common.max > max, max, common.max)};
    }
    return common;
  }

  // A value within the common range changes no group, and in unordered input soon nearly all are.
  // This and the following functions return the first row that they have not added.
  TAMIS_INLINE uint64_t add_outliers() const {
    const OutlierFilter<K> filter(find_common_range(), values_.biases);
    if (!filter.is_usable()) return 0;
    const void* ids = block_.get_ids();
    const uint64_t* validity = block_.get_validity();
    uint64_t row = 0;
    TAMIS_ROLLED
    for (; row + 64 <= row_count_; row += 64) {
      uint64_t outliers = 0;
      TAMIS_ROLLED
      for (uint64_t first = 0; first < 64; first += 16) {
        prefetch_next_block<16>(row + first);
        I64Vector is_outlier[16 / kU64Lanes];
        TAMIS_UNROLL
        for (uint64_t i = 0; i < 16; i += kU64Lanes)
          is_outlier[i / kU64Lanes] = filter.find_outliers(get_value(row + first + i));
        outliers |= Packer::pack_lanes(is_outlier) << first;
      }
      if (validity != nullptr) outliers &= validity[row / 64];
      if (outliers == 0) continue;
      if (popcount(outliers) > kMaxOutlierCount) break;
      TAMIS_ROLLED
      for (; outliers != 0; outliers &= outliers - 1)
        add_row(ids, row + count_trailing_zeros(outliers));
    }
    return row;
  }

  // `begin` is a multiple of 64.
  TAMIS_INLINE uint64_t add_as_run(uint64_t begin) const {
    const auto length = static_cast<uint32_t>((row_count_ - begin) & -grouping::kLanes);
    const uint64_t* validity = block_.get_validity();
    if (length != 0) {
      add_runs<K>(
          fields_.slice(ids_.min, 1),
          {get_value(begin), validity != nullptr ? validity + begin / 64 : nullptr, &length, 1},
          values_.biases);
    }
    return begin + length;
  }

  TAMIS_INLINE uint64_t add_through_copies(uint64_t row) const {
    using grouping::kMaxLowCardinality;
    const void* slots = block_.load_low_cardinality_block(kCopyCount).slots;
    const uint32_t group_count = ids_.max - ids_.min + 1;
    PackedRange copies[kMaxLowCardinality + 1][kCopyCount];  // Null rows use the last.
    const Range<Key> empty;
    TAMIS_ROLLED
    for (uint32_t group = 0; group <= group_count; ++group) {
      for (PackedRange& copy : copies[group == group_count ? kMaxLowCardinality : group])
        copy = load_vector<PackedRange>(&empty);
    }
    // The offset wraps, since the copies of slot 0 need not exist.
    const uintptr_t origin =
        hide_value(reinterpret_cast<uintptr_t>(copies) - ids_.min * sizeof *copies);
    TAMIS_ROLLED
    for (; row + kCopyCount <= row_count_; row += kCopyCount) {
      prefetch_next_block<kCopyCount>(row);
      add_adjacent_rows<kCopyCount>(slots, row, [&](uint32_t slot, uint64_t i) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        return reinterpret_cast<PackedRange*>(origin + slot * sizeof *copies) + i;
      });
    }
    TAMIS_ROLLED
    for (uint32_t group = 0; group < group_count; ++group) {
      PackedRange(&ranges)[kCopyCount] = copies[group];
      TAMIS_UNROLL
      for (uint64_t i = kCopyCount - 1; i != 0; --i)
        ranges[(i - 1) / 2] = K::unite_packed(ranges[(i - 1) / 2], ranges[i]);
      extend_by_packed<K>(fields_.get_field(ids_.min + group), ranges[0]);
    }
    return row;
  }

  // Several parts of the block advance together, so that sorted ids form several dependency chains.
  TAMIS_INLINE uint64_t add_in_streams(const void* slots, uint64_t begin) const {
    const uint64_t stream_length =
        (row_count_ - begin) / (kStreamStep * kStreamCount) * kStreamStep;
    TAMIS_ROLLED
    for (uint64_t i = 0; i < stream_length; i += kStreamStep) {
      prefetch_next_block<kStreamStep * kStreamCount>(begin + i * kStreamCount);
      TAMIS_UNROLL
      for (uint64_t stream = 0; stream < kStreamCount; ++stream) {
        add_adjacent_rows<kStreamStep>(
            slots, begin + stream * stream_length + i,
            [&](uint32_t slot, uint64_t /*i*/) { return get_field(slot); });
      }
    }
    return begin + kStreamCount * stream_length;
  }

  const grouping::Accumulators fields_;
  grouping::RowBlock& block_;
  const grouping::IdRange ids_;
  const grouping::NextIds next_ids_;
  const uint64_t row_count_;
  const BlockValues values_;
  const K keys_;
  const uint64_t inverted_min_bias_;
};

template <KeyPolicy K, LanePacker Packer, bool kHasBiases = true>
void add_rows(grouping::Accumulators fields, grouping::RowBlock& block, const BlockValues& values) {
  RowAdder<K, Packer, kHasBiases>(fields, block, values).add_block();
}

TAMIS_END_ISA
#endif  // TAMIS_GROUPED_MIN_MAX_ROWS_INL_H
