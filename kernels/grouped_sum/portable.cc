#define TAMIS_ISA portable

#include "kernels/grouped_sum/functions-inl.h"
#include "kernels/grouped_sum/variants.h"

namespace tamis::grouped_sum {
// Each x86-64 and AArch64 build includes this variant, and seldom runs it. So it omits the loops
// that only make some inputs faster.
constinit const FunctionTable kPortable = []() consteval {
  FunctionTable functions =
      portable::make_functions</*kMaxMasksIn64Bits=*/0, /*kMaxMasksIn32Bits=*/0>(
          [](const GatherSource& /*source*/) -> GatherFunction { return nullptr; });
  functions.scatter_integers = portable::scatter_cells<1, /*kUsesBatches=*/false>;
  functions.scatter_decimal128 = portable::scatter_cells<2, /*kUsesBatches=*/false>;
  functions.scatter_decimal256 = portable::scatter_cells<4, /*kUsesBatches=*/false>;
  functions.scatter_floats = portable::scatter_floats</*kUsesBatches=*/false>;
  functions.add_sorted = nullptr;
  functions.sum_in_32_bits = nullptr;
  functions.sum_in_64_bits = nullptr;
  functions.write_float_results = nullptr;
  functions.write_integer_results = nullptr;
  functions.write_decimal_results = nullptr;
  functions.are_cells_in_range = nullptr;
  return functions;
}();
}  // namespace tamis::grouped_sum
