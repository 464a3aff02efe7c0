#include "reference/additions.h"

#include <algorithm>

namespace tamis::reference {
namespace {

bool has_group(const Groups& groups, uint64_t row) {
  return groups.index_validity[row] && groups.filter[row];
}

void add_block(const Groups& groups, uint64_t begin, uint64_t end, std::vector<Addition>& out) {
  const auto id = [&](uint64_t row) { return static_cast<uint64_t>(groups.indices[row]); };
  uint64_t min_id = UINT64_MAX;
  uint64_t max_id = 0;
  for (uint64_t row = begin; row < end; ++row) {
    if (!has_group(groups, row)) continue;
    min_id = std::min(min_id, id(row));
    max_id = std::max(max_id, id(row));
  }
  if (max_id < min_id) return;

  uint64_t row = begin;
  if (end - begin >= 64 && max_id - min_id < 32) {
    const uint64_t first = out.size();
    for (uint64_t group = min_id; group <= max_id; ++group) out.push_back({group, {}});
    for (; row < end - (end - begin) % kLanes; ++row) {
      if (!has_group(groups, row)) continue;
      out[first + id(row) - min_id].entries.push_back({row % kLanes, row});
    }
  }
  for (; row < end; ++row) {
    if (has_group(groups, row)) out.push_back({id(row), {{0, row}}});
  }
}

Additions list_additions_by_ids(const Groups& groups, uint64_t length, uint64_t group_count) {
  Additions additions;
  for (uint64_t row = 0; row < length; ++row) {
    if (has_group(groups, row) && (groups.indices[row] < 0 || groups.indices[row] >= group_count)) {
      additions.error = {Error::kOutOfRange, row};
      length = row;
    }
  }
  for (uint64_t begin = 0; begin < length; begin += 1024) {
    add_block(groups, begin, std::min(begin + 1024, length), additions.before_error);
  }
  return additions;
}

// The row index of each entry of a list, or nullopt for a null entry.
using Rows = std::vector<std::optional<Int128>>;

// Returns nullopt if list g is malformed.
std::optional<Rows> list_rows(const Groups& groups, uint64_t g, uint64_t length) {
  Rows rows;
  if (groups.form == Groups::kUngrouped) {
    for (uint64_t row = 0; row < length; ++row) rows.emplace_back(row);
  } else if (groups.form == Groups::kSpans) {
    const Span& span = groups.spans[g];
    if (span.rows.data == nullptr && span.length != 0) return std::nullopt;
    for (uint64_t i = 0; i < span.length; ++i) rows.emplace_back(span.rows[i]);
  } else {
    const bool is_run = groups.form == Groups::kRuns;
    if (!is_range(groups.offsets, g, is_run ? length : groups.index_count)) return std::nullopt;
    const auto end = static_cast<uint64_t>(groups.offsets[g + 1]);
    for (auto i = static_cast<uint64_t>(groups.offsets[g]); i < end; ++i) {
      rows.emplace_back();
      if (groups.index_validity[i]) rows.back() = is_run ? i : groups.indices[i];
    }
  }
  return rows;
}

std::optional<Error> add_list(const Groups& groups, uint64_t g, uint64_t length,
                              std::vector<Addition>& out) {
  const std::optional<Rows> rows = list_rows(groups, g, length);
  if (!rows) return Error{Error::kMalformed, g};
  Addition addition{groups.first_group + g, {}};
  for (uint64_t i = 0; i < rows->size(); ++i) {
    const std::optional<Int128> row_index = (*rows)[i];
    if (!row_index) continue;
    if (*row_index < 0 || *row_index >= length) return Error{Error::kOutOfRange, g};
    const auto row = static_cast<uint64_t>(*row_index);
    if (groups.filter[row]) addition.entries.push_back({i % kLanes, row});
  }
  out.push_back(std::move(addition));
  return std::nullopt;
}

}  // namespace

Additions list_additions(const Groups& groups, uint64_t length, uint64_t group_count) {
  if (groups.form == Groups::kIds) return list_additions_by_ids(groups, length, group_count);
  Additions additions;
  for (uint64_t g = 0; g < groups.list_count && !additions.error; ++g) {
    if (groups.list_validity[g])
      additions.error = add_list(groups, g, length, additions.before_error);
  }
  return additions;
}

}  // namespace tamis::reference
