#include "kernels/take/arguments.h"

namespace tamis::take {

tamis_status reject_chunk(const tamis_array* chunks, const char* name, uint64_t index,
                          const TypeSet& types, const tamis_indices& indices, tamis_error* error) {
  if (indices.chunk_count == 0)
    return fail(error, TAMIS_INVALID, "indices is not initialized: its chunk_count is 0");
  const tamis_array& chunk = chunks[index];
  if (!types.contains(chunk.type) || chunk.type != chunks->type) {
    return fail(error, TAMIS_INVALID, "%s[%" PRIu64 "].type must be %s, got %s", name, index,
                index == 0 ? types.description : get_type_name(chunks->type).text,
                get_type_name(chunk.type).text);
  }
  if (get_element_width(chunk) != get_element_width(*chunks)) {
    return fail(error, TAMIS_INVALID, "%s[%" PRIu64 "].width must be %" PRIu32 ", got %" PRIu32,
                name, index, chunks->width, chunk.width);
  }
  if (chunk.length != get_chunk_length(indices, index)) {
    return fail(error, TAMIS_INVALID,
                "%s[%" PRIu64 "].length (%" PRIu64
                ") must equal the length for which indices was checked (%" PRIu64 ")",
                name, index, chunk.length, get_chunk_length(indices, index));
  }
  return fail(error, TAMIS_INVALID, "%s[%" PRIu64 "].data is NULL", name, index);
}

tamis_status init_child_indices(const uint64_t* child_lengths, const tamis_indices& indices,
                                void* scratch, const tamis_indices* child, tamis_indices* result,
                                tamis_error* error) {
  if (scratch == nullptr) return fail_null(error, "scratch");
  if (child == nullptr) return fail_null(error, "child");
  return init_wide_indices(child_lengths, "child_lengths", indices.chunk_count, scratch, result,
                           error);
}

}  // namespace tamis::take
