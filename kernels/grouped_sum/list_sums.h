// The accumulators with which the loops of kernels/grouping/short_gather.h sum a list.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "kernels/grouped_sum/functions.h"
#include "kernels/grouping/short_gather.h"

namespace tamis::grouped_sum {

// On AArch64 one instruction shifts and adds, but it takes two cycles.
inline constexpr uint64_t kUpperSumCount = grouping::kIsAArch64 ? 2 : 1;

TAMIS_INLINE int64_t add_uppers(const int64_t* uppers) {
  return uppers[0] + (kUpperSumCount == 2 ? uppers[kUpperSumCount - 1] : 0);
}

template <class Float>
struct FloatListSum {
  using Value = Float;
  static constexpr uint64_t kLaneCount = kLanes;
  static constexpr Value kIdentity = -0.0;

  TAMIS_INLINE void add_value(uint64_t lane, Value value) {
    lanes[lane] += value;
    grouping::pin_value(lanes[lane]);
  }
  [[nodiscard]] TAMIS_INLINE double get_addend(uint64_t /*valid_count*/) const {
    return fold_lanes(lanes);
  }

  TAMIS_INLINE void load_state(const ListTotal& total) {
    TAMIS_UNROLL
    for (uint64_t lane = 0; lane < kLanes; ++lane) lanes[lane] = total.lanes[lane];
  }
  TAMIS_INLINE void store_state(uint64_t /*entry_count*/, ListTotal& total) const {
    TAMIS_UNROLL
    for (uint64_t lane = 0; lane < kLanes; ++lane) total.lanes[lane] = lanes[lane];
  }

  double lanes[kLanes] = {-0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0};
};

// Integers of up to 64 bits. The wrapped sum and the sum of the upper halves give the exact one.
template <class Integer>
struct IntegerListSum {
  using Value = Integer;
  static constexpr uint64_t kLaneCount = 4;
  static constexpr Value kIdentity = 0;

  TAMIS_INLINE void add_value(uint64_t lane, Widened<Value> value) {
    wrapped += static_cast<uint64_t>(value);
    if constexpr (sizeof(Value) == 8) {
      uppers[lane % kUpperSumCount] += static_cast<int64_t>(value >> 32);
    }
  }
  [[nodiscard]] TAMIS_INLINE Cell get_addend(uint64_t valid_count) const {
    const int64_t upper =
        sizeof(Value) < 8 ? static_cast<int64_t>(wrapped) >> 32 : add_uppers(uppers);
    return {wrapped, static_cast<uint64_t>(upper) + valid_count};
  }
  [[nodiscard]] TAMIS_INLINE Int128 get_total() const {
    if constexpr (sizeof(Value) < 8) return static_cast<int64_t>(wrapped);
    const int64_t upper = add_uppers(uppers);
    const int64_t high = (upper >> 32) + (wrapped < static_cast<uint64_t>(upper) << 32 ? 1 : 0);
    return static_cast<Int128>(static_cast<Uint128>(high) << 64 | wrapped);
  }

  TAMIS_INLINE void load_state(const ListTotal& /*total*/) {}
  TAMIS_INLINE void store_state(uint64_t /*entry_count*/, ListTotal& total) const {
    total.integer.low += get_total();
  }

  uint64_t wrapped = 0;
  int64_t uppers[kUpperSumCount] = {};
};

// The same, with the sum of the upper 32 of 128 bits.
struct DecimalListSum {
  using Value = Int128;
  static constexpr uint64_t kLaneCount = 4;
  static constexpr Value kIdentity = 0;

  TAMIS_INLINE void add_value(uint64_t lane, Value value) {
    wrapped += static_cast<Uint128>(value);
    uppers[lane % kUpperSumCount] += static_cast<int64_t>(value >> 96);
    grouping::pin_value(uppers[0]);
  }
  // The lower words have carried less than `valid_count`, so the second cell keeps some slack.
  [[nodiscard]] TAMIS_INLINE std::array<Cell, 2> get_addend(uint64_t valid_count) const {
    const auto lower = static_cast<uint64_t>(wrapped);
    return {{{lower, (lower >> 32) + valid_count},
             {static_cast<uint64_t>(wrapped >> 64),
              static_cast<uint64_t>(add_uppers(uppers)) + valid_count}}};
  }

