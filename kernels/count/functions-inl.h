// The FunctionTable of a variant that delegates nothing.
#ifndef TAMIS_COUNT_FUNCTIONS_INL_H
#define TAMIS_COUNT_FUNCTIONS_INL_H

#include "kernels/count/ranges-inl.h"
#include "kernels/count/segments-inl.h"
#include "kernels/count/variants.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(count)

template <ByteCounter Counter>
consteval FunctionTable make_functions() {
  return {count_bits<Counter>, count_and<Counter>, store_and<Counter>, has_mismatch,
          count_segments<Counter>};
}

TAMIS_END_ISA
#endif  // TAMIS_COUNT_FUNCTIONS_INL_H
