// The accumulators with which the loops of kernels/grouping/gather-inl.h sum a list.
#ifndef TAMIS_GROUPED_SUM_LISTS_INL_H
#define TAMIS_GROUPED_SUM_LISTS_INL_H

#include <cstring>
#include <type_traits>

#include "kernels/grouped_sum/lanes-inl.h"
#include "kernels/grouping/gather-inl.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(grouped_sum)

template <class Float>
class FloatAccumulator {
 public:
  using Value = Float;
  using State = ListTotal;

  TAMIS_INLINE explicit FloatAccumulator(tamis_type /*type*/) {
    TAMIS_UNROLL
    for (Vector<double>& vector : lanes_) vector = splat(kIdentity<double>);
  }

  TAMIS_INLINE void load_state(const ListTotal& total) {
    std::memcpy(lanes_, total.lanes, sizeof lanes_);
  }

  template <class Entries>
  TAMIS_INLINE void add_entries(const Entries& entries) {
    Vector<double>& vector = lanes_[entries.first_lane / kU64Lanes];
    const auto values = entries.template load_values<double>();
    vector = Entries::kAreAllValid
                 ? vector + values
                 : add_masked<double>(vector, as<Vector<int64_t>>(entries.validity), values);
  }

  TAMIS_INLINE void store_state(uint64_t /*entry_count*/, ListTotal& total) const {
    std::memcpy(total.lanes, lanes_, sizeof lanes_);
  }

 private:
  Vector<double> lanes_[kVectorCount];
};

// `Integer` gives only the size, so one loop serves signed and unsigned types.
template <class Integer>
class IntegerAccumulator {
 public:
  using Value = Integer;
  using State = ListTotal;

  TAMIS_INLINE explicit IntegerAccumulator(tamis_type type)
      : sign_bit_(get_sign_bit(type) >> (sizeof(Value) == 4 ? 32 : 0)) {}

  TAMIS_INLINE void load_state(const ListTotal& /*total*/) {}

  template <class Entries>
  TAMIS_INLINE void add_entries(const Entries& entries) {
    if constexpr (sizeof(Value) == 16) {
      lower_.add(entries.template load_values<uint64_t, uint64_t>(0) & entries.validity);
      upper_.add((entries.template load_values<uint64_t, uint64_t>(8) & entries.validity) ^
                 sign_bit_);
    } else {
      upper_.add((entries.template load_values<uint64_t>() & entries.validity) ^ sign_bit_);
    }
  }

  TAMIS_INLINE void store_state(uint64_t entry_count, ListTotal& total) const {
    const Int128 upper = get_upper_total(entry_count);
    if constexpr (sizeof(Value) == 16) {
      total.integer.add_words(lower_.get_total(), upper);
    } else {
      total.integer.low += upper;
    }
  }

 private:
  // The sign bits of null and padding lanes are flipped too.
  TAMIS_INLINE Int128 get_upper_total(uint64_t entry_count) const {
    return upper_.get_total(entry_count + -entry_count % kLanes, sign_bit_);
  }

  uint64_t sign_bit_;
  SplitSum upper_;  // Of each value's only word, or its upper one.
  SplitSum lower_;
};

template <class Value>
using ListAccumulator = std::conditional_t<
    std::is_floating_point_v<Value>, FloatAccumulator<Value>,
    IntegerAccumulator<std::conditional_t<
        sizeof(Value) == 4, uint32_t, std::conditional_t<sizeof(Value) == 8, uint64_t, Uint128>>>>;

struct GatherFunctions {
  template <class Value, class Index, bool kHasNulls>
  static constexpr GatherFunction kFunction =
      grouping::TAMIS_ISA::gather_long_list<ListAccumulator<Value>, Index, kHasNulls>;
};

TAMIS_END_ISA
#endif  // TAMIS_GROUPED_SUM_LISTS_INL_H
