// Proofs, for all inputs, of the overflow tests that kernels/arithmetic ships.
#include <gtest/gtest.h>
#include <z3++.h>

#include <string>

#include "kernels/arithmetic/checks-inl.h"
#include "tests/proofs/symbolic_numbers.h"

namespace tamis::proofs {
namespace {

namespace checks = arithmetic::portable;
using arithmetic::Pair;

z3::expr join_lanes(const Pair<Lane>& pair) { return z3::concat(pair.high.bits, pair.low.bits); }

// The result without overflow, given operands that have a spare bit.
z3::expr apply_operator(tamis_operator op, const z3::expr& a, const z3::expr& b) {
  if (op == TAMIS_MULTIPLY) return a * b;
  return op == TAMIS_ADD ? a + b : a - b;
}

// The product of signed low halves is any function of them, since Z3 cannot reason about its bits.
struct AbstractMultiplier {
  template <class T>
  static Lane multiply_halves(const Lane& a, const Lane& b) {
    z3::context& context = a.theory->context;
    const z3::sort half = context.bv_sort(32);
    return a.make_lane(z3::function("product of halves", half, half, context.bv_sort(64))(
        a.bits.extract(31, 0), b.bits.extract(31, 0)));
  }
};

// Each theorem returns whether it holds, or else an input that refutes it.
class ArithmeticTheorems : public testing::Test {
 protected:
  // A lane fails exactly when the true result is outside the range, which may be any.
  template <tamis_operator kOp>
  testing::AssertionResult prove_signed(unsigned width) {
    const auto [a, b] = make_pair("operands", width);
    const auto [min, max] = make_pair("range", width);
    const Lane result = checks::add_or_subtract<kOp>(a, b);
    const Lane failure = broadcast_sign(checks::get_overflow_sign<kOp>(a, b, result)) |
                         checks::find_outside(result, checks::Range<Lane>{min, max});
    const z3::expr exact = apply_operator(kOp, z3::sext(a.bits, 1), z3::sext(b.bits, 1));
    const z3::expr fits = z3::sext(min.bits, 1) <= exact && exact <= z3::sext(max.bits, 1);
    return prove((failure == 0) == fits && z3::implies(fits, z3::sext(result.bits, 1) == exact));
  }

  template <tamis_operator kOp>
  testing::AssertionResult prove_unsigned(unsigned width) {
    const auto [a, b] = make_pair("operands", width);
    const Lane result = checks::add_or_subtract<kOp>(a, b);
    const z3::expr exact = apply_operator(kOp, z3::zext(a.bits, 1), z3::zext(b.bits, 1));
    return prove((checks::find_unsigned_overflow<kOp>(a, result) == 0) ==
                 (z3::zext(result.bits, 1) == exact));
  }

  // The low half of a signed product is the product exactly when find_wide is 0.
  testing::AssertionResult prove_product_halves(unsigned width) {
    const Pair<Lane> product = make_pair("product", width);
    return prove((checks::find_wide(product) == 0) ==
                 (z3::sext(product.low.bits, width) == join_lanes(product)));
  }

  // A 128-bit result is the true one exactly when the overflow sign is clear.
  template <tamis_operator kOp>
  testing::AssertionResult prove_pairs() {
    const Pair<Lane> a = make_pair("a", 64);
    const Pair<Lane> b = make_pair("b", 64);
    const Pair<Lane> result = checks::add_or_subtract_pairs<kOp>(a, b);
    const z3::expr exact =
        apply_operator(kOp, z3::sext(join_lanes(a), 1), z3::sext(join_lanes(b), 1));
    return prove((checks::get_overflow_sign<kOp>(a.high, b.high, result.high).bits >= 0) ==
                 (z3::sext(join_lanes(result), 1) == exact));
  }

  // The fold of x is x, or -x - 1 if x is negative; and it is never negative.
  testing::AssertionResult prove_folds() {
    const Pair<Lane> value = make_pair("value", 64);
    const auto is_fold = [](const z3::expr& folded, const z3::expr& x) {
      return folded >= 0 && folded == z3::ite(x < 0, -x - 1, x);
    };
    return prove(is_fold(checks::fold_sign(value.low).bits, value.low.bits) &&
                 is_fold(join_lanes(checks::fold_pair_sign(value)), join_lanes(value)));
  }

  Natural make_natural(const char* name) { return {&theory, theory.context.int_const(name)}; }

  static z3::expr is_within(const z3::expr& x, const z3::expr& fold) {
    return fold >= 0 && -fold - 1 <= x && x <= fold;
  }

