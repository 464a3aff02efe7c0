#define TAMIS_ISA portable

#include "kernels/grouping/functions-inl.h"
#include "kernels/grouping/variants.h"

namespace tamis::grouping {
constinit const FunctionTable kPortable = portable::make_functions</*kUsesVectors=*/false>();
}  // namespace tamis::grouping
