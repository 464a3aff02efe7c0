// Shortcuts for the commonest calls: one of the six comparisons of a column of numbers, without a
// dictionary or out.validity. The general path takes as long to start as to compare 4,000 bytes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "kernels/base/float_environment.h"
#include "kernels/compare/comparison.h"
#include "kernels/compare/refine.h"
#include "kernels/compare/source.h"

namespace tamis::compare {

TAMIS_INLINE bool has_rows(const tamis_array& array, uint64_t first_row, uint64_t length) {
  return length <= array.length && first_row <= array.length - length;
}

// Only valid arguments pass.
TAMIS_INLINE bool is_plain_comparison(const tamis_predicate& predicate, uint64_t first_row,
                                      uint64_t length, const tamis_mutable_mask& out) {
  const tamis_array& left = predicate.left.array;
  const tamis_array& right = predicate.right.array;
  return predicate.comparison >= TAMIS_EQUAL && predicate.comparison <= TAMIS_GREATER_EQUAL &&
         !predicate.left.is_scalar && has_plain_numbers(left) && left.type <= TAMIS_DECIMAL128 &&
         right.type == left.type && has_plain_numbers(right) && right.validity.data == nullptr &&
         has_rows(left, first_row, length) &&
         (predicate.right.is_scalar ? right.length == 1 : has_rows(right, first_row, length)) &&
         (predicate.flags == 0 ||
          (predicate.flags == TAMIS_COMPARE_TOTAL_ORDER && is_float(left.type))) &&
         out.bits.data != nullptr && out.validity.data == nullptr;
}

// Against a scalar, a signed integer needs no interval: x <= y is x < y + 1, unless that overflows.
TAMIS_INLINE bool try_plan_signed_scalar(const FunctionTable& functions,
                                         const tamis_predicate& predicate, const Source& left,
                                         Term& term) {
  const tamis_type type = predicate.left.array.type;
  if (!predicate.right.is_scalar || !is_signed_integer(type)) return false;
  const tamis_comparison comparison = predicate.comparison;
  uint64_t scalar = load_index(type, predicate.right.array.data, 0);
  if (comparison == TAMIS_LESS_EQUAL || comparison == TAMIS_GREATER) {
    if (scalar == get_max_value(type)) return false;
    ++scalar;
  }
  init_term(left, get_byte_width(type), term);
  term.constants.first = scalar;
  if (comparison == TAMIS_NOT_EQUAL || is_greater(comparison)) negate_term(term);
  term.loop = get_loop(functions, is_equality(comparison) ? kEqualScalar : kLessScalar, term.width);
  return true;
}

// For a `length` that is a multiple of 64. `rows` has no null row, and may be NULL. Unless
// `may_be_sparse`, its density is not sampled.
TAMIS_INLINE void compare_whole_words(const tamis_predicate& predicate, uint64_t first_row,
                                      uint64_t length, const uint8_t* rows, bool may_be_sparse,
                                      uint8_t* out) {
  const FunctionTable& functions = cpu::select_functions(kVariants);
  const Source left{"left", &predicate.left.array, nullptr, 0, false, false};
  const Source right{"right", &predicate.right.array, nullptr, 0, predicate.right.is_scalar, false};
  Term term;
  if (!try_plan_signed_scalar(functions, predicate, left, term))
    plan_comparison(functions, predicate.comparison, predicate.flags != 0, left, right, term);
  if (!may_be_sparse && length <= kBlockLength) {
    const DefaultFloatScope float_scope(term.kind == ElementKind::kFloats);
    return run_in_place(term, {first_row, length}, rows == nullptr ? kSetWords.data() : rows, out);
  }
  // No buffer limits a block here, and long ones suit the hardware prefetcher.
  TAMIS_ROLLED
  for (uint64_t row = 0; row < length; row += kMaxBlockLength) {
    const Block block{first_row + row, std::min(kMaxBlockLength, length - row)};
    if (rows == nullptr) std::memset(out + row / 8, 0xFF, block.length / 8);
    refine_elements(functions, term, block, (rows == nullptr ? out : rows) + row / 8,
                    out + row / 8);
  }
}

// Both are false for a NaN.
struct RowOrders {
  uint64_t not_greater;
  uint64_t not_less;
};

template <class T>
TAMIS_INLINE RowOrders order_rows(const uint8_t* values, T scalar, uint64_t length) {
  RowOrders orders{0, 0};
  TAMIS_ROLLED
  for (uint64_t i = length; i-- > 0;) {
    const T value = load<T>(values, i);
    orders.not_greater += orders.not_greater + uint64_t{value <= scalar};
    orders.not_less += orders.not_less + uint64_t{value >= scalar};
  }
  // The comparisons must precede the end of the caller's DefaultFloatScope.
  __asm__ volatile("" : "+r"(orders.not_greater), "+r"(orders.not_less));
  return orders;
}

// Compares fewer than 64 rows with a scalar, without flags: planning a term would take longer.
// Bit i is the result of row first_row + i. Null rows and higher bits are unspecified.
TAMIS_INLINE uint64_t compare_short_column(const tamis_predicate& predicate, uint64_t first_row,
                                           uint64_t length) {
  const tamis_comparison comparison = predicate.comparison;
  const DefaultFloatScope float_scope(is_float(predicate.left.array.type));
  const auto [not_greater, not_less] =
      visit_type(predicate.left.array.type, [&]<class T>(T) __attribute__((always_inline)) {
        return order_rows(
            static_cast<const uint8_t*>(predicate.left.array.data) + first_row * sizeof(T),
            load<T>(predicate.right.array.data), length);
      });
  const uint64_t equal = not_greater & not_less;
  if (is_equality(comparison)) return comparison == TAMIS_EQUAL ? equal : ~equal;
  return (is_less(comparison) ? not_greater : not_less) & ~(is_strict(comparison) ? equal : 0);
}

}  // namespace tamis::compare
