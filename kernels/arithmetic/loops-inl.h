// The vector loops. Each runs a method: a struct whose `compute` writes one vector of rows, and
// whose `is_exact` tells whether all rows so far are right and in range.
#ifndef TAMIS_ARITHMETIC_LOOPS_INL_H_
#define TAMIS_ARITHMETIC_LOOPS_INL_H_

#include <algorithm>
#include <concepts>
#include <type_traits>
#include <utility>

#include "kernels/arithmetic/checks-inl.h"
#include "kernels/arithmetic/loop_table.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(arithmetic)

// The multiplications that vector extensions cannot express, for a lane type T of up to 32 bits.
// multiply_lanes gives both halves of each product. multiply_halves gives the 64-bit products of
// the low halves of 64-bit lanes.
template <class M>
concept Multiplier = requires(U32Vector lanes, U64Vector words) {
  { M::template multiply_lanes<int32_t>(lanes, lanes) } -> std::same_as<Pair<U32Vector>>;
  { M::template multiply_halves<int32_t>(words, words) } -> std::same_as<U64Vector>;
};

template <class LeftType, class RightType, class ResultType>
struct LoopTypes {
  using Left = LeftType;
  using Right = RightType;
  using Result = ResultType;
};

template <class T>
using UnsignedVector = Vector<std::make_unsigned_t<T>>;

template <class T>
TAMIS_INLINE Range<UnsignedVector<T>> get_range(const Limits& limits) {
  using Lane = std::make_unsigned_t<T>;
  return {splat(static_cast<Lane>(-limits.negated_min.low)),
          splat(static_cast<Lane>(limits.max.low))};
}

template <tamis_operator kOp, class T>
struct FloatMethod {
  TAMIS_INLINE explicit FloatMethod(const Limits& /*limits*/) {}

  TAMIS_INLINE static void compute(const uint8_t* left, const uint8_t* right, uint8_t* out) {
    const auto a = load_vector<Vector<T>>(left);
    const auto b = load_vector<Vector<T>>(right);
    store_vector(out, kOp == TAMIS_MULTIPLY ? a * b : add_or_subtract<kOp>(a, b));
  }

  TAMIS_INLINE static bool is_exact(const Limits& /*limits*/) { return true; }
};

// Operands and results of one integer type, except products of int64.
template <Multiplier M, tamis_operator kOp, class T>
struct IntegerMethod {
  using Lanes = UnsignedVector<T>;

  TAMIS_INLINE explicit IntegerMethod(const Limits& limits) : range(get_range<T>(limits)) {}

  TAMIS_INLINE void compute(const uint8_t* left, const uint8_t* right, uint8_t* out) {
    const auto a = load_vector<Lanes>(left);
    const auto b = load_vector<Lanes>(right);
    Lanes result;
    Lanes overflows;
    if constexpr (kOp != TAMIS_MULTIPLY) {
      result = add_or_subtract<kOp>(a, b);
      overflows = std::is_signed_v<T> ? broadcast_sign(get_overflow_sign<kOp>(a, b, result))
                                      : find_unsigned_overflow<kOp>(a, result);
    } else if constexpr (sizeof(T) == 8) {
      result = a * b;
      overflows = (a | b) >> 32;  // It may fit all the same.
    } else {
      const Pair<Lanes> product = M::template multiply_lanes<T>(a, b);
      result = product.low;
      overflows = std::is_signed_v<T> ? find_wide(product) : product.high;
    }
    // Only a decimal has a range that is not its storage's.
    if constexpr (std::is_signed_v<T> && sizeof(T) >= 4) overflows |= find_outside(result, range);
    store_vector(out, result);
    failures |= as<U64Vector>(overflows);
  }

  TAMIS_INLINE bool is_exact(const Limits& limits) const {
    return limits.wraps || !any_set(failures);
  }

  Range<Lanes> range;
  U64Vector failures{};
};

// Exchanges the odd words of `a` with the even words of `b`, which is its own inverse. It splits
// 128-bit values into low and high words without crossing 128-bit lanes, so the rows of the two
// vectors alternate.
template <size_t... kLane>
TAMIS_INLINE Pair<U64Vector> transpose_words(U64Vector a, U64Vector b,
                                             std::index_sequence<kLane...> /*lanes*/) {
  return {__builtin_shufflevector(a, b, (kLane / 2 * 2 + kLane % 2 * kU64Lanes)...),
          __builtin_shufflevector(a, b, (kLane / 2 * 2 + kLane % 2 * kU64Lanes + 1)...)};
}

