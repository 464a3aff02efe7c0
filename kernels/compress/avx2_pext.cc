#define TAMIS_ISA avx2_pext

#include "kernels/compress/variants.h"

#ifdef TAMIS_X86
#include "kernels/compress/bits-inl.h"
#include "kernels/compress/pext-inl.h"

namespace tamis::compress {
constinit const BitFunctionTable kAvx2PextBits =
    avx2_pext::make_bit_functions<avx2_pext::PextCodec>();
}  // namespace tamis::compress
#endif
