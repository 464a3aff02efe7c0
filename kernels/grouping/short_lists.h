// Short lists are added in batches: by an aggregate's gather loops, or else concatenated, as runs.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/grouping/aggregate.h"

namespace tamis::grouping {

// Concatenates consecutive short lists into a RunBlock.
class ListConcatenator {
 public:
  // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): read_lists sets the rest.
  explicit ListConcatenator(const Input& input) : input_(input), block_(input) {}

  // Reads up to `max_count` lists from `first` on, and returns their number. That is 0 if the first
  // is long or invalid.
  uint64_t read_lists(uint64_t first, uint64_t max_count);

  [[nodiscard]] bool has_failed() const { return has_failed_; }

  RunBlock& select_column(const tamis_values& column) {
    block_.select_column(column, run_ends_, list_count_);
    return block_;
  }

 private:
  void concatenate(uint64_t first, uint64_t max_count);
  template <class Offset>
  void concatenate_offsets(uint64_t first, uint64_t max_count);
  template <class Index>
  void concatenate_spans(uint64_t first, uint64_t max_count);

  const Input& input_;
  List entries_;
  uint64_t list_count_;
  uint64_t max_list_count_ = RunBlock::kMaxRunCount;
  bool has_failed_ = false;
  RunBlock block_;
  uint32_t run_ends_[RunBlock::kMaxRunCount];
  alignas(kCacheLine) uint8_t span_indices_[(RunBlock::kMaxRowCount + kLanes) * sizeof(uint64_t)];
};

// Reads a batch of lists for the gather loops. It refers to the caller's spans where it can.
class ShortListReader {
 public:
  // Starts at list `first`. The result has no lists if that one is long or malformed.
  ShortLists read_lists(const Input& input, const GatherSource& source, uint64_t first);

 private:
  void copy_lists(const Input& input, uint64_t first, ShortLists& lists);
  template <class GetSpan>
  TAMIS_INLINE void copy_nonempty_lists(ShortLists& lists, GetSpan get_span);
  template <class Index>
  void extract_pairs(uint64_t row_limit, ShortLists& lists);
  void pad_spans(uint64_t span_count);

  uint64_t entry_count_;
  tamis_span spans_[ShortLists::kMaxCount + kListPrefetchDistance];
  uint8_t group_offsets_[ShortLists::kMaxCount];
  RowPair pairs_[ShortLists::kMaxCount];
};

// Adds lists from `first` on to the first few columns, as many as accept them.
struct GatheredLists {
  uint64_t list_count;
  uint64_t column_count;
};

template <AggregateFactory Factory>
GatheredLists try_gather_short_lists(const Input& input, const Factory& get_aggregate,
                                     uint64_t first) {
  if constexpr (GatherAggregate<AggregateOf<Factory>>) {
    GatherSource source;
    if (!make_gather_source(input, input.columns[0], source)) return {0, 0};
    ShortListReader reader;
    const ShortLists lists = reader.read_lists(input, source, first);
    GatheredLists gathered{0, 0};
    if (lists.list_count == 0) return gathered;
    // Each column that accepts the batch stops at the same list.
    while (const uint64_t list_count =
               get_aggregate(gathered.column_count)
                   .try_add_lists(input.groups.first_group + first, source, lists)) {
      gathered = {list_count, gathered.column_count + 1};
      if (gathered.column_count == input.columns.size() ||
          !make_gather_source(input, input.columns[gathered.column_count], source))
        break;
    }
    return gathered;
  }
  return {0, 0};
}

// Adds lists from `first` on, until one is long or invalid. Not inlined, so that its buffers do not
// share the stack with those of other forms.
template <AggregateFactory Factory>
[[gnu::noinline]] ListProgress add_short_lists(const Input& input, const Factory& get_aggregate,
                                               uint64_t first) {
  ListConcatenator concatenator(input);
  const uint64_t total_count = input.groups.list_count;
  while (first < total_count) {
    const GatheredLists gathered = try_gather_short_lists(input, get_aggregate, first);
    const uint64_t end = gathered.column_count != 0
                             ? first + gathered.list_count
                             : std::min(total_count, first + 2 * RunBlock::kMaxRunCount);
    if (gathered.column_count == input.columns.size()) first = end;
    while (first < end) {
      const uint64_t list_count = concatenator.read_lists(first, end - first);
      if (list_count == 0) return {first, concatenator.has_failed()};
      for (uint64_t c = gathered.column_count; c < input.columns.size(); ++c) {
        get_aggregate(c).add_runs(input.groups.first_group + first,
                                  concatenator.select_column(input.columns[c]));
      }
      first += list_count;
    }
  }
  return {first, false};
}

}  // namespace tamis::grouping
