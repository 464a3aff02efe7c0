// What the loops need from an ISA, and how they turn its comparison masks into a word of 64 rows.
#ifndef TAMIS_COMPARE_MASKS_INL_H
#define TAMIS_COMPARE_MASKS_INL_H

#include <algorithm>
#include <concepts>
#include <cstring>
#include <utility>

#include "kernels/compare/bitmaps-inl.h"
#include "kernels/compare/block.h"
#include "kernels/compare/variants.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(compare)

using I32Vector = Vector<int32_t>;
using I64Vector = Vector<int64_t>;

inline constexpr size_t kMasksPerWord = 64 / kBytes;

TAMIS_INLINE U32Vector get_min(U32Vector a, U32Vector b) { return a < b ? a : b; }

// The fields of consecutive 16-byte elements. An ISA may order the lanes as it likes, provided that
// its get_word<16> restores the order.
struct Halves {
  I64Vector low;
  I64Vector high;
};

struct Quarters {
  U32Vector parts[4];
};

// A Mask has a truth value for each lane, and supports & and |.
//  - narrow<kLanes>(a, b) concatenates two masks of kLanes lanes.
//  - get_word<kWidth>(masks) converts kMasksPerWord masks, each narrowed to kBytes lanes from
//    elements of kWidth bytes.
//  - store_byte_mask(out, index, mask), which is optional, stores the bits of kBytes lanes.
//  - kIsCompact prefers small code to speed, and requires that lanes stay in order.
template <class Isa>
concept MaskOperations = requires(I32Vector lanes, Isa::Mask mask, const uint8_t* data) {
  { Isa::is_greater(lanes, lanes) } -> std::same_as<typename Isa::Mask>;
  { Isa::is_equal(lanes, lanes) } -> std::same_as<typename Isa::Mask>;
  { Isa::template narrow<kU32Lanes>(mask, mask) } -> std::same_as<typename Isa::Mask>;
  { Isa::template get_word<4>(&mask) } -> std::same_as<uint64_t>;
  { Isa::load_halves(data) } -> std::same_as<Halves>;
  { Isa::load_quarters(data) } -> std::same_as<Quarters>;
  { Isa::swap_bytes(U32Vector{}) } -> std::same_as<U32Vector>;
  { Isa::kIsCompact } -> std::convertible_to<bool>;
};

// Defaults that keep the lanes in order, for an ISA whose masks are vectors.
struct VectorOperations {
  using Mask = U64Vector;
  [[maybe_unused]] static constexpr bool kIsCompact = false;

  template <class V>
  TAMIS_INLINE static Mask is_greater(V a, V b) {
    return as<Mask>(a > b);
  }

  template <class V>
  TAMIS_INLINE static Mask is_greater_equal(V a, V b) {
    return as<Mask>(a >= b);
  }

  template <class V>
  TAMIS_INLINE static Mask is_equal(V a, V b) {
    return as<Mask>(a == b);
  }

  template <size_t kLanes>
  TAMIS_INLINE static Mask narrow(Mask a, Mask b) {
    return as<Mask>(extract_lanes<0, 2>(as<U8Vector>(a), as<U8Vector>(b)));
  }

  TAMIS_INLINE static Halves load_halves(const uint8_t* data) {
    const auto a = load_vector<I64Vector>(data);
    const auto b = load_vector<I64Vector>(data + kBytes);
    return {extract_lanes<0, 2>(a, b), extract_lanes<1, 2>(a, b)};
  }

  TAMIS_INLINE static Quarters load_quarters(const uint8_t* data) {
    const Halves a = load_halves(data);
    const Halves b = load_halves(data + 2 * kBytes);
    return {{extract_lanes<0, 2>(as<U32Vector>(a.low), as<U32Vector>(b.low)),
             extract_lanes<1, 2>(as<U32Vector>(a.low), as<U32Vector>(b.low)),
             extract_lanes<0, 2>(as<U32Vector>(a.high), as<U32Vector>(b.high)),
             extract_lanes<1, 2>(as<U32Vector>(a.high), as<U32Vector>(b.high))}};
  }

  template <size_t... kByte>
  TAMIS_INLINE static U8Vector swap_bytes(U8Vector bytes, std::index_sequence<kByte...> /*all*/) {
    return __builtin_shufflevector(bytes, bytes, (kByte ^ 3)...);
  }

