// Creates, indexes, splits and visits a tamis_selection. Hot paths construct one in place, since an
// assignment copies through the stack and stalls on store forwarding.

#include "kernels/compress/selection.h"

#include <algorithm>
#include <new>

#include "kernels/base/bits.h"
#include "kernels/base/error.h"
#include "kernels/compress/api.h"
#include "kernels/compress/cursors.h"
#include "kernels/compress/mask.h"
#include "kernels/compress/variants.h"

namespace tamis::compress {
namespace {

// Runs are indexed instead of rows from this mean length.
constexpr uint64_t kMinIndexedRunLength = 16;

bool has_mask(const tamis_selection& selection) { return selection.mask.bits.data != nullptr; }

// Makes the selection contiguous if its count shows that it is.
void simplify_selection(tamis_selection& selection) {
  if (selection.count == 0 || (has_mask(selection) && selection.count == get_extent(selection))) {
    const uint64_t length = selection.length;
    const uint64_t begin = selection.bounds.begin;
    const uint64_t count = selection.count;
    new (&selection) tamis_selection(make_contiguous_selection(length, begin, count));
  }
}

// Returns the row after the first `count` selected rows of the mask. `count` is not 0.
uint64_t find_end_in_mask(const tamis_selection& selection, uint64_t count) {
  uint64_t row = selection.bounds.begin;
  // The stride halves once it has passed the row, which makes this a binary search.
  bool has_passed = false;
  for (uint64_t stride = 4096; stride >= 64; stride /= has_passed ? 2 : 1) {
    const uint64_t length = std::min(stride, selection.bounds.end - row);
    const uint64_t found_count = count_selected(advance_mask(selection.mask, row), length);
    has_passed |= found_count >= count;
    if (found_count < count) {
      row += length;
      count -= found_count;
    }
  }
  const uint64_t word =
      read_bits(selection.mask, row, std::min<uint64_t>(64, selection.bounds.end - row));
  return row + count_trailing_zeros(tamis_expand_word(uint64_t{1} << (count - 1), word)) + 1;
}

// Removes the first `count` selected rows, at least one, and returns the row after the last.
uint64_t remove_rows(tamis_selection& selection, uint64_t count) {
  uint64_t end = selection.bounds.begin + count;
  if (selection.rows != nullptr) {
    end = uint64_t{load<uint32_t>(selection.rows, count - 1)} + 1;
    selection.rows = static_cast<const uint8_t*>(selection.rows) + count * sizeof(uint32_t);
  } else if (selection.ranges != nullptr) {
    selection.skipped_count += count;
    for (;; ++selection.ranges) {
      const auto range = load<tamis_range>(selection.ranges);
      end = range.begin + selection.skipped_count;
      if (selection.skipped_count <= range.end - range.begin) break;
      selection.skipped_count -= range.end - range.begin;
    }
  } else if (has_mask(selection)) {
    end = find_end_in_mask(selection, count);
  }
  if (selection.is_contiguous || has_mask(selection)) selection.bounds.begin = end;
  selection.count -= count;
  simplify_selection(selection);
  return end;
}

// Writes the runs of the mask, as many as fit.
RunsResult write_runs(const tamis_selection& selection, tamis_range* out, uint64_t capacity) {
  return cpu::select_functions(kValueVariants)
      .write_runs(get_bounded_mask(selection), get_extent(selection), selection.bounds.begin, out,
                  capacity);
}

template <class Index>
void write_mask_rows(const tamis_selection& selection, void* out) {
  cpu::select_functions(kValueVariants)
      .write_row_indices(selection.bounds.begin,
                         {get_bounded_mask(selection), get_extent(selection), selection.count,
                          sizeof(Index), static_cast<uint8_t*>(out)});
}

// A dense mask's row indices pay only for wide rows, and only while they stay in the cache.
bool should_index_rows(const tamis_selection& selection) {
  const uint64_t eighths = selection.count <= 8192 ? 5 : 1;
  return selection.bounds.end <= UINT32_MAX &&
         8 * selection.count <= eighths * get_extent(selection);
}

// Whether the first runs suggest that the mask is clustered. A small index is not worth this.
bool has_long_first_runs(const tamis_selection& selection) {
  if (selection.count < 16 * kMinIndexedRunLength) return false;
  uint64_t word = 0;
  for (uint64_t row = selection.bounds.begin; word == 0; row += 64)
    word = read_bits(selection.mask, row, std::min<uint64_t>(64, selection.bounds.end - row));
  const uint64_t edges = (word ^ word << 1) >> 1;
  const auto count_bits = [](uint64_t bits) {
    return tamis_count({reinterpret_cast<const uint8_t*>(&bits), 0}, 64);
  };
  return count_bits(word) >= 3 * count_bits(edges);
}

// Returns false, and leaves the selection unchanged, if its runs are too short.
bool try_index_runs(tamis_selection& selection, void* memory, uint64_t size) {
  const uint64_t padding = -reinterpret_cast<uintptr_t>(memory) % alignof(tamis_range);
  auto* runs = reinterpret_cast<tamis_range*>(static_cast<uint8_t*>(memory) + padding);
  const RunsResult result = write_runs(
      selection, runs,
      std::min((size - padding) / sizeof(tamis_range), selection.count / kMinIndexedRunLength));
  if (result.row_count != selection.count) return false;
  selection.ranges = runs;
  selection.max_range_count = result.run_count;
  selection.mean_range_length = selection.count / result.run_count;
  selection.bounds = {runs[0].begin, runs[result.run_count - 1].end};
  simplify_selection(selection);
  return true;
}

}  // namespace

extern "C" void tamis_selection_init(tamis_selection* selection, tamis_mask mask, uint64_t length) {
  normalize_mask(mask);
  new (selection)
      tamis_selection(make_mask_selection(mask, {0, length}, length, count_selected(mask, length)));
}

extern "C" tamis_status tamis_selection_init_ranges(tamis_selection* selection,
                                                    const tamis_range* ranges, uint64_t range_count,
                                                    uint64_t length, tamis_error* error) {
  *selection = make_contiguous_selection(length, 0, 0);
  if (ranges == nullptr && range_count != 0) return fail_null(error, "ranges");
  uint64_t count = 0;
  tamis_range bounds{length, 0};
  bool is_ascending = true;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < range_count; ++i) {
    const auto [begin, end] = load<tamis_range>(ranges, i);
    if (begin > end || end > length) [[unlikely]] {
      return fail_at(error, TAMIS_OUT_OF_RANGE, i,
                     "ranges[%" PRIu64 "] (%" PRIu64 " to %" PRIu64
                     ") decreases or exceeds length (%" PRIu64 ")",
                     i, begin, end, length);
    }
    if (__builtin_add_overflow(count, end - begin, &count)) [[unlikely]] {
      return fail_at(error, TAMIS_OVERFLOW, i,
                     "the selected row count overflows 64 bits at ranges[%" PRIu64 "]", i);
    }
    const uint64_t bounded_begin = select(begin == end, length, begin);
    is_ascending &= bounded_begin >= bounds.end;
    bounds = {std::min(bounds.begin, bounded_begin),
              std::max(bounds.end, select<uint64_t>(begin == end, 0, end))};
  }
  *selection = count != 0 && is_ascending && bounds.end - bounds.begin == count
                   ? make_contiguous_selection(length, bounds.begin, count)
                   : make_range_selection(ranges, range_count, bounds, length, count);
  return TAMIS_OK;
}