  // Operands whose folds pass the test fit the loop's words, and their result is in range.
  testing::AssertionResult prove_bounds(tamis_operator op, uint64_t limit) {
    z3::context& context = theory.context;
    const Natural left = make_natural("left");
    const Natural right = make_natural("right");
    const Natural max = make_natural("max");
    const z3::expr end = context.int_val(limit);
    const z3::expr a = context.int_const("a");
    const z3::expr b = context.int_const("b");
    const z3::expr passes = checks::is_result_bounded(op, left, right, Natural{&theory, end}, max);
    const z3::expr result = apply_operator(op, a, b);
    return prove(z3::implies(passes && is_within(a, left.value) && is_within(b, right.value),
                             z3::mk_and(theory.obligations) && is_within(a, end - 1) &&
                                 is_within(b, end - 1) && -max.value <= result &&
                                 result <= max.value));
  }

  // The same for a sum or difference whose left operand is first multiplied by a 32-bit factor.
  testing::AssertionResult prove_rescaled_bounds() {
    z3::context& context = theory.context;
    const Natural left = make_natural("left");
    const Natural factor = make_natural("factor");
    const Natural right = make_natural("right");
    const Natural max = make_natural("max");
    const z3::expr a = context.int_const("a");
    const z3::expr b = context.int_const("b");
    const z3::expr end = context.int_val(uint64_t{1} << 63);
    const z3::expr passes =
        checks::is_rescaled_sum_bounded(left, factor, right, Natural{&theory, end}, max);
    return prove(z3::implies(passes && is_within(a, left.value) && is_within(b, right.value) &&
                                 factor.value >= 1 && factor.value <= context.int_val(UINT32_MAX),
                             z3::mk_and(theory.obligations) && is_within(a, end - 1) &&
                                 is_within(b, end - 1) &&
                                 z3::abs(a) * factor.value + z3::abs(b) <= max.value));
  }

  // It succeeds exactly when the sum of the four partial products fits, and then gives that sum.
  testing::AssertionResult prove_magnitudes(unsigned width) {
    const Pair<Lane> a = make_pair("a", width);
    const Pair<Lane> b = make_pair("b", width);
    Pair<Lane> product = a;
    const z3::expr fits = arithmetic::try_multiply_magnitudes(a, b, product);
    const auto get_partial = [&](const Lane& x, const Lane& y, unsigned shift) {
      return z3::shl(z3::zext(multiply_lanes(x, y), 2 * width + 2), static_cast<int>(shift));
    };
    const z3::expr exact = get_partial(a.low, b.low, 0) + get_partial(a.high, b.low, width) +
                           get_partial(a.low, b.high, width) +
                           get_partial(a.high, b.high, 2 * width);
    const z3::expr claim =
        fits == (exact.extract(4 * width + 1, 2 * width) == 0) &&
        z3::implies(fits, join_lanes(product) == exact.extract(2 * width - 1, 0));
    // Z3 is slow to find these cases itself.
    for (const Lane& high : {a.high, b.high}) {
      if (const auto proof = prove(z3::implies(high == 0, claim)); !proof) return proof;
    }
    return prove(a.high == 0 || b.high == 0 || claim);
  }

  static z3::expr is_magnitude_at_most(const z3::expr& x, unsigned exponent) {
    const z3::expr limit = x.ctx().bv_val(uint64_t{1} << exponent, x.get_sort().bv_size());
    return -limit <= x && x <= limit;
  }

  // The halves of a value of up to 2^62 sum to it, and the high one is at most 2^30.
  testing::AssertionResult prove_signed_halves() {
    const Lane value = make_pair("value", 64).low;
    const Pair<Lane> halves = checks::split_signed_halves(value);
    const z3::expr low = z3::sext(halves.low.bits.extract(31, 0), 96);
    const z3::expr high = z3::sext(halves.high.bits.extract(31, 0), 96);
    return prove(z3::implies(
        is_magnitude_at_most(value.bits, 62),
        z3::sext(value.bits, 64) == low + z3::shl(high, 32) && is_magnitude_at_most(high, 30)));
  }