// Permutes rows from the order of memory to that of transpose_words, or back.
template <bool kToTransposed, size_t... kLane>
TAMIS_INLINE U64Vector permute_rows(U64Vector rows, std::index_sequence<kLane...> /*lanes*/) {
  constexpr size_t kPeriod = kToTransposed ? 2 : kU64Lanes / 2;
  return __builtin_shufflevector(rows, rows,
                                 (kLane / kPeriod + kLane % kPeriod * (kU64Lanes / kPeriod))...);
}

inline constexpr std::make_index_sequence<kU64Lanes> kWordIndices;

// Loads 64- or 128-bit rows in the order of transpose_words.
template <class T>
TAMIS_INLINE Pair<U64Vector> load_pairs(const uint8_t* data) {
  if constexpr (sizeof(T) == 16) {
    return transpose_words(load_vector(data), load_vector(data + kBytes), kWordIndices);
  } else {
    const U64Vector low = permute_rows<true>(load_vector(data), kWordIndices);
    return {low, broadcast_sign(low)};
  }
}

// Stores 128-bit rows that are in the order of transpose_words.
TAMIS_INLINE void store_pairs(uint8_t* out, Pair<U64Vector> rows) {
  const Pair<U64Vector> vectors = transpose_words(rows.low, rows.high, kWordIndices);
  store_vector(out, vectors.low);
  store_vector(out + kBytes, vectors.high);
}

// Takes the larger of each half, so the result is at least each word. It costs no more than an OR,
// and is much closer to the maximum.
TAMIS_INLINE U64Vector join_bounds(U64Vector a, U64Vector b) {
  const auto x = as<U32Vector>(a);
  const auto y = as<U32Vector>(b);
  return as<U64Vector>(x > y ? x : y);
}

template <size_t kDistance, size_t... kLane>
TAMIS_INLINE U64Vector join_distant_lanes(U64Vector words, std::index_sequence<kLane...> lanes) {
  if constexpr (kDistance == 1) {
    return words;
  } else {
    const U64Vector distant = __builtin_shufflevector(words, words, (kLane ^ kDistance)...);
    return join_distant_lanes<kDistance / 2>(join_bounds(words, distant), lanes);
  }
}

// A bound on the magnitudes of rows.
struct MagnitudeBound {
  TAMIS_INLINE void add_rows(Pair<U64Vector> rows) {
    const Pair<U64Vector> folded = fold_pair_sign(rows);
    low = join_bounds(low, folded.low);
    high = join_bounds(high, folded.high);
  }

  // Adds 64- or 128-bit rows, and returns their low words in the order of memory.
  template <class T>
  TAMIS_INLINE U64Vector load_rows(const uint8_t* data) {
    if constexpr (sizeof(T) == 16) {
      const Pair<U64Vector> rows = load_pairs<T>(data);
      add_rows(rows);
      return permute_rows<false>(rows.low, kWordIndices);
    } else {
      const U64Vector rows = load_vector(data);
      low = join_bounds(low, fold_sign(rows));
      return rows;
    }
  }

  // Returns 128-bit lanes, of which reduce_bound gives an upper bound on fold_sign of the rows.
  TAMIS_INLINE U64Vector get_words() const {
    const Pair<U64Vector> pairs = transpose_words(low, high, kWordIndices);
    return join_bounds(pairs.low, pairs.high);
  }

  U64Vector low{};
  U64Vector high{};
};

TAMIS_INLINE Uint128 reduce_bound(U64Vector pairs) {
  const U64Vector words = join_distant_lanes<kU64Lanes / 2>(pairs, kWordIndices);
  return join_words({words[0], words[1]});
}

// Only a product has operands of 128 bits.
[[gnu::noinline]] [[maybe_unused]] bool check_bounds(U64Vector left, U64Vector right,
                                                     tamis_operator op, int operand_bits,
                                                     const Limits& limits) {
  const Uint128 a = reduce_bound(left);
  const Uint128 b = reduce_bound(right);
  if (operand_bits <= 64)
    return is_result_bounded<Uint128>(op, a, b, uint64_t{1} << (operand_bits - 1), limits.max.low);
  Pair<uint64_t> product{};
  return try_multiply_magnitudes(split_words(a + 1), split_words(b + 1), product) &&
         join_words(product) <= limits.max.low;
}

// Whether each left * factor +- right is in range, and fits in 64 bits.
[[gnu::noinline]] [[maybe_unused]] bool check_narrow_sum(U64Vector left, U64Vector right,
                                                         uint64_t factor, const Limits& limits) {
  constexpr Uint128 kLimit = uint64_t{1} << 63;
  return is_rescaled_sum_bounded<Uint128>(reduce_bound(left), factor, reduce_bound(right), kLimit,
                                          std::min(limits.max.low, kLimit - 1));
}

