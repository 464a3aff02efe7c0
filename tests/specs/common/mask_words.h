// Generates the 64-bit masks of the exhaustive tests.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/harness/input_source.h"

namespace tamis::specs {

// The pairs of bit positions in [0, 64], where 64 stands for no bit.
inline constexpr uint64_t kBitPairCount = uint64_t{65} * 65;

// Returns the word in which only the bits of pair `pair_index` are set, and its complement. Returns
// no word for a descending pair, which repeats an ascending one.
std::vector<uint64_t> get_bit_pair_words(uint64_t pair_index);

// Returns a random word with `popcount` bits set. `source` must be seeded, not a fuzzer's.
uint64_t generate_word_with_popcount(harness::InputSource& source, uint64_t popcount);

}  // namespace tamis::specs
