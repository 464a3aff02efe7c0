// Stand-ins for the words of kernels/arithmetic, which turn the code run on them into formulas.
#pragma once

#include <z3++.h>

#include <cstdint>

#include "kernels/arithmetic/magnitude.h"

namespace tamis::proofs {

// A change to one operator, to show that a proof then fails.
enum class Mutation : uint8_t { kNone, kXorAsOr, kLessAsLessOrEqual };

// What all the numbers of one proof share.
struct Theory {
  z3::context context;
  z3::expr_vector obligations{context};  // They must hold if the claim's premise does.
  Mutation mutation = Mutation::kNone;
  bool abstracts_products = false;
};

// One unsigned lane of a vector, or a scalar word, of any width.
struct Lane {
  unsigned get_width() const { return bits.get_sort().bv_size(); }
  Lane make_lane(const z3::expr& other_bits) const { return {theory, other_bits}; }
  z3::expr make_constant(uint64_t value) const { return bits.ctx().bv_val(value, get_width()); }
  Lane make_mask(const z3::expr& condition) const {
    const z3::expr zero = bits.ctx().bv_val(0, get_width());
    return make_lane(z3::ite(condition, ~zero, zero));
  }

  Lane operator+(const Lane& other) const { return make_lane(bits + other.bits); }
  Lane operator-(const Lane& other) const { return make_lane(bits - other.bits); }
  Lane operator+(uint64_t constant) const { return make_lane(bits + make_constant(constant)); }
  Lane operator-(uint64_t constant) const { return make_lane(bits - make_constant(constant)); }
  Lane operator<<(int count) const { return make_lane(z3::shl(bits, count)); }
  Lane operator>>(int count) const { return make_lane(z3::lshr(bits, count)); }
  Lane operator&(const Lane& other) const { return make_lane(bits & other.bits); }
  Lane operator|(const Lane& other) const { return make_lane(bits | other.bits); }
  Lane operator^(const Lane& other) const {
    return make_lane(theory->mutation == Mutation::kXorAsOr ? bits | other.bits
                                                            : bits ^ other.bits);
  }
  z3::expr operator==(int constant) const { return bits == constant; }
  z3::expr operator!=(int constant) const { return bits != constant; }
  z3::expr operator>=(const Lane& other) const { return compare_unsigned_less(*this, other) == 0; }

  friend Lane compare_unsigned_less(const Lane& a, const Lane& b) {
    const bool is_mutated = a.theory->mutation == Mutation::kLessAsLessOrEqual;
    return a.make_mask(is_mutated ? z3::ule(a.bits, b.bits) : z3::ult(a.bits, b.bits));
  }
  friend Lane compare_signed_less(const Lane& a, const Lane& b) {
    const bool is_mutated = a.theory->mutation == Mutation::kLessAsLessOrEqual;
    return a.make_mask(is_mutated ? a.bits <= b.bits : a.bits < b.bits);
  }
  friend Lane broadcast_sign(const Lane& a) { return a.make_mask(a.bits < 0); }
  friend Lane select(const z3::expr& condition, const Lane& a, const Lane& b) {
    return a.make_lane(z3::ite(condition, a.bits, b.bits));
  }

  Theory* theory;
  z3::expr bits;
};

// The full product. With abstracts_products, it is any function that is zero exactly when a factor
// is, since Z3 cannot reason about the bits of a wide multiplier.
inline z3::expr multiply_lanes(const Lane& a, const Lane& b) {
  const unsigned width = a.get_width();
  if (!a.theory->abstracts_products) return z3::zext(a.bits, width) * z3::zext(b.bits, width);
  z3::context& context = a.theory->context;
  const z3::expr product =
      z3::function("product", a.bits.get_sort(), a.bits.get_sort(), context.bv_sort(2 * width))(
          z3::ite(z3::ult(a.bits, b.bits), a.bits, b.bits),
          z3::ite(z3::ult(a.bits, b.bits), b.bits, a.bits));
  return z3::ite(a == 0 || b == 0, context.bv_val(0, 2 * width),
                 z3::ite(product == 0, context.bv_val(1, 2 * width), product));
}

inline arithmetic::Pair<Lane> multiply_words(const Lane& a, const Lane& b) {
  const unsigned width = a.get_width();
  const z3::expr product = multiply_lanes(a, b);
  return {a.make_lane(product.extract(width - 1, 0)),
          a.make_lane(product.extract(2 * width - 1, width))};
}

// A Uint128 as a mathematical integer. Each operation has the obligation not to wrap.
struct Natural {
  Natural make_natural(const z3::expr& result) const {
    theory->obligations.push_back(
        result <= theory->context.int_val("340282366920938463463374607431768211455"));
    return {theory, result};
  }

  Natural operator+(int constant) const { return make_natural(value + constant); }
  Natural operator+(const Natural& other) const { return make_natural(value + other.value); }
  Natural operator*(const Natural& other) const { return make_natural(value * other.value); }
  z3::expr operator<=(const Natural& other) const { return value <= other.value; }
  z3::expr operator<(const Natural& other) const {
    return theory->mutation == Mutation::kLessAsLessOrEqual ? *this <= other : value < other.value;
  }

  Theory* theory;
  z3::expr value;
};

}  // namespace tamis::proofs
