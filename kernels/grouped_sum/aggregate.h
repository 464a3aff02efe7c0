// The sum of one column, as an aggregate of kernels/grouping.
#pragma once

#include <cstdint>

#include "kernels/grouped_sum/functions.h"
#include "kernels/grouping/aggregate.h"

namespace tamis::grouped_sum {

// Of kSortedChunkRows ids, at least this many equal the next if runs have about 4 rows or more; and
// at least this many if one group has about a third of the rows.
inline constexpr uint64_t kMinSortedRepeats = 46;
inline constexpr uint64_t kMinSkewedRepeats = 7;

// That number, for the ids in the middle of a block of at least kSortedChunkRows rows.
uint64_t count_sampled_repeats(const void* ids, uint64_t row_count);

class SumAggregate {
 public:
  struct ListState {
    ListTotal total;
    uint64_t valid_count;
    tamis_sum sum;  // Unless can_gather, the list is its only group.
    uint8_t records[2 * kExactBytes];
  };
  using GatherState = ListTotal;

  // The upper and lower 32 bits of integers are summed separately, which is exact for this many.
  static constexpr uint32_t kMaxGatherLength = uint32_t{1} << 31;

  SumAggregate(tamis_sum& sum, const FunctionTable& functions) : sum_(sum), functions_(functions) {}

  // In rows.cc.
  void add_rows(grouping::RowBlock& block) const;

  // In lists.cc and short_lists.cc. Runs of a TAMIS_DECIMAL128 sum may have a narrower decimal
  // type.
  void add_runs(uint64_t first_group, grouping::RunBlock& block) const;
  void start_list(ListState& state) const;
  void add_to_list(ListState& state, grouping::RunBlock& block) const;
  void finish_list(uint64_t group, const ListState& state) const;
  [[nodiscard]] uint64_t try_add_lists(uint64_t first_group, const GatherSource& source,
                                       const grouping::ShortLists& lists) const;
  void finish_gather(uint64_t group, const ListTotal& total, uint64_t valid_count) const;

  [[nodiscard]] GatherFunction find_gather_function(const GatherSource& source) const {
    return can_gather() ? functions_.find_gather_function(source) : nullptr;
  }

  void start_gather(ListTotal& total) const {
    if (has_float_total(sum_.type)) {
      for (size_t lane = 0; lane < kLanes; ++lane) total.lanes[lane] = kIdentity<double>;
    } else {
      total.integer = {0, 0};
    }
  }

  template <class Value>
  static void add_entry(ListTotal& total, uint64_t lane, const void* value, bool is_valid) {
    const Widened<Value> addend =
        load<Value>(select<const void*>(is_valid, value, &kIdentity<Value>));
    if constexpr (std::is_floating_point_v<Value>) {
      total.lanes[lane] += addend;
    } else {
      total.integer.add(addend);
    }
  }

 private:
  [[nodiscard]] bool can_gather() const {
    return !is_exact(sum_.type, sum_.flags) && sum_.type != TAMIS_DECIMAL256;
  }

  tamis_sum& sum_;
  const FunctionTable& functions_;
};

static_assert(grouping::GatherAggregate<SumAggregate>);

}  // namespace tamis::grouped_sum
