#include "reference/nested.h"

#include <algorithm>
#include <ranges>

namespace tamis::reference {
namespace {

// Appends the items of the list at `row`. Returns false if they are not within the child.
bool append_list(uint64_t row, Int128 begin, Int128 end, uint64_t child_length,
                 SelectedChild& result) {
  if (begin < 0 || end < begin || end > child_length) {
    result.invalid_row_index = row;
    return false;
  }
  append_range(static_cast<uint64_t>(begin), static_cast<uint64_t>(end), result.child_rows);
  result.ends.push_back(result.child_rows.size());
  return true;
}

}  // namespace

SelectedChild select_lists(const Rows& rows, Integers offsets, uint64_t child_length,
                           bool must_ascend) {
  SelectedChild result;
  Int128 previous_end = 0;
  for (const uint64_t row : rows) {
    const Int128 begin = must_ascend && offsets[row] < previous_end ? -1 : offsets[row];
    previous_end = offsets[row + 1];
    if (!append_list(row, begin, previous_end, child_length, result)) break;
  }
  return result;
}

SelectedChild select_list_views(const Rows& rows, Integers offsets, Integers sizes,
                                uint64_t child_length) {
  SelectedChild result;
  for (const uint64_t row : rows) {
    const Int128 begin = sizes[row] == 0 ? 0 : offsets[row];
    if (!append_list(row, begin, begin + sizes[row], child_length, result)) break;
  }
  return result;
}

Rows select_fixed_size_lists(const Rows& rows, uint64_t list_size) {
  Rows items;
  for (const uint64_t row : rows) append_range(row * list_size, (row + 1) * list_size, items);
  return items;
}

SelectedChild select_union_child(Integers type_ids, Integers offsets, uint64_t row_count,
                                 int8_t type_id, uint64_t child_length) {
  SelectedChild result;
  for (uint64_t row = 0; row < row_count; ++row) {
    const bool has_item = type_ids[row] == type_id;
    const Int128 begin = has_item ? offsets[row] : 0;
    if (!append_list(row, begin, begin + (has_item ? 1 : 0), child_length, result)) break;
  }
  return result;
}

SelectedChild select_run_ends(const Rows& rows, Integers run_ends, uint64_t run_count,
                              uint64_t first_row) {
  SelectedChild result;
  for (uint64_t i = 0; i < rows.size(); ++i) {
    const uint64_t run = *std::ranges::partition_point(
        std::views::iota(uint64_t{0}, run_count),
        [&](uint64_t candidate) { return run_ends[candidate] <= first_row + rows[i]; });
    if (result.child_rows.empty() || result.child_rows.back() != run) {
      result.child_rows.push_back(run);
      result.ends.push_back(0);
    }
    result.ends.back() = i + 1;
  }
  return result;
}

std::optional<std::span<const uint8_t>> find_long_string(
    View view, std::span<const std::span<const uint8_t>> buffers) {
  if (view.length < 0 || view.offset < 0 || view.buffer_index < 0 ||
      view.buffer_index >= std::ssize(buffers) ||
      int64_t{view.offset} + view.length > std::ssize(buffers[view.buffer_index])) {
    return std::nullopt;
  }
  return buffers[view.buffer_index].subspan(view.offset, view.length);
}

}  // namespace tamis::reference
