// Sums short lists by the loops of kernels/grouping/short_gather.h.

#include "kernels/grouped_sum/aggregate.h"
#include "kernels/grouped_sum/list_sums.h"

namespace tamis::grouped_sum {
namespace {

struct ShortGatherFunctions {
  template <class Value, class Index, bool kHasNulls>
  static constexpr ShortGatherFunction kFunction =
      grouping::ScalarGatherer<ListSum<Value>, Index,
                               kHasNulls>::template gather_lists<ListRecords>;
};

}  // namespace

uint64_t SumAggregate::try_add_lists(uint64_t first_group, const GatherSource& source,
                                     const grouping::ShortLists& lists) const {
  if (!can_gather() || sum_.has_irregular_records != 0) return 0;
  ShortGatherFunction gather = nullptr;
  if (functions_.find_short_gather_function != nullptr)
    gather = functions_.find_short_gather_function(source, lists);
  if (gather == nullptr) {
    gather = grouping::find_specialization<ShortGatherFunction, ShortGatherFunctions, int32_t,
                                           float, int64_t, double, Int128>(source);
  }
  if (gather == nullptr) return 0;
  const grouping::AddedLists added = gather(source, lists, ListRecords(sum_, first_group));
  update_bounds(sum_, added.max_entry_count, added.max_entry_count);
  return added.list_count;
}

}  // namespace tamis::grouped_sum
