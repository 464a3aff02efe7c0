#define TAMIS_ISA sve

#include "kernels/compare/variants.h"

#ifdef TAMIS_SVE
#include <limits>

#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(compare)

template <Test kTest, size_t kWidth>
void delegate_to_neon(const Constants& constants, const uint8_t* left, const uint8_t* right,
                      uint64_t word_count, const uint8_t* selection, uint8_t* out) {
  kNeon.loops[kTest][count_trailing_zeros(kWidth)](constants, left, right, word_count, selection,
                                                   out);
}

TAMIS_BEGIN_TARGET(TAMIS_TARGET_SVE)

// Tests vector `index` from `left` and `right`. T is a float type or a signed integer type.
template <Test kTest, class T>
TAMIS_INLINE svbool_t test_vector(T first, T second, const T* left, const T* right, int64_t index) {
  const svbool_t all = svptrue_b8();
  const auto x = svld1_vnum(all, left, index);
  if constexpr (kTest == kOutsideRange) {
    return svcmpgt(all, svsub_x(all, x, first), second);
  } else if constexpr (kTest == kEqualScalar) {
    return svcmpeq(all, x, first);
  } else if constexpr (kTest == kLessScalar) {
    return svcmplt(all, x, first);
  } else if constexpr (kTest == kFloatLessEqualScalar) {
    return svcmple(all, x, first);
  } else if constexpr (kTest == kFloatGreaterEqualScalar) {
    return svcmpge(all, x, first);
  } else if constexpr (kTest == kOutsideMagnitudes) {
    const auto negated = sveor_x(all, x, std::numeric_limits<T>::min());
    return svorr_z(all, svcmpgt(all, x, first), svcmpgt(all, negated, second));
  } else {
    const auto y = svld1_vnum(all, right, index);
    if constexpr (kTest == kGreater) {
      return svcmpgt(all, sveor_x(all, x, first), sveor_x(all, y, first));
    } else if constexpr (kTest == kFloatGreater) {
      return svcmpgt(all, x, y);
    } else if constexpr (kTest == kFloatGreaterEqual) {
      return svcmpge(all, x, y);
    } else {
      return svcmpeq(all, x, y);
    }
  }
}

// A predicate has a bit for each byte, so each unzip halves the bits of a row.
template <Test kTest, class T, int64_t kVectorCount = sizeof(T)>
TAMIS_INLINE svbool_t test_vectors(T first, T second, const T* left, const T* right,
                                   int64_t index) {
  if constexpr (kVectorCount == 1) {
    return test_vector<kTest>(first, second, left, right, index);
  } else {
    constexpr int64_t kHalf = kVectorCount / 2;
    return svuzp1_b8(test_vectors<kTest, T, kHalf>(first, second, left, right, index),
                     test_vectors<kTest, T, kHalf>(first, second, left, right, index + kHalf));
  }
}

// A predicate in memory is a bitmap, and the instructions that move it need no alignment. The last
// iteration overlaps the previous one, which is correct in place too, since AND is idempotent.
template <Test kTest, class T>
[[gnu::no_sanitize("alignment")]] void run_test(const Constants& constants, const uint8_t* left,
                                                const uint8_t* right, uint64_t word_count,
                                                const uint8_t* selection, uint8_t* out) {
  const uint64_t step = svcntb();
  // QEMU 7.2 unzips predicates wrongly at these lengths, which no hardware has.
  const bool has_emulator_fault = sizeof(T) > 1 && hide_value(step) % 128 > 64;
  if (64 * word_count < step || has_emulator_fault) {
    return delegate_to_neon<kTest, sizeof(T)>(constants, left, right, word_count, selection, out);
  }
  auto first = load<T>(&constants.first);
  auto second = load<T>(&constants.second);
  if constexpr (kTest == kOutsideRange) {
    first ^= std::numeric_limits<T>::min();
    second ^= std::numeric_limits<T>::min();
  }
  if constexpr (kTest < kEqual) right = left;  // It is NULL, and unused.
  const svbool_t inversion = svdup_b8(constants.inversion != 0);
  const uint64_t last_row = 64 * word_count - step;
  for (uint64_t row = 0;; row = row + step < last_row ? row + step : last_row) {
    svbool_t bits = *reinterpret_cast<const svbool_t*>(selection + row / 8);
    if (sizeof(T) < 4 || svptest_any(svptrue_b8(), bits)) {
      const svbool_t results =
          test_vectors<kTest>(first, second, reinterpret_cast<const T*>(left) + row,
                              reinterpret_cast<const T*>(right) + row, 0);
      bits = sveor_z(bits, results, inversion);
    }
    *reinterpret_cast<svbool_t*>(out + row / 8) = bits;
    if (row == last_row) return;
  }
}

