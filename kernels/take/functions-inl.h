// The FunctionTable of a variant that delegates nothing.
#ifndef TAMIS_TAKE_FUNCTIONS_INL_H
#define TAMIS_TAKE_FUNCTIONS_INL_H

#include "kernels/simd/simd.h"
#include "kernels/take/chunk_map-inl.h"
#include "kernels/take/gather.h"
#include "kernels/take/indices-inl.h"
#include "kernels/take/ranges-inl.h"
#include "kernels/take/values-inl.h"
#include "kernels/take/variants.h"

TAMIS_BEGIN_ISA(take)

consteval FunctionTable make_functions(decltype(FunctionTable::gather_bits) gather_bits) {
  return {is_in_range,   load_indices,       add_to_rows,   find_runs,   map_locations,
          map_addresses, gather_mapped_bits, gather_values, gather_bits, copy_ranges};
}

TAMIS_END_ISA
#endif  // TAMIS_TAKE_FUNCTIONS_INL_H
