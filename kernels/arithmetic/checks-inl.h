// The overflow tests of the vector loops. A Word is a vector of unsigned lanes, or the symbolic
// word of tests/proofs. Each find function is nonzero in exactly the lanes that fail.
#ifndef TAMIS_ARITHMETIC_CHECKS_INL_H_
#define TAMIS_ARITHMETIC_CHECKS_INL_H_

#include <type_traits>

#include "kernels/arithmetic/api.h"
#include "kernels/arithmetic/magnitude.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(arithmetic)

// These three give all ones or all zeros in each lane. tests/proofs overloads them.
template <class Word>
TAMIS_INLINE Word compare_unsigned_less(Word a, Word b) {
  return as<Word>(a < b);
}

template <class Word>
TAMIS_INLINE Word compare_signed_less(Word a, Word b) {
  using Signed = Vector<std::make_signed_t<std::remove_cvref_t<decltype(a[0])>>>;
  return as<Word>(as<Signed>(a) < as<Signed>(b));
}

template <class Word>
TAMIS_INLINE Word broadcast_sign(Word a) {
  return compare_signed_less(a, Word{});
}

template <class Word>
struct Range {
  Word min;
  Word max;
};

template <tamis_operator kOp, class Word>
TAMIS_INLINE Word add_or_subtract(Word a, Word b) {
  return kOp == TAMIS_ADD ? a + b : a - b;
}

// Negative where add_or_subtract, with or without a carry in, overflows signed words.
template <tamis_operator kOp, class Word>
TAMIS_INLINE Word get_overflow_sign(Word a, Word b, Word result) {
  return (a ^ result) & (b ^ (kOp == TAMIS_ADD ? result : a));
}

// All ones where add_or_subtract carries or borrows.
template <tamis_operator kOp, class Word>
TAMIS_INLINE Word find_unsigned_overflow(Word a, Word result) {
  return kOp == TAMIS_ADD ? compare_unsigned_less(result, a) : compare_unsigned_less(a, result);
}

template <class Word>
TAMIS_INLINE Word find_outside(Word value, const Range<Word>& range) {
  return compare_signed_less(value, range.min) | compare_signed_less(range.max, value);
}

// Where a signed integer of two words does not fit in one.
template <class Word>
TAMIS_INLINE Word find_wide(Pair<Word> value) {
  return value.high ^ broadcast_sign(value.low);
}

// The magnitude of a signed integer, less 1 if it is negative.
template <class Word>
TAMIS_INLINE Word fold_sign(Word value) {
  return value ^ broadcast_sign(value);
}

template <class Word>
TAMIS_INLINE Pair<Word> fold_pair_sign(Pair<Word> value) {
  const Word sign = broadcast_sign(value.high);
  return {value.low ^ sign, value.high ^ sign};
}

// A wrapping sum or difference of integers of two words.
template <tamis_operator kOp, class Word>
TAMIS_INLINE Pair<Word> add_or_subtract_pairs(Pair<Word> a, Pair<Word> b) {
  const Word low = add_or_subtract<kOp>(a.low, b.low);
  return {low, add_or_subtract<kOp>(a.high, b.high - find_unsigned_overflow<kOp>(a.low, low))};
}

inline constexpr uint64_t kHalfSignBit = uint64_t{1} << 31;

// Returns words whose low 32 bits are signed halves: the value is low + high * 2^32.
template <class Word>
TAMIS_INLINE Pair<Word> split_signed_halves(Word value) {
  return {value, (value + kHalfSignBit) >> 32};
}

// The product of two such values in [-2^62, 2^62). M is a Multiplier. The offsets turn logical
// shifts into arithmetic ones, which AVX2 lacks.
template <class M, class Word>
TAMIS_INLINE Pair<Word> multiply_signed_halves(Pair<Word> a, Pair<Word> b) {
  constexpr uint64_t kSignBit = uint64_t{1} << 63;
  const Word low = M::template multiply_halves<int32_t>(a.low, b.low);
  const Word middle = M::template multiply_halves<int32_t>(a.low, b.high) +
                      M::template multiply_halves<int32_t>(a.high, b.low);
  const Word high = M::template multiply_halves<int32_t>(a.high, b.high);
  const Word carry = (middle + ((low + kSignBit) >> 32) + (kSignBit - kHalfSignBit)) >> 32;
  return {low + (middle << 32), high + carry - kHalfSignBit};
}

// Whether both operands are in [-limit, limit), and each result is at most `max` in magnitude,
// given upper bounds on fold_sign of the operands. A Wide has 128 bits, and `limit` is at most
// 2^63.
template <class Wide>
TAMIS_INLINE auto is_result_bounded(tamis_operator op, Wide left, Wide right, Wide limit,
                                    Wide max) {
  return left < limit && right < limit &&
         (op == TAMIS_MULTIPLY ? (left + 1) * (right + 1) : left + right + 2) <= max;
}

// The same for left * factor +- right, where `factor` has 32 bits.
template <class Wide>
TAMIS_INLINE auto is_rescaled_sum_bounded(Wide left, Wide factor, Wide right, Wide limit,
                                          Wide max) {
  return left < limit && right < limit && (left + 1) * factor + right + 1 <= max;
}

TAMIS_END_ISA

#endif
