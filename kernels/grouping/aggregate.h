// What update_groups requires of an aggregate: the accumulators of one column, for every group.
//
// The aggregate receives only ids and rows that are in range, in the order of the input. It sees
// neither index types nor offsets, and one validity mask stands for all the bitmaps.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "kernels/grouping/gather.h"
#include "kernels/grouping/row_block.h"
#include "kernels/grouping/run_block.h"

namespace tamis::grouping {

template <class A>
concept Aggregate =
    requires(A aggregate, RowBlock& rows, RunBlock& runs, uint64_t group, A::ListState state) {
      // Rows that each have a group id.
      aggregate.add_rows(rows);

      // Short lists: run i belongs to group + i.
      aggregate.add_runs(group, runs);

      // A long list, in blocks of one run. It reaches its group only in finish_list, which is not
      // called if a later block has an invalid row index.
      aggregate.start_list(state);
      aggregate.add_to_list(state, runs);
      aggregate.finish_list(group, state);
    };

// An aggregate with faster loops for lists, which gather-inl.h and short_gather.h generate. Where
// it declines, it receives those lists as any Aggregate does.
template <class A>
concept GatherAggregate =
    Aggregate<A> && requires(A aggregate, const GatherSource& source, uint64_t group,
                             const ShortLists& lists, A::GatherState state, uint64_t lane,
                             const void* value, bool is_valid, uint64_t valid_count) {
      // Adds a batch that starts at `group`, as a ShortGatherFunction does, and returns the number
      // of lists added: 0 to decline.
      { aggregate.try_add_lists(group, source, lists) } -> std::same_as<uint64_t>;

      // Long lists, of up to kMaxGatherLength entries. A null function declines.
      { A::kMaxGatherLength } -> std::same_as<const uint32_t&>;
      {
        aggregate.find_gather_function(source)
      } -> std::same_as<GatherFunction<typename A::GatherState>>;
      aggregate.start_gather(state);
      aggregate.template add_entry<int64_t>(state, lane, value, is_valid);  // The last few entries.
      aggregate.finish_gather(group, state, valid_count);
    };

// Maps the index of a column to its aggregate, which should be a cheap handle. To share a pass
// between different functions, return a handle that dispatches on the function for each block.
template <class F>
concept AggregateFactory = Aggregate<std::invoke_result_t<const F&, uint64_t>>;

template <AggregateFactory F>
using AggregateOf = std::invoke_result_t<const F&, uint64_t>;

}  // namespace tamis::grouping