// 128-bit sums and differences of any values.
template <tamis_operator kOp, class Left, class Right>
struct WideSumMethod {
  TAMIS_INLINE explicit WideSumMethod(const Limits& /*limits*/) {}

  TAMIS_INLINE void compute(const uint8_t* left, const uint8_t* right, uint8_t* out) {
    const Pair<U64Vector> a = load_pairs<Left>(left);
    const Pair<U64Vector> b = load_pairs<Right>(right);
    const Pair<U64Vector> sum = add_or_subtract_pairs<kOp>(a, b);
    overflow_signs |= get_overflow_sign<kOp>(a.high, b.high, sum.high);
    bound.add_rows(sum);
    store_pairs(out, sum);
  }

  TAMIS_INLINE bool is_exact(const Limits& limits) const {
    return !any_set(overflow_signs >> 63) && reduce_bound(bound.get_words()) < limits.max.low;
  }

  U64Vector overflow_signs{};
  MagnitudeBound bound;
};

// Wrapping arithmetic, which is exact if the operands fit in kOperandBits, and their bounds give a
// result in range. That takes fewer instructions than a test of each result.
template <Multiplier M, tamis_operator kOp, class Types, int kOperandBits>
struct BoundedMethod {
  using Left = Types::Left;
  using Right = Types::Right;
  using Result = Types::Result;

  TAMIS_INLINE explicit BoundedMethod(const Limits& /*limits*/) {}

  TAMIS_INLINE void compute(const uint8_t* left, const uint8_t* right, uint8_t* out) {
    const U64Vector a = left_bound.load_rows<Left>(left);
    const U64Vector b = right_bound.load_rows<Right>(right);
    if constexpr (kOp != TAMIS_MULTIPLY) {
      store_vector(out, add_or_subtract<kOp>(a, b));
    } else if constexpr (sizeof(Result) == 8) {
      store_vector(out, kOperandBits == 32 ? M::template multiply_halves<int32_t>(a, b) : a * b);
    } else {
      // Only the scalar unit has the high half of a product. It works beside the vector unit.
      TAMIS_UNROLL
      for (uint64_t row = 0; row < kU64Lanes; ++row)
        store(out, row, load_factor<Left>(left, row) * load_factor<Right>(right, row));
    }
  }

  template <class T>
  TAMIS_INLINE static Uint128 load_factor(const uint8_t* data, uint64_t row) {
    using Factor = std::conditional_t<kOperandBits == 128, T, int64_t>;
    return static_cast<Uint128>(load<Factor>(data + row * sizeof(T)));
  }

  TAMIS_INLINE bool is_exact(const Limits& limits) const {
    return check_bounds(left_bound.get_words(), right_bound.get_words(), kOp, kOperandBits, limits);
  }

  MagnitudeBound left_bound;
  MagnitudeBound right_bound;
};

// A scalar stays in a register, and a rescaled column needs no pass of its own.
template <Multiplier M, bool kHasScalar, bool kHasFactor>
struct NarrowSumMethod {
  using Types = LoopTypes<Int128, std::conditional_t<kHasScalar, int64_t, Int128>, Int128>;

  // -x is ~x + 1.
  TAMIS_INLINE NarrowSumMethod(const Limits& /*limits*/, NarrowSum sum, const uint8_t* right)
      : left_flip(splat(-uint64_t{sum.negates_left})),
        right_flip(splat(-uint64_t{sum.negates_right})),
        addend(-(left_flip | right_flip)),
        factor(sum.left_factor) {
    if constexpr (kHasScalar) addend += right_bound.load_rows<int64_t>(right) ^ right_flip;
  }

  TAMIS_INLINE void compute(const uint8_t* left, const uint8_t* right, uint8_t* out) {
    const Pair<U64Vector> a = load_pairs<Int128>(left);
    left_bound.add_rows(a);
    U64Vector result = a.low;
    if constexpr (kHasFactor) {
      result = M::template multiply_halves<uint32_t>(result, splat(factor)) +
               (M::template multiply_halves<uint32_t>(result >> 32, splat(factor)) << 32);
    }
    result = (result ^ left_flip) + addend;
    if constexpr (!kHasScalar) {
      const Pair<U64Vector> b = load_pairs<Int128>(right);
      right_bound.add_rows(b);
      result += b.low ^ right_flip;
    }
    store_pairs(out, {result, broadcast_sign(result)});
  }