TAMIS_END_TARGET

template <Test kTest, class... T>
consteval void add_loops(FunctionTable& table) {
  ((table.loops[kTest][count_trailing_zeros(sizeof(T))] = run_test<kTest, T>), ...);
}

template <Test kTest, size_t... kWidth>
consteval void add_neon_loops(FunctionTable& table) {
  ((table.loops[kTest][count_trailing_zeros(kWidth)] = delegate_to_neon<kTest, kWidth>), ...);
}

// It has an entry wherever kNeon has one.
consteval FunctionTable make_functions() {
  FunctionTable table{
      {},
      8 * kBytes,
      cpu::delegate_to<kNeon, &FunctionTable::and_words>,
      cpu::delegate_to<kNeon, &FunctionTable::and_nullable_words, Negation, const NullableWords&,
                       const NullableWords&, uint64_t, uint8_t*, uint8_t*>,
      cpu::delegate_to<kNeon, &FunctionTable::sample_density>,
      cpu::delegate_to<kNeon, &FunctionTable::try_locate_strings>,
      cpu::delegate_to<kNeon, &FunctionTable::compare_strings>};
  add_loops<kOutsideRange, int8_t, int16_t, int32_t, int64_t>(table);
  add_loops<kOutsideMagnitudes, int16_t, int32_t, int64_t>(table);
  add_loops<kEqualScalar, int8_t, int16_t, int32_t, int64_t>(table);
  add_loops<kLessScalar, int8_t, int16_t, int32_t, int64_t>(table);
  add_loops<kFloatLessEqualScalar, float, double>(table);
  add_loops<kFloatGreaterEqualScalar, float, double>(table);
  add_loops<kEqual, int8_t, int16_t, int32_t, int64_t>(table);
  add_loops<kGreater, int8_t, int16_t, int32_t, int64_t>(table);
  add_loops<kFloatEqual, float, double>(table);
  add_loops<kFloatGreater, float, double>(table);
  add_loops<kFloatGreaterEqual, float, double>(table);

  add_neon_loops<kOutsideRange, 16>(table);
  add_neon_loops<kLessScalar, 16>(table);
  add_neon_loops<kEqual, 16>(table);
  add_neon_loops<kGreater, 16>(table);
  add_neon_loops<kTotalOrderGreater, 2, 4, 8>(table);
  add_neon_loops<kFloatEqual, 2>(table);
  add_neon_loops<kFloatGreater, 2>(table);
  add_neon_loops<kFloatGreaterEqual, 2>(table);
  add_neon_loops<kSmallLookup, 1, 2, 4>(table);
  add_neon_loops<kLargeLookup, 2, 4>(table);
  add_neon_loops<kLengthEqualScalar, 4, 8>(table);
  add_neon_loops<kLengthEqual, 4, 8>(table);
  add_neon_loops<kKeyEqualScalar, 16>(table);
  add_neon_loops<kKeyEqual, 16>(table);
  add_neon_loops<kKeyGreaterScalar, 16>(table);
  add_neon_loops<kKeyGreater, 16>(table);
  add_neon_loops<kBooleanOrder, 1>(table);
  return table;
}

TAMIS_END_ISA

namespace tamis::compare {
constinit const FunctionTable kSve = sve::make_functions();
}  // namespace tamis::compare
#endif
