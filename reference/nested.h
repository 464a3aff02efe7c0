// The selection of nested layouts and of string views, one row at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "reference/compress.h"

namespace tamis::reference {

struct SelectedChild {
  std::optional<uint64_t> invalid_row_index;
  std::vector<uint64_t> ends;  // the output's row count after each list, or after each run
  Rows child_rows;
};

// If `must_ascend`, a list that starts before the end of an earlier one is invalid.
SelectedChild select_lists(const Rows& rows, Integers offsets, uint64_t child_length,
                           bool must_ascend);
SelectedChild select_list_views(const Rows& rows, Integers offsets, Integers sizes,
                                uint64_t child_length);
Rows select_fixed_size_lists(const Rows& rows, uint64_t list_size);

// Each row is a list of one item if it has `type_id`, and otherwise empty.
SelectedChild select_union_child(Integers type_ids, Integers offsets, uint64_t row_count,
                                 int8_t type_id, uint64_t child_length);

// The run ends ascend, and cover every row.
SelectedChild select_run_ends(const Rows& rows, Integers run_ends, uint64_t run_count,
                              uint64_t first_row);

struct View {
  int32_t length;
  int32_t prefix;
  int32_t buffer_index;
  int32_t offset;

  bool is_long() const { return length < 0 || length > 12; }
};

// The string of a long view, unless it is outside its buffer.
std::optional<std::span<const uint8_t>> find_long_string(
    View view, std::span<const std::span<const uint8_t>> buffers);

}  // namespace tamis::reference