  // It gives the sum of the four partial products, if the two middle ones are up to 2^exponent.
  testing::AssertionResult prove_partial_products(unsigned exponent) {
    const Pair<Lane> a = make_pair("a", 64);
    const Pair<Lane> b = make_pair("b", 64);
    const auto multiply = [](const Lane& x, const Lane& y) {
      return z3::sext(AbstractMultiplier::multiply_halves<int32_t>(x, y).bits, 64);
    };
    const z3::expr first = multiply(a.low, b.high);
    const z3::expr second = multiply(a.high, b.low);
    const z3::expr exact = multiply(a.low, b.low) + z3::shl(first + second, 32) +
                           z3::shl(multiply(a.high, b.high), 64);
    return prove(
        z3::implies(is_magnitude_at_most(first, exponent) && is_magnitude_at_most(second, exponent),
                    join_lanes(checks::multiply_signed_halves<AbstractMultiplier>(a, b)) == exact));
  }

  Theory theory;

 private:
  Pair<Lane> make_pair(const std::string& name, unsigned width) {
    return {{&theory, theory.context.bv_const((name + ".low").c_str(), width)},
            {&theory, theory.context.bv_const((name + ".high").c_str(), width)}};
  }

  testing::AssertionResult prove(const z3::expr& claim) {
    z3::solver solver(theory.context);
    solver.add(!claim);
    const z3::check_result result = solver.check();
    if (result == z3::unknown) throw z3::exception(solver.reason_unknown().c_str());
    if (result == z3::sat) return testing::AssertionFailure() << solver.get_model();
    return testing::AssertionSuccess();
  }
};

TEST_F(ArithmeticTheorems, LanesOfEachWidth) {
  for (const unsigned width : {8, 16, 32, 64}) {
    EXPECT_TRUE(prove_signed<TAMIS_ADD>(width));
    EXPECT_TRUE(prove_signed<TAMIS_SUBTRACT>(width));
    EXPECT_TRUE(prove_unsigned<TAMIS_ADD>(width));
    EXPECT_TRUE(prove_unsigned<TAMIS_SUBTRACT>(width));
    EXPECT_TRUE(prove_product_halves(width));
  }
}

TEST_F(ArithmeticTheorems, SumsOf128Bits) {
  EXPECT_TRUE(prove_pairs<TAMIS_ADD>());
  EXPECT_TRUE(prove_pairs<TAMIS_SUBTRACT>());
}

TEST_F(ArithmeticTheorems, Folds) { EXPECT_TRUE(prove_folds()); }

TEST_F(ArithmeticTheorems, Bounds) {
  for (const tamis_operator op : {TAMIS_ADD, TAMIS_SUBTRACT, TAMIS_MULTIPLY}) {
    for (const int bit_count : {31, 62, 63}) {
      theory.obligations.resize(0);
      EXPECT_TRUE(prove_bounds(op, uint64_t{1} << bit_count));
    }
  }
}

TEST_F(ArithmeticTheorems, RescaledBounds) { EXPECT_TRUE(prove_rescaled_bounds()); }

TEST_F(ArithmeticTheorems, ProductsOfMagnitudes) {
  EXPECT_TRUE(prove_magnitudes(4));
  theory.abstracts_products = true;
  EXPECT_TRUE(prove_magnitudes(64));
  EXPECT_TRUE(prove_magnitudes(128));
}

TEST_F(ArithmeticTheorems, ProductsOfSignedHalves) {
  EXPECT_TRUE(prove_signed_halves());
  EXPECT_TRUE(prove_partial_products(31 + 30));
  EXPECT_FALSE(prove_partial_products(62));
}

// A proof that cannot fail shows nothing. Each of these mutates one operator.

TEST_F(ArithmeticTheorems, FailWithAWrongXor) {
  theory.mutation = Mutation::kXorAsOr;
  EXPECT_FALSE(prove_signed<TAMIS_ADD>(64));
  EXPECT_FALSE(prove_product_halves(32));
  EXPECT_FALSE(prove_pairs<TAMIS_SUBTRACT>());
  EXPECT_FALSE(prove_folds());
}

TEST_F(ArithmeticTheorems, FailWithAWrongComparison) {
  theory.mutation = Mutation::kLessAsLessOrEqual;
  theory.abstracts_products = true;
  EXPECT_FALSE(prove_bounds(TAMIS_MULTIPLY, uint64_t{1} << 31));
  EXPECT_FALSE(prove_rescaled_bounds());
  EXPECT_FALSE(prove_signed<TAMIS_SUBTRACT>(64));
  EXPECT_FALSE(prove_unsigned<TAMIS_ADD>(64));
  EXPECT_FALSE(prove_pairs<TAMIS_ADD>());
  EXPECT_FALSE(prove_magnitudes(64));
}

}  // namespace
}  // namespace tamis::proofs
