// Result types, invalid arguments, and cases with known answers.

#include <gtest/gtest.h>

#include <array>
#include <cfloat>
#include <cstring>
#include <vector>

#include "tests/harness/argument_test.h"
#include "tests/harness/float_environments.h"
#include "tests/specs/arithmetic.h"

namespace tamis::specs {
namespace {

using Type = std::array<int32_t, 3>;

Type infer_type(tamis_operator op, tamis_number_type left, tamis_number_type right) {
  tamis_number_type result{};
  EXPECT_EQ(tamis_infer_result_type(op, left, right, &result, nullptr), TAMIS_OK);
  return {result.type, result.precision, result.scale};
}

constexpr tamis_number_type make_decimal(int32_t precision, int32_t scale) {
  return {TAMIS_DECIMAL128, precision, scale};
}

// The decimal128 rows are what arrow-rs gives.
TEST(Arithmetic, InfersResultTypes) {
  struct Row {
    tamis_number_type left;
    tamis_number_type right;
    Type sum;
    Type product = sum;
  };
  const Row rows[] = {
      {make_decimal(15, 2),
       make_decimal(15, 2),
       {TAMIS_DECIMAL128, 16, 2},
       {TAMIS_DECIMAL128, 31, 4}},
      {make_decimal(15, 2),
       make_decimal(10, 4),
       {TAMIS_DECIMAL128, 18, 4},
       {TAMIS_DECIMAL128, 26, 6}},
      {make_decimal(38, 4),
       make_decimal(23, 2),
       {TAMIS_DECIMAL128, 38, 4},
       {TAMIS_DECIMAL128, 38, 6}},
      {make_decimal(5, -3),
       make_decimal(4, -1),
       {TAMIS_DECIMAL128, 8, -1},
       {TAMIS_DECIMAL128, 10, -4}},
      {{TAMIS_DECIMAL32, 9, 2},
       {TAMIS_DECIMAL32, 9, 2},
       {TAMIS_DECIMAL32, 9, 2},
       {TAMIS_DECIMAL32, 9, 4}},
      {{TAMIS_DECIMAL64, 18, 0},
       {TAMIS_DECIMAL256, 60, 1},
       {TAMIS_DECIMAL256, 61, 1},
       {TAMIS_DECIMAL256, 76, 1}},
      {{TAMIS_INT32, 0, 0},
       {TAMIS_DECIMAL32, 5, 2},
       {TAMIS_DECIMAL64, 13, 2},
       {TAMIS_DECIMAL64, 16, 2}},
      {{TAMIS_UINT64, 0, 0},
       {TAMIS_INT8, 0, 0},
       {TAMIS_DECIMAL128, 21, 0},
       {TAMIS_DECIMAL128, 24, 0}},
      {{TAMIS_NULL, 0, 0}, make_decimal(5, 1), {TAMIS_DECIMAL128, 6, 1}, {TAMIS_DECIMAL128, 11, 2}},
      {{TAMIS_INT8, 0, 0}, {TAMIS_INT32, 0, 0}, {TAMIS_INT32}},
      {{TAMIS_UINT8, 0, 0}, {TAMIS_INT8, 0, 0}, {TAMIS_INT16}},
      {{TAMIS_UINT32, 0, 0}, {TAMIS_INT16, 0, 0}, {TAMIS_INT64}},
      {{TAMIS_UINT16, 0, 0}, {TAMIS_UINT64, 0, 0}, {TAMIS_UINT64}},
      {{TAMIS_INT64, 0, 0}, {TAMIS_FLOAT32, 0, 0}, {TAMIS_FLOAT32}},
      {{TAMIS_FLOAT16, 0, 0}, {TAMIS_FLOAT64, 0, 0}, {TAMIS_FLOAT64}},
      {{TAMIS_NULL, 0, 0}, {TAMIS_NULL, 0, 0}, {TAMIS_NULL}}};
  for (const Row& row : rows) {
    SCOPED_TRACE(&row - rows);
    EXPECT_EQ(infer_type(TAMIS_ADD, row.left, row.right), row.sum);
    EXPECT_EQ(infer_type(TAMIS_SUBTRACT, row.right, row.left), row.sum);
    EXPECT_EQ(infer_type(TAMIS_MULTIPLY, row.left, row.right), row.product);
  }
}

// Each pair of factors is in every lane of the loops for 32, 63 and 128 bits, and at their limits.
TEST(Arithmetic, WideProductsAtTheLimitsOfEachLoop) {
  std::vector<int64_t> factors;
  for (const int bit_count : {31, 32, 62}) {
    const int64_t power = int64_t{1} << bit_count;
    factors.insert(factors.end(), {-power - 1, -power, power - 1, power});
  }
  factors.insert(factors.end(), {INT64_MIN, INT64_MAX, 0x3FFFFFFE80000000, -0x3FFFFFFE80000000});
  const auto make_numbers = [](auto& values, int32_t precision) {
    return spans::make_decimals(values, precision, 0);
  };
  for_each_variant(kArithmeticSpec, [&] {
    for (const int64_t a : factors) {
      for (const int64_t b : factors) {
        const std::vector<Int128> left(32, a);
        const std::vector<Int128> right(32, b);
        const std::vector<Int128> expected(32, Int128{a} * b);
        const auto check_product = [&](const auto& right_operand) {
          std::vector<Int128> out(32);
          expect_ok(spans::compute_arithmetic(TAMIS_MULTIPLY, make_numbers(left, 19), right_operand,
                                              make_numbers(out, 38)));
          EXPECT_TRUE(out == expected) << a << " * " << b;
        };
        const std::vector<int64_t> narrow_right(32, b);
        check_product(make_numbers(right, 19));
        check_product(narrow_right);
        check_product(b);
      }
    }
  });
}

// A valid call of four rows, for a test to change.
class ArithmeticArguments : public ArgumentTest {
 protected:
  tamis_status compute() {
    return tamis_compute_arithmetic(&arithmetic_, &left_, &right_, 4, nullptr, &buffers_, nullptr,
                                    &error_);
  }

