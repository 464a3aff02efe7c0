#define TAMIS_ISA avx512

#include "kernels/compress/variants.h"

#ifdef TAMIS_X86
#include "kernels/compress/bits-inl.h"
#include "kernels/compress/pext-inl.h"

namespace tamis::compress {
constinit const BitFunctionTable kAvx512Bits = avx512::make_bit_functions<avx512::PextCodec>();
}  // namespace tamis::compress
#endif
