// Drives kernels/grouping with aggregates that are not sums, and compares with a loop over rows.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <tuple>
#include <vector>

#include "kernels/grouping/mapping.h"
#include "kernels/grouping/update.h"
#include "tests/grouping/max_aggregate.h"

namespace tamis::grouping {
namespace {

constexpr uint64_t kLength = 40'000;  // Two tiles of int64.

enum Defect : uint8_t { kNoDefect, kHasDefect };

// The form, the number of groups, which bitmaps are present, and whether an index is out of range.
using Case = std::tuple<tamis_group_form, uint64_t, int, Defect>;

class GroupingTest : public testing::TestWithParam<Case> {
 protected:
  GroupingTest() {
    std::tie(form_, group_count_, bitmaps_, defect_) = GetParam();
    for (uint8_t& byte : bits_) byte = static_cast<uint8_t>(random_() | random_());
    for (int64_t& value : wide_values_) value = static_cast<int64_t>(random_());
    for (int32_t& value : narrow_values_) value = static_cast<int32_t>(random_());
    columns_ = {{TAMIS_INT64, wide_values_.data(), select_bitmap(0)},
                {TAMIS_INT32, narrow_values_.data(), {}}};
    generate_groups();
    groups_.filter = select_bitmap(1);
    if (form_ == TAMIS_BY_IDS || form_ == TAMIS_BY_LISTS)
      groups_.indices.validity = select_bitmap(2);
    if (form_ != TAMIS_BY_IDS) groups_.offsets.validity = select_bitmap(2);
    if (defect_ == kHasDefect) inject_defect();
  }

  tamis_bits select_bitmap(uint64_t i) const {
    return {(bitmaps_ >> i & 1) != 0 ? bits_.data() : nullptr, 21 * i};
  }

  void generate_groups() {
    for (uint32_t& id : ids_) id = static_cast<uint32_t>(random_() % group_count_);
    std::ranges::iota(rows_, 0);
    std::ranges::stable_sort(rows_, {}, [&](uint32_t row) { return ids_[row]; });
    offsets_.resize(group_count_ + 1);
    for (const uint32_t id : ids_) ++offsets_[id + 1];
    std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
    for (uint64_t g = 0; g < group_count_; ++g)
      spans_.push_back({rows_.data() + offsets_[g], offsets_[g + 1] - offsets_[g]});
    const tamis_groups forms[] = {tamis_by_ids(TAMIS_UINT32, ids_.data()),
                                  tamis_by_lists(TAMIS_UINT32, rows_.data(), kLength, TAMIS_UINT32,
                                                 offsets_.data(), group_count_),
                                  tamis_by_spans(TAMIS_UINT32, spans_.data(), group_count_),
                                  tamis_by_runs(TAMIS_UINT32, offsets_.data(), group_count_),
                                  tamis_ungrouped()};
    groups_ = forms[form_ - TAMIS_BY_IDS];
  }

  // Corrupts the first id, row index or offset in the second half that no bitmap hides.
  void inject_defect() {
    if (form_ == TAMIS_BY_IDS) {
      uint64_t row = kLength / 2;
      while (!is_set(groups_.filter, row) || !is_set(groups_.indices.validity, row)) ++row;
      ids_[row] = static_cast<uint32_t>(group_count_);
      invalid_index_ = row;
      return;
    }
    for (uint64_t g = group_count_ / 2; g < groups_.list_count; ++g) {
      if (!is_set(groups_.offsets.validity, g)) continue;
      for (uint64_t i = offsets_[g + 1]; i-- > offsets_[g];) {
        if (!is_set(groups_.indices.validity, i)) continue;
        (form_ == TAMIS_BY_RUNS ? offsets_[g + 1] : rows_[i]) = kLength + 1;
        invalid_index_ = g;
        return;
      }
    }
  }

  Maxima compute_expected(const tamis_values& column) const {
    Maxima maxima(group_count_);
    const auto add_row = [&](uint64_t group, uint64_t row) {
      if (!is_set(groups_.filter, row) || !is_set(column.validity, row)) return;
      const int64_t value = column.type == TAMIS_INT64 ? wide_values_[row] : narrow_values_[row];
      maxima[group] = std::max(maxima[group], std::optional(value));
    };
    for (uint64_t row = 0; form_ == TAMIS_BY_IDS && row < invalid_index_.value_or(kLength); ++row) {
      if (is_set(groups_.indices.validity, row)) add_row(ids_[row], row);
    }
    for (uint64_t g = 0; g < std::min(groups_.list_count, invalid_index_.value_or(kLength)); ++g) {
      if (!is_set(groups_.offsets.validity, g)) continue;
      const uint64_t end = form_ == TAMIS_UNGROUPED ? kLength : offsets_[g + 1];
      for (uint64_t i = offsets_[g]; i < end; ++i) {
        if (is_set(groups_.indices.validity, i))
          add_row(g, has_row_indices(groups_) ? rows_[i] : i);
      }
    }
    return maxima;
  }

