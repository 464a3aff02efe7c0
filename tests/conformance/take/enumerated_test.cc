// Systematic sweeps over small inputs, compared with the reference.

#include <gtest/gtest.h>

#include <numeric>
#include <utility>
#include <vector>

#include "tests/harness/driver.h"
#include "tests/specs/take.h"

namespace tamis::specs {
namespace {

// The digits of `code` in base 5 are indices: a row of three, one past the end, or a null.
TEST(Take, EveryFourIndicesIntoEveryThreeChunks) {
  enumerate_cases(625 * 10, 16, [](InputSource& source, uint64_t i) {
    constexpr uint64_t kFirstTwoLengths[10][2] = {{0, 0}, {0, 1}, {0, 2}, {0, 3}, {1, 0},
                                                  {1, 1}, {1, 2}, {2, 0}, {2, 1}, {3, 0}};
    const auto [first, second] = kFirstTwoLengths[i / 625];
    const Integers values(source, TAMIS_INT16, 4);
    const Bitmap validity = generate_random_bitmap(source, 4);
    for (uint64_t position = 0, code = i; position < 4; ++position, code /= 5) {
      validity.set(position, code % 5 != 4);
      if (code % 5 != 4) values.set(position, code % 5);
    }
    check_indices(source, values, validity, {first, second, 3 - first - second},
                  check_take_any_layout);
  });
}

TEST(Take, OneIndexOutOfRangeAtEveryPositionOfEveryType) {
  constexpr uint64_t kLength = 300;
  enumerate_cases(8 * kLength, 8, [](InputSource& source, uint64_t i) {
    const Integers values(source, static_cast<tamis_type>(TAMIS_INT8 + i % 8), kLength);
    for (uint64_t position = 0; position < kLength; ++position) values.set(position, 99);
    values.set(i / 8, source.pick_value({100, -1}));
    check_indices(source, values, {}, {100}, [](InputSource&, const TakeIndices&) { FAIL(); });
  });
}

// The last rows of a column, where a wide load could overrun it.
TEST(Take, EveryWidthAndShortLength) {
  enumerate_cases(140 * 40, 16, [](InputSource& source, uint64_t i) {
    const uint64_t size = i / 40;
    const Integers values(source, source.pick_value({TAMIS_UINT32, TAMIS_INT64}), i % 40);
    for (uint64_t position = 0; position < values.count; ++position)
      values.set(position, size - position % (size + 1));
    check_indices(source, values, {}, {size + 1}, [&](InputSource&, const TakeIndices& indices) {
      check_take_values(source, indices, size);
      check_take_bits(source, indices);
      check_take_strings(source, indices, size);
    });
  });
}

TEST(Take, ARunWithOneOtherIndexAtEveryPosition) {
  constexpr uint64_t kLength = 200;
  enumerate_cases(6 * kLength, 8, [](InputSource& source, uint64_t i) {
    const Integers values(source, source.pick_value({TAMIS_UINT32, TAMIS_INT64}), kLength);
    for (uint64_t position = 0; position < kLength; ++position) values.set(position, position + 1);
    values.set(i / 6, 0);
    const uint64_t first = source.generate_index(kLength);
    check_indices(source, values, {},
                  source.generate_one_in(2) ? std::vector{first, kLength + 1 - first}
                                            : std::vector{kLength + 1},
                  [&](InputSource&, const TakeIndices& indices) {
                    check_take_values(source, indices, uint64_t{1} << i % 6);
                    check_take_validity(source, indices);
                  });
  });
}

// Long enough for several blocks, and with columns that are large enough to be prefetched.
TEST(Take, LongIndicesIntoLargeColumns) {
  enumerate_cases(12, 6, [](InputSource& source, uint64_t i) {
    constexpr uint64_t kRowCount = 140000;
    const Integers values(source, i % 2 == 0 ? TAMIS_INT32 : TAMIS_UINT64, 8500);
    Random random = source.make_random();
    for (uint64_t position = 0; position < values.count; ++position) {
      const uint64_t rows[] = {random.generate_index(kRowCount), 16 * position,
                               position + position / 50};
      values.set(position, rows[i / 2 % 3]);
    }
    check_indices(source, values, {},
                  i < 6 ? std::vector{kRowCount} : std::vector<uint64_t>{1000, kRowCount - 1000},
                  [&](InputSource&, const TakeIndices& indices) {
                    check_take_values(source, indices, 8);
                    check_take_strings(source, indices, 20);
                  });
  });
}

TEST(Take, ThousandsOfUnevenChunks) {
  enumerate_cases(8, 4, [](InputSource& source, uint64_t) {
    std::vector<uint64_t> lengths(5000);
    uint64_t row_count = 0;
    for (uint64_t& length : lengths)
      row_count += length = source.generate_size(source.generate_one_in(500) ? 20000 : 3);
    const Integers values(source, TAMIS_INT32, source.pick_value({3, 3000}));
    std::vector<uint64_t> expected_rows;
    for (uint64_t i = 0; i < values.count; ++i)
      values.set(i, expected_rows.emplace_back(source.generate_index(row_count)));
    // One buffer backs every chunk, since each Buffer has its own pages.
    check_indices(source, values, {}, lengths, [&](InputSource&, const TakeIndices& indices) {
      std::vector<uint64_t> rows(row_count);
      std::iota(rows.begin(), rows.end(), 0);
      std::vector<tamis_array> chunks;
      chunks.reserve(std::size(lengths));
      for (const uint64_t* data = rows.data(); const uint64_t length : lengths)
        chunks.push_back(
            {.type = TAMIS_UINT64, .length = length, .data = std::exchange(data, data + length)});
      std::vector<uint64_t> out(values.count);
      EXPECT_EQ(tamis_take_values(chunks.data(), &indices.actual, out.data(), nullptr), TAMIS_OK);
      EXPECT_EQ(out, expected_rows);
    });
  });
}

}  // namespace
}  // namespace tamis::specs
