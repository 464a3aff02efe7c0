// Takes from the arrays of a chunked column with the raw kernels. A plain column is one chunk.
//
// Every column here has passed read_column_tree. Only the offsets, views, type ids and run ends of
// the taken rows remain to be validated.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/arrow/input.h"
#include "kernels/arrow/output.h"
#include "kernels/take/api.h"

namespace tamis::arrow {

// The same array of each chunk. There is at least one.
using Chunks = std::span<const InputColumn>;

struct TakeContext {
  tamis_allocator allocator;
  SharedInput* shared_input;  // null unless the output shares dictionaries and view data
  tamis_array* descriptors;   // scratch: two for each chunk
  tamis_error* error;
};

// The rows to take from a root, a child or a dictionary. One allocation holds this struct and the
// memory that it points to, which keeps the stack frame of each nesting level small.
struct TakeSource {
  tamis_indices indices;
  std::span<InputColumn> chunks;
  uint64_t* chunk_lengths;
  uint8_t* scratch;
};

// ---- take_arrays.cc

// Allocates a source with scratch memory for `index_count` indices. Returns null on failure.
TakeSource* allocate_source(const TakeContext& context, uint64_t chunk_count, uint64_t index_count);

// Fills context.descriptors. A nested column is described by its validity and any offsets.
tamis_array* describe_chunks(const TakeContext& context, Chunks chunks);

// `out` is released before the call. Without `has_null_rows`, it gets no validity of its own.
tamis_status take_column(const TakeContext& context, Chunks chunks, const tamis_indices& indices,
                         ArrowArray* out, bool has_null_rows = true);

inline tamis_bits get_output_validity(const ArrowArray& out) {
  return {get_mutable_buffer(out, 0), 0};
}

// ---- take_children.cc

// The child in which a union stores the null for a null index, or 0 if it has none.
uint64_t find_null_child(const ArrowSchema& schema);

// Writes the type ids of a union.
tamis_status take_type_ids(const TakeContext& context, Chunks chunks, const tamis_indices& indices,
                           const ArrowArray& out);

// Sets `child` to the rows of child `index`, and writes the buffers of `out` that locate them.
tamis_status select_child(const TakeContext& context, Chunks chunks, const tamis_indices& indices,
                          uint64_t index, const ArrowArray& out, TakeSource* child);

// ---- take_dictionaries.cc

// Writes the indices of `out` for the union of the chunks' dictionaries, and allocates `*entries`,
// the rows of those dictionaries that form the union. The caller deallocates it, also on failure.
// If all dictionaries are equal, it leaves `out` unchanged and `*entries` null.
tamis_status unify_dictionaries(const TakeContext& context, Chunks chunks,
                                const tamis_indices& indices, const ArrowArray& out,
                                TakeSource** entries);

}  // namespace tamis::arrow