extern "C" uint64_t tamis_selection_get_index_size(const tamis_selection* selection) {
  if (has_ranges(*selection) || selection->rows != nullptr) return 0;
  if (should_index_rows(*selection)) return selection->count * sizeof(uint32_t);
  const uint64_t max_run_count = get_extent(*selection) - selection->count + 1;
  if (max_run_count > selection->count / (4 * kMinIndexedRunLength)) return 0;
  return max_run_count * sizeof(tamis_range) + alignof(tamis_range);
}

extern "C" void tamis_selection_build_index(tamis_selection* selection, void* memory,
                                            uint64_t size) {
  const uint64_t index_size = tamis_selection_get_index_size(selection);
  if (index_size == 0 || size < index_size || memory == nullptr) return;
  const bool allows_rows = should_index_rows(*selection);
  if ((!allows_rows || has_long_first_runs(*selection)) &&
      try_index_runs(*selection, memory, index_size)) {
    return;
  }
  write_mask_rows<uint32_t>(*selection, memory);
  selection->rows = memory;
}

extern "C" void tamis_selection_split(tamis_selection* selection, uint64_t count,
                                      tamis_selection* head) {
  if (count >= selection->count) {
    if (head == selection) return;
    *head = *selection;
    new (selection) tamis_selection(make_contiguous_selection(head->length, head->bounds.end, 0));
    return;
  }
  tamis_selection first = *selection;
  first.count = count;
  const uint64_t end = count == 0 ? first.bounds.begin : remove_rows(*selection, count);
  if (first.is_contiguous || has_mask(first)) first.bounds.end = end;
  simplify_selection(first);
  *head = first;
}