  void check_aggregate(const auto& make_aggregate) {
    std::vector<Maxima> actual(columns_.size(), Maxima(group_count_ + kNullSlotCount));
    tamis_error error{};
    const tamis_status status = update_groups(
        {groups_, columns_, kLength, group_count_},
        [&](uint64_t c) { return make_aggregate(actual[c]); }, &error);
    const tamis_status failure = form_ == TAMIS_BY_RUNS ? TAMIS_INVALID : TAMIS_OUT_OF_RANGE;
    EXPECT_EQ(status, defect_ == kHasDefect ? failure : TAMIS_OK) << error.message;
    EXPECT_EQ(error.index, invalid_index_.value_or(0));
    for (uint64_t c = 0; c < columns_.size(); ++c) {
      actual[c].resize(group_count_);
      EXPECT_EQ(actual[c], compute_expected(columns_[c])) << "column " << c;
    }
  }

  tamis_group_form form_ = 0;
  uint64_t group_count_ = 0;
  int bitmaps_ = 0;
  Defect defect_ = kNoDefect;
  std::optional<uint64_t> invalid_index_;
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed)
  std::vector<uint8_t> bits_ = std::vector<uint8_t>(kLength / 8 + 8);
  std::vector<int64_t> wide_values_ = std::vector<int64_t>(kLength);
  std::vector<int32_t> narrow_values_ = std::vector<int32_t>(kLength);
  std::vector<uint32_t> ids_ = std::vector<uint32_t>(kLength);
  std::vector<uint32_t> rows_ = std::vector<uint32_t>(kLength);
  std::vector<uint32_t> offsets_;
  std::vector<tamis_span> spans_;
  std::vector<tamis_values> columns_;
  tamis_groups groups_{};
};

TEST_P(GroupingTest, MaxMatchesARowLoop) {
  check_aggregate([](Maxima& maxima) { return MaxAggregate{maxima}; });
  uint64_t gathered_count = 0;
  check_aggregate([&](Maxima& maxima) { return GatherMaxAggregate{{maxima}, gathered_count}; });
  if (has_row_indices(groups_) && bitmaps_ <= 1 && defect_ == kNoDefect && group_count_ >= 20 &&
      group_count_ <= 2000) {
    EXPECT_GT(gathered_count, 0);
  }
}

// With 10 groups, some lists exceed kMaxGatherLength. The others give tiled lists, lists around
// kMinLongListLength, gathered short lists, and concatenated ones.
INSTANTIATE_TEST_SUITE_P(
    Grouped, GroupingTest,
    testing::Combine(testing::Values(TAMIS_BY_IDS, TAMIS_BY_LISTS, TAMIS_BY_SPANS, TAMIS_BY_RUNS),
                     testing::Values(10, 20, 156, 2000, 20'000), testing::Values(0, 1, 7),
                     testing::Values(kNoDefect, kHasDefect)));

INSTANTIATE_TEST_SUITE_P(Ungrouped, GroupingTest,
                         testing::Combine(testing::Values(TAMIS_UNGROUPED), testing::Values(1),
                                          testing::Range(0, 8), testing::Values(kNoDefect)));

TEST(MappingTest, VisitsValidMappedGroupsUntilStopped) {
  std::vector<int16_t> targets(200);
  std::ranges::iota(targets, 0);
  std::ranges::reverse(targets);
  targets[130] = -1;
  std::vector<uint8_t> validity(25, 0xFF);
  const tamis_values mapping{TAMIS_INT16, targets.data(), {validity.data(), 0}};
  tamis_error error{};
  EXPECT_EQ(check_mapping(mapping, 200, 200, &error), TAMIS_OUT_OF_RANGE);
  EXPECT_EQ(error.index, 130);
  validity[130 / 8] = 0b1111'1011;
  EXPECT_EQ(check_mapping(mapping, 200, 200, nullptr), TAMIS_OK);

  std::vector<uint64_t> visited;
  const auto visit_group = [&](uint64_t source, uint64_t target) {
    visited.push_back(target);
    return source != 193;
  };
  EXPECT_EQ(for_each_mapped_group(mapping, 200, [](uint64_t) { return 0b110; }, visit_group), 193);
  EXPECT_EQ(visited, (std::vector<uint64_t>{198, 197, 134, 133, 70, 6}));
}

}  // namespace
}  // namespace tamis::grouping
