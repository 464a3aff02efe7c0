#define TAMIS_ISA sse4

#include "kernels/count/variants.h"

#ifdef TAMIS_X86
#include "kernels/count/bytes-inl.h"
#include "kernels/count/functions-inl.h"
#include "kernels/count/ranges-inl.h"

TAMIS_BEGIN_ISA_TARGET
namespace tamis::count {

uint64_t sse4::count_short_range(tamis_bits bits, uint64_t length) {
  return count_by_words(bits, length);
}

constinit const FunctionTable kSse4 = sse4::make_functions<sse4::WordCounter<4>>();

}  // namespace tamis::count
TAMIS_END_ISA_TARGET
#endif
