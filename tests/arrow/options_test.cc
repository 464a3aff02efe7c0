// An option is either applied or rejected.

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <format>
#include <string>

#include "tests/arrow/calls.h"
#include "tests/arrow/column.h"

namespace tamis::arrow_test {
namespace {

class Options : public testing::Test {
 public:
  void expect_invalid(const tamis_options* options, const std::string& message) {
    EXPECT_TRUE(fails(filter(values, mask, {options}), TAMIS_INVALID, message));
    EXPECT_TRUE(fails(grouped_sum(values, ids, 1, {options}), TAMIS_INVALID, message));
  }

  Column values{"l", cells<int64_t>({1, 10})};
  Column ids{"c", cells<int8_t>({0, 0})};
  Column mask{"b", cells<bool>({true, false})};
};

TEST_F(Options, RejectsEverySizeThatOmitsOrCutsAField) {
  for (uint32_t size = 0; size < sizeof(tamis_options); ++size) {
    const tamis_options options = {.size = size, .sum_mask = mask};
    expect_invalid(&options,
                   std::format("options.size must be sizeof(tamis_options) (48), got {}", size));
  }
}

TEST_F(Options, AcceptsASizeOfZeroOnlyIfNoFieldIsSet) {
  tamis_options options = {};
  EXPECT_TRUE(gives(grouped_sum(values, ids, 1, {&options}), cells<int64_t>({11})));
  for (size_t offset = offsetof(tamis_options, flags); offset < sizeof options; ++offset) {
    options = {};
    reinterpret_cast<uint8_t*>(&options)[offset] = 1;
    expect_invalid(&options, "options.size must be");
  }
}

TEST_F(Options, ReadsOnlyTheSizeOfAStructWithAnInvalidSize) {
  for (const uint32_t size : {8U, 32U, 49U, 1032U, UINT32_MAX - 7}) {
    Column before_guard_page("I", cells<uint32_t>({size, 0}));
    expect_invalid(static_cast<const tamis_options*>(before_guard_page.array.buffers[1]),
                   "options.size must be");
  }
}

TEST_F(Options, AcceptsALargerStructOnlyIfItsUnknownFieldsAreZero) {
  struct {
    tamis_options known;
    uint8_t unknown[16];
  } options = {{.size = sizeof options, .sum_mask = mask}, {}};
  EXPECT_TRUE(gives(grouped_sum(values, ids, 1, {&options.known}), cells<int64_t>({1})));
  for (size_t i = 0; i < sizeof options.unknown; ++i) {
    options.unknown[i] = 7;
    expect_invalid(&options.known, std::format("byte {} must be 0, got 0x7", 48 + i));
    options.unknown[i] = 0;
  }
}

TEST_F(Options, RejectsUnknownFlags) {
  for (const uint32_t flag : {uint32_t{32}, uint32_t{1} << 31}) {
    const tamis_options options = {.size = sizeof options, .flags = flag | 1};
    expect_invalid(&options,
                   std::format("options.flags ({:#x}) has unknown flags {:#x}", flag | 1, flag));
  }
}

TEST_F(Options, RejectsAnAllocatorWithOneFunction) {
  tamis_options options = {.size = sizeof options};
  options.allocator = {.deallocate = [](void*, void*, size_t) {}};
  expect_invalid(&options, "options: allocator.allocate and allocator.deallocate must both");
  options.allocator = {.allocate = [](void*, size_t) -> void* { return nullptr; }};
  expect_invalid(&options, "options: allocator.allocate and allocator.deallocate must both");
}

TEST_F(Options, OneStructServesAFilterAndASum) {
  Column all_true("b", Cells(2, cell(true)));
  const tamis_options options = {.size = sizeof options, .flags = TAMIS_SUM_WRAP, .sum_mask = mask};
  EXPECT_TRUE(gives(filter(values, all_true, {&options}), cells<int64_t>({1, 10})));
  EXPECT_TRUE(gives(grouped_sum(values, ids, 1, {&options}), cells<int64_t>({1})));
}

}  // namespace
}  // namespace tamis::arrow_test
