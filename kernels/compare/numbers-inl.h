// The tests of fixed-width elements. variants.h defines each. T is a signed integer type, unless
// it is a float type, since AVX2 compares only signed lanes.
#ifndef TAMIS_COMPARE_NUMBERS_INL_H
#define TAMIS_COMPARE_NUMBERS_INL_H

#include <limits>
#include <type_traits>

#include "kernels/compare/masks-inl.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(compare)

template <class T>
struct Elements {
  static constexpr size_t kWidth = sizeof(T);
  static constexpr size_t kLanes = kBytes / sizeof(T);
  static constexpr bool kPairsWords = sizeof(T) <= 2;  // See run_test.
  static constexpr T kSignBit = std::numeric_limits<T>::min();

  TAMIS_INLINE static Vector<T> load_left(Cursor cursor) {
    return load_vector<Vector<T>>(cursor.left + cursor.offset);
  }

  TAMIS_INLINE static Vector<T> load_right(Cursor cursor) {
    return load_vector<Vector<T>>(cursor.right + cursor.offset);
  }

  TAMIS_INLINE static Vector<T> broadcast(Uint128 value) { return splat(static_cast<T>(value)); }

  TAMIS_INLINE static Vector<T> subtract_wrapping(Vector<T> a, Vector<T> b) {
    using Unsigned = Vector<std::make_unsigned_t<T>>;
    return as<Vector<T>>(as<Unsigned>(a) - as<Unsigned>(b));
  }
};

template <class Isa, class T>
struct OutsideRange : Elements<T> {
  using Base = Elements<T>;

  TAMIS_INLINE static Isa::Mask test(const Constants& constants, Cursor cursor) {
    // x - first > second exactly if first + second - x > second, which loads x last. The barrier
    // keeps the sign bit in the constant, rather than in another operation for each vector.
    const auto high =
        hide_vector(Base::broadcast(constants.first + constants.second) ^ Base::kSignBit);
    return Isa::is_greater(Base::subtract_wrapping(high, Base::load_left(cursor)),
                           Base::broadcast(constants.second) ^ Base::kSignBit);
  }
};

template <class Isa, class T>
struct OutsideMagnitudes : Elements<T> {
  using Base = Elements<T>;
  static constexpr bool kPairsWords = false;

  TAMIS_INLINE static Isa::Mask test(const Constants& constants, Cursor cursor) {
    const auto x = Base::load_left(cursor);
    return Isa::is_greater(x, Base::broadcast(constants.first)) |
           Isa::is_greater(x ^ Base::kSignBit, Base::broadcast(constants.second));
  }
};

template <class Isa, class T, Test kTest>
struct ScalarTest : Elements<T> {
  TAMIS_INLINE static Isa::Mask test(const Constants& constants, Cursor cursor) {
    const auto x = Elements<T>::load_left(cursor);
    const auto scalar = splat(load<T>(&constants.first));
    if constexpr (kTest == kEqualScalar) {
      return Isa::is_equal(scalar, x);
    } else if constexpr (kTest == kLessScalar) {
      return Isa::is_greater(scalar, x);
    } else if constexpr (kTest == kFloatLessEqualScalar) {
      return Isa::is_greater_equal(scalar, x);
    } else {
      return Isa::is_greater_equal(x, scalar);
    }
  }
};

template <class Isa, class T>
struct Equal : Elements<T> {
  TAMIS_INLINE static Isa::Mask test(const Constants& /*constants*/, Cursor cursor) {
    return Isa::is_equal(Elements<T>::load_left(cursor), Elements<T>::load_right(cursor));
  }
};

template <class Isa, class T>
struct Greater : Elements<T> {
  using Base = Elements<T>;

  TAMIS_INLINE static Isa::Mask test(const Constants& constants, Cursor cursor) {
    if constexpr (std::is_floating_point_v<T>) {
      return Isa::is_greater(Base::load_left(cursor), Base::load_right(cursor));
    } else {
      const auto bias = Base::broadcast(constants.first);
      return Isa::is_greater(Base::load_left(cursor) ^ bias, Base::load_right(cursor) ^ bias);
    }
  }
};

template <class Isa, class T>
struct GreaterEqual : Elements<T> {
  TAMIS_INLINE static Isa::Mask test(const Constants& /*constants*/, Cursor cursor) {
    return Isa::is_greater_equal(Elements<T>::load_left(cursor), Elements<T>::load_right(cursor));
  }
};

// The bits of floats are ordered as signed integers, but in reverse if both are negative.
template <class Isa, class T>
struct TotalOrderGreater : Elements<T> {
  static constexpr bool kPairsWords = false;

  TAMIS_INLINE static Isa::Mask test(const Constants& /*constants*/, Cursor cursor) {
    const auto x = Elements<T>::load_left(cursor);
    const auto y = Elements<T>::load_right(cursor);
    const auto reversal = as<Vector<T>>((x & y) < 0);
    return Isa::is_greater(x ^ reversal, y ^ reversal);
  }
};

// IEEE comparisons of 16-bit floats, which few CPUs have, on their signed magnitudes.
template <class Isa, Test kTest>
struct HalfFloatTest : Elements<int16_t> {
  static constexpr bool kPairsWords = false;
  static constexpr int16_t kInfinity = 0x7C00;

