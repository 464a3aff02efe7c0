// 128-bit products of decimals on x86, where they are limited by stores: the scalar multiplier
// needs two for each row, and a vector has two or four rows.
#ifndef TAMIS_ARITHMETIC_PRODUCTS_INL_H_
#define TAMIS_ARITHMETIC_PRODUCTS_INL_H_

#include <type_traits>

#include "kernels/arithmetic/loops-inl.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(arithmetic)

// Adds the rows to `bound`, and returns their low words in the order of transpose_words.
template <class T>
TAMIS_INLINE U64Vector load_factors(const uint8_t* data, MagnitudeBound& bound) {
  const Pair<U64Vector> rows = load_pairs<T>(data);
  bound.add_rows(rows);
  return rows.low;
}

// Multiplies a 128-bit column, if all factors fit in kFactorBits, which is 32 or 63. For 63,
// vectors of rows alternate between the vector and the scalar multiplier: on Zen 3, that takes 0.8
// of the time of the faster one alone.
template <Multiplier M, class Right, int kFactorBits, bool kHasScalar>
uint64_t multiply_rows(const Rows& rows, const Limits& limits) {
  const uint8_t* left = rows.left.data;
  const uint8_t* right = rows.right.data;
  const uint64_t count = rows.count & -(2 * kU64Lanes);
  uint8_t* out = rows.out;
  MagnitudeBound left_bound;
  MagnitudeBound right_bound;
  Pair<U64Vector> b{};
  if constexpr (kHasScalar) b = split_signed_halves(load_factors<Right>(right, right_bound));
  const auto scalar = static_cast<int64_t>(b.low[0]);
  TAMIS_ROLLED
  for (const uint8_t* end = out + count * sizeof(Int128); out != end;) {
    TAMIS_UNROLL
    for (int step = 0; step < 2; ++step) {
      prefetch_rows<Int128>(left);
      prefetch_rows<Right>(right);
      const Pair<U64Vector> a = split_signed_halves(load_factors<Int128>(left, left_bound));
      // If Clang sees that a factor is constant, it takes three multiplications for each.
      b = kHasScalar ? Pair<U64Vector>{hide_vector(b.low), hide_vector(b.high)}
                     : split_signed_halves(load_factors<Right>(right, right_bound));
      if (kFactorBits == 32) {
        const U64Vector product = M::template multiply_halves<int32_t>(a.low, b.low);
        store_pairs(out, {product, broadcast_sign(product)});
      } else if (step == 0) {
        store_pairs(out, multiply_signed_halves<M>(a, b));
      } else {
        TAMIS_UNROLL
        for (uint64_t row = 0; row < kU64Lanes; ++row) {
          const int64_t factor = kHasScalar ? scalar : load<int64_t>(right + row * sizeof(Right));
          store(out, row, Int128{load<int64_t>(left + row * sizeof(Int128))} * factor);
        }
      }
      left += kU64Lanes * sizeof(Int128);
      right += kHasScalar ? 0 : kU64Lanes * sizeof(Right);
      out += kU64Lanes * sizeof(Int128);
    }
    // Clang would otherwise address each row with an index register, which is slower.
    left = hide_value(left);
    right = hide_value(right);
  }
  const bool is_exact = check_bounds(left_bound.get_words(), right_bound.get_words(),
                                     TAMIS_MULTIPLY, kFactorBits, limits);
  return is_exact ? count : 0;
}

template <Multiplier M, class Right, int kFactorBits>
uint64_t multiply_column(const Rows& rows, const Limits& limits) {
  if (rows.left.stride != 0 && rows.right.stride != 0)
    return multiply_rows<M, Right, kFactorBits, false>(rows, limits);
  // A scalar has 128 bits only if it needs them.
  if constexpr (sizeof(Right) == 8) {
    if (rows.left.stride != 0) return multiply_rows<M, Right, kFactorBits, true>(rows, limits);
  }
  return 0;
}

template <Multiplier M>
struct X86Family {
  template <tamis_operator kOp, class Left, class Right, class Result>
  static consteval VectorLoops select_loops() {
    if constexpr (kOp == TAMIS_MULTIPLY && std::is_same_v<Left, Int128> &&
                  std::is_same_v<Result, Int128>) {
      using Types = LoopTypes<Left, Right, Result>;
      return {multiply_column<M, Right, 63>, run_method<BoundedMethod<M, kOp, Types, 128>, Types>,
              multiply_column<M, Right, 32>};
    } else {
      return VectorFamily<M>::template select_loops<kOp, Left, Right, Result>();
    }
  }
};

template <Multiplier M>
consteval FunctionTable make_x86_functions() {
  return {look_up_loops<X86Family<M>>, compute_narrow_sum<M>};
}

TAMIS_END_ISA

#endif
