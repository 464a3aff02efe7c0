// Long lists, for the loop of grouping/gather-inl.h.
#ifndef TAMIS_GROUPED_MIN_MAX_LISTS_INL_H
#define TAMIS_GROUPED_MIN_MAX_LISTS_INL_H

#include <type_traits>

#include "kernels/grouped_min_max/runs-inl.h"
#include "kernels/grouped_min_max/variants.h"
#include "kernels/grouped_min_max/wide_keys-inl.h"
#include "kernels/grouping/gather-inl.h"

TAMIS_BEGIN_ISA(grouped_min_max)

template <class T>
class ListAccumulator {
 public:
  using Value = T;
  using State = GatherState;

  TAMIS_INLINE explicit ListAccumulator(tamis_type /*type*/) : keys_(Biases{}) {}

  TAMIS_INLINE void load_state(const State& state) { keys_ = Keys(state.biases); }

  template <class Entries>
  TAMIS_INLINE void add_entries(const Entries& entries) {
    const I64Vector mask = Entries::kAreAllValid ? ~I64Vector{} : as<I64Vector>(entries.validity);
    ranges_.add_lanes(entries.first_lane, load_entries(entries), mask);
  }

  TAMIS_INLINE void store_state(uint64_t /*entry_count*/, State& state) {
    ranges_.add_to_field(state.field);
  }

 private:
  using Keys = std::conditional_t<sizeof(T) == 16, WideKeys<>, NarrowKeys>;

  template <class Entries>
  TAMIS_INLINE RangesOf<Keys> load_entries(const Entries& entries) const {
    if constexpr (sizeof(T) == 16) {
      return keys_.make_ranges(entries.template load_values<int64_t, int64_t>(0),
                               entries.template load_values<int64_t, int64_t>(8));
    } else {
      const auto words = as<U64Vector>(entries.template load_values<Widened<T>>());
      return keys_.make_ranges(std::is_integral_v<T> ? words : order_float_lanes(words));
    }
  }

  Keys keys_;
  RangeAccumulator<Keys> ranges_;
};

// Signed and unsigned 64-bit integers differ only in their biases.
struct GatherFunctions {
  template <class Value, class Index, bool kHasNulls>
  static constexpr GatherFunction kFunction = grouping::TAMIS_ISA::gather_long_list<
      ListAccumulator<std::conditional_t<std::is_same_v<Value, uint64_t>, int64_t, Value>>, Index,
      kHasNulls>;
};

TAMIS_END_ISA
#endif  // TAMIS_GROUPED_MIN_MAX_LISTS_INL_H
