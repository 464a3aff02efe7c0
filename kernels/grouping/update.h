// The driver of every grouped aggregate. aggregate.h describes what it calls.
#pragma once

#include <cstdint>

#include "kernels/grouping/aggregate.h"
#include "kernels/grouping/consecutive_lists.h"
#include "kernels/grouping/input.h"
#include "kernels/grouping/long_lists.h"
#include "kernels/grouping/short_lists.h"

namespace tamis::grouping {

// Not inlined, so that its buffers do not share the stack with those of the lists.
template <AggregateFactory Factory>
[[gnu::noinline]] tamis_status update_by_ids(const Input& input, const Factory& get_aggregate,
                                             tamis_error* error) {
  IdBlock id_block(input);
  for (uint64_t row = 0; row < input.length; row += kBlockRows) {
    const bool are_ids_valid = id_block.read_ids(row);
    if (id_block.range.min <= id_block.range.max) {
      for (uint64_t c = 0; c < input.columns.size(); ++c) {
        RowBlock block(id_block, input.columns[c]);
        get_aggregate(c).add_rows(block);
      }
    }
    if (!are_ids_valid) return id_block.fail_id(error);
  }
  return TAMIS_OK;
}

// Adds short lists from `first` on, and then a band of long ones.
template <AggregateFactory Factory>
[[gnu::noinline]] ListProgress add_lists(const Input& input, const Factory& get_aggregate,
                                         uint64_t first) {
  const ListProgress progress = add_short_lists(input, get_aggregate, first);
  if (progress.has_failed || progress.next_list == input.groups.list_count) return progress;
  return add_long_lists(input, get_aggregate, progress.next_list);
}

template <AggregateFactory Factory>
[[gnu::noinline]] tamis_status update_by_lists(const Input& input, const Factory& get_aggregate,
                                               tamis_error* error) {
  ConsecutiveLists consecutive;
  for (uint64_t first = 0; first < input.groups.list_count;) {
    if (const uint64_t run_count = consecutive.read_lists(input, first)) {
      const Input runs{consecutive.get_runs(), input.columns, input.length, input.group_count};
      for (uint64_t run = 0; run < run_count;) run = add_lists(runs, get_aggregate, run).next_list;
      first += run_count;
    } else {
      const ListProgress progress = add_lists(input, get_aggregate, first);
      if (progress.has_failed) return fail_list(input, progress.next_list, error);
      first = progress.next_list;
    }
  }
  return TAMIS_OK;
}

// Adds input.columns[c] to get_aggregate(c), for each c. After an invalid id, list or run, every
// aggregate has received exactly what precedes it. After any other failure, none has been called.
template <AggregateFactory Factory>
TAMIS_INLINE tamis_status update_groups(const Input& input, const Factory& get_aggregate,
                                        tamis_error* error) {
  if (const tamis_status status = check_input(input, error)) return status;
  return input.groups.form == TAMIS_BY_IDS ? update_by_ids(input, get_aggregate, error)
                                           : update_by_lists(input, get_aggregate, error);
}

}  // namespace tamis::grouping