  TAMIS_INLINE bool is_exact(const Limits& limits) const {
    return check_narrow_sum(left_bound.get_words(), right_bound.get_words(), factor, limits);
  }

  U64Vector left_flip;
  U64Vector right_flip;
  U64Vector addend;
  MagnitudeBound left_bound;
  MagnitudeBound right_bound;
  uint64_t factor;
};

// On Zen 3, TPC-H Q1 is 5% faster than with no prefetch, or with one of 512 or 4,096 bytes.
inline constexpr uint64_t kPrefetchDistance = 1024;

template <class T>
TAMIS_INLINE void prefetch_rows(const uint8_t* data) {
  constexpr uint64_t kLineCount = sizeof(T) == 16 ? 2 * kBytes / kCacheLine : 0;
  TAMIS_UNROLL
  for (uint64_t line = 0; line != kLineCount; ++line)
    prefetch(reinterpret_cast<uintptr_t>(data) + kPrefetchDistance + line * kCacheLine);
}

// Computes all whole vectors of rows, or returns 0.
template <class Method, class Types, class... Arguments>
uint64_t run_method(const Rows& rows, const Limits& limits, Arguments... arguments) {
  using Result = Types::Result;
  constexpr uint64_t kLaneCount = kBytes / std::min<uint64_t>(sizeof(Result), 8);
  const uint8_t* left = rows.left.data;
  const uint8_t* right = rows.right.data;
  const uint64_t left_step = rows.left.stride * kLaneCount;
  const uint64_t right_step = rows.right.stride * kLaneCount;
  const uint64_t count = rows.count & -kLaneCount;
  uint8_t* out = rows.out;
  Method method(limits, arguments...);
  TAMIS_ROLLED
  for (const uint8_t* end = out + count * sizeof(Result); out != end;
       out += kLaneCount * sizeof(Result)) {
    prefetch_rows<typename Types::Left>(left);
    prefetch_rows<typename Types::Right>(right);
    method.compute(left, right, out);
    // Clang would otherwise address each row with an index register, which is slower.
    left = hide_value(left + left_step);
    right = hide_value(right + right_step);
  }
  return method.is_exact(limits) ? count : 0;
}

template <Multiplier M>
struct VectorFamily {
  template <tamis_operator kOp, class Left, class Right, class Result>
  static consteval VectorLoops select_loops() {
    using Types = LoopTypes<Left, Right, Result>;
    constexpr bool kIsProduct = kOp == TAMIS_MULTIPLY;
    constexpr bool kHasWideOperand = sizeof(Left) == 16 || sizeof(Right) == 16;
    if constexpr (std::is_same_v<Result, Uint256>) {
      return {};
    } else if constexpr (std::is_floating_point_v<Result>) {
      return {run_method<FloatMethod<kOp, Result>, Types>, nullptr};
    } else if constexpr (kIsProduct && std::is_same_v<Result, int64_t>) {
      return {run_method<BoundedMethod<M, kOp, Types, 32>, Types>,
              run_method<BoundedMethod<M, kOp, Types, 64>, Types>};
    } else if constexpr (sizeof(Result) <= 8 && !kHasWideOperand) {
      return {run_method<IntegerMethod<M, kOp, Result>, Types>, nullptr};
    } else if constexpr (sizeof(Result) == 16 && !kIsProduct) {
      return {run_method<WideSumMethod<kOp, Left, Right>, Types>, nullptr};
    } else if constexpr (sizeof(Result) == 16 && kHasWideOperand) {
      return {run_method<BoundedMethod<M, kOp, Types, 64>, Types>,
              run_method<BoundedMethod<M, kOp, Types, 128>, Types>};
    } else {
      return {run_method<BoundedMethod<M, kOp, Types, 64>, Types>, nullptr};
    }
  }
};

template <Multiplier M>
uint64_t compute_narrow_sum(const Rows& rows, const Limits& limits, NarrowSum sum) {
  using Columns = NarrowSumMethod<M, false, true>;
  using RescaledColumn = NarrowSumMethod<M, true, true>;
  using Column = NarrowSumMethod<M, true, false>;
  const uint8_t* right = rows.right.data;
  if (rows.right.stride != 0)
    return run_method<Columns, typename Columns::Types>(rows, limits, sum, right);
  if (sum.left_factor != 1)
    return run_method<RescaledColumn, typename Column::Types>(rows, limits, sum, right);
  return run_method<Column, typename Column::Types>(rows, limits, sum, right);
}

template <Multiplier M>
consteval FunctionTable make_functions() {
  return {look_up_loops<VectorFamily<M>>, compute_narrow_sum<M>};
}

TAMIS_END_ISA

#endif