  Int128 values_[4] = {1, 2, 3, 4};
  tamis_arithmetic arithmetic_ = {TAMIS_ADD, 0, make_decimal(5, 2), make_decimal(5, 2),
                                  make_decimal(6, 2)};
  tamis_operand left_ = {{.type = TAMIS_DECIMAL128, .length = 4, .data = values_}, false};
  tamis_operand right_ = left_;
  tamis_number_buffers buffers_ = {out_, 4, {}};
};

TEST_F(ArithmeticArguments, RejectsInvalidTypes) {
  ASSERT_EQ(compute(), TAMIS_OK);
  const tamis_arithmetic valid = arithmetic_;
  const auto expect_rejected = [&](tamis_status status, const char* message) {
    expect_error(compute(), status, message);
    arithmetic_ = valid;
  };
  arithmetic_.op = 4;
  expect_rejected(TAMIS_INVALID, "op (4)");
  arithmetic_.left.type = TAMIS_BOOLEAN;
  expect_rejected(TAMIS_INVALID, "left.type (TAMIS_BOOLEAN)");
  arithmetic_.left.type = arithmetic_.right.type = arithmetic_.result.type = -1;
  expect_rejected(TAMIS_INVALID, "left.type (-1)");
  arithmetic_.right.precision = 39;
  expect_rejected(TAMIS_INVALID, "right.precision (39) must be 1 to 38");
  arithmetic_.result.precision = 0;
  expect_rejected(TAMIS_INVALID, "result.precision (0)");
  arithmetic_.left.scale = 128;
  expect_rejected(TAMIS_INVALID, "left.scale (128)");
  arithmetic_.result.scale = 3;
  expect_rejected(TAMIS_INVALID, "result.scale (3) must be that of the exact result (2)");
  arithmetic_.result.type = TAMIS_INT64;
  expect_rejected(TAMIS_INVALID, "result.type (TAMIS_INT64)");
  arithmetic_.right.type = TAMIS_FLOAT64;
  expect_rejected(TAMIS_UNSUPPORTED, "mix a decimal and a float");
  arithmetic_.flags = TAMIS_ARITHMETIC_WRAP;
  expect_rejected(TAMIS_INVALID, "flags (0x1)");
  arithmetic_ = {TAMIS_ADD, TAMIS_ARITHMETIC_NARROW, {TAMIS_INT8, 0, 0}, {TAMIS_INT8, 0, 0}, {}};
  expect_rejected(TAMIS_INVALID, "flags (0x4)");
  arithmetic_ = {TAMIS_ADD, 0, {TAMIS_INT8, 0, 0}, {TAMIS_UINT8, 0, 0}, {TAMIS_UINT64, 0, 0}};
  expect_rejected(TAMIS_INVALID, "result.type (TAMIS_UINT64)");
  arithmetic_ = {TAMIS_ADD, 0, {TAMIS_FLOAT64, 0, 0}, {TAMIS_INT8, 0, 0}, {TAMIS_FLOAT32, 0, 0}};
  expect_rejected(TAMIS_INVALID, "result.type (TAMIS_FLOAT32)");
  arithmetic_ = {TAMIS_MULTIPLY, 0, make_decimal(38, 20), make_decimal(38, 19), {}};
  expect_rejected(TAMIS_UNSUPPORTED, "scale (39)");
}

TEST_F(ArithmeticArguments, RejectsInvalidBuffers) {
  const tamis_operand valid = left_;
  const auto expect_rejected = [&](tamis_status status, const char* message) {
    expect_error(compute(), status, message);
    left_ = right_ = valid;
    buffers_ = {out_, 4, {}};
  };
  left_.array.type = TAMIS_DECIMAL256;
  expect_rejected(TAMIS_INVALID, "left.array has values of TAMIS_DECIMAL256");
  right_.array.length = 3;
  expect_rejected(TAMIS_INVALID, "right.array.length (3) must be 4");
  right_.is_scalar = true;
  expect_rejected(TAMIS_INVALID, "right.array.length (4) must be 1");
  left_.array.data = nullptr;
  expect_rejected(TAMIS_INVALID, "left.array.data must not be NULL");
  left_.array.validity.data = out_;
  expect_rejected(TAMIS_INVALID, "out.validity.data must not be NULL");
  buffers_.capacity = 3;
  expect_rejected(TAMIS_TOO_SMALL, "out.capacity (3) is less than length (4)");
  buffers_.data = nullptr;
  expect_rejected(TAMIS_INVALID, "out.data");
  buffers_.data = values_;
  expect_rejected(TAMIS_INVALID, "overlap");
  expect_error(
      tamis_compute_arithmetic(nullptr, &left_, &right_, 4, nullptr, &buffers_, nullptr, &error_),
      TAMIS_INVALID, "arithmetic");
  expect_error(tamis_infer_result_type(TAMIS_ADD, {}, {}, nullptr, &error_), TAMIS_INVALID,
               "result");
}

TEST_F(ArithmeticArguments, AProductOverflowsOnlyInASelectedRow) {
  const Int128 power = Int128{1000000000000000000} * 1000000000000000000 * 10;  // 10^37
  const std::vector<Int128> left = {1, power, -3};
  const Int128 hundred = 100;
  std::vector<Int128> out(3);
  const auto multiply = [&](const tamis_mask* mask) {
    return spans::compute_arithmetic(TAMIS_MULTIPLY, spans::make_decimals(left, 38, 0),
                                     spans::make_decimals(hundred, 3, 0),
                                     spans::make_decimals(out, 38, 0), mask, 0, &error_);
  };
  expect_error(multiply(nullptr), TAMIS_OVERFLOW,
               "the product of row 1 has more digits than result.precision (38)", 1);
  const uint8_t selected_rows = 0b101;
  const tamis_mask mask = {{&selected_rows, 0}, {}};
  ASSERT_EQ(multiply(&mask), TAMIS_OK);
  EXPECT_TRUE(out[0] == 100 && out[2] == -300);
}

TEST_F(ArithmeticArguments, SpansTakeScalarsAndNulls) {
  const std::vector<uint8_t> values = {3, 200, 10};
  std::array<uint8_t, 3> out{};
  expect_error(
      spans::compute_arithmetic(TAMIS_SUBTRACT, uint8_t{10}, values, out, nullptr, 0, &error_),
      TAMIS_OVERFLOW, "the difference of row 1 does not fit TAMIS_UINT8", 1);
  const uint8_t validity = 0b101;
  uint8_t out_validity = 0xF2;
  ASSERT_EQ(spans::compute_arithmetic(
                TAMIS_SUBTRACT, uint8_t{10}, spans::make_nullable(values, tamis_bits{&validity, 0}),
                spans::make_nullable(out, tamis_mutable_bits{&out_validity, 0})),
            TAMIS_OK);
  EXPECT_TRUE(out[0] == 7 && out[2] == 0);
  EXPECT_EQ(out_validity, 0xF5);
  expect_error(spans::compute_arithmetic(TAMIS_ADD, values, values, out, nullptr,
                                         TAMIS_ARITHMETIC_NARROW, &error_),
               TAMIS_INVALID, "flags (4)");
}

// The rescaled left operand needs more than 256 signed bits, but the sum fits.
TEST(Arithmetic, ARescaledOperandMayExceedItsStorage) {
  InputSource source(1);
  const NumberOperand left(source, {TAMIS_DECIMAL256, 76, 0}, 1);
  const NumberOperand right(source, {TAMIS_DECIMAL256, 76, 1}, 1);
  left.set_boundary(0, {2, 252, 0, false});
  right.set_boundary(0, {2, 255, 0, true});
  const tamis_arithmetic arithmetic = {
      TAMIS_ADD, TAMIS_ARITHMETIC_IGNORE_PRECISION, left.type, right.type, {}};
  check_arithmetic(source, arithmetic, left, right, 1);
}

TEST(Arithmetic, IgnoresTheFloatEnvironment) {
  for (const size_t length : {3, 300}) {
    const std::vector<double> tiny(length, DBL_TRUE_MIN);
    const std::vector<double> ones(length, 1);
    const std::vector<double> doubled(length, 2 * DBL_TRUE_MIN);
    std::vector<double> sums(length);
    std::vector<double> products(length);
    for_each_float_environment(kArithmeticSpec, [&] {
      EXPECT_EQ(spans::compute_arithmetic(TAMIS_SUBTRACT, ones, tiny, sums), TAMIS_OK);
      EXPECT_EQ(spans::compute_arithmetic(TAMIS_MULTIPLY, tiny, 2, products), TAMIS_OK);
      EXPECT_EQ(std::memcmp(sums.data(), ones.data(), 8 * length), 0);
      EXPECT_EQ(std::memcmp(products.data(), doubled.data(), 8 * length), 0);
    });
  }
}

}  // namespace
}  // namespace tamis::specs
