#define TAMIS_ISA neon

#include "kernels/grouped_sum/variants.h"

#ifdef TAMIS_NEON
#include "kernels/grouped_sum/functions-inl.h"
#include "kernels/grouped_sum/list_sums.h"

TAMIS_BEGIN_ISA(grouped_sum)

struct ScalarGatherFunctions {
  template <class Value, class Index, bool kHasNulls>
  static constexpr GatherFunction kFunction =
      grouping::ScalarGatherer<ListSum<Value>, Index,
                               kHasNulls>::template gather_long_list<ListTotal>;
};

TAMIS_END_ISA

namespace tamis::grouped_sum {
constinit const FunctionTable kNeon =
    neon::make_functions<kNeonMaxMasksIn64Bits, kNeonMaxMasksIn32Bits>(
        grouping::find_specialization<GatherFunction, neon::ScalarGatherFunctions, int32_t, float,
                                      int64_t, uint64_t, double, Int128>);
}  // namespace tamis::grouped_sum
#endif
