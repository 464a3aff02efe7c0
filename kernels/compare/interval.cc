// Every comparison of numbers with scalars is an interval of keys: unsigned integers in the order
// of the values. That is one range of bit patterns, or for floats one on each side of zero.
#include <algorithm>

#include "kernels/compare/term.h"

namespace tamis::compare {
namespace {

// Closed; empty if low > high.
template <class Key>
struct Interval {
  TAMIS_INLINE void clear() { *this = {1, 0}; }

  // `equal_keys` are those that compare equal to a bound.
  TAMIS_INLINE void raise_low(Interval equal_keys, bool is_excluded) {
    if (is_excluded && equal_keys.high >= high) return clear();
    low = std::max(low, is_excluded ? equal_keys.high + 1 : equal_keys.low);
  }

  TAMIS_INLINE void reduce_high(Interval equal_keys, bool is_excluded) {
    if (is_excluded && equal_keys.low <= low) return clear();
    high = std::min(high, is_excluded ? equal_keys.low - 1 : equal_keys.high);
  }

  Key low;
  Key high;
};

// Narrows `keys`, given the keys that equal each bound. An empty result is replaced with all keys
// up to `max_key`, and the term is negated.
template <class Key>
TAMIS_INLINE Interval<Key> apply_bounds(Interval<Key> keys, Key max_key, Bound lower,
                                        Interval<Key> lower_keys, Bound upper,
                                        Interval<Key> upper_keys, Term& term) {
  if (lower.data != nullptr) keys.raise_low(lower_keys, lower.is_excluded);
  if (upper.data != nullptr) keys.reduce_high(upper_keys, upper.is_excluded);
  const bool is_empty = keys.low > keys.high;
  term.constants.inversion = is_empty ? 0 : kAllSet;  // The loops test for the outside.
  return is_empty ? Interval<Key>{0, max_key} : keys;
}

[[gnu::noinline]] Test plan_wide_interval(Bound lower, Bound upper, Term& term) {
  constexpr Uint128 kSignBit = Uint128{1} << 127;
  const Uint128 low = lower.data == nullptr ? 0 : load<Uint128>(lower.data) ^ kSignBit;
  const Uint128 high = upper.data == nullptr ? 0 : load<Uint128>(upper.data) ^ kSignBit;
  const auto keys = apply_bounds<Uint128>({0, ~Uint128{0}}, ~Uint128{0}, lower, {low, low}, upper,
                                          {high, high}, term);
  term.constants.first = keys.low ^ kSignBit;
  term.constants.second = keys.high ^ kSignBit;
  if (keys.high == ~Uint128{0}) return kLessScalar;
  if (keys.low != 0) return kOutsideRange;
  term.constants.first = term.constants.second + 1;
  negate_term(term);
  return kLessScalar;
}

// A bound of at most 8 bytes.
TAMIS_INLINE uint64_t load_bound(Bound bound, uint64_t width) {
  if (bound.data == nullptr) return 0;
  if (width >= 4) return width == 4 ? load<uint32_t>(bound.data) : load<uint64_t>(bound.data);
  return width == 1 ? load<uint8_t>(bound.data) : load<uint16_t>(bound.data);
}

// Sets the constants for the bit patterns from `low` to low + span, which may wrap around.
[[gnu::noinline]] Test plan_bit_range(uint64_t low, uint64_t span, Term& term) {
  const uint64_t max_bits = make_low_mask(8 * term.width);
  const uint64_t sign_bit = max_bits / 2 + 1;
  const uint64_t end = (low + span + 1) & max_bits;
  term.constants.first = low;
  term.constants.second = span;
  if (span == 0) {
    negate_term(term);
    return kEqualScalar;
  }
  if ((low == sign_bit) == (end == sign_bit)) return kOutsideRange;
  if (low == sign_bit) {
    term.constants.first = end;
    negate_term(term);
  }
  return kLessScalar;
}

TAMIS_INLINE Test plan_integer_interval(bool is_signed, Bound lower, Bound upper, Term& term) {
  const uint64_t max_key = make_low_mask(8 * term.width);
  const uint64_t bias = is_signed ? max_key / 2 + 1 : 0;
  const uint64_t low = load_bound(lower, term.width) ^ bias;
  const uint64_t high = load_bound(upper, term.width) ^ bias;
  const auto keys =
      apply_bounds<uint64_t>({0, max_key}, max_key, lower, {low, low}, upper, {high, high}, term);
  return plan_bit_range(keys.low ^ bias, keys.high - keys.low, term);
}

TAMIS_INLINE Test plan_float_interval(bool is_total_order, Bound lower, Bound upper, Term& term) {
  const uint64_t width = term.width;
  const uint64_t max_key = make_low_mask(8 * width);
  const uint64_t sign_bit = max_key / 2 + 1;  // Also the key of +0.0, which follows that of -0.0.
  uint64_t infinity = width == 4 ? 0x7F800000 : 0x7FF0000000000000;
  if (width == 2) infinity = 0x7C00;
  const uint64_t max_magnitude = is_total_order ? sign_bit - 1 : infinity;
  const auto get_keys = [&](uint64_t bits) -> Interval<uint64_t> {
    if ((bits & ~sign_bit) == 0 && !is_total_order) return {sign_bit - 1, sign_bit};
    const uint64_t key = bits < sign_bit ? sign_bit + bits : max_key - bits;
    return {key, key};
  };
  const uint64_t low = load_bound(lower, width);
  const uint64_t high = load_bound(upper, width);
  Interval<uint64_t> keys{sign_bit - 1 - max_magnitude, sign_bit + max_magnitude};
  if (std::max(low & ~sign_bit, high & ~sign_bit) > max_magnitude) keys.clear();  // A NaN.
  keys = apply_bounds(keys, max_key, lower, get_keys(low), upper, get_keys(high), term);
  if (keys.low >= sign_bit || keys.high < sign_bit) {
    return plan_bit_range(keys.low >= sign_bit ? keys.low - sign_bit : max_key - keys.high,
                          keys.high - keys.low, term);
  }
  const uint64_t max_positive = keys.high - sign_bit;
  const uint64_t max_negative = sign_bit - 1 - keys.low;
  // All the bit patterns of one sign adjoin those of the other sign's least magnitudes.
  if (keys.low == 0 || keys.high == max_key)
    return plan_bit_range(keys.low == 0 ? sign_bit : 0, keys.high - keys.low, term);
  term.constants.first = max_positive;
  term.constants.second = max_negative;
  if (width == 2 || std::max(max_positive, max_negative) != infinity) return kOutsideMagnitudes;
  term.kind = ElementKind::kFloats;
  negate_term(term);
  if (max_negative == infinity) return kFloatLessEqualScalar;
  term.constants.first = sign_bit | max_negative;
  return kFloatGreaterEqualScalar;
}

}  // namespace

void plan_interval(const FunctionTable& functions, tamis_type type, bool is_total_order,
                   const Source& left, Bound lower, Bound upper, Term& term) {
  init_term(left, get_byte_width(type), term);
  Test test = kOutsideRange;
  if (type == TAMIS_DECIMAL128) {
    test = plan_wide_interval(lower, upper, term);
  } else if (is_any_float(type)) {
    test = plan_float_interval(is_total_order, lower, upper, term);
  } else {
    test = plan_integer_interval(!is_unsigned_integer(type), lower, upper, term);
  }
  term.loop = get_loop(functions, test, term.width);
}

void plan_index_range(const FunctionTable& functions, const Source& indices, uint64_t first,
                      uint64_t end, Term& term) {
  const tamis_type type = indices.values->type;
  init_term(indices, get_byte_width(type), term);
  term.loop = get_loop(functions, kOutsideRange, term.width);
  const uint64_t max_index = get_max_value(type);
  const bool is_empty = first >= end || first > max_index;
  term.constants.first = first;
  term.constants.second = is_empty ? kAllSet : std::min(end - 1, max_index) - first;
  term.constants.inversion = is_empty ? 0 : kAllSet;
}

}  // namespace tamis::compare