  TAMIS_INLINE void load_state(const ListTotal& /*total*/) {}
  TAMIS_INLINE void store_state(uint64_t /*entry_count*/, ListTotal& total) const {
    const auto low = static_cast<Int128>(wrapped);
    // The lower 96 bits have carried less than 2^31, which `uppers` lack.
    const int64_t excess = add_uppers(uppers) - static_cast<int64_t>(low >> 96);
    total.integer.carry += (excess + INT32_MAX) >> 32;
    total.integer.add(low);
  }

  Uint128 wrapped = 0;
  int64_t uppers[kUpperSumCount] = {};
};

// The same in vectors, for a column without nulls. Each lane is a word, as in combine_halves.
struct VectorDecimalListSum {
  using Value = CellVector;
  static constexpr uint64_t kLaneCount = 4;
  static constexpr Value kIdentity{};
  static constexpr uint64_t kSignBit = uint64_t{1} << 63;

  TAMIS_INLINE void add_value(uint64_t lane, Value words) {
    wrapped[lane % 2] += words;
    uppers[lane % kLaneCount] += (words ^ CellVector{0, kSignBit}) >> 32;
  }
  [[nodiscard]] TAMIS_INLINE std::array<CellVector, 2> get_addend(uint64_t count) const {
    const CellVector words = wrapped[0] + wrapped[1];
    const CellVector upper = fold_uppers() + CellVector{count, count - count * (kSignBit >> 32)};
    return {CellVector{words[0], upper[0]}, CellVector{words[1], upper[1]}};
  }

  TAMIS_INLINE void load_state(const ListTotal& /*total*/) {}
  TAMIS_INLINE void store_state(uint64_t count, ListTotal& total) const {
    const CellVector words = wrapped[0] + wrapped[1];
    const CellVector upper = fold_uppers();
    total.integer.add_words(combine_halves(words[0], upper[0], 0, 0),
                            combine_halves(words[1] + count * kSignBit, upper[1], count, kSignBit));
  }

  [[nodiscard]] TAMIS_INLINE CellVector fold_uppers() const {
    return (uppers[0] + uppers[1]) + (uppers[2] + uppers[3]);
  }

  CellVector wrapped[2] = {};
  CellVector uppers[kLaneCount] = {};
};

template <class Value>
using ListSum = std::conditional_t<
    std::is_floating_point_v<Value>, FloatListSum<Value>,
    std::conditional_t<sizeof(Value) == 16, DecimalListSum, IntegerListSum<Value>>>;

// A grouping::ListTarget for records that are not irregular. It leaves the bounds to its caller.
class ListRecords {
 public:
  TAMIS_INLINE ListRecords(tamis_sum& sum, uint64_t first_group)
      : sum_(&sum),
        records_(get_records(sum).slice(first_group, sum.group_count - first_group)),
        has_counts_(has_counts(sum)) {}

  TAMIS_INLINE void add_list(uint64_t group_offset, const auto& list, uint64_t valid_count) const {
    add_addend(group_offset, list.get_addend(valid_count), valid_count);
  }

  TAMIS_INLINE void add_addend(uint64_t group_offset, auto addend, uint64_t valid_count) const {
    uint8_t* record = records_.get_field(group_offset);
    add_to_record(record, addend, valid_count);
    if (has_counts_) add_to(record + sizeof addend, 0, valid_count);
  }

 private:
  // Without a valid row, `addend` is -0.0, which changes no total.
  TAMIS_INLINE void add_to_record(uint8_t* record, double addend, uint64_t valid_count) const {
    const auto total = std::bit_cast<uint64_t>(load<double>(record) + addend);
    store(record, 0, total);
    if (hide_value((total ^ kNegativeZeroBits) | (valid_count == 0 ? 1 : 0)) == 0) [[unlikely]] {
      sum_->has_irregular_records = 1;
      store(record, 0, kValidNegativeZero);
    }
  }

  TAMIS_INLINE static void add_to_record(uint8_t* record, Cell addend, uint64_t /*valid_count*/) {
    grouped_sum::add_addend(record, addend);
  }

  TAMIS_INLINE static void add_to_record(uint8_t* record, CellVector addend,
                                         uint64_t /*valid_count*/) {
    add_to(record, 0, addend);
  }

  template <class Addend>
  TAMIS_INLINE static void add_to_record(uint8_t* record, const std::array<Addend, 2>& addends,
                                         uint64_t valid_count) {
    add_to_record(record, addends[0], valid_count);
    add_to_record(record + sizeof(Cell), addends[1], valid_count);
  }

  tamis_sum* sum_;
  Accumulators records_;
  bool has_counts_;
};

}  // namespace tamis::grouped_sum
