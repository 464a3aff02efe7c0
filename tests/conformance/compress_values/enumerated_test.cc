// Systematic sweeps over lengths, offsets and bit patterns, compared with the reference.

#include <gtest/gtest.h>

#include "tests/harness/driver.h"
#include "tests/specs/common/mask_words.h"
#include "tests/specs/compress_values.h"

namespace tamis::specs {
namespace {

constexpr uint64_t kWidths[] = {1, 2, 4, 8, 16};
constexpr tamis_type kRowTypes[] = {TAMIS_UINT16, TAMIS_UINT32, TAMIS_UINT64};

void check_any_strings(InputSource& source, const Mask& mask, uint64_t length) {
  const Integers offsets = generate_offsets(source, length, 12 * length);
  check_strings(source, mask, offsets, Buffer(source, static_cast<uint64_t>(offsets[length])));
}

// One of the loops that take a mask: values of some width, row indices or strings.
void check_any_loop(InputSource& source, const Mask& mask, uint64_t length) {
  const uint64_t loop = source.generate_index(10);
  if (loop < 6) {
    check_values_by_mask(source, mask.bits, length, loop < 5 ? kWidths[loop] : 3);
  } else if (loop < 9) {
    check_mask_to_rows(source, mask, length, 0, kRowTypes[loop - 6]);
  } else {
    check_any_strings(source, mask, length);
  }
}

void check_mask_word(InputSource& source, uint64_t word) {
  const Mask mask{generate_random_bitmap(source, 3 * 64)};
  for (uint64_t i = 0; i < 3; ++i) mask.bits.set_bits(64 * i, word, 64);
  check_any_loop(source, mask, 3 * 64);
}

TEST(CompressValues, LengthsBesideBlocks) {
  constexpr uint64_t kBoundaries[] = {64, 512, 4096, 8192};
  constexpr int64_t kSteps[] = {-64, -1, 0, 1, 63, 64, 65};
  enumerate_cases(4 * 7 * 100, 25, [&](InputSource& source, uint64_t i) {
    const uint64_t length = kBoundaries[i / 100 / 7] + kSteps[i / 100 % 7];
    check_any_loop(source, {generate_bitmap(source, length)}, length);
  });
}

TEST(CompressValues, EveryWidth) {
  enumerate_cases(140 * 16, 8, [](InputSource& source, uint64_t i) {
    const uint64_t length = source.generate_index(300);
    check_values_by_mask(source, generate_bitmap(source, length), length, i / 16);
  });
}

TEST(CompressValuesExhaustive, MasksWithAtMostTwoBitsSetOrClear) {
  enumerate_cases(kBitPairCount * 16, 16, [](InputSource& source, uint64_t i) {
    for (const uint64_t word : get_bit_pair_words(i / 16)) check_mask_word(source, word);
  });
}

TEST(CompressValuesExhaustive, RandomMasksAtEveryPopcount) {
  enumerate_cases(65 * 400, 25, [](InputSource& source, uint64_t i) {
    check_mask_word(source, generate_word_with_popcount(source, i / 400));
  });
}

// A sampling run still takes every mask, at one width each.
TEST(CompressValuesExhaustive, All16BitMasksAsAShortInput) {
  InputSource layout(16);
  const Bitmap mask(layout, 16, 3);
  enumerate_cases(5 << 16, 5, [&](InputSource& source, uint64_t i) {
    mask.set_bits(0, i / 5, 16);
    check_values_by_mask(source, mask, 16, kWidths[i % 5]);
  });
}

// Scrambled, so that every block is dense enough for the vector loops and their tables.
TEST(CompressValuesExhaustive, All16BitMasksInARow) {
  constexpr uint64_t kMasksPerCase = 1024;
  for (const uint64_t width : kWidths) {
    enumerate_cases((1 << 16) / kMasksPerCase, width < 4 ? 1 : 16,
                    [&](InputSource& source, uint64_t part) {
                      const Bitmap mask = generate_random_bitmap(source, 16 * kMasksPerCase);
                      for (uint64_t i = 0; i < kMasksPerCase; ++i) {
                        mask.set_bits(16 * i, (part * kMasksPerCase + i) * 40503, 16);
                      }
                      check_values_by_mask(source, mask, 16 * kMasksPerCase, width);
                    });
  }
}

TEST(CompressValuesExhaustive, All16BitMasksInALongInput) {
  constexpr uint64_t kLength = 4 * 64 + 5;
  for (const uint64_t width : kWidths) {
    embed_patterns(16, kLength, 2048, [&](InputSource& source, const Bitmap& mask, uint64_t) {
      check_values_by_mask(source, mask, kLength, width);
    });
  }
}

}  // namespace
}  // namespace tamis::specs
