#define TAMIS_ISA neon

#include "kernels/grouping/variants.h"

#ifdef TAMIS_NEON
#include "kernels/grouping/functions-inl.h"

namespace tamis::grouping {
constinit const FunctionTable kNeon = neon::make_functions();
}  // namespace tamis::grouping
#endif
