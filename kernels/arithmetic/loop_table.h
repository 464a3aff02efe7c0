// From a Signature at run time to the instantiation of a loop template.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "kernels/arithmetic/variants.h"
#include "kernels/base/types.h"

namespace tamis::arithmetic {

// The index of a signature's types: each uniform type, then the mixtures of 64 and 128 bits.
inline constexpr size_t kFirstMixture = TAMIS_FLOAT64 - TAMIS_INT8 + 1;
inline constexpr size_t kTypeIndexCount = kFirstMixture + 8;

constexpr size_t get_type_index(Signature signature) {
  const size_t wide_types = (signature.left == TAMIS_DECIMAL128 ? 1 : 0) |
                            (signature.right == TAMIS_DECIMAL128 ? 2 : 0) |
                            (signature.result == TAMIS_DECIMAL128 ? 4 : 0);
  if (wide_types != 0) return kFirstMixture + wide_types - 1;
  if (signature.result == TAMIS_DECIMAL256) return kTypeIndexCount - 1;
  return static_cast<size_t>(signature.result - TAMIS_INT8);
}

// The left, right or result type of a type index, for a `kPosition` of 0, 1 or 2.
template <size_t kTypeIndex, size_t kPosition>
consteval auto make_zero() {
  if constexpr (kTypeIndex == kTypeIndexCount - 1) {
    return Uint256{};
  } else if constexpr (kTypeIndex >= kFirstMixture) {
    constexpr bool kIsWide = ((kTypeIndex - kFirstMixture + 1) >> kPosition & 1) != 0;
    return std::conditional_t<kIsWide, Int128, int64_t>{};
  } else if constexpr (kTypeIndex >= TAMIS_FLOAT32 - TAMIS_INT8) {
    return std::conditional_t<kTypeIndex == kFirstMixture - 1, double, float>{};
  } else {
    constexpr size_t kWidth = size_t{1} << kTypeIndex % 4;
    using Signed = std::conditional_t<kWidth <= 2, std::conditional_t<kWidth == 1, int8_t, int16_t>,
                                      std::conditional_t<kWidth == 4, int32_t, int64_t>>;
    return std::conditional_t<(kTypeIndex < 4), Signed, std::make_unsigned_t<Signed>>{};
  }
}

template <class Family, size_t kIndex>
consteval auto select_entry() {
  constexpr tamis_operator kOp = TAMIS_ADD + kIndex % 3;
  using Left = decltype(make_zero<kIndex / 3, 0>());
  using Right = decltype(make_zero<kIndex / 3, 1>());
  using Result = decltype(make_zero<kIndex / 3, 2>());
  if constexpr (kOp != TAMIS_SUBTRACT && sizeof(Left) < sizeof(Right)) {
    return decltype(select_entry<Family, 0>()){};  // No signature has this order.
  } else {
    return Family::template select_loops<kOp, Left, Right, Result>();
  }
}

template <class Family, size_t... kIndex>
consteval auto make_loop_table(std::index_sequence<kIndex...> /*indices*/) {
  return std::array{select_entry<Family, kIndex>()...};
}

// Returns Family::select_loops<op, Left, Right, Result>().
template <class Family>
auto look_up_loops(Signature signature) {
  static constexpr auto kTable =
      make_loop_table<Family>(std::make_index_sequence<3 * kTypeIndexCount>{});
  return kTable[3 * get_type_index(signature) + static_cast<size_t>(signature.op - TAMIS_ADD)];
}

}  // namespace tamis::arithmetic
