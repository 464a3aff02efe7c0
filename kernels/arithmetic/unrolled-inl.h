// AArch64's first loops for 64- and 128-bit values. A vector has only two 64-bit lanes and no
// carry, so 128-bit rows take fewer instructions in general registers. Each loop tests a bound that
// is cheaper than the exact range, and leaves the chunks that exceed it to those of loops-inl.h.
#ifndef TAMIS_ARITHMETIC_UNROLLED_INL_H_
#define TAMIS_ARITHMETIC_UNROLLED_INL_H_

#include <bit>
#include <type_traits>

#include "kernels/arithmetic/loops-inl.h"

#ifdef TAMIS_NEON
TAMIS_BEGIN_ISA(arithmetic)

inline constexpr uint64_t kUnrolledRows = 8;
static_assert(kUnrolledRows * sizeof(Int128) <= kBroadcastSize);

// Calls compute(left, right, out) for each kUnrolledRows rows until it returns false, and then
// returns 0. Otherwise it returns the count of those rows.
template <class Result>
TAMIS_INLINE uint64_t run_steps(const Rows& rows, auto compute) {
  auto [left, right, out, count] = rows;
  count &= -kUnrolledRows;
  TAMIS_ROLLED
  for (const uint8_t* end = out + count * sizeof(Result); out != end;
       out = hide_value(out + kUnrolledRows * sizeof(Result))) {
    if (!compute(left.data, right.data, out)) return 0;
    left.data = hide_value(left.data + left.stride * kUnrolledRows);
    right.data = hide_value(right.data + right.stride * kUnrolledRows);
  }
  return count;
}

// Whether 128-bit results are in [-bias, bias), where `bias` is the greatest power of two in range.
// An inferred precision has a spare digit, so below 38 digits that holds for all valid operands.
class PowerBound {
 public:
  TAMIS_INLINE explicit PowerBound(const Limits& limits) {
    const Pair<uint64_t> max = split_words(limits.max.low);
    bias_ = join_words({max.high == 0 ? std::bit_floor(max.low) : 0, std::bit_floor(max.high)});
  }

  TAMIS_INLINE void add_result(Uint128 result) {
    const Pair<uint64_t> biased = split_words(result + bias_);
    bits_ = {hide_value(bits_.low | biased.low), hide_value(bits_.high | biased.high)};
  }

  TAMIS_INLINE void fail_if(bool has_failed) {
    failure_ = hide_value(select(has_failed, kAllSet, failure_));
  }

  TAMIS_INLINE bool is_satisfied() const { return failure_ == 0 && join_words(bits_) < 2 * bias_; }

 private:
  Uint128 bias_;
  Pair<uint64_t> bits_{};
  uint64_t failure_ = 0;
};

// addend + left, or addend - left. Neither a result in the bound nor `addend` exceeds 2^126, so no
// result has wrapped.
template <tamis_operator kOp>
[[gnu::noinline]] uint64_t add_to_scalar(const Rows& rows, const Limits& limits, Uint128 addend) {
  constexpr Uint128 kMaxAddend = (Uint128{1} << 126) - 1;
  if (addend + kMaxAddend > 2 * kMaxAddend) return 0;
  PowerBound bound(limits);
  const uint64_t count =
      run_steps<Int128>(rows, [&](const uint8_t* left, const uint8_t* /*right*/, uint8_t* out) {
        TAMIS_UNROLL
        for (uint64_t row = 0; row < kUnrolledRows; ++row) {
          const Uint128 result = add_or_subtract<kOp>(addend, load<Uint128>(left, row));
          bound.add_result(result);
          store(out, row, result);
        }
        return true;
      });
  return bound.is_satisfied() ? count : 0;
}

template <tamis_operator kOp, class Left, class Right>
uint64_t add_wide_rows(const Rows& rows, const Limits& limits) {
  if (sizeof(Left) == 16 && rows.right.stride == 0) {
    const auto scalar = static_cast<Uint128>(load<Right>(rows.right.data));
    return add_to_scalar<TAMIS_ADD>(rows, limits, add_or_subtract<kOp>(Uint128{0}, scalar));
  }
  PowerBound bound(limits);
  const uint64_t count =
      run_steps<Int128>(rows, [&](const uint8_t* left, const uint8_t* right, uint8_t* out) {
        TAMIS_UNROLL
        for (uint64_t row = 0; row < kUnrolledRows; ++row) {
          const Int128 a = load<Left>(left, row);
          const Int128 b = load<Right>(right, row);
          Int128 result = 0;
          bound.fail_if(kOp == TAMIS_ADD ? __builtin_add_overflow(a, b, &result)
                                         : __builtin_sub_overflow(a, b, &result));
          bound.add_result(static_cast<Uint128>(result));
          store(out, row, result);
        }
        return true;
      });
  return bound.is_satisfied() ? count : 0;
}

// Sets bits of `excess` if the value needs more than 64 bits.
template <class T>
TAMIS_INLINE int64_t load_narrow_factor(const uint8_t* data, uint64_t row, int64_t& excess) {
  const auto low = load<int64_t>(data + row * sizeof(T));
  if constexpr (sizeof(T) == 16)
    excess = hide_value(excess | (load<int64_t>(data, 2 * row + 1) ^ low >> 63));
  return low;
}

