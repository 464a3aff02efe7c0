// The size checks of tamis::spans. tests/consumers/consumer.cc checks each overload's result.

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/tamis.h"

namespace tamis::spans {
namespace {

TEST(Spans, ReportsTheRequiredStringSizesForAnEmptyOutput) {
  constexpr uint8_t kMask = 0b101;
  tamis_strings_size size{99, 99};
  tamis_error error;
  EXPECT_EQ(compress_strings(std::array{0, 1, 3, 6}, std::string_view("abbccc"), {{&kMask, 0}, {}},
                             std::span<int>(), std::span<char>(), &size, &error),
            TAMIS_TOO_SMALL);
  EXPECT_EQ(size.rows, 2U);
  EXPECT_EQ(size.bytes, 4U);
  EXPECT_STREQ(error.message, "out_offsets.size() (0) is less than the selected row count + 1 (3)");
}

TEST(Spans, AppliesAndVisitsASelection) {
  constexpr uint8_t kMask = 0b1101;
  tamis_selection selection;
  tamis_selection_init(&selection, {{&kMask, 0}, {}}, 4);
  std::array<int, 3> out{};
  tamis_error error;
  EXPECT_EQ(select_values(selection, std::array{5, 6, 7}, out, &error), TAMIS_INVALID);
  EXPECT_STREQ(error.message, "values.size() (3) must equal selection.length (4)");
  EXPECT_EQ(select_values(selection, std::array{5, 6, 7, 8}, out), TAMIS_OK);
  EXPECT_EQ(out, (std::array{5, 7, 8}));

  std::array<uint64_t, 1> rows{9};
  std::array<tamis_range, 4> ranges{};
  EXPECT_EQ(pop_rows(selection, rows).front(), 0U);
  EXPECT_EQ(pop_ranges(selection, ranges).size(), 1U);
  EXPECT_EQ(ranges[0].begin, 2U);
  EXPECT_TRUE(pop_rows(selection, rows).empty());
}

TEST(Spans, RejectsTooFewCounts) {
  std::array<int, 1> counts{};
  tamis_error error;
  EXPECT_EQ(count_segments({}, 8, std::array{0, 1, 2}, counts, &error), TAMIS_TOO_SMALL);
  EXPECT_STREQ(error.message, "counts.size() (1) is less than the segment count (2)");
}

TEST(Spans, SumsBooleansFromAContainerWithASignedSize) {
  struct Booleans {
    const bool* data() const { return values; }
    int size() const { return length; }

    bool values[3] = {true, false, true};
    int length = 3;
  };
  std::array<uint64_t, 2> sums{};
  std::vector<uint8_t> scratch(tamis_sum_size(TAMIS_UINT8, 0, sums.size()));
  const Booleans booleans;
  ASSERT_EQ(grouped_sum(booleans, {}, by_ids(booleans), 0, scratch, sums, {}), TAMIS_OK);
  EXPECT_EQ(sums, (std::array<uint64_t, 2>{0, 2}));
}

}  // namespace
}  // namespace tamis::spans
