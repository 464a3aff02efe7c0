#define TAMIS_ISA portable

#include "kernels/take/functions-inl.h"
#include "kernels/take/gather.h"
#include "kernels/take/variants.h"

namespace tamis::take {
constinit const FunctionTable kPortable = portable::make_functions(gather_single_bits);
}  // namespace tamis::take
