#define TAMIS_ISA portable

#include "kernels/grouped_min_max/scalar.h"
#include "kernels/grouped_min_max/variants.h"

namespace tamis::grouped_min_max {
constinit const FunctionTable kPortable = {
    [](const void* values, uint64_t count, uint64_t* out) {
      for (uint64_t row = 0; row < count; ++row)
        out[row] = order_float(load<uint64_t>(values, row));
    },
    scalar::kFunctions<int64_t>, scalar::kFunctions<Int128>,
    [](const grouping::GatherSource& /*source*/) -> GatherFunction { return nullptr; }};
}  // namespace tamis::grouped_min_max
