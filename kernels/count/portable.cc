#define TAMIS_ISA portable

#include "kernels/count/carry_save-inl.h"
#include "kernels/count/functions-inl.h"
#include "kernels/count/variants.h"

namespace tamis::count {
constinit const FunctionTable kPortable = portable::make_functions<portable::CarrySaveCounter>();
}  // namespace tamis::count
