#include "kernels/grouping/short_lists.h"

#include <array>
#include <cstring>
#include <utility>

namespace tamis::grouping {
namespace {

// Below this mean, most lists have one or two entries, and a loop over each would mispredict.
constexpr uint64_t kMaxMeanPairLength = 3;

constexpr auto kConsecutiveOffsets = [] {
  std::array<uint8_t, ShortLists::kMaxCount> offsets{};
  for (size_t i = 0; i < offsets.size(); ++i) offsets[i] = static_cast<uint8_t>(i);
  return offsets;
}();

// Samples the first kListPrefetchDistance spans.
bool has_few_pairs(const uint8_t* spans) {
  uint64_t pair_count = 0;
  TAMIS_UNROLL_BY(4)
  for (uint64_t i = 0; i < kListPrefetchDistance; ++i)
    pair_count += load<tamis_span>(spans, i).length <= 2 ? 1 : 0;
  return pair_count < kListPrefetchDistance / 2;
}

}  // namespace

static_assert(kMinLongListLength <= RunBlock::kMaxRowCount);

template <class Offset>
void ListConcatenator::concatenate_offsets(uint64_t first, uint64_t max_count) {
  const tamis_values offsets = input_.groups.offsets;
  const uint64_t begin = entries_.offset;
  // `Offset` is unsigned, so a negative offset exceeds the highest value of its type.
  const uint64_t max_offset = std::min(get_max_offset(input_), get_max_value(offsets.type));
  const uint64_t capacity = std::min(RunBlock::kMaxRowCount, max_offset - begin);
  uint64_t length = 0;
  uint64_t i = 0;
  for (; i < max_count; ++i) {
    const uint64_t end = load<Offset>(offsets.data, first + i + 1) - begin;
    if (end - length >= kMinLongListLength || end > capacity) break;
    if (!is_set(offsets.validity, first + i) && end != length) break;
    run_ends_[i] = static_cast<uint32_t>(length = end);
  }
  list_count_ = i;
  entries_.length = length;
}

// Empty spans are removed first: their pointers may be null, which is slow even to prefetch.
template <class Index>
void ListConcatenator::concatenate_spans(uint64_t first, uint64_t max_count) {
  constexpr uint64_t kPrefetchDistance = 8;
  constexpr uint64_t kMaxUnrolledLength = 4;
  const auto* spans =
      reinterpret_cast<const uint8_t*>(input_.groups.spans) + first * sizeof(tamis_span);
  const tamis_bits validity = advance_bitmap(input_.groups.offsets.validity, first);
  uint16_t nonempty[RunBlock::kMaxRunCount + 1];
  uint64_t nonempty_count = 0;
  uint64_t length = 0;
  uint64_t i = 0;
  for (; i < max_count; ++i) {
    uint64_t span_length = load<tamis_span>(spans, i).length;
    if (validity.data != nullptr)
      span_length = select<uint64_t>(is_set(validity, i), span_length, 0);
    if (span_length >= kMinLongListLength || length + span_length > RunBlock::kMaxRowCount) break;
    run_ends_[i] = static_cast<uint32_t>(length += span_length);
    nonempty[nonempty_count] = static_cast<uint16_t>(i);
    nonempty_count += span_length != 0 ? 1 : 0;
  }
  list_count_ = i;

  length = 0;
  for (i = 0; i < nonempty_count; ++i) {
    const uint64_t later = nonempty[std::min(i + kPrefetchDistance, nonempty_count - 1)];
    prefetch(reinterpret_cast<uintptr_t>(load<tamis_span>(spans, later).rows));
    const auto span = load<tamis_span>(spans, nonempty[i]);
    if (span.rows == nullptr) {
      list_count_ = nonempty[i];
      break;
    }
    if (span.length <= kMaxUnrolledLength) {
      // Repeating the last row index avoids a branch on the length.
      TAMIS_UNROLL
      for (uint64_t k = 0; k < kMaxUnrolledLength; ++k)
        store(span_indices_, length + k, load<Index>(span.rows, std::min(k, span.length - 1)));
    } else {
      std::memcpy(span_indices_ + length * sizeof(Index), span.rows, span.length * sizeof(Index));
    }
    length += span.length;
  }
  entries_ = {span_indices_, 0, length, true};
}

// entries_ holds the first list, which is short and well formed.
void ListConcatenator::concatenate(uint64_t first, uint64_t max_count) {
  const tamis_groups& groups = input_.groups;
  if (groups.form == TAMIS_BY_SPANS) {
    (this->*visit_integer(groups.indices.type, []<class Index>(Index) {
      return &ListConcatenator::concatenate_spans<std::make_unsigned_t<Index>>;
    }))(first, max_count);
  } else if (groups.form == TAMIS_UNGROUPED || !is_set(groups.offsets.validity, first)) {
    // The offsets of null lists are not read, so these form a batch of their own.
    list_count_ = 0;
    do {
      run_ends_[list_count_++] = static_cast<uint32_t>(entries_.length);
    } while (list_count_ < max_count && !is_set(groups.offsets.validity, first + list_count_));
  } else {
    (this->*visit_integer(groups.offsets.type, []<class Offset>(Offset) {
      return &ListConcatenator::concatenate_offsets<std::make_unsigned_t<Offset>>;
    }))(first, max_count);
  }
}

uint64_t ListConcatenator::read_lists(uint64_t first, uint64_t max_count) {
  while (true) {
    entries_ = read_list(input_, first);
    has_failed_ = !entries_.is_well_formed;
    if (has_failed_ || entries_.length >= kMinLongListLength) return 0;
    concatenate(first, std::min(max_count, max_list_count_));
    if (block_.read_entries(entries_)) return list_count_;
    // A row index is out of range. Continue with one list at a time, to find which has it.
    has_failed_ = max_list_count_ == 1;
    if (has_failed_) return 0;
    max_list_count_ = 1;
  }
}

// Stops before a list that is long or has no row indices. get_span gives an invalid one any long
// length.
template <class GetSpan>
TAMIS_INLINE void ShortListReader::copy_nonempty_lists(ShortLists& lists, GetSpan get_span) {
  const uint64_t max_count = lists.list_count;
  const uint64_t max_length = lists.max_length;
  uint64_t span_count = 0;
  uint64_t entry_count = 0;
  uint64_t i = 0;
  TAMIS_ROLLED
  for (; i < max_count; ++i) {
    const tamis_span span = get_span(i);
    const uint64_t is_nonempty = hide_value<uint64_t>(span.length != 0 ? 1 : 0);
    if (span.length > max_length || reinterpret_cast<uintptr_t>(span.rows) < is_nonempty) break;
    spans_[span_count] = span;
    group_offsets_[span_count] = static_cast<uint8_t>(i);
    span_count += is_nonempty;
    entry_count += span.length;
  }
  lists.list_count = i;
  lists.span_count = span_count;
  entry_count_ = entry_count;
}

void ShortListReader::copy_lists(const Input& input, uint64_t first, ShortLists& lists) {
  const tamis_groups& groups = input.groups;
  if (groups.offsets.validity.data != nullptr) {
    return copy_nonempty_lists(lists, [&](uint64_t i) {
      const List list = read_list(input, first + i);
      return tamis_span{list.row_indices, list.is_well_formed ? list.length : UINT64_MAX};
    });
  }
  if (groups.form == TAMIS_BY_SPANS) {
    return copy_nonempty_lists(lists, [spans = groups.spans, first](uint64_t i) {
      return load<tamis_span>(spans, first + i);
    });
  }
  const tamis_values offsets = groups.offsets;
  const auto* indices = static_cast<const uint8_t*>(groups.indices.data);
  const uint64_t index_width = get_byte_width(groups.indices.type);
  uint64_t end = load_index(offsets.type, offsets.data, first);
  if (end > groups.index_count) lists.list_count = 0;
  copy_nonempty_lists(lists, [&, max_offset = groups.index_count](uint64_t i) {
    const uint64_t begin =
        std::exchange(end, load_index(offsets.type, offsets.data, first + i + 1));
    return tamis_span{indices + begin * index_width, end <= max_offset ? end - begin : UINT64_MAX};
  });
}

// Moves the lists of one or two entries to pairs_, without a branch on their length. A row index
// that is out of range ends the batch.
template <class Index>
void ShortListReader::extract_pairs(uint64_t row_limit, ShortLists& lists) {
  const uint64_t count = lists.span_count;
  uint64_t span_count = 0;
  uint64_t i = 0;
  TAMIS_ROLLED
  for (; i < count; ++i) {
    prefetch(reinterpret_cast<uintptr_t>(spans_[i + kListPrefetchDistance].rows));
    const tamis_span span = spans_[i];
    const uint8_t group_offset = group_offsets_[i];
    const auto has_second = hide_value<uint32_t>(span.length > 1 ? 1 : 0);
    const uint64_t first_row = load<Index>(span.rows);
    const uint64_t second_row = load<Index>(span.rows, has_second);
    if (first_row >= row_limit || second_row >= row_limit) [[unlikely]] {
      lists.list_count = group_offset;
      break;
    }
    pairs_[i - span_count] = {{static_cast<uint32_t>(first_row), static_cast<uint32_t>(second_row)},
                              static_cast<uint8_t>(has_second),
                              group_offset};
    spans_[span_count] = span;
    group_offsets_[span_count] = group_offset;
    span_count += hide_value<uint64_t>(span.length > 2 ? 1 : 0);
  }
  lists.span_count = span_count;
  lists.pairs = {pairs_, i - span_count};
}

void ShortListReader::pad_spans(uint64_t span_count) {
  if (span_count != 0)
    std::fill_n(spans_ + span_count, kListPrefetchDistance, spans_[span_count - 1]);
}

ShortLists ShortListReader::read_lists(const Input& input, const GatherSource& source,
                                       uint64_t first) {
  const tamis_groups& groups = input.groups;
  const uint64_t remaining_count = groups.list_count - first;
  // A small column needs no tiles, and on AArch64 long lists have no faster loop. With several
  // columns, one might decline a list that another has added, and no long list is concatenated.
  const bool takes_long_lists =
      kIsAArch64 && input.columns.size() == 1 && input.length <= ShortLists::kMaxLength;
  const uint64_t max_length = takes_long_lists ? ShortLists::kMaxLength : kMinLongListLength - 1;
  if (groups.form == TAMIS_BY_SPANS && groups.offsets.validity.data == nullptr &&
      remaining_count > 2 * kListPrefetchDistance) {
    const auto* spans = reinterpret_cast<const uint8_t*>(groups.spans) + first * sizeof(tamis_span);
    const uint64_t count = std::min(ShortLists::kMaxCount, remaining_count - kListPrefetchDistance);
    if (has_few_pairs(spans))
      return {count, max_length, spans, kConsecutiveOffsets.data(), count, {}};
  }
  ShortLists lists{std::min(ShortLists::kMaxCount, remaining_count),
                   max_length,
                   reinterpret_cast<const uint8_t*>(spans_),
                   group_offsets_,
                   0,
                   {}};
  copy_lists(input, first, lists);
  pad_spans(lists.span_count);
  if (entry_count_ < kMaxMeanPairLength * lists.span_count) {
    (this->*(source.index_width == 4 ? &ShortListReader::extract_pairs<uint32_t>
                                     : &ShortListReader::extract_pairs<uint64_t>))(source.row_limit,
                                                                                   lists);
    pad_spans(lists.span_count);
  }
  return lists;
}

}  // namespace tamis::grouping
