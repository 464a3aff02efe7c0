// Proofs, for all 64-bit inputs, of the word templates that ship.
#include <gtest/gtest.h>
#include <z3++.h>

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/compress/word-inl.h"
#include "kernels/count/carry_save-inl.h"
#include "kernels/simd/portable.h"
#include "tests/proofs/symbolic.h"

namespace tamis::proofs {
namespace {

z3::expr get_bit(const z3::expr& word, int i) { return word.extract(i, i); }

z3::expr get_bit(const z3::expr& word, const z3::expr& i) { return get_bit(z3::lshr(word, i), 0); }

// How many bits of `word` are set from `begin` up to `end`, as an 8-bit number.
z3::expr count_ones(const z3::expr& word, int begin, int end) {
  z3::expr count = word.ctx().bv_val(0, 8);
  for (int i = begin; i < end; ++i) count = count + z3::zext(get_bit(word, i), 7);
  return count;
}

// Each theorem returns whether it holds, or else an input that refutes it. One query for a whole
// word does not finish, so a theorem makes one claim for each bit.
class Theorems : public testing::Test {
 protected:
  Theorems() {
    // Z3 would flatten a sum of 64 bits into a shape that it cannot match with the code's. Naming
    // each byte's count, and the total before it, prevents that.
    totals_.push_back(formulas.context.bv_val(0, 8));
    for (int i = 0; i < 64; i += 8) {
      const z3::expr count =
          define("count" + std::to_string(i), count_ones(mask_.bits(), i, i + 8));
      totals_.push_back(define("total" + std::to_string(i + 8), totals_.back() + count));
    }
  }

  testing::AssertionResult prove_popcount() {
    return prove({simd::portable::portable_popcount(mask_).bits() == get_rank(64)});
  }

  // Selected bit i moves to its rank among the selected bits, and all above the last are clear.
  testing::AssertionResult prove_compress() {
    if (const auto lemma = prove_gaps(); !lemma) return lemma;
    const z3::expr result = compress::portable::portable_compress(value_, mask_).bits();
    std::vector<z3::expr> claims;
    claims.reserve(65);
    for (int i = 0; i < 64; ++i) {
      claims.push_back(get_bit(mask_.bits(), i) == 0 ||
                       get_bit(result, get_rank(i)) == get_bit(value_.bits(), i));
    }
    claims.push_back(z3::lshr(result, get_rank(64)) == 0);
    return prove(claims);
  }

  // Bit i comes from its rank where the mask is set, and is clear elsewhere.
  testing::AssertionResult prove_expand() {
    if (const auto lemma = prove_gaps(); !lemma) return lemma;
    const z3::expr result = compress::portable::portable_expand(value_, mask_).bits();
    std::vector<z3::expr> claims;
    claims.reserve(64);
    for (int i = 0; i < 64; ++i) {
      claims.push_back(get_bit(result, i) ==
                       (get_bit(mask_.bits(), i) & get_bit(value_.bits(), get_rank(i))));
    }
    return prove(claims);
  }

  // At each position, the new sum plus twice the carry is the old sum plus both inputs.
  testing::AssertionResult prove_carry_save() {
    const Symbolic before = make_word("sum");
    const Symbolic a = make_word("a");
    const Symbolic b = make_word("b");
    Symbolic sum = before;
    const Symbolic carry = count::portable::carry_save_add(sum, a, b);
    std::vector<z3::expr> claims;
    claims.reserve(64);
    for (int i = 0; i < 64; ++i) {
      const auto get_digit = [i](const Symbolic& x) { return count_ones(x.bits(), i, i + 1); };
      claims.push_back(get_digit(sum) + 2 * get_digit(carry) ==
                       get_digit(before) + get_digit(a) + get_digit(b));
    }
    return prove(claims);
  }

  Formulas formulas;

 private:
  Symbolic make_word(const char* name) { return {formulas, formulas.context.bv_const(name, 64)}; }

  z3::expr define(const std::string& name, const z3::expr& meaning) {
    z3::expr named = formulas.context.constant(name.c_str(), meaning.get_sort());
    known_.push_back(named == meaning);
    return named;
  }

  // How many set bits the mask has below bit `end`, as a word.
  z3::expr get_rank(int end) const {
    return z3::zext(totals_[end / 8] + count_ones(mask_.bits(), end / 8 * 8, end), 56);
  }

  // A lemma, known from then on: the code's count of the clear bits before each byte is right.
  testing::AssertionResult prove_gaps() {
    const z3::expr before_bytes = compress::portable::Gaps<Symbolic>(mask_).before_bytes.bits();
    for (int i = 8; i < 64; i += 8) {
      const z3::expr claim = before_bytes.extract(i + 7, i) == i - totals_[i / 8];
      if (const auto proof = prove({claim}); !proof) return proof;
      known_.push_back(claim);
    }
    return testing::AssertionSuccess();
  }

  testing::AssertionResult prove(std::vector<z3::expr> claims) {
    claims.push_back(z3::mk_and(formulas.obligations));
    const auto make_tactic = [this](const char* name) {
      return z3::tactic(formulas.context, name);
    };
    for (const z3::expr& claim : claims) {
      z3::solver solver =
          (make_tactic("simplify") & make_tactic("bit-blast") & make_tactic("sat")).mk_solver();
      solver.add(known_);
      solver.add(!claim);
      const z3::check_result result = solver.check();
      if (result == z3::unknown) throw z3::exception(solver.reason_unknown().c_str());
      if (result == z3::sat) return testing::AssertionFailure() << solver.get_model();
    }
    return testing::AssertionSuccess();
  }

  Symbolic value_ = make_word("value");
  Symbolic mask_ = make_word("mask");
  std::vector<z3::expr> totals_;
  z3::expr_vector known_{formulas.context};
};

TEST_F(Theorems, Popcount) { EXPECT_TRUE(prove_popcount()); }

TEST_F(Theorems, Compress) { EXPECT_TRUE(prove_compress()); }

TEST_F(Theorems, Expand) { EXPECT_TRUE(prove_expand()); }

TEST_F(Theorems, CarrySave) { EXPECT_TRUE(prove_carry_save()); }

// A proof that cannot fail shows nothing. Each of these mutates one constant or operator.

TEST_F(Theorems, PopcountFailsWithAWrongConstant) {
  formulas.mutated_constants = {{0x3333333333333333, 0x1333333333333333}};
  EXPECT_FALSE(prove_popcount());
}

TEST_F(Theorems, CompressFailsWithAWrongConstant) {
  formulas.mutated_constants = {{0x7C, 0x3C}};
  EXPECT_FALSE(prove_compress());
}

TEST_F(Theorems, ExpandFailsWithAWrongConstant) {
  formulas.mutated_constants = {{0x88 * kEveryByte, 0x0888888888888888}};
  EXPECT_FALSE(prove_expand());
}

TEST_F(Theorems, CarrySaveFailsWithAWrongOperator) {
  formulas.xor_as_or = true;
  EXPECT_FALSE(prove_carry_save());
}

}  // namespace
}  // namespace tamis::proofs
