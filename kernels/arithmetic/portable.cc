// The scalar loops, which also finish the rows of every other variant.
#define TAMIS_ISA portable

#include <array>
#include <type_traits>

#include "kernels/arithmetic/checks-inl.h"
#include "kernels/arithmetic/loop_table.h"
#include "kernels/arithmetic/variants.h"

namespace tamis::arithmetic {
namespace {

template <tamis_operator kOp, class Result>
TAMIS_INLINE bool has_overflow(auto a, auto b, Result& result) {
  if constexpr (kOp == TAMIS_ADD) return __builtin_add_overflow(a, b, &result);
  if constexpr (kOp == TAMIS_SUBTRACT) return __builtin_sub_overflow(a, b, &result);
  if constexpr (kOp == TAMIS_MULTIPLY) return __builtin_mul_overflow(a, b, &result);
}

// Unsigned is as wide as `value`.
template <class Unsigned>
TAMIS_INLINE bool is_in_range(auto value, const Limits& limits) {
  const auto offset = static_cast<Unsigned>(limits.negated_min.low);
  return static_cast<Unsigned>(value) + offset <= static_cast<Unsigned>(limits.max.low) + offset;
}

template <class T>
TAMIS_INLINE Pair<uint64_t> split_magnitude(T value) {
  const Uint128 magnitude = negate_if(value < 0, static_cast<Uint128>(value));
  return split_words(sizeof(T) == 8 ? static_cast<uint64_t>(magnitude) : magnitude);
}

// Each try_compute returns false if it has no result in range.
template <tamis_operator kOp, class Left, class Right>
TAMIS_INLINE bool try_compute(Left a, Right b, const Limits& limits, Int128& result) {
  if constexpr (kOp == TAMIS_MULTIPLY && sizeof(Left) + sizeof(Right) > 16) {
    Pair<uint64_t> product{};
    const bool fits = try_multiply_magnitudes(split_magnitude(a), split_magnitude(b), product);
    result = static_cast<Int128>(negate_if((a < 0) != (b < 0), join_words(product)));
    return fits && join_words(product) <= limits.max.low;
  } else if constexpr (kOp == TAMIS_MULTIPLY) {
    result = Int128{a} * b;  // 64-bit factors cannot overflow.
    return is_in_range<Uint128>(result, limits);
  } else {
    return !has_overflow<kOp>(a, b, result) && is_in_range<Uint128>(result, limits);
  }
}

template <tamis_operator kOp, class Left, class Right>
TAMIS_INLINE bool try_compute(Left a, Right b, const Limits& limits, int64_t& result) {
  if constexpr (kOp == TAMIS_MULTIPLY || sizeof(Left) + sizeof(Right) == 16) {
    const auto x = static_cast<int64_t>(a);
    const auto y = static_cast<int64_t>(b);
    return x == a && y == b && !has_overflow<kOp>(x, y, result) &&
           is_in_range<uint64_t>(result, limits);
  } else {
    Int128 wide_result = 0;
    const bool is_exact = try_compute<kOp>(a, b, limits, wide_result);
    result = static_cast<int64_t>(wide_result);
    return is_exact;
  }
}

// A decimal256. GCC would keep the halves of a Uint256 on the stack.
using Words = std::array<uint64_t, 4>;

// Both compilers turn this into one chain of carries. Returns the last carry or borrow.
template <tamis_operator kOp>
TAMIS_INLINE bool add_words(const Words& a, const Words& b, Words& result) {
  uint64_t carry = 0;
  TAMIS_UNROLL
  for (size_t i = 0; i < a.size(); ++i) {
    uint64_t word = 0;
    const uint64_t first_carry = has_overflow<kOp>(a[i], b[i], word);
    carry = first_carry | uint64_t{has_overflow<kOp>(word, carry, result[i])};
  }
  return carry != 0;
}

TAMIS_INLINE uint64_t get_sign_word(uint64_t word) {
  return static_cast<uint64_t>(static_cast<int64_t>(word) >> 63);
}

// Nonzero unless the value fits in 64 bits.
TAMIS_INLINE uint64_t get_excess_bits(const Words& value) {
  const uint64_t sign = get_sign_word(value[0]);
  return (value[1] ^ sign) | (value[2] ^ sign) | (value[3] ^ sign);
}

TAMIS_INLINE Words split_halves(Uint256 value) {
  const Pair<uint64_t> low = split_words(value.low);
  const Pair<uint64_t> high = split_words(value.high);
  return {low.low, low.high, high.low, high.high};
}

TAMIS_INLINE Uint256 join_halves(const Words& words) {
  return {join_words({words[0], words[1]}), join_words({words[2], words[3]})};
}

// It leaves the largest result to the exact loop.
template <tamis_operator kOp>
TAMIS_INLINE bool try_compute(const Words& a, const Words& b, const Limits& limits, Words& result) {
  if constexpr (kOp != TAMIS_MULTIPLY) {
    add_words<kOp>(a, b, result);
    if (portable::get_overflow_sign<kOp>(a[3], b[3], result[3]) >> 63 != 0) return false;
  } else if ((get_excess_bits(a) | get_excess_bits(b)) == 0) {
    result =
        split_halves(extend_sign(Int128{static_cast<int64_t>(a[0])} * static_cast<int64_t>(b[0])));
  } else {
    Uint256 product{};
    const bool fits = try_multiply_magnitudes(get_magnitude(join_halves(a)),
                                              get_magnitude(join_halves(b)), product);
    result = split_halves(negate_if((a[3] ^ b[3]) >> 63 != 0, product));
    return fits && product < limits.max;
  }
  const uint64_t sign = get_sign_word(result[3]);
  Words difference;
  return add_words<TAMIS_SUBTRACT>(
      {result[0] ^ sign, result[1] ^ sign, result[2] ^ sign, result[3] ^ sign},
      split_halves(limits.max), difference);
}

template <tamis_operator kOp, class T>
  requires(!std::is_same_v<T, int64_t> && sizeof(T) <= 8)
TAMIS_INLINE bool try_compute(T a, T b, const Limits& limits, T& result) {
  if constexpr (std::is_floating_point_v<T>) {
    result = kOp == TAMIS_ADD ? a + b : a - b;
    if (kOp == TAMIS_MULTIPLY) result = a * b;
    return true;
  } else if constexpr (std::is_unsigned_v<T>) {
    if (has_overflow<kOp>(a, b, result)) [[unlikely]]
      return limits.wraps;
    return true;
  } else {
    return !has_overflow<kOp>(a, b, result) &&
           (sizeof(T) < 4 || is_in_range<uint32_t>(result, limits));
  }
}

// Word by word, since a wider copy through the stack would stall.
template <class T>
TAMIS_INLINE T load_number(const uint8_t* data) {
  if constexpr (std::is_same_v<T, Words>)
    return {load<uint64_t>(data), load<uint64_t>(data, 1), load<uint64_t>(data, 2),
            load<uint64_t>(data, 3)};
  return load<T>(data);
}

template <class T>
TAMIS_INLINE void store_number(uint8_t* data, const T& value) {
  if constexpr (std::is_same_v<T, Words>) {
    TAMIS_UNROLL
    for (size_t i = 0; i < value.size(); ++i) store(data, i, hide_value(value[i]));
  } else {
    store(data, 0, value);
  }
}

template <tamis_operator kOp, class Left, class Right, class Result>
uint64_t compute_each_row(const Rows& rows, const Limits& __restrict limits) {
  auto [left, right, out, count] = rows;  // A copy, since the stores could alias it.
  uint64_t row = 0;
  TAMIS_ROLLED
  for (; row < count; ++row) {
    Result result{};
    if (!try_compute<kOp>(load_number<Left>(left.data), load_number<Right>(right.data), limits,
                          result)) [[unlikely]] {
      break;
    }
    store_number(out + row * sizeof result, result);
    left.data += left.stride;
    right.data += right.stride;
  }
  return row;
}

struct ScalarFamily {
  template <tamis_operator kOp, class Left, class Right, class Result>
  static consteval Loop select_loops() {
    if constexpr (std::is_same_v<Result, Uint256>) {
      return compute_each_row<kOp, Words, Words, Words>;
    } else {
      return compute_each_row<kOp, Left, Right, Result>;
    }
  }
};

}  // namespace

Loop find_scalar_loop(Signature signature) { return look_up_loops<ScalarFamily>(signature); }

constinit const FunctionTable kPortable = {[](Signature /*signature*/) { return VectorLoops{}; },
                                           nullptr};

}  // namespace tamis::arithmetic
