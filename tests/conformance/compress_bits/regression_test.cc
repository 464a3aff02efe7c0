// Known kinds of fault, each by its smallest input, and invalid arguments.

#include <gtest/gtest.h>

#include "tests/harness/argument_test.h"
#include "tests/harness/examples.h"
#include "tests/specs/common/large_inputs.h"
#include "tests/specs/compress_bits.h"

namespace tamis::specs {
namespace {

TEST(CompressBitsRegression, BitmapsAtDifferentOffsets) {
  const GuardedArray<uint16_t> words{0b1001'0110 << 3, 0b1101'1011 << 6, 0b0111'1110 << 1};
  const auto bits = [&](int i, uint64_t offset) {
    return tamis_bits{reinterpret_cast<const uint8_t*>(&words[i]), offset};
  };
  for_each_variant(kCompressBitsSpec, [&] {
    const GuardedBytes out(1);
    expect_ok(tamis_compress_bits(bits(0, 3), {bits(1, 6), bits(2, 1)}, 8, {out.data(), 0}, 4,
                                  nullptr, nullptr));
    out.expect({0b0101});
  });
}

TEST(CompressBitsRegression, OutputBitsBesideTheRange) {
  const GuardedBytes zeros{0};
  const GuardedBytes mask{0b10101};
  for_each_variant(kCompressBitsSpec, [&] {
    const GuardedBytes out{0xFF, 0xFF};
    expect_ok(tamis_compress_bits({zeros.data(), 0}, {{mask.data(), 0}, {}}, 5, {out.data(), 2}, 6,
                                  nullptr, nullptr));
    expect_ok(tamis_expand_bits({zeros.data(), 0}, 2, {mask.data(), 0}, 3, {out.data(), 10},
                                nullptr, nullptr));
    out.expect({0b1110'0011, 0b1110'0011});
  });
}

TEST(CompressBitsRegression, LengthZeroTouchesNothing) {
  const GuardedBytes empty(0);
  for (uint8_t* p : {empty.data(), static_cast<uint8_t*>(nullptr)}) {
    const tamis_bits bits{p, 5};
    for_each_variant(kCompressBitsSpec, [&] {
      expect_ok(tamis_compress_bits(bits, {bits, bits}, 0, {p, 5}, 0, nullptr, nullptr));
      expect_ok(tamis_expand_bits(bits, 0, bits, 0, {p, 5}, nullptr, nullptr));
    });
  }
}

TEST(CompressBitsRegression, SelectedRowsPast2To32) {
  if (is_sampling()) GTEST_SKIP() << "emulated only with TAMIS_TEST_LONG=1";
  constexpr uint64_t kLength = LargeMask::kLength;
  const LargeMask large_mask;
  const tamis_mask mask = large_mask.get_mask();
  for_each_variant(kCompressBitsSpec, [&] {
    const GuardedBytes out(1);
    expect_ok(tamis_compress_bits(mask.bits, mask, kLength, {out.data(), 0}, 2, nullptr, nullptr));
    out.expect({0b11});
  });
}

constexpr uint8_t kBits[] = {0b1011};
constexpr tamis_mask kMask{{kBits, 0}, {}};

using CompressBitsArguments = ArgumentTest;

TEST_F(CompressBitsArguments, OfCompressAndExpand) {
  expect_error(tamis_compress_bits(kMask.bits, kMask, 4, {}, 4, nullptr, &error_), TAMIS_TOO_SMALL,
               "the capacity of a NULL out (0) is less than the selected row count (3)");
  expect_error(tamis_expand_bits(kMask.bits, 4, kMask.bits, 4, {}, nullptr, &error_), TAMIS_INVALID,
               "out is NULL");
}

TEST_F(CompressBitsArguments, ExpandInPlaceIsRejected) {
  out_[0] = 0b1011;
  const tamis_bits aliased{out_, 0};
  uint64_t used = 0;
  expect_error(tamis_expand_bits(aliased, 4, kMask.bits, 4, {out_, 0}, &used, &error_),
               TAMIS_INVALID, "out overlaps values");
  EXPECT_EQ(used, 3);
  expect_error(tamis_expand_bits(kMask.bits, 4, aliased, 4, {out_, 0}, nullptr, &error_),
               TAMIS_INVALID, "out overlaps mask");
  EXPECT_EQ(out_[0], 0b1011);
}

}  // namespace
}  // namespace tamis::specs
