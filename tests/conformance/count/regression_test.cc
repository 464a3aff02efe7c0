// Known kinds of fault, each by its smallest input, and invalid arguments.

#include <gtest/gtest.h>
#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <array>
#include <cstring>

#include "tests/harness/argument_test.h"
#include "tests/harness/examples.h"
#include "tests/specs/common/large_inputs.h"
#include "tests/specs/count.h"

namespace tamis::specs {
namespace {

// Covers `pages` with set bits. On Linux it maps one small file repeatedly, to save memory.
void map_set_bits(const GuardedPages& pages) {
#ifdef __linux__
  constexpr int64_t kFileBytes = 1 << 20;
  const int file = memfd_create("set bits", 0);
  ASSERT_EQ(ftruncate(file, kFileBytes), 0);
  for (uint8_t* at = pages.begin(); at < pages.end(); at += kFileBytes) {
    const size_t size = std::min(kFileBytes, pages.end() - at);
    ASSERT_EQ(mmap(at, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0), at);
  }
  std::memset(pages.begin(), 0xFF, kFileBytes);
  close(file);
#else
  std::memset(pages.begin(), 0xFF, pages.end() - pages.begin());
#endif
}

TEST(CountRegression, RangeInsideOneByte) {
  const GuardedBytes bits{0x7B};
  check_count({bits.data(), 0}, 7, 6);
}

TEST(CountRegression, SetBitsBesideTheRange) {
  const GuardedBytes bits{0xFF, 0xFF};
  check_count({bits.data(), 3}, 10, 10);
}

TEST(CountRegression, SliceOfASlice) {
  const GuardedBytes bits{0xFF, 0b0010'1111, 0b1111'0001};
  check_count({bits.data(), 5 + 6}, 9, 3);
  check_count({bits.data() + 1, 3}, 9, 3);
  // A sliced list of a sliced child: its offsets start at 6, and the child at 5.
  const GuardedArray<int32_t> offsets{6, 9, 15};
  for_each_variant(kCountSpec, [&] {
    const GuardedArray<int32_t> out(3);
    expect_ok(tamis_filter_offsets({bits.data(), 5}, 15, TAMIS_INT32, offsets.data(), 2, out.data(),
                                   nullptr));
    out.expect({0, 2, 3});
  });
}

TEST(CountRegression, BitmapsAtDifferentOffsets) {
  const GuardedArray<uint16_t> words{0b1001'0110 << 3, 0b1101'1011 << 6, 0b0111'1110 << 1};
  const auto bits = [&](int i, uint64_t offset) {
    return tamis_bits{reinterpret_cast<const uint8_t*>(&words[i]), offset};
  };
  for_each_variant(kCountSpec, [&] {
    expect_equal("the count", tamis_count_and(bits(1, 6), bits(2, 1), 8), 4);
  });
}

TEST(CountRegression, OutputBitsBesideTheRange) {
  const GuardedBytes zeros{0};
  const GuardedBytes mask{0b10101};
  for_each_variant(kCountSpec, [&] {
    const GuardedBytes out{0xFF};
    tamis_and({zeros.data(), 0}, {mask.data(), 0}, 3, {out.data(), 2});
    out.expect({0b1110'0011});
  });
}

TEST(CountRegression, LengthZeroTouchesNothing) {
  const GuardedBytes empty(0);
  for (uint8_t* p : {empty.data(), static_cast<uint8_t*>(nullptr)}) {
    const tamis_bits bits{p, 5};
    check_count(bits, 0, 0);
    for_each_variant(kCountSpec, [&] {
      expect_equal("the count", tamis_count_and(bits, bits, 0) + tamis_and(bits, bits, 0, {p, 5}),
                   0);
      expect_ok(tamis_count_segments(bits, 0, TAMIS_INT32, p, 0, p, nullptr));
    });
  }
}

// A counter of 8 or 16 bits fills up at or just before a power of two.
TEST(CountRegression, NarrowCounterOverflows) {
  const uint64_t max_length = uint64_t{1} << (is_sampling() ? 22 : 26);
  const GuardedBytes bits(max_length / 8 + 1024);
  std::memset(bits.data(), 0xFF, bits.size());
  for (uint64_t power = 1 << 10; power <= max_length; power *= 2) {
    for (const uint64_t length :
         {power - power / 32, power - 1024, power - 1, power, power + 8191}) {
      const tamis_bits a{bits.data(), 0};
      for_each_variant(kCountSpec, "a count", {{"length", length}}, [&] {
        expect_equal("tamis_count", tamis_count(a, length), length);
        expect_equal("tamis_count_and", tamis_count_and(a, {a.data, 1}, length), length);
      });
    }
  }
}

TEST(CountRegression, MoreThan2To32SetBits) {
  if (is_sampling()) GTEST_SKIP() << "emulated only with TAMIS_TEST_LONG=1";
  constexpr uint64_t kLength = k2To32 + 4321;
  const GuardedPages pages(kLength / 8 + 2);
  map_set_bits(pages);
  const tamis_bits bits{pages.begin(), 3};
  check_count(bits, kLength, kLength);
  const GuardedArray<int64_t> offsets{0, 1, kLength - 1, kLength};
  for_each_variant(kCountSpec, [&] {
    expect_equal("the count", tamis_count_and(bits, {pages.begin(), 6}, kLength), kLength);
    const GuardedArray<int64_t> out(4);
    expect_ok(
        tamis_filter_offsets(bits, kLength, TAMIS_INT64, offsets.data(), 3, out.data(), nullptr));
    out.expect({0, 1, kLength - 1, kLength});
  });
}

TEST(CountRegression, OffsetsPast2To31And2To32) {
  const GuardedBytes data(k2To32 + 4096);
  for_each_large_offsets([&](InputSource& source, const Integers& offsets, uint64_t first) {
    std::memset(&data[first / 8], 0xFF, 24);
    for_each_variant(kCountSpec, [&] {
      const Integers out(source, offsets.type, 64);
      expect_ok(tamis_count_segments({data.data(), 0}, data.size(), offsets.type,
                                     offsets.buffer.data(), 64, out.buffer.data(), nullptr));
      for (uint64_t i = 0; i < 64; ++i) expect_equal("a count", static_cast<uint64_t>(out[i]), 3);
    });
  });
}

TEST(CountCosts, AnyAndAllStopEarly) {
  const GuardedBytes bits(1 << 20);
  bits[100] = 1;
  for_each_variant(kCountSpec, [&] {
    const uint64_t pages = count_touched_pages(bits, [&] {
      EXPECT_TRUE(tamis_any({bits.data(), 0}, 8 * bits.size()));
      EXPECT_FALSE(tamis_all({bits.data(), 0}, 8 * bits.size()));
    });
    expect_equal("the pages read", pages, 1);
  });
}

constexpr uint8_t kBits[] = {0b1011};
constexpr tamis_mask kMask{{kBits, 0}, {}};
constexpr int32_t kAscending[] = {0, 1, 2, 3, 4};

using CountArguments = ArgumentTest;

TEST_F(CountArguments, OfCounts) {
  for (const auto count : {tamis_count_segments, tamis_filter_offsets}) {
    for (const tamis_type type :
         {0, int{TAMIS_INT16}, int{TAMIS_FLOAT32}, int{TAMIS_DECIMAL64}, 99}) {
      expect_error(count(kMask.bits, 4, type, kAscending, 4, out_, &error_), TAMIS_INVALID,
                   "32-bit or 64-bit");
    }
    expect_error(count(kMask.bits, 4, TAMIS_INT32, nullptr, 4, out_, &error_), TAMIS_INVALID,
                 "offsets is NULL");
    expect_error(count(kMask.bits, 4, TAMIS_INT32, kAscending, 4, nullptr, &error_), TAMIS_INVALID,
                 "NULL");
    expect_error(count(kMask.bits, 3, TAMIS_INT32, kAscending, 4, out_, &error_), TAMIS_INVALID,
                 "segment 3 has offsets 3 to 4", 3);
    const int32_t negative[] = {0, -7};
    expect_error(count(kMask.bits, 4, TAMIS_INT32, negative, 1, out_, &error_), TAMIS_INVALID,
                 "0 to -7");
    expect_ok(count(kMask.bits, 4, TAMIS_INT32, nullptr, 0, nullptr, &error_));
  }
}

TEST_F(CountArguments, OutputThatOverlapsOffsetsIsRejected) {
  int32_t buffer[] = {9, 9, 9, 0, 2, 4, 9, 9, 9};
  int32_t* offsets = buffer + 3;
  const auto count_segments = [&](int32_t* out) {
    return tamis_count_segments(kMask.bits, 4, TAMIS_INT32, offsets, 2, out, &error_);
  };
  const auto filter_offsets = [&](int32_t* out) {
    return tamis_filter_offsets(kMask.bits, 4, TAMIS_INT32, offsets, 2, out, &error_);
  };
  for (int32_t* out : {offsets - 1, offsets, offsets + 2})
    expect_error(count_segments(out), TAMIS_INVALID, "counts overlaps offsets");
  for (int32_t* out : {offsets - 2, offsets, offsets + 2})
    expect_error(filter_offsets(out), TAMIS_INVALID, "out_offsets overlaps offsets");
  EXPECT_TRUE(std::ranges::equal(buffer, std::array{9, 9, 9, 0, 2, 4, 9, 9, 9}));

  for (int32_t* adjacent : {offsets - 2, offsets + 3}) expect_ok(count_segments(adjacent));
  for (int32_t* adjacent : {offsets - 3, offsets + 3}) expect_ok(filter_offsets(adjacent));
  EXPECT_TRUE(std::ranges::equal(buffer, std::array{0, 2, 3, 0, 2, 4, 0, 2, 3}));
}

}  // namespace
}  // namespace tamis::specs
