#define TAMIS_ISA sse4

#include "kernels/compress/variants.h"

#ifdef TAMIS_X86
#include "kernels/compress/bits-inl.h"
#include "kernels/compress/functions-inl.h"
#include "kernels/compress/network-inl.h"
#include "kernels/compress/permute-inl.h"

namespace tamis::compress {
constinit const BitFunctionTable kSse4Bits =
    sse4::make_bit_functions<sse4::NetworkCodec<sse4::U64Vector>>();
constinit const ValueFunctionTable kSse4Values =
    sse4::make_value_functions<sse4::ShufflePermuter>(kPortableStrings);
}  // namespace tamis::compress
#endif
