// Compares strings by their 16-byte keys. The key of a column's string is its view. That of a
// scalar is its length, saturated at INT32_MAX, and up to 12 of its bytes. Bytes past a string's
// length are unspecified.
#ifndef TAMIS_COMPARE_KEYS_INL_H
#define TAMIS_COMPARE_KEYS_INL_H

#include "kernels/base/array.h"
#include "kernels/compare/masks-inl.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(compare)

template <class Isa>
struct KeyMasks {
  Isa::Mask result;  // Unspecified for a tie.
  Isa::Mask is_tie;  // Unspecified for kKeyEqualScalar.
};

inline constexpr uint32_t kViewPrefixLength = sizeof StringView::prefix;

// The number of bytes of each string that its key has.
TAMIS_INLINE U32Vector get_known_lengths(U32Vector lengths, uint32_t prefix_length) {
  return as<I32Vector>(lengths) > int32_t{StringView::kMaxInlineLength} ? splat(prefix_length)
                                                                        : lengths;
}

// Selects those bytes of string word `index` that are among the first `lengths`, at most 12.
TAMIS_INLINE U32Vector make_byte_mask(U32Vector lengths, uint32_t index) {
  using I8Vector = Vector<int8_t>;
  const U32Vector positions = splat(0x03020100 + index * 0x04040404);
  return as<U32Vector>(as<I8Vector>(lengths * 0x01010101) > as<I8Vector>(positions));
}

template <class Isa>
TAMIS_INLINE KeyMasks<Isa> test_keys_equal(const Quarters& x, const Quarters& y) {
  const U32Vector lengths = y.parts[0];
  const U32Vector known_lengths = get_known_lengths(lengths, kViewPrefixLength);
  U32Vector differences = x.parts[0] ^ lengths;
  TAMIS_UNROLL
  for (uint32_t i = 0; i < 3; ++i)
    differences |= (x.parts[i + 1] ^ y.parts[i + 1]) & make_byte_mask(known_lengths, i);
  const auto is_equal = Isa::is_equal(as<I32Vector>(differences), I32Vector{});
  return {is_equal,
          is_equal & Isa::is_greater(as<I32Vector>(lengths), as<I32Vector>(known_lengths))};
}

// As test_keys_equal with a scalar, but without transposing the keys, for masks that are vectors.
// Narrowing leaves 4 bytes for each row, in the order of load_quarters.
template <class Isa>
TAMIS_INLINE Isa::Mask match_scalar_key(const Constants& constants, const uint8_t* keys) {
  const auto length = static_cast<uint32_t>(constants.first);
  const auto known_size = static_cast<uint8_t>(
      sizeof length + (length > StringView::kMaxInlineLength ? kViewPrefixLength : length));
  const auto mask = as<U32Vector>((make_lane_indices<uint8_t>() & 15) < known_size);
  const U64Vector low = splat(static_cast<uint64_t>(constants.first));
  const U64Vector high = splat(static_cast<uint64_t>(constants.first >> 64));
  const U32Vector key = as<U32Vector>((make_lane_indices<uint64_t>() & 1) == 0 ? low : high) & mask;
  typename Isa::Mask words[4];
  TAMIS_UNROLL
  for (size_t i = 0; i < 4; ++i)
    words[i] = Isa::is_equal(load_vector<U32Vector>(keys + i * kBytes) & mask, key);
  const auto bytes =
      Isa::template narrow<2 * kU32Lanes>(Isa::template narrow<kU32Lanes>(words[0], words[1]),
                                          Isa::template narrow<kU32Lanes>(words[2], words[3]));
  return Isa::is_equal(as<U32Vector>(bytes), ~U32Vector{});
}

