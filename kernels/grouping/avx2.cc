#define TAMIS_ISA avx2

#include "kernels/grouping/variants.h"

#ifdef TAMIS_X86
#include "kernels/grouping/functions-inl.h"

namespace tamis::grouping {
constinit const FunctionTable kAvx2 = avx2::make_functions();
}  // namespace tamis::grouping
#endif
