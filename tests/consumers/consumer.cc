// A C++20 user of tamis, which calls each function of the span layer.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>
#include <vector>

#include "tamis.h"

#define CHECK(...) check(__VA_ARGS__, #__VA_ARGS__, __LINE__)

namespace {

namespace spans = tamis::spans;

void check(bool holds, const char* condition, int line) {
  if (holds) return;
  std::printf("consumer.cc:%d: failed: %s\n", line, condition);
  std::exit(EXIT_FAILURE);
}

constexpr uint8_t kBits[] = {0b1101, 0xFF};
constexpr tamis_mask kMask{{kBits, 0}, {}};  // Keeps rows 0, 2 and 3.
constexpr uint8_t kValid = 0b1011;           // Row 2 is null.
constexpr std::array<int16_t, 4> kValues{-10, 20, 30, 40};

void check_count() {
  CHECK(spans::count(kBits) == 11);
  CHECK(spans::count({}) == 0);
  const std::array offsets{0, 2, 12};
  std::array<int, 2> counts{};
  CHECK(spans::count_segments(kMask.bits, 16, offsets, counts) == TAMIS_OK);
  CHECK(counts == std::array{1, 6});
  CHECK(spans::count_segments(kMask.bits, 16, offsets, std::span(counts).first(1)) ==
        TAMIS_TOO_SMALL);
  CHECK(spans::count_segments(kMask.bits, 16, std::span<int>(), counts) == TAMIS_OK);
}

void check_compress() {
  std::vector<int16_t> out(3);
  uint64_t kept = 0;
  CHECK(spans::compress_values(kValues, kMask, std::span(out).first(2), &kept) == TAMIS_TOO_SMALL);
  CHECK(spans::compress_values(std::span(kValues), kMask, out, &kept) == TAMIS_OK);
  CHECK(kept == 3 && out == std::vector<int16_t>{-10, 30, 40});

  uint8_t valid = 0;
  tamis_kept column{};
  CHECK(spans::compress_column(kValues, {&kValid, 0}, kMask, out, {&valid, 0}, &column) ==
        TAMIS_OK);
  CHECK(column.rows == 3 && column.nulls == 1 && valid == 0b101);

  std::array<int16_t, 4> expanded{};
  CHECK(spans::expand_values(out, kMask.bits, expanded, nullptr) == TAMIS_OK);
  CHECK(expanded == std::array<int16_t, 4>{-10, 0, 30, 40});

  std::array<uint32_t, 3> rows{};
  CHECK(spans::mask_to_rows(kMask, 4, 100, rows, nullptr) == TAMIS_OK);
  CHECK(rows == std::array{100U, 102U, 103U});
}

void check_strings() {
  const std::array offsets{0, 1, 3, 3, 6};
  const std::string_view data = "abbccc";
  std::array<int, 4> out_offsets{};
  std::array<char, 4> out_data{};
  CHECK(spans::compress_strings(offsets, data, kMask, out_offsets, out_data, nullptr) == TAMIS_OK);
  CHECK(out_offsets == std::array{0, 1, 1, 4} && std::string_view(out_data.data(), 4) == "accc");
  CHECK(spans::compress_strings(offsets, data, kMask, std::span<int>(), out_data, nullptr) ==
        TAMIS_TOO_SMALL);
}

void check_grouped_sum() {
  std::vector<uint8_t> scratch(tamis_sum_size(TAMIS_INT16, 0, 2));
  std::array<int64_t, 2> sums{};
  tamis_error error;
  const auto sum = [&](const spans::Groups& groups, uint32_t flags = 0) {
    return spans::grouped_sum(kValues, {&kValid, 0}, groups, flags, scratch, sums, {}, &error);
  };
  const std::array<uint8_t, 4> ids{0, 1, 0, 1};
  CHECK(sum(spans::by_ids(ids)) == TAMIS_OK && sums == std::array<int64_t, 2>{-10, 60});
  CHECK(sum(spans::by_lists(std::array{3, 3, 0}, std::array{0, 2, 3})) == TAMIS_OK);
  CHECK(sums == std::array<int64_t, 2>{80, -10});
  CHECK(sum(spans::by_runs(std::array{0, 2, 4})) == TAMIS_OK);
  CHECK(sums == std::array<int64_t, 2>{10, 40});

  CHECK(sum(spans::by_ids(ids), TAMIS_SUM_WIDEN) == TAMIS_INVALID);
  CHECK(sum(spans::by_ids(std::span(ids).first(3))) == TAMIS_INVALID);
  CHECK(std::string_view(error.message) == "ids.size() (3) must equal values.size() (4)");

  std::array<double, 2> totals{};
  scratch.resize(tamis_sum_size(TAMIS_FLOAT32, 0, 2));
  CHECK(spans::grouped_sum(std::array{0.5F, 1.0F, 2.0F, 4.0F}, {}, spans::by_ids(ids), 0, scratch,
                           totals, {}) == TAMIS_OK);
  CHECK(totals == std::array{2.5, 5.0});
}

}  // namespace

int main() {
  check_count();
  check_compress();
  check_strings();
  check_grouped_sum();
}