extern "C" uint64_t tamis_selection_pop_ranges(tamis_selection* selection, tamis_range* out,
                                               uint64_t capacity) {
  if (selection->count == 0 || capacity == 0 || out == nullptr) return 0;
  RunsResult result{0, 0};
  if (has_ranges(*selection)) {
    TAMIS_ROLLED
    for (RangeCursor cursor(*selection); cursor.has_next() && result.run_count < capacity;) {
      const tamis_range range = cursor.next();
      store(out, result.run_count, range);  // An empty range is overwritten by the next.
      result.run_count += range.begin != range.end ? 1 : 0;
      result.row_count += range.end - range.begin;
    }
  } else if (selection->rows != nullptr) {
    uint64_t begin = load<uint32_t>(selection->rows);
    uint64_t end = begin;
    TAMIS_ROLLED
    for (; result.row_count < selection->count; ++result.row_count) {
      const uint64_t row = load<uint32_t>(selection->rows, result.row_count);
      result.run_count += row != end ? 1 : 0;
      if (result.run_count == capacity) break;
      begin = select(row != end, row, begin);
      end = row + 1;
      store(out, result.run_count, tamis_range{begin, end});
    }
    result.run_count = std::min(result.run_count + 1, capacity);
  } else {
    result = write_runs(*selection, out, capacity);
    selection->bounds.begin = load<tamis_range>(out, result.run_count - 1).end;
    selection->count -= result.row_count;
    simplify_selection(*selection);
    return result.run_count;
  }
  remove_rows(*selection, result.row_count);
  return result.run_count;
}

extern "C" uint64_t tamis_selection_pop_rows(tamis_selection* selection, uint64_t* out,
                                             uint64_t capacity) {
  const uint64_t count = std::min(capacity, selection->count);
  if (count == 0 || out == nullptr) return 0;
  if (const void* rows = selection->rows) {
    TAMIS_ROLLED
    for (uint64_t i = 0; i < count; ++i) store<uint64_t>(out, i, load<uint32_t>(rows, i));
    remove_rows(*selection, count);
    return count;
  }
  tamis_selection head;
  tamis_selection_split(selection, capacity, &head);
  if (has_ranges(head)) {
    uint64_t i = 0;
    for (RangeCursor cursor(head); cursor.has_next();) {
      TAMIS_ROLLED
      for (auto [row, end] = cursor.next(); row < end; ++row) store(out, i++, row);
    }
  } else {
    write_mask_rows<uint64_t>(head, out);
  }
  return count;
}

}  // namespace tamis::compress
