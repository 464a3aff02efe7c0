#define TAMIS_ISA avx2

#include "kernels/grouped_sum/variants.h"

#ifdef TAMIS_X86
#include "kernels/grouped_sum/functions-inl.h"
#include "kernels/grouped_sum/lists-inl.h"

namespace tamis::grouped_sum {
constinit const FunctionTable kAvx2 =
    avx2::make_functions</*kMaxMasksIn64Bits=*/4, /*kMaxMasksIn32Bits=*/8>(
        grouping::find_specialization<GatherFunction, avx2::GatherFunctions, int32_t, uint32_t,
                                      float, int64_t, uint64_t, double, Int128>);
}  // namespace tamis::grouped_sum
#endif