// 128-bit products of factors that fit in 64 bits.
template <class Left, class Right>
uint64_t multiply_narrow_factors(const Rows& rows, const Limits& limits) {
  PowerBound bound(limits);
  const uint64_t count =
      run_steps<Int128>(rows, [&](const uint8_t* left, const uint8_t* right, uint8_t* out) {
        int64_t excess = 0;
        TAMIS_UNROLL
        for (uint64_t row = 0; row < kUnrolledRows; ++row) {
          const Int128 product = Int128{load_narrow_factor<Left>(left, row, excess)} *
                                 load_narrow_factor<Right>(right, row, excess);
          bound.add_result(static_cast<Uint128>(product));
          store(out, row, product);
        }
        return excess == 0;
      });
  return bound.is_satisfied() ? count : 0;
}

// A result that has saturated is out of range, whatever the limit is.
template <tamis_operator kOp>
uint64_t add_saturating(const Rows& rows, const Limits& limits) {
  const auto bias = static_cast<uint64_t>(limits.max.low);
  U64Vector bounds[2] = {};
  const uint64_t count =
      run_steps<int64_t>(rows, [&](const uint8_t* left, const uint8_t* right, uint8_t* out) {
        int64x2_t results[kUnrolledRows / 2];
        TAMIS_UNROLL
        for (uint64_t i = 0; i < kUnrolledRows / 2; ++i) {
          const auto a = load<int64x2_t>(left, i);
          const auto b = load<int64x2_t>(right, i);
          results[i] = kOp == TAMIS_ADD ? vqaddq_s64(a, b) : vqsubq_s64(a, b);
          bounds[i % 2] = join_bounds(bounds[i % 2], as<U64Vector>(results[i]) + bias);
        }
        TAMIS_UNROLL
        for (uint64_t i = 0; i < kUnrolledRows / 2; ++i) store(out, i, results[i]);
        return true;
      });
  const U64Vector bound = join_bounds(bounds[0], bounds[1]);
  return std::max(bound[0], bound[1]) < 2 * bias ? count : 0;
}

// Saturates four rows to 32 bits, and raises `magnitudes` to theirs.
TAMIS_INLINE int32x4_t load_saturated(const uint8_t* data, uint32x4_t& magnitudes) {
  const int32x4_t rows =
      vqmovn_high_s64(vqmovn_s64(load<int64x2_t>(data)), load<int64x2_t>(data, 1));
  magnitudes = vmaxq_u32(magnitudes, as<uint32x4_t>(vabsq_s32(rows)));
  return rows;
}

// 64-bit products of factors that fit in 32 bits.
template <bool kHasScalar>
uint64_t multiply_saturated(const Rows& rows, const Limits& limits) {
  if constexpr (!kHasScalar) {
    if (rows.right.stride == 0) return multiply_saturated<true>(rows, limits);
  }
  uint32x4_t left_magnitudes{};
  uint32x4_t right_magnitudes{};
  const int32x4_t scalar =
      kHasScalar ? load_saturated(rows.right.data, right_magnitudes) : int32x4_t{};
  const uint64_t count =
      run_steps<int64_t>(rows, [&](const uint8_t* left, const uint8_t* right, uint8_t* out) {
        TAMIS_UNROLL
        for (uint64_t row = 0; row < kUnrolledRows; row += 4) {
          const int32x4_t a = load_saturated(left + 8 * row, left_magnitudes);
          const int32x4_t b =
              kHasScalar ? scalar : load_saturated(right + 8 * row, right_magnitudes);
          store(out + 8 * row, 0, vmull_s32(vget_low_s32(a), vget_low_s32(b)));
          store(out + 8 * row, 1, vmull_high_s32(a, b));
        }
        return true;
      });
  const uint64_t a = vmaxvq_u32(left_magnitudes);
  const uint64_t b = vmaxvq_u32(right_magnitudes);
  return std::max(a, b) < INT32_MAX && a * b <= limits.max.low ? count : 0;
}

template <Multiplier M>
struct UnrolledFamily {
  template <tamis_operator kOp, class Left, class Right, class Result>
  static consteval VectorLoops select_loops() {
    constexpr VectorLoops kLoops =
        VectorFamily<M>::template select_loops<kOp, Left, Right, Result>();
    constexpr bool kIsInt64 = std::is_same_v<Result, int64_t> && sizeof(Left) + sizeof(Right) == 16;
    // With -fsanitize=undefined, GCC cannot compare a function's address with NULL at compile time.
    constexpr bool kHasSecond =
        kOp == TAMIS_MULTIPLY && (kIsInt64 || sizeof(Left) == 16 || sizeof(Right) == 16);
    constexpr Loop kGeneralLoop = kHasSecond ? kLoops.second : kLoops.first;
    if constexpr (std::is_same_v<Result, Int128> && kOp == TAMIS_MULTIPLY) {
      return {multiply_narrow_factors<Left, Right>, kGeneralLoop};
    } else if constexpr (std::is_same_v<Result, Int128>) {
      return {add_wide_rows<kOp, Left, Right>, kGeneralLoop};
    } else if constexpr (kIsInt64 && kOp == TAMIS_MULTIPLY) {
      return {multiply_saturated<false>, kGeneralLoop};
    } else if constexpr (kIsInt64) {
      return {add_saturating<kOp>, kGeneralLoop};
    } else {
      return kLoops;
    }
  }
};

template <Multiplier M>
uint64_t compute_unrolled_narrow_sum(const Rows& rows, const Limits& limits, NarrowSum sum) {
  if (rows.right.stride != 0 || sum.left_factor != 1)
    return compute_narrow_sum<M>(rows, limits, sum);
  const Uint128 addend =
      negate_if(sum.negates_right, static_cast<Uint128>(load<int64_t>(rows.right.data)));
  return sum.negates_left ? add_to_scalar<TAMIS_SUBTRACT>(rows, limits, addend)
                          : add_to_scalar<TAMIS_ADD>(rows, limits, addend);
}

TAMIS_END_ISA
#endif

#endif
