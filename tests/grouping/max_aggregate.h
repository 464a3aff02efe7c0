// Aggregates that are not sums: the maximum of an int32 or int64 column.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

#include "kernels/grouping/aggregate.h"
#include "kernels/grouping/gather-inl.h"
#include "kernels/grouping/short_gather.h"

namespace tamis::grouping {

// Null compares below every value. There are kNullSlotCount more elements than groups.
using Maxima = std::vector<std::optional<int64_t>>;

// The least that update_groups requires.
struct MaxAggregate {
  using ListState = std::optional<int64_t>;

  void add_rows(RowBlock& block) const {
    const uint8_t* slots = block.load_slots();
    const uint8_t* values = block.load_values();
    for (uint64_t row = 0; row < block.get_row_count(); ++row)
      finish_list(load<uint32_t>(slots, row), load<int64_t>(values, row));
  }

  void add_runs(uint64_t first_group, RunBlock& block) const {
    const Runs runs = block.load_runs();
    for (uint64_t i = 0; i < runs.count; ++i) finish_list(first_group + i, find_max(runs, i));
  }

  static void start_list(ListState& state) { state.reset(); }
  static void add_to_list(ListState& state, RunBlock& block) {
    state = std::max(state, find_max(block.load_runs(), 0));
  }
  void finish_list(uint64_t group, ListState state) const {
    maxima.at(group) = std::max(maxima.at(group), state);
  }

  static ListState find_max(const Runs& runs, uint64_t i) {
    ListState max;
    for (uint64_t row = i == 0 ? 0 : runs.ends[i - 1]; row < runs.ends[i]; ++row) {
      if (is_set({reinterpret_cast<const uint8_t*>(runs.validity), 0}, row))
        max = std::max(max, ListState(load<int64_t>(runs.values, row)));
    }
    return max;
  }

  Maxima& maxima;
};

static_assert(Aggregate<MaxAggregate> && !GatherAggregate<MaxAggregate>);

template <class Integer>
struct MaxAccumulator {
  using Value = Integer;
  using State = int64_t;

  MaxAccumulator() = default;
  explicit MaxAccumulator(tamis_type /*type*/) {}

  void load_state(int64_t state) { max = state; }
  void add_entries(const auto& entries) {
    const auto values = entries.template load_values<int64_t>();
    for (size_t lane = 0; lane < simd::portable::kU64Lanes; ++lane) {
      if (entries.validity[lane] != 0) max = std::max<int64_t>(max, values[lane]);
    }
  }
  void store_state(uint64_t /*entry_count*/, int64_t& state) const { state = max; }

  // As a ScalarAccumulator.
  static constexpr uint64_t kLaneCount = 2;
  static constexpr Value kIdentity = INT64_MIN;

  void add_value(uint64_t /*lane*/, Value value) { max = std::max(max, value); }

  int64_t max = INT64_MIN;
};

// The same, with the optional fast paths for lists of int64.
struct GatherMaxAggregate : MaxAggregate {
  using GatherState = int64_t;
  static constexpr uint32_t kMaxGatherLength = 4000;

  struct Target {
    void add_list(uint64_t group_offset, const auto& list, uint64_t valid_count) const {
      aggregate->finish_gather(first_group + group_offset, list.max, valid_count);
    }

    const GatherMaxAggregate* aggregate;
    uint64_t first_group;
  };
  using ListsFunction = ShortGatherFunction<Target>;

  struct ShortListFunctions {
    template <class Value, class Index, bool kHasNulls>
    static constexpr ListsFunction kFunction =
        ScalarGatherer<MaxAccumulator<int64_t>, Index, kHasNulls>::template gather_lists<Target>;
  };
  struct LongLists {
    template <class Value, class Index, bool kHasNulls>
    static constexpr GatherFunction<int64_t> kFunction =
        portable::gather_long_list<MaxAccumulator<int64_t>, Index, kHasNulls>;
  };

  uint64_t try_add_lists(uint64_t first_group, const GatherSource& source,
                         const ShortLists& lists) const {
    const auto gather = find_specialization<ListsFunction, ShortListFunctions, int64_t>(source);
    return gather != nullptr ? gather(source, lists, {this, first_group}).list_count : 0;
  }

  static GatherFunction<int64_t> find_gather_function(const GatherSource& source) {
    return find_specialization<GatherFunction<int64_t>, LongLists, int64_t>(source);
  }
  static void start_gather(int64_t& state) { state = INT64_MIN; }
  template <class Value>
  static void add_entry(int64_t& state, uint64_t /*lane*/, const void* value, bool is_valid) {
    if (is_valid) state = std::max(state, load<int64_t>(value));
  }
  void finish_gather(uint64_t group, int64_t state, uint64_t valid_count) const {
    if (valid_count > kMaxGatherLength) throw std::length_error("the list is too long to gather");
    if (valid_count != 0) finish_list(group, state);
    ++gathered_list_count;
  }

  uint64_t& gathered_list_count;
};

static_assert(GatherAggregate<GatherMaxAggregate>);

}  // namespace tamis::grouping
