// Systematic sweeps over lengths, offsets and bit patterns, compared with the reference.

#include <gtest/gtest.h>

#include "reference/count.h"
#include "tests/harness/driver.h"
#include "tests/specs/count.h"

namespace tamis::specs {
namespace {

TEST(Count, EveryShortLengthAtEveryOffset) {
  enumerate_cases(8 * 2200, 4, [](InputSource& source, uint64_t i) {
    const uint64_t length = i / 8;
    check_count(Bitmap(source, length, i % 8), length);
  });
}

TEST(Count, AndAtEveryThreeOffsets) {
  constexpr uint64_t kLengths[] = {1, 7, 63, 64, 65, 70, 71, 72, 79, 135, 263, 519, 1100, 8300};
  enumerate_cases(512 * std::size(kLengths), 8, [&](InputSource& source, uint64_t i) {
    const uint64_t length = kLengths[i / 512];
    const Bitmap a(source, length, i % 8);
    const Bitmap b(source, length, i / 8 % 8);
    check_and(a, b, length, Bitmap(source, length, i / 64 % 8));
  });
}

TEST(Count, AnyAndAllSeeEachBit) {
  for (const uint64_t length : {1, 63, 64, 65, 127, 129, 200, 700, 1500, 9001}) {
    enumerate_cases(2 * length, length / 500 + 1, [&](InputSource& source, uint64_t i) {
      const bool fill_value = i % 2;
      const Bitmap bits = generate_random_bitmap(source, length);
      bits.fill(0, length, fill_value);
      check_count(bits, length, fill_value ? length : 0);
      bits.set(i / 2, !fill_value);
      check_count(bits, length, fill_value ? length - 1 : 1);
    });
  }
}

TEST(Count, SegmentsOfEverySizeAtEveryOffset) {
  enumerate_cases(8 * 70 * 8, 8, [](InputSource& source, uint64_t i) {
    constexpr uint64_t kSegments = 70;
    const uint64_t size = i / 64;
    const Integers offsets(source, i / 8 % 2 ? TAMIS_INT32 : TAMIS_INT64, kSegments + 1);
    for (uint64_t segment = 0; segment <= kSegments; ++segment)
      offsets.set(segment, segment * size);
    check_segments(source, Bitmap(source, kSegments * size, i % 8), kSegments * size, offsets);
  });
}

// At bit offset 7, four segments fit in a 128-bit vector only if at most one has 31 bits.
TEST(Count, SegmentsOf30And31Bits) {
  enumerate_cases(2 * 16, 1, [](InputSource& source, uint64_t i) {
    constexpr uint64_t kSegments = 16;
    constexpr uint64_t kLength = 600;
    const Integers offsets(source, i / 16 ? TAMIS_INT32 : TAMIS_INT64, kSegments + 1);
    offsets.set(0, 0);
    for (uint64_t segment = 0; segment < kSegments; ++segment)
      offsets.set(segment + 1, offsets[segment] + 30 + (i >> segment % 4 & 1));
    const Bitmap bits(source, kLength, 7);
    bits.fill(0, kLength, true);
    check_segments(source, bits, kLength, offsets);
  });
}

TEST(Count, OneSegmentAmongEmptyOnes) {
  enumerate_cases(2 * 40, 1, [](InputSource& source, uint64_t i) {
    const Integers offsets(source, i % 2 ? TAMIS_INT32 : TAMIS_INT64, 41);
    for (uint64_t at = 0; at <= 40; ++at) offsets.set(at, at > i / 2 ? 20 : 0);
    check_segments(source, generate_random_bitmap(source, 1000), 1000, offsets);
  });
}

TEST(CountExhaustive, All16BitPatterns) {
  InputSource source(16);
  for (uint64_t offset = 0; offset < 8; offset += is_sampling() ? 8 : 1) {
    const Bitmap bits(source, 16, 7 - offset);
    enumerate_cases(1 << 16, 1, [&](InputSource&, uint64_t pattern) {
      bits.set_bits(0, pattern, 16);
      check_count(bits, 16);
    });
  }
}

TEST(CountExhaustive, All16BitPatternsInALongInput) {
  constexpr uint64_t kLength = 3 * 8192 + 37;  // Three blocks of the widest loop, and a tail.
  // The reference counts the other bits once for each position, not once for each pattern.
  uint64_t last_position = kLength;
  uint64_t other_count = 0;
  embed_patterns(16, kLength, 256, [&](InputSource&, const Bitmap& bitmap, uint64_t position) {
    const reference::Bits bits = bitmap;
    const uint64_t pattern_count = reference::count({{bits.data, bits.offset + position}}, 16);
    if (std::exchange(last_position, position) != position) {
      other_count = reference::count({bits}, kLength) - pattern_count;
    }
    check_count(bitmap, kLength, other_count + pattern_count);
  });
}

}  // namespace
}  // namespace tamis::specs
