// All 2^32 pairs of a 16-bit value and mask, through each word kernel that the host can run.
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "kernels/compress/variants.h"
#include "kernels/cpu/features.h"

namespace tamis::proofs {
namespace {

constexpr uint64_t kWords = 1 << 16;
constexpr uint64_t kSlices = 16;

// What every value becomes under one mask: each of its bits goes its own way.
struct Expected {
  std::vector<uint16_t> compressed = std::vector<uint16_t>(kWords);
  std::vector<uint16_t> expanded = std::vector<uint16_t>(kWords);

  explicit Expected(uint64_t mask) {
    for (uint64_t row = 1, selected = 1; row < kWords; row <<= 1) {
      if ((mask & row) == 0) continue;
      compressed[row] = selected;
      expanded[selected] = row;
      selected <<= 1;
    }
    for (uint64_t top = 1; top < kWords; top <<= 1) {
      for (uint64_t rest = 1; rest < top; ++rest) {
        compressed[top + rest] = compressed[top] | compressed[rest];
        expanded[top + rest] = expanded[top] | expanded[rest];
      }
    }
  }
};

using Variant = cpu::Variant<compress::BitFunctionTable>;
using AllPairs = testing::TestWithParam<std::tuple<Variant, uint64_t>>;

TEST_P(AllPairs, CompressAndExpand) {
  const auto [variant, slice] = GetParam();
  if ((cpu::detect_features() & variant.required_features) != variant.required_features)
    GTEST_SKIP() << "not on this CPU";
  for (uint64_t mask = slice; mask < kWords; mask += kSlices) {
    const Expected expected(mask);
    for (uint64_t value = 0; value < kWords; ++value) {
      if (variant.functions->compress_word(value, mask) != expected.compressed[value] ||
          variant.functions->expand_word(value, mask) != expected.expanded[value]) {
        FAIL() << "value " << value << ", mask " << mask;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Words, AllPairs,
                         testing::Combine(testing::ValuesIn(compress::kBitVariants),
                                          testing::Range(uint64_t{0}, kSlices)),
                         [](const auto& test) {
                           return std::get<0>(test.param).name +
                                  ("_slice" + std::to_string(std::get<1>(test.param)));
                         });

}  // namespace
}  // namespace tamis::proofs
