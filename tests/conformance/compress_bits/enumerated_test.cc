// Systematic sweeps over lengths, offsets and bit patterns, compared with the reference.

#include <gtest/gtest.h>

#include "tests/harness/driver.h"
#include "tests/specs/common/mask_words.h"
#include "tests/specs/compress_bits.h"

namespace tamis::specs {
namespace {

void check_at_any_offsets(InputSource& source, const Bitmap& mask, uint64_t length) {
  const uint64_t offsets = source.generate_index(64);
  check_bits_by_mask(source, mask, length, offsets / 8, offsets % 8);
}

// As one word, and in a bitmap long enough for the vector loops, with a tail.
void check_mask_word(InputSource& source, uint64_t word) {
  check_words(source.generate_word(), word);
  check_words(UINT64_MAX, word);
  constexpr uint64_t kWords = 9;
  const Bitmap mask = generate_random_bitmap(source, 64 * kWords + 63);
  for (uint64_t i = 0; i <= kWords; ++i) mask.set_bits(64 * i, word, i < kWords ? 64 : 63);
  check_at_any_offsets(source, mask, 64 * kWords + 63);
}

TEST(CompressBits, LengthsBesideBlocksAndFlushes) {
  constexpr uint64_t kBoundaries[] = {64, 512, 4096, 8192, 32768, 65536};
  constexpr int64_t kSteps[] = {-64, -1, 0, 1, 63, 64, 65};
  enumerate_cases(6 * 7 * 16, 16, [&](InputSource& source, uint64_t i) {
    const uint64_t length = kBoundaries[i / 16 / 7] + kSteps[i / 16 % 7];
    check_at_any_offsets(source, generate_bitmap(source, length), length);
  });
}

// Aligned blocks are read without a copy, so a loop that overruns leaves the buffer.
TEST(CompressBits, OneWholeDenseBlock) {
  enumerate_cases(16, 1, [](InputSource& source, uint64_t) {
    check_bits_by_mask(source, Bitmap(source, 4096, 0), 4096, 0, 0);
  });
}

TEST(CompressBitsExhaustive, EveryThreeOffsets) {
  for (const uint64_t length : {5, 64, 203, 4500}) {
    enumerate_cases(512, length > 1000 ? 16 : 1, [&](InputSource& source, uint64_t i) {
      check_bits_by_mask(source, Bitmap(source, length, i % 8), length, i / 8 % 8, i / 64);
    });
  }
}

TEST(CompressBitsExhaustive, MasksWithAtMostTwoBitsSetOrClear) {
  enumerate_cases(kBitPairCount, 1, [](InputSource& source, uint64_t i) {
    for (const uint64_t word : get_bit_pair_words(i)) check_mask_word(source, word);
  });
}

TEST(CompressBitsExhaustive, RandomMasksAtEveryPopcount) {
  enumerate_cases(65 * 200, 25, [](InputSource& source, uint64_t i) {
    check_mask_word(source, generate_word_with_popcount(source, i / 200));
  });
}

// A sampling run still takes every mask, at one position each.
TEST(CompressBitsExhaustive, All16BitMasksAtEachPositionInAWord) {
  enumerate_cases(49 << 16, 49, [](InputSource& source, uint64_t i) {
    check_words(source.generate_word(), i / 49 << i % 49);
  });
}

TEST(CompressBitsExhaustive, All16BitMasksAsAShortInput) {
  InputSource layout(16);
  const Bitmap mask(layout, 16, 3);
  enumerate_cases(1 << 16, 1, [&](InputSource& source, uint64_t pattern) {
    mask.set_bits(0, pattern, 16);
    check_at_any_offsets(source, mask, 16);
  });
}

TEST(CompressBitsExhaustive, All16BitMasksInARow) {
  InputSource source(16);
  const Bitmap mask = generate_random_bitmap(source, 16 << 16);
  for (uint64_t i = 0; i < 1 << 16; ++i) mask.set_bits(16 * i, i, 16);
  check_at_any_offsets(source, mask, 16 << 16);
}

TEST(CompressBitsExhaustive, All16BitMasksInALongInput) {
  constexpr uint64_t kLength = 3 * 512 + 13;  // Three of the widest x86 vectors, and a tail.
  embed_patterns(16, kLength, 512, [](InputSource& source, const Bitmap& mask, uint64_t) {
    check_at_any_offsets(source, mask, kLength);
  });
}

}  // namespace
}  // namespace tamis::specs