// Compares the bytes that both keys have, from the last word to the first, and then the lengths.
template <class Isa>
TAMIS_INLINE KeyMasks<Isa> test_keys_greater(const Constants& constants, const Quarters& x,
                                             const Quarters& y, uint32_t y_prefix_length) {
  const U32Vector known_lengths = get_min(get_known_lengths(x.parts[0], kViewPrefixLength),
                                          get_known_lengths(y.parts[0], y_prefix_length));
  const U32Vector max_rejected_lengths = y.parts[0] - uint32_t{constants.accepts_equal};
  auto result = Isa::is_greater(as<I32Vector>(x.parts[0]), as<I32Vector>(max_rejected_lengths));
  auto is_tie =
      Isa::is_greater(as<I32Vector>(get_min(x.parts[0], y.parts[0])), as<I32Vector>(known_lengths));
  TAMIS_UNROLL
  for (uint32_t i = 3; i-- > 0;) {
    const U32Vector mask = Isa::swap_bytes(make_byte_mask(known_lengths, i));
    const auto a = as<I32Vector>(Isa::swap_bytes(x.parts[i + 1]) & mask) ^ INT32_MIN;
    const auto b = as<I32Vector>(Isa::swap_bytes(y.parts[i + 1]) & mask) ^ INT32_MIN;
    const auto is_equal = Isa::is_equal(a, b);
    result = Isa::is_greater(a, b) | (is_equal & result);
    is_tie &= is_equal;
  }
  return {result, is_tie};
}

constexpr bool has_scalar_key(Test test) {
  return test == kKeyEqualScalar || test == kKeyGreaterScalar;
}

template <class Isa, Test kTest>
TAMIS_INLINE KeyMasks<Isa> test_keys(const Constants& constants, Cursor cursor) {
  if constexpr (kTest == kKeyEqualScalar && sizeof(typename Isa::Mask) == kBytes)
    return {match_scalar_key<Isa>(constants, cursor.left + cursor.offset), typename Isa::Mask{}};
  const Quarters x = Isa::load_quarters(cursor.left + cursor.offset);
  Quarters y;
  if constexpr (has_scalar_key(kTest)) {
    TAMIS_UNROLL
    for (uint32_t i = 0; i < 4; ++i) y.parts[i] = splat(load<uint32_t>(&constants.first, i));
  } else {
    y = Isa::load_quarters(cursor.right + cursor.offset);
  }
  if constexpr (kTest <= kKeyEqual) return test_keys_equal<Isa>(x, y);
  return test_keys_greater<Isa>(
      constants, x, y, has_scalar_key(kTest) ? StringView::kMaxInlineLength : kViewPrefixLength);
}

template <MaskOperations Isa, Test kTest>
void run_key_test(const Constants& shared_constants, const uint8_t* left, const uint8_t* right,
                  uint64_t word_count, const uint8_t* selection, uint8_t* out) {
  const Constants constants = shared_constants;  // A copy cannot alias `out`.
  WordOrder order(word_count, has_scalar_key(kTest));
  TAMIS_ROLLED
  for (; word_count != 0; --word_count) {
    const uint64_t i = order.take_index();
    uint64_t word = load<uint64_t>(selection, i);
    uint64_t tie_word = 0;
    if (word != 0) [[likely]] {
      typename Isa::Mask results[64 / kU32Lanes];
      typename Isa::Mask ties[64 / kU32Lanes];
      TAMIS_UNROLL_BY(1)
      for (size_t j = 0; j < 64 / kU32Lanes; ++j) {
        const KeyMasks<Isa> masks = test_keys<Isa, kTest>(
            constants, {left, right, (64 * i + kU32Lanes * j) * sizeof(StringView)});
        results[j] = masks.result;
        ties[j] = masks.is_tie;
      }
      const uint64_t result_word = pack_masks<Isa, 16, kU32Lanes>(results);
      if constexpr (kTest != kKeyEqualScalar) {
        tie_word = word & pack_masks<Isa, 16, kU32Lanes>(ties);
      } else if (static_cast<uint32_t>(constants.first) > StringView::kMaxInlineLength) {
        tie_word = word & result_word;  // Each key that equals that of a long scalar is a tie.
      }
      word &= result_word & ~tie_word;
    }
    store(out, i, word);
    store(constants.ties, i, tie_word);
  }
}

TAMIS_END_ISA
#endif  // TAMIS_COMPARE_KEYS_INL_H
