// Output arrays whose buffers grow, for the coalescer. Each array of a tree has its own state.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/arrow/input.h"
#include "kernels/arrow/view_data.h"
#include "kernels/key_table/api.h"

namespace tamis::arrow {

// The used size of an array's first three buffers, in bits; kNoBuffer for one that is null.
using BufferSizes = std::array<uint64_t, 3>;
inline constexpr uint64_t kNoBuffer = ~uint64_t{0};

// What an append changes, besides the contents of the buffers.
struct GrowableContents {
  BufferSizes sizes;
  ViewData view_data;
};

// Dictionary indices that have been appended, and still refer to the dictionary of `column`.
struct UnmergedIndices {
  InputColumn column;
  uint64_t row_count;
  ArrowArray* next;  // in the list of arrays that have some
};

struct GrowableArray {
  GrowableContents contents;
  tamis_key_table* dictionary_keys;  // null, or the entries of ArrowArray.dictionary, in order
  UnmergedIndices unmerged;
  uint8_t* buffers[3];
  uint64_t capacities[3];  // in bytes
  bool has_validity;       // whether buffer 0 is a validity bitmap
  void (*release)(ArrowArray*);
  struct {
    GrowableContents contents;
    int64_t length;
    int64_t null_count;
    const void** buffers;
    void* attached_block;
  } checkpoint;
};

inline GrowableArray& get_growable(const ArrowArray& array) {
  return *static_cast<GrowableArray*>(get_attached_memory(array));
}

// Creates an empty array with the counts of `shape`.
tamis_status create_growable_array(const tamis_allocator& allocator, ArrayShape shape,
                                   bool has_validity, ArrowArray* out, tamis_error* error);

// Sets the sizes of the buffers, which must not decrease, and preserves their contents.
tamis_status grow_buffers(const tamis_allocator& allocator, const BatchProgress& progress,
                          const BufferSizes& sizes, ArrowArray* array, tamis_error* error);

// These apply to an array and all its descendants.
void save_checkpoint(ArrowArray* array);
void restore_checkpoint(ArrowArray* array);

// Prepares it for a consumer, after which nothing can be appended.
void finish_growable_array(ArrowArray* array);

}  // namespace tamis::arrow