  TAMIS_INLINE static U32Vector swap_bytes(U32Vector lanes) {
    return as<U32Vector>(swap_bytes(as<U8Vector>(lanes), std::make_index_sequence<kBytes>{}));
  }
};

// The position of a vector of rows in each operand. Only the addresses of columns are advanced.
struct Cursor {
  const uint8_t* left;
  const uint8_t* right;
  uint64_t offset;
};

// A RowTest has elements of kWidth bytes, and test() returns a mask with kLanes of them.
template <class T>
concept RowTest = requires(const Constants& constants, Cursor cursor) {
  T::test(constants, cursor);
  requires T::kWidth <= 16 && T::kLanes <= kBytes;
};

// Tests kRows rows, and narrows the results to one mask.
template <MaskOperations Isa, RowTest T, size_t kRows = kBytes>
TAMIS_INLINE Isa::Mask test_rows(const Constants& constants, Cursor cursor) {
  if constexpr (kRows == T::kLanes) {
    return T::test(constants, cursor);
  } else {
    const auto first = test_rows<Isa, T, kRows / 2>(constants, cursor);
    cursor.offset += kRows / 2 * T::kWidth;
    return Isa::template narrow<kRows / 2>(first, test_rows<Isa, T, kRows / 2>(constants, cursor));
  }
}

template <MaskOperations Isa, RowTest T>
TAMIS_INLINE uint64_t test_unrolled_word(const Constants& constants, Cursor cursor) {
  typename Isa::Mask masks[kMasksPerWord];
  TAMIS_UNROLL
  for (size_t i = 0; i < kMasksPerWord; ++i, cursor.offset += kBytes * T::kWidth)
    masks[i] = test_rows<Isa, T>(constants, cursor);
  return Isa::template get_word<T::kWidth == 16 ? 16 : kBytes / T::kLanes>(masks);
}

// Reads back the results of a rolled loop.
template <class Isa, size_t kElementWidth, size_t kLaneCount>
struct StoredMasks {
  static constexpr size_t kWidth = kElementWidth;
  static constexpr size_t kLanes = kLaneCount;

  TAMIS_INLINE static Isa::Mask test(const Constants& /*constants*/, Cursor cursor) {
    typename Isa::Mask mask;
    std::memcpy(&mask, cursor.left + cursor.offset / (kWidth * kLanes) * sizeof mask, sizeof mask);
    return mask;
  }
};

template <class Isa, size_t kWidth, size_t kLanes>
TAMIS_INLINE uint64_t pack_inline(const typename Isa::Mask* masks) {
  return test_unrolled_word<Isa, StoredMasks<Isa, kWidth, kLanes>>(
      {}, {reinterpret_cast<const uint8_t*>(masks), nullptr, 0});
}

template <class Isa, size_t kLanes>
[[gnu::noinline]] uint64_t pack_out_of_line(const typename Isa::Mask* masks) {
  return pack_inline<Isa, kBytes / kLanes, kLanes>(masks);
}

// The word of 64 / kLanes masks, of elements of kWidth bytes.
template <class Isa, size_t kWidth, size_t kLanes>
TAMIS_INLINE uint64_t pack_masks(const typename Isa::Mask* masks) {
  if constexpr (Isa::kIsCompact) return pack_out_of_line<Isa, kLanes>(masks);
  return pack_inline<Isa, kWidth, kLanes>(masks);
}

// The tests of 16-byte elements, and those with kIsRolled, are too long to unroll.
template <MaskOperations Isa, RowTest T>
TAMIS_INLINE uint64_t test_word(const Constants& constants, Cursor cursor) {
  if constexpr (!Isa::kIsCompact && T::kWidth < 16 && !requires { T::kIsRolled; }) {
    return test_unrolled_word<Isa, T>(constants, cursor);
  } else {
    typename Isa::Mask masks[64 / T::kLanes];
    TAMIS_UNROLL_BY(1)
    for (size_t i = 0; i < 64 / T::kLanes; ++i, cursor.offset += T::kLanes * T::kWidth)
      masks[i] = T::test(constants, cursor);
    return pack_masks<Isa, T::kWidth == 16 ? 16 : kBytes / T::kLanes, T::kLanes>(masks);
  }
}

