// All 8-bit operands, and the boundaries of every wider type, in each lane of the vector loops.

#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <vector>

#include "tests/harness/driver.h"
#include "tests/specs/arithmetic.h"
#include "tests/specs/arithmetic/types.h"

namespace tamis::specs {
namespace {

using reference::Boundary;
__extension__ using Int128 = __int128;

constexpr tamis_operator kOperators[] = {TAMIS_ADD, TAMIS_SUBTRACT, TAMIS_MULTIPLY};

// Takes the next digit of a mixed-radix index.
template <class Choices>
auto take_choice(uint64_t& index, const Choices& choices) {
  const auto choice = choices[index % std::size(choices)];
  index /= std::size(choices);
  return choice;
}

// Every pair that fits gives its result; all pairs give theirs when they wrap.
TEST(ArithmeticExhaustive, All8BitResults) {
  enumerate_cases(3 * 2 * 2 * 256, 16, [](InputSource& source, uint64_t i) {
    const tamis_operator op = take_choice(i, kOperators);
    const tamis_number_type type = {take_choice(i, std::array{TAMIS_INT8, TAMIS_UINT8}), 0, 0};
    const uint32_t flags = take_choice(i, std::array<uint32_t, 2>{0, TAMIS_ARITHMETIC_WRAP});
    const NumberOperand left(source, type, 256);
    const NumberOperand right(source, type, 256);
    for (uint64_t row = 0; row < 256; ++row) {
      *left.get_value(row) = static_cast<uint8_t>(row);
      *right.get_value(row) = static_cast<uint8_t>(row + i);
    }
    const Mask mask = {generate_random_bitmap(source, 256)};
    mask.bits.fill(0, 256, true);
    check_arithmetic(source, {op, flags, type, type, {}}, left, right, 256, &mask, true);
  });
}

// Each pair is alone among zeros, so that no other row can stop a loop for it.
TEST(ArithmeticExhaustive, All8BitOverflows) {
  constexpr uint64_t kLength = 64;
  enumerate_cases(3 * 2 * 256, 32, [](InputSource&, uint64_t i) {
    const tamis_operator op = take_choice(i, kOperators);
    const tamis_number_type type = {take_choice(i, std::array{TAMIS_INT8, TAMIS_UINT8}), 0, 0};
    const tamis_arithmetic arithmetic = {op, 0, type, type, {}};
    const int min = type.type == TAMIS_INT8 ? -128 : 0;
    const int a = min + static_cast<int>(i);
    uint8_t values[3][kLength] = {};
    const tamis_operand left = {{.type = type.type, .length = kLength, .data = values[0]}, false};
    const tamis_operand right = {{.type = type.type, .length = kLength, .data = values[1]}, false};
    const tamis_number_buffers out = {values[2], kLength, {}};
    ErrorArgument error;
    for_each_variant(kArithmeticSpec, "tamis_compute_arithmetic", {{"a - min", i}}, [&] {
      for (int b = min; b < min + 256; ++b) {
        const int exact = std::array{a + b, a - b, a * b}[op - TAMIS_ADD];
        const uint64_t row = static_cast<uint64_t>(a + b) % kLength;
        values[0][row] = static_cast<uint8_t>(a);
        values[1][row] = static_cast<uint8_t>(b);
        const bool fits = exact >= min && exact < min + 256;
        error.expect_status(tamis_compute_arithmetic(&arithmetic, &left, &right, kLength, nullptr,
                                                     &out, nullptr, error.prepare_pointer()),
                            fits ? ExpectedStatus{} : ExpectedStatus{TAMIS_OVERFLOW, row});
        if (fits) expect_equal("the result", values[2][row], static_cast<uint8_t>(exact));
        values[0][row] = values[1][row] = 0;
      }
    });
  });
}

// Values next to the given powers, of either sign.
std::vector<Boundary> make_boundaries(const std::vector<int>& binary_exponents,
                                      const std::vector<int>& decimal_exponents) {
  std::vector<Boundary> boundaries;
  for (const int base : {2, 10}) {
    for (const int exponent : base == 2 ? binary_exponents : decimal_exponents) {
      for (int i = 0; i < 6; ++i) boundaries.push_back({base, exponent, i / 2 - 1, i % 2 != 0});
    }
  }
  return boundaries;
}

// Puts each pair in one row of a call, whose other rows are 0.
void check_boundaries(tamis_arithmetic arithmetic, tamis_type left_type, tamis_type right_type,
                      const std::vector<Boundary>& boundaries, uint64_t stride) {
  const uint64_t length = std::max<uint64_t>(64 / get_number_width(left_type), 8);
  enumerate_cases(3 * boundaries.size() * boundaries.size(), stride,
                  [&](InputSource& source, uint64_t i) {
                    arithmetic.op = take_choice(i, kOperators);
                    const NumberOperand left(source, {left_type, 0, arithmetic.left.scale}, length);
                    const NumberOperand right(source, {right_type, 0, 0}, length);
                    const uint64_t row = source.generate_index(length);
                    left.set_boundary(row, take_choice(i, boundaries));
                    right.set_boundary(row, take_choice(i, boundaries));
                    check_arithmetic(source, arithmetic, left, right, length);
                  });
}

TEST(Arithmetic, IntegerBoundaries) {
  for (const tamis_type type :
       {TAMIS_INT16, TAMIS_UINT16, TAMIS_INT32, TAMIS_UINT32, TAMIS_INT64, TAMIS_UINT64}) {
    const auto bits = static_cast<int>(8 * get_number_width(type));
    check_boundaries({0, 0, {type, 0, 0}, {type, 0, 0}, {}}, type, type,
                     make_boundaries({0, bits / 2 - 1, bits / 2, bits - 2, bits - 1}, {}), 32);
  }
}

TEST(Arithmetic, DecimalBoundaries) {
  for (tamis_type type = TAMIS_DECIMAL32; type <= TAMIS_DECIMAL256; ++type) {
    const auto bits = static_cast<int>(8 * get_number_width(type));
    const int32_t precision = get_max_precision(type);
    const auto boundaries =
        make_boundaries({0, bits / 2 - 1, bits / 2, bits - 1}, {precision / 2, precision});
    for (const uint32_t flags : {0, int{TAMIS_ARITHMETIC_IGNORE_PRECISION}}) {
      for (const int32_t left_scale : {0, -1}) {
        check_boundaries({0, flags, {type, precision, left_scale}, {type, precision, 0}, {}}, type,
                         type, boundaries, 128);
      }
    }
  }
}

TEST(Arithmetic, BoundariesOfMixed64And128Bits) {
  const auto boundaries = make_boundaries({0, 31, 63}, {9, 18});
  for (uint64_t mixture = 0; mixture < 8; ++mixture) {
    const auto get_type = [=](int bit) { return TAMIS_DECIMAL64 + (mixture >> bit & 1); };
    const tamis_number_type declared = {TAMIS_DECIMAL128, 9, 0};
    const tamis_number_type result = {static_cast<tamis_type>(get_type(2)), 18, 0};
    check_boundaries({0, 0, declared, declared, result}, get_type(0), get_type(1), boundaries, 64);
  }
}

// AArch64's first loops saturate at 32 or 64 bits, or bound a result by a power of two, and keep a
// scalar in registers. A call of under 128 rows would give a scalar to the scalar loop.
TEST(Arithmetic, BoundariesOfSaturationAndOfPowersOfTwo) {
  constexpr uint64_t kLength = 128;
  struct Shape {
    tamis_number_type type;
    std::vector<Boundary> boundaries;
  };
  const Shape shapes[] = {{{TAMIS_INT64, 0, 0}, make_boundaries({0, 31, 63}, {})},
                          {{TAMIS_DECIMAL64, 9, 0}, make_boundaries({0, 15}, {9})},
                          {{TAMIS_DECIMAL128, 15, 0}, make_boundaries({0, 49}, {15})},
                          {{TAMIS_DECIMAL128, 38, 0}, make_boundaries({0, 63, 126, 127}, {})}};
  for (const auto& [type, boundaries] : shapes) {
    const uint64_t pair_count = boundaries.size() * boundaries.size();
    enumerate_cases(3 * 3 * pair_count, 251, [&](InputSource& source, uint64_t i) {
      const tamis_operator op = take_choice(i, kOperators);
      const int scalar_side = take_choice(i, std::array{-1, 0, 1});
      const uint64_t row = source.generate_index(kLength);
      const auto make_operand = [&](int side) {
        NumberOperand operand(source, type, side == scalar_side ? 1 : kLength);
        operand.is_scalar = side == scalar_side;
        operand.set_boundary(operand.is_scalar ? 0 : row, take_choice(i, boundaries));
        return operand;
      };
      const NumberOperand left = make_operand(0);
      const NumberOperand right = make_operand(1);
      check_arithmetic(source, {op, 0, type, type, type}, left, right, kLength);
    });
  }
}

// The limit of each precision, and the powers of two with which the loops bound a product.
TEST(Arithmetic, EveryPrecision) {
  enumerate_cases(76 * 76, 64, [](InputSource& source, uint64_t i) {
    const auto precision = static_cast<int32_t>(i / 76 + 1);
    const auto left_precision = static_cast<int32_t>(i % 76 + 1);
    if (left_precision > precision) return;
    const tamis_type type = precision <= 38 ? TAMIS_DECIMAL128 : TAMIS_DECIMAL256;
    tamis_arithmetic arithmetic = {
        TAMIS_MULTIPLY, 0, {type, left_precision, 0}, {type, precision, 0}, {type, precision, 0}};
    const NumberOperand left(source, arithmetic.left, 8);
    const NumberOperand right(source, arithmetic.right, 8);
    const uint64_t row = source.generate_index(8);
    const int left_bits = std::min(left_precision * 3322 / 1000 + 1, 63);
    for (const int excess : {0, 1}) {
      left.set_boundary(row, {2, left_bits, 0, true});
      right.set_boundary(row,
                         {2, std::max(precision * 3322 / 1000 - left_bits + excess, 0), 0, true});
      check_arithmetic(source, arithmetic, left, right, 8);
    }
    arithmetic.op = left_precision % 2 == 0 ? TAMIS_ADD : TAMIS_SUBTRACT;
    for (const int addend : {0, 1}) {
      left.set_boundary(row, {10, precision, -1, arithmetic.op == TAMIS_SUBTRACT});
      right.set_boundary(row, {2, 0, addend - 1, false});
      check_arithmetic(source, arithmetic, left, right, 8);
    }
  });
}

TEST(ArithmeticExhaustive, EveryFloat16) {
  constexpr tamis_number_type kType = {TAMIS_FLOAT16, 0, 0};
  enumerate_cases(3 * 256, 128, [&](InputSource& source, uint64_t i) {
    const tamis_operator op = take_choice(i, kOperators);
    const NumberOperand left(source, kType, 256);
    const NumberOperand right(source, kType, 256);
    source.make_random().fill(right.get_value(0), 512);
    for (uint64_t row = 0; row < 256; ++row)
      reference::MutableIntegers{left.get_value(0), 2}.set(row, 256 * i + row);
    check_arithmetic(source, {op, 0, kType, kType, {}}, left, right, 256);
  });
}

// Sums of 128 bits use 64-bit lanes while the rescaled operand and the result fit in them.
TEST(ArithmeticExhaustive, RescaledSumsAround64Bits) {
  constexpr uint64_t kLength = 128;
  enumerate_cases(2 * 2 * 2 * 2 * 2 * 4 * 4, 16, [](InputSource& source, uint64_t i) {
    const tamis_operator op = take_choice(i, std::array{TAMIS_ADD, TAMIS_SUBTRACT});
    const bool is_swapped = take_choice(i, std::array{false, true});
    const bool has_scalar = take_choice(i, std::array{false, true});
    const int sign = take_choice(i, std::array{1, -1});
    const int32_t precision = take_choice(i, std::array{18, 38});
    const int32_t exponent = take_choice(i, std::array{0, 1, 9, 10});
    const int64_t addend = take_choice(i, std::array<int64_t, 4>{0, 9, -9, INT64_MIN});
    int64_t limit = precision == 18 ? 999'999'999'999'999'999 : INT64_MAX;
    for (int32_t digit = 0; digit < exponent; ++digit) limit /= 10;
    const NumberOperand column(source, {TAMIS_DECIMAL128, 38, 0}, kLength);
    NumberOperand other(source, {TAMIS_DECIMAL128, 38, exponent}, has_scalar ? 1 : kLength);
    other.is_scalar = has_scalar;
    const auto set_value = [](const NumberOperand& operand, uint64_t row, Int128 value) {
      std::memcpy(operand.get_value(row), &value, sizeof value);
    };
    for (uint64_t row = 0; row < kLength; ++row) {
      // The first chunk is far from the limit.
      set_value(column, row, sign * (row < 32 ? Int128{limit / 3} - row : Int128{limit}));
      if (row < other.value_count) set_value(other, row, addend);
    }
    const NumberOperand& left = is_swapped ? other : column;
    const NumberOperand& right = is_swapped ? column : other;
    check_arithmetic(source,
                     {op, 0, left.type, right.type, {TAMIS_DECIMAL128, precision, exponent}}, left,
                     right, kLength);
  });
}

}  // namespace
}  // namespace tamis::specs
