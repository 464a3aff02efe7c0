// What dispatch selects on this CPU, when the process's first calls come from many threads at once.

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <latch>
#include <string>
#include <thread>
#include <vector>

#include "kernels/tamis.h"
#include "tests/harness/platform.h"

namespace tamis::harness {
namespace {

// It throws if a variant table has no spec.
std::string get_expected_description() {
  std::string line;
  for (const VariantTable& table : get_variant_tables()) {
    if (!line.empty()) line += " ";
    line += table.kernel_name + ("=" + get_expected_variant(get_spec(table.kernel_name)));
  }
  return line;
}

// The only test in this program, so that these calls are the first.
TEST(Dispatch, FirstCallsFromManyThreadsAgreeOnTheExpectedVariants) {
  constexpr size_t kThreadCount = 16;
  const std::vector<uint8_t> bytes(1000, 0x7B);
  std::array<uint64_t, kThreadCount> counts{};
  std::array<std::string, kThreadCount> descriptions;
  std::latch start(kThreadCount);
  {
    std::array<std::jthread, kThreadCount> threads;
    for (size_t i = 0; i < kThreadCount; ++i) {
      threads[i] = std::jthread([&, i] {
        start.arrive_and_wait();
        if (i % 4 == 3) tamis_disable("", nullptr);  // Disables nothing, but stores the features.
        counts[i] = tamis_count({bytes.data(), 0}, 8 * bytes.size());
        descriptions[i] = get_description();
      });
    }
  }
  std::printf("%s\n", get_description().c_str());
  check_platform();
  for (size_t i = 0; i < kThreadCount; ++i) {
    EXPECT_EQ(counts[i], 6 * bytes.size());
    EXPECT_EQ(descriptions[i], get_expected_description());
  }
}

}  // namespace
}  // namespace tamis::harness
