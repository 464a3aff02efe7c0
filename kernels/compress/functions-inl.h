// The ValueFunctionTable of a variant that has a RowPermuter for every function.
#ifndef TAMIS_COMPRESS_FUNCTIONS_INL_H
#define TAMIS_COMPRESS_FUNCTIONS_INL_H

#include "kernels/compress/expand-inl.h"
#include "kernels/compress/permute-inl.h"
#include "kernels/compress/row_indices-inl.h"
#include "kernels/compress/values-inl.h"
#include "kernels/compress/variants.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(compress)

template <RowPermuter Permuter, DenseCompressor Dense = PermutingCompressor<Permuter>>
consteval ValueFunctionTable make_value_functions(const StringFunctionTable& strings) {
  return {compress_values<Permuter, Dense>,
          expand_values<Permuter>,
          write_row_indices<Permuter>,
          write_runs<Permuter>,
          copy_ranges<Permuter>,
          &strings};
}

TAMIS_END_ISA
#endif  // TAMIS_COMPRESS_FUNCTIONS_INL_H