  TAMIS_INLINE static Isa::Mask test(const Constants& /*constants*/, Cursor cursor) {
    const auto x = load_left(cursor);
    const auto y = load_right(cursor);
    const auto x_magnitude = x & INT16_MAX;
    const auto y_magnitude = y & INT16_MAX;
    const auto is_ordered = Isa::is_greater(broadcast(kInfinity + 1),
                                            x_magnitude > y_magnitude ? x_magnitude : y_magnitude);
    const auto a = (x_magnitude ^ x >> 15) - (x >> 15);
    const auto b = (y_magnitude ^ y >> 15) - (y >> 15);
    if constexpr (kTest == kFloatEqual) return is_ordered & Isa::is_equal(a, b);
    return is_ordered & Isa::is_greater(a, kTest == kFloatGreater ? b : b - 1);
  }
};

// 128-bit integers, as halves whose low one has its sign bit flipped.
template <class Isa, Test kTest>
struct WideTest {
  static constexpr size_t kWidth = 16;
  static constexpr size_t kLanes = kU64Lanes;

  TAMIS_INLINE static Halves flip_low_sign(Halves x) { return {x.low ^ INT64_MIN, x.high}; }

  TAMIS_INLINE static Halves broadcast(Uint128 value) {
    return flip_low_sign(
        {splat(static_cast<int64_t>(value)), splat(static_cast<int64_t>(value >> 64))});
  }

  TAMIS_INLINE static Isa::Mask is_greater(Halves a, Halves b) {
    return Isa::is_greater(a.high, b.high) |
           (Isa::is_equal(a.high, b.high) & Isa::is_greater(a.low, b.low));
  }

  TAMIS_INLINE static Isa::Mask test(const Constants& constants, Cursor cursor) {
    const Halves x = Isa::load_halves(cursor.left + cursor.offset);
    if constexpr (kTest == kOutsideRange) {
      return is_greater(broadcast(constants.first), flip_low_sign(x)) |
             is_greater(flip_low_sign(x), broadcast(constants.second));
    } else if constexpr (kTest == kLessScalar) {
      return is_greater(broadcast(constants.first), flip_low_sign(x));
    } else {
      const Halves y = Isa::load_halves(cursor.right + cursor.offset);
      if constexpr (kTest == kGreater) return is_greater(flip_low_sign(x), flip_low_sign(y));
      return Isa::is_equal(x.low, y.low) & Isa::is_equal(x.high, y.high);
    }
  }
};

template <class Isa, class T, bool kIsScalar>
struct LengthEqual : Elements<T> {
  using Base = Elements<T>;

  TAMIS_INLINE static Vector<T> load_lengths(const uint8_t* offsets) {
    return Base::subtract_wrapping(load_vector<Vector<T>>(offsets + sizeof(T)),
                                   load_vector<Vector<T>>(offsets));
  }

  TAMIS_INLINE static Isa::Mask test(const Constants& constants, Cursor cursor) {
    const auto lengths = load_lengths(cursor.left + cursor.offset);
    if constexpr (kIsScalar) return Isa::is_equal(lengths, Base::broadcast(constants.first));
    return Isa::is_equal(lengths, load_lengths(cursor.right + cursor.offset));
  }
};

// The table is one vector. `Index` is unsigned.
template <class Isa, class Index>
struct SmallLookup {
  static constexpr size_t kWidth = sizeof(Index);
  static constexpr size_t kLanes = kU32Lanes;

  TAMIS_INLINE static Isa::Mask test(const Constants& /*constants*/, Cursor cursor) {
    const U32Vector indices = load_widened<uint32_t, Index>(cursor.left + cursor.offset);
    const U32Vector words = Isa::permute_lanes(load_vector<U32Vector>(cursor.right), indices >> 5);
    return Isa::is_greater(I32Vector{}, as<I32Vector>(words << (~indices & 31)));
  }
};

// Loads 32 bits of the table for each lane. Limiting their offset keeps the last entries, and the
// indices of unselected rows, inside the table. Gather instructions are no faster on Zen 3, and are
// several times slower under Intel's Downfall mitigation.
template <class Isa, class Index>
struct LargeLookup {
  static constexpr size_t kWidth = sizeof(Index);
  static constexpr size_t kLanes = kU32Lanes;
  static constexpr bool kIsRolled = true;

  TAMIS_INLINE static Isa::Mask test(const Constants& constants, Cursor cursor) {
    // The pass that checks the next block's indices then need not wait for memory.
    prefetch(reinterpret_cast<uintptr_t>(cursor.left) + cursor.offset + kBlockLength * kWidth);
    const U32Vector positions = load_widened<uint32_t, Index>(cursor.left + cursor.offset) +
                                static_cast<uint32_t>(constants.second);
    const U32Vector offsets =
        get_min(positions >> 3, splat(static_cast<uint32_t>(constants.first)));
    U32Vector words{};
    TAMIS_UNROLL
    for (size_t lane = 0; lane < kLanes; ++lane)
      words[lane] = load<uint32_t>(cursor.right + offsets[lane]);
    return Isa::is_greater(I32Vector{}, as<I32Vector>(words << (~(positions - 8 * offsets) & 31)));
  }
};

TAMIS_END_ISA
#endif  // TAMIS_COMPARE_NUMBERS_INL_H
