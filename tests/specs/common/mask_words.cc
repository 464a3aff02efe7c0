#include "tests/specs/common/mask_words.h"

#include <bit>
#include <utility>

namespace tamis::specs {

std::vector<uint64_t> get_bit_pair_words(uint64_t pair_index) {
  const uint64_t low = pair_index / 65;
  const uint64_t high = pair_index % 65;
  if (low > high) return {};
  const auto get_bit = [](uint64_t index) { return index < 64 ? uint64_t{1} << index : 0; };
  const uint64_t word = get_bit(low) | get_bit(high);
  return {word, ~word};
}

uint64_t generate_word_with_popcount(harness::InputSource& source, uint64_t popcount) {
  uint64_t word = 0;
  while (std::cmp_less(std::popcount(word), popcount)) {
    word |= uint64_t{1} << source.generate_index(64);
  }
  return word;
}

}  // namespace tamis::specs
