// Checks of the arguments that the take functions share.
#pragma once

#include <cstdint>

#include "kernels/base/array.h"
#include "kernels/base/error.h"
#include "kernels/take/indices.h"

namespace tamis::take {

// The types that a function accepts.
struct TypeSet {
  constexpr bool contains(tamis_type type) const {
    return static_cast<uint32_t>(type) < 32 && (members >> type & 1) != 0;
  }

  uint32_t members;
  const char* description;
};

consteval uint32_t make_type_range(tamis_type first, tamis_type last) {
  return (uint32_t{2} << last) - (uint32_t{1} << first);
}

inline constexpr TypeSet kAnyType = {make_type_range(TAMIS_INT8, TAMIS_BINARY_VIEW),
                                     "a tamis_type"};
inline constexpr TypeSet kIntegerTypes = {make_type_range(TAMIS_INT8, TAMIS_UINT64),
                                          "an integer type"};

// For chunk `index`, which check_chunks rejects.
TAMIS_COLD tamis_status reject_chunk(const tamis_array* chunks, const char* name, uint64_t index,
                                     const TypeSet& types, const tamis_indices& indices,
                                     tamis_error* error);

// Checks that `chunks`, the parameter `name`, has one type and the lengths that `indices` expects.
// Without `reads_data`, the data pointers may be NULL.
TAMIS_INLINE tamis_status check_chunks(const tamis_array* chunks, const char* name,
                                       const TypeSet& types, const tamis_indices* indices,
                                       tamis_error* error, bool reads_data = true) {
  if (chunks == nullptr) return fail_null(error, name);
  if (indices == nullptr) return fail_null(error, "indices");
  const tamis_type type = chunks->type;
  if (!types.contains(type) || indices->chunk_count == 0) [[unlikely]]
    return reject_chunk(chunks, name, 0, types, *indices, error);
  const bool has_width = type == TAMIS_FIXED_BINARY;
  reads_data &= !has_width || chunks->width != 0;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < indices->chunk_count; ++i) {
    const tamis_array& chunk = chunks[i];
    if (chunk.type != type || (has_width && chunk.width != chunks->width) ||
        chunk.length != get_chunk_length(*indices, i) ||
        (reads_data && chunk.data == nullptr && chunk.length != 0)) [[unlikely]] {
      return reject_chunk(chunks, name, i, types, *indices, error);
    }
  }
  return TAMIS_OK;
}

// Checks the arguments of a function for a nested column, and makes `result` an empty list of
// indices into the child, at `scratch`.
tamis_status init_child_indices(const uint64_t* child_lengths, const tamis_indices& indices,
                                void* scratch, const tamis_indices* child, tamis_indices* result,
                                tamis_error* error);

// The rows that are not null, given a `validity` parameter.
inline tamis_bits get_row_validity(tamis_bits validity, const tamis_indices& indices) {
  return validity.data == nullptr ? indices.validity : validity;
}

}  // namespace tamis::take
