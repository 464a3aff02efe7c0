#pragma once

#include "kernels/cpu/dispatch.h"
#include "kernels/grouped_sum/functions.h"

namespace tamis::grouped_sum {

extern const FunctionTable kPortable, kAvx2, kAvx512, kNeon, kSve;

// SVE delegates these loops to NEON.
inline constexpr uint32_t kNeonMaxMasksIn32Bits = 4;
inline constexpr uint32_t kNeonMaxMasksIn64Bits = 2;

// The table of a variant that calls the loops of kBase. The caller sets those for low
// cardinalities.
template <const FunctionTable& kBase>
consteval FunctionTable delegate_functions() {
  return {.scatter_integers = cpu::delegate_to<kBase, &FunctionTable::scatter_integers>,
          .scatter_decimal128 = cpu::delegate_to<kBase, &FunctionTable::scatter_decimal128>,
          .scatter_decimal256 = cpu::delegate_to<kBase, &FunctionTable::scatter_decimal256>,
          .scatter_floats = cpu::delegate_to<kBase, &FunctionTable::scatter_floats>,
          .add_sorted = cpu::delegate_to<kBase, &FunctionTable::add_sorted>,
          .find_repeats = cpu::delegate_to<kBase, &FunctionTable::find_repeats>,
          .spread_group = cpu::delegate_to<kBase, &FunctionTable::spread_group>,
          .max_masks_in_32_bits = 0,
          .max_masks_in_64_bits = 0,
          .sum_in_32_bits = nullptr,
          .sum_in_64_bits = nullptr,
          .sum_float_groups = nullptr,
          .load_small_integers = cpu::delegate_to<kBase, &FunctionTable::load_small_integers>,
          .sum_float_runs = cpu::delegate_to<kBase, &FunctionTable::sum_float_runs>,
          .sum_integer_runs = cpu::delegate_to<kBase, &FunctionTable::sum_integer_runs>,
          .add_run_to_lanes = cpu::delegate_to<kBase, &FunctionTable::add_run_to_lanes>,
          .sum_integer_run = cpu::delegate_to<kBase, &FunctionTable::sum_integer_run>,
          .add_exact = cpu::delegate_to<kBase, &FunctionTable::add_exact>,
          .write_float_results = cpu::delegate_to<kBase, &FunctionTable::write_float_results>,
          .write_integer_results = cpu::delegate_to<kBase, &FunctionTable::write_integer_results>,
          .write_decimal_results = cpu::delegate_to<kBase, &FunctionTable::write_decimal_results>,
          .are_cells_in_range = cpu::delegate_to<kBase, &FunctionTable::are_cells_in_range>,
          .find_gather_function = cpu::delegate_to<kBase, &FunctionTable::find_gather_function>,
          .find_short_gather_function = nullptr};
}

inline constexpr cpu::Variant<FunctionTable> kVariants[] = {
#ifdef TAMIS_X86
    {"avx512", cpu::kAvx512, 0, &kAvx512}, {"avx2", cpu::kAvx2, 0, &kAvx2},
#endif
#ifdef TAMIS_SVE
    {"sve", cpu::kSve, 0, &kSve},
#endif
#ifdef TAMIS_NEON
    {"neon", cpu::kNeon, 0, &kNeon},
#endif
    {"portable", 0, 0, &kPortable},
};

constexpr void visit_variant_tables(auto&& visit) { visit("grouped_sum", kVariants); }

}  // namespace tamis::grouped_sum
