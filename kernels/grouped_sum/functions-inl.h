// The FunctionTable of a variant with fixed-width vectors.
#ifndef TAMIS_GROUPED_SUM_FUNCTIONS_INL_H
#define TAMIS_GROUPED_SUM_FUNCTIONS_INL_H

#include <algorithm>

#include "kernels/grouped_sum/exact-inl.h"
#include "kernels/grouped_sum/finish-inl.h"
#include "kernels/grouped_sum/functions.h"
#include "kernels/grouped_sum/integer_groups-inl.h"
#include "kernels/grouped_sum/low_cardinality-inl.h"
#include "kernels/grouped_sum/runs-inl.h"
#include "kernels/grouped_sum/scatter-inl.h"
#include "kernels/grouped_sum/small_integers-inl.h"
#include "kernels/grouped_sum/sorted-inl.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(grouped_sum)

template <uint32_t kMaxMasksIn64Bits, uint32_t kMaxMasksIn32Bits>
consteval FunctionTable make_functions(
    decltype(FunctionTable::find_gather_function) find_gather_function) {
  // NEON adds two groups of floats in memory in fewer cycles than under masks.
  constexpr uint32_t kMaxFloatMasks = std::min(kMaxMasksIn64Bits, grouping::kIsAArch64 ? 1U : 4U);
  return {.scatter_integers = scatter_cells<1>,
          .scatter_decimal128 = scatter_cells<2>,
          .scatter_decimal256 = scatter_cells<4>,
          .scatter_floats = scatter_floats<>,
          .add_sorted = add_sorted,
          .find_repeats = find_repeats,
          .spread_group = spread_group,
          .max_masks_in_32_bits = kMaxMasksIn32Bits,
          .max_masks_in_64_bits = kMaxMasksIn64Bits,
          .sum_in_32_bits = sum_integer_groups<NarrowLanes, kMaxMasksIn32Bits>,
          .sum_in_64_bits = sum_integer_groups<FullLanes, kMaxMasksIn64Bits>,
          .sum_float_groups = sum_float_groups<kMaxFloatMasks>,
          .load_small_integers = load_small_integers,
          .sum_float_runs = sum_runs<double>,
          .sum_integer_runs = sum_runs<uint64_t>,
          .add_run_to_lanes = add_run_to_lanes,
          .sum_integer_run = sum_integer_run,
          .add_exact = add_exact,
          .write_float_results = write_float_results,
          .write_integer_results = write_integer_results,
          .write_decimal_results = write_decimal_results,
          .are_cells_in_range = are_cells_in_range,
          .find_gather_function = find_gather_function,
          .find_short_gather_function = nullptr};
}

TAMIS_END_ISA
#endif  // TAMIS_GROUPED_SUM_FUNCTIONS_INL_H
