// The FunctionTable of an ISA with fixed-width vectors.
#ifndef TAMIS_COMPARE_FUNCTIONS_INL_H
#define TAMIS_COMPARE_FUNCTIONS_INL_H

#include "kernels/compare/bitmaps-inl.h"
#include "kernels/compare/keys-inl.h"
#include "kernels/compare/masks-inl.h"
#include "kernels/compare/numbers-inl.h"
#include "kernels/compare/variants.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(compare)

template <class Isa, RowTest... Tests>
consteval void add_loops(FunctionTable& table, Test test) {
  ((table.loops[test][count_trailing_zeros(Tests::kWidth)] = run_test<Isa, Tests>), ...);
}

template <class Isa, template <class, class> class T, class... Lanes>
consteval void add_widths(FunctionTable& table, Test test) {
  add_loops<Isa, T<Isa, Lanes>...>(table, test);
}

template <class Isa, Test kTest, class... Lanes>
consteval void add_scalar_tests(FunctionTable& table) {
  add_loops<Isa, ScalarTest<Isa, Lanes, kTest>...>(table, kTest);
}

template <MaskOperations Isa>
consteval FunctionTable make_functions(decltype(FunctionTable::try_locate_strings) try_locate,
                                       decltype(FunctionTable::compare_strings) compare) {
  FunctionTable table{{}, 0, and_words, and_nullable_words, sample_density, try_locate, compare};
  add_widths<Isa, OutsideRange, int8_t, int16_t, int32_t, int64_t>(table, kOutsideRange);
  add_widths<Isa, OutsideMagnitudes, int16_t, int32_t, int64_t>(table, kOutsideMagnitudes);
  add_scalar_tests<Isa, kEqualScalar, int8_t, int16_t, int32_t, int64_t>(table);
  add_scalar_tests<Isa, kLessScalar, int8_t, int16_t, int32_t, int64_t>(table);
  add_scalar_tests<Isa, kFloatLessEqualScalar, float, double>(table);
  add_scalar_tests<Isa, kFloatGreaterEqualScalar, float, double>(table);
  add_widths<Isa, Equal, int8_t, int16_t, int32_t, int64_t>(table, kEqual);
  add_widths<Isa, Greater, int8_t, int16_t, int32_t, int64_t>(table, kGreater);
  add_loops<Isa, WideTest<Isa, kOutsideRange>>(table, kOutsideRange);
  add_loops<Isa, WideTest<Isa, kLessScalar>>(table, kLessScalar);
  add_loops<Isa, WideTest<Isa, kEqual>>(table, kEqual);
  add_loops<Isa, WideTest<Isa, kGreater>>(table, kGreater);

  add_widths<Isa, TotalOrderGreater, int16_t, int32_t, int64_t>(table, kTotalOrderGreater);
  add_widths<Isa, Equal, float, double>(table, kFloatEqual);
  add_widths<Isa, Greater, float, double>(table, kFloatGreater);
  add_widths<Isa, GreaterEqual, float, double>(table, kFloatGreaterEqual);
  add_loops<Isa, HalfFloatTest<Isa, kFloatEqual>>(table, kFloatEqual);
  add_loops<Isa, HalfFloatTest<Isa, kFloatGreater>>(table, kFloatGreater);
  add_loops<Isa, HalfFloatTest<Isa, kFloatGreaterEqual>>(table, kFloatGreaterEqual);

  if constexpr (requires(U32Vector lanes) { Isa::permute_lanes(lanes, lanes); }) {
    add_widths<Isa, SmallLookup, uint8_t, uint16_t, uint32_t>(table, kSmallLookup);
    add_widths<Isa, LargeLookup, uint16_t, uint32_t>(table, kLargeLookup);
    table.max_small_lookup_length = 8 * kBytes;
  }
  add_loops<Isa, LengthEqual<Isa, int32_t, true>, LengthEqual<Isa, int64_t, true>>(
      table, kLengthEqualScalar);
  add_loops<Isa, LengthEqual<Isa, int32_t, false>, LengthEqual<Isa, int64_t, false>>(table,
                                                                                     kLengthEqual);
  table.loops[kKeyEqualScalar].back() = run_key_test<Isa, kKeyEqualScalar>;
  table.loops[kKeyEqual].back() = run_key_test<Isa, kKeyEqual>;
  table.loops[kKeyGreaterScalar].back() = run_key_test<Isa, kKeyGreaterScalar>;
  table.loops[kKeyGreater].back() = run_key_test<Isa, kKeyGreater>;
  table.loops[kBooleanOrder].front() = test_boolean_order;
  return table;
}

TAMIS_END_ISA
#endif  // TAMIS_COMPARE_FUNCTIONS_INL_H