// The order in which a loop visits its words. Out of cache, Zen 3 reads two streams 25% faster than
// one, and four 5% faster than two. So a loop alternates between the halves of a single column, and
// of two long ones; in cache, that would cost two columns 3%.
class WordOrder {
 public:
  TAMIS_INLINE WordOrder(uint64_t word_count, bool is_interleaved)
      : step_(is_interleaved ? (word_count + 1) / 2 : 1), step_sum_(is_interleaved ? 1 : 2) {}

  TAMIS_INLINE uint64_t take_index() {
    const uint64_t index = next_index_;
    next_index_ += step_;
    step_ = step_sum_ - step_;
    return index;
  }

 private:
  uint64_t next_index_ = 0;
  uint64_t step_;
  uint64_t step_sum_;  // Of two consecutive steps, modulo 2^64.
};

template <MaskOperations Isa, RowTest T>
TAMIS_INLINE void refine_word(const Constants& constants, const uint8_t* left, const uint8_t* right,
                              uint64_t index, const uint8_t* selection, uint8_t* out) {
  uint64_t word = load<uint64_t>(selection, index);
  // A selection with many zero words at random is sparse, and takes another path.
  if (T::kWidth < 4 || word != 0) [[likely]]
    word &=
        test_word<Isa, T>(constants, {left, right, index * 64 * T::kWidth}) ^ constants.inversion;
  store(out, index, word);
}

inline constexpr uint64_t kByteLoopWordCount = 4;

// For bytes, combining the bits of each word costs as much as their test. So this stores the bits
// of each vector as they are, and applies the selection, which is not `out`, in a pass of its own.
template <MaskOperations Isa, RowTest T>
TAMIS_INLINE void test_bytes(const Constants& constants, const uint8_t* left, const uint8_t* right,
                             uint64_t word_count, const uint8_t* selection, uint8_t* out) {
  constexpr uint64_t kStep = 64 * kByteLoopWordCount;
  TAMIS_ROLLED
  for (uint64_t size = 0; size < 8 * word_count; size += kStep / 8) {
    TAMIS_UNROLL
    for (uint64_t i = 0; i < kStep / kBytes; ++i)
      Isa::store_byte_mask(out + size, i, T::test(constants, {left, right, 8 * size + i * kBytes}));
  }
  if (selection != kSetWords.data() || constants.inversion != 0)
    and_words(constants.inversion == 0 ? kAnd : kAndNot, selection, out, word_count, out);
}

template <MaskOperations Isa, RowTest T>
void run_test(const Constants& shared_constants, const uint8_t* left, const uint8_t* right,
              uint64_t word_count, const uint8_t* selection, uint8_t* out) {
  const Constants constants = shared_constants;  // A copy cannot alias `out`.
  if constexpr (T::kLanes == kBytes && requires { Isa::store_byte_mask; }) {
    if (selection != out && word_count % kByteLoopWordCount == 0)
      return test_bytes<Isa, T>(constants, left, right, word_count, selection, out);
  }
  const bool prefers_halves = right == nullptr || word_count > kBlockLength / 64;
  if constexpr (!Isa::kIsCompact && requires { requires T::kPairsWords; }) {
    // A word takes so few instructions that an iteration has two, in the order of WordOrder. If
    // their count is odd, the middle one is tested twice: in place too, AND is idempotent.
    const bool is_interleaved = prefers_halves || word_count % 2 != 0;
    const uint64_t distance = is_interleaved ? word_count / 2 : 1;
    const uint64_t step = is_interleaved ? 1 : 2;
    TAMIS_ROLLED
    for (uint64_t i = 0; i < word_count - std::min(distance, word_count); i += step) {
      refine_word<Isa, T>(constants, left, right, i, selection, out);
      refine_word<Isa, T>(constants, left, right, i + distance, selection, out);
    }
  } else {
    WordOrder order(word_count, prefers_halves);
    TAMIS_ROLLED
    for (; word_count != 0; --word_count)
      refine_word<Isa, T>(constants, left, right, order.take_index(), selection, out);
  }
}

TAMIS_END_ISA
#endif  // TAMIS_COMPARE_MASKS_INL_H
