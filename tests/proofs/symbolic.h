// A stand-in for uint64_t that turns the code run on it into a formula for Z3.
#pragma once

#include <z3++.h>

#include <cstdint>
#include <map>
#include <utility>

namespace tamis::proofs {

// What all the words of one proof share.
struct Formulas {
  z3::context context;
  // What C++ demands of the code: each shift is by less than 64.
  z3::expr_vector obligations{context};
  // Mutations of the code, to show that its proof then fails.
  std::map<uint64_t, uint64_t> mutated_constants;
  bool xor_as_or = false;
};

class Symbolic {
 public:
  Symbolic(Formulas& formulas, z3::expr bits) : formulas_(&formulas), bits_(std::move(bits)) {}

  const z3::expr& bits() const { return bits_; }

  Symbolic operator~() const { return with(~bits_); }
  Symbolic operator&(const auto& other) const { return with(bits_ & operand(other)); }
  Symbolic operator|(const auto& other) const { return with(bits_ | operand(other)); }
  Symbolic operator^(const auto& other) const {
    return formulas_->xor_as_or ? *this | other : with(bits_ ^ operand(other));
  }
  Symbolic operator+(const auto& other) const { return with(bits_ + operand(other)); }
  Symbolic operator-(const auto& other) const { return with(bits_ - operand(other)); }
  Symbolic operator*(const auto& other) const { return with(bits_ * operand(other)); }
  Symbolic operator<<(const auto& other) const { return with(z3::shl(bits_, distance(other))); }
  Symbolic operator>>(const auto& other) const { return with(z3::lshr(bits_, distance(other))); }

 private:
  Symbolic with(const z3::expr& bits) const { return {*formulas_, bits}; }

  static z3::expr operand(const Symbolic& word) { return word.bits_; }

  z3::expr operand(uint64_t constant) const {
    const auto mutation = formulas_->mutated_constants.find(constant);
    return formulas_->context.bv_val(
        mutation == formulas_->mutated_constants.end() ? constant : mutation->second, 64);
  }

  z3::expr distance(const auto& other) const {
    z3::expr count = operand(other);
    formulas_->obligations.push_back(z3::ult(count, 64));
    return count;
  }

  Formulas* formulas_;
  z3::expr bits_;
};

}  // namespace tamis::proofs
