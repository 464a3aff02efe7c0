#define TAMIS_ISA avx2

#include "kernels/count/variants.h"

#ifdef TAMIS_X86
#include "kernels/count/carry_save-inl.h"
#include "kernels/count/functions-inl.h"

namespace tamis::count {
constinit const FunctionTable kAvx2 = avx2::make_functions<avx2::CarrySaveCounter>();
}  // namespace tamis::count
#endif
