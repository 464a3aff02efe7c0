// Builds output columns. Each struct owns its own allocation, since a consumer may move a child out
// and release the rest. A struct can be released as soon as it is created, so releasing the root
// cleans up after any failure.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/arrow/api.h"
#include "kernels/base/allocation.h"
#include "kernels/base/memory.h"

namespace tamis::arrow {

// The allocated size of a buffer. Never 0, since some consumers fail on a null or dangling pointer
// even in an empty array.
constexpr uint64_t pad_size(uint64_t size) { return align_size(size + 1); }

// The size of `count` values of `width` bytes. It saturates at a size that no allocator has.
constexpr uint64_t get_saturated_size(uint64_t count, uint64_t width) {
  return static_cast<uint64_t>(std::min<Uint128>(Uint128{count} * width, uint64_t{1} << 58));
}

struct ArrayShape {
  uint64_t length;
  int64_t buffer_count;
  int64_t child_count;
  bool has_dictionary;
  uint64_t buffer_sizes[3];  // from pad_size, or 0 for a null buffer; later buffers are null
};

// The children and the dictionary are initially released. The padding of each buffer is zeroed.
tamis_status create_array(const tamis_allocator& allocator, const ArrayShape& shape,
                          ArrowArray* out, tamis_error* error);

inline uint8_t* get_mutable_buffer(const ArrowArray& array, uint64_t index) {
  return static_cast<uint8_t*>(const_cast<void*>(array.buffers[index]));
}

// Each is null if the type has no such buffer.
struct FlatBuffers {
  uint8_t* validity;
  uint8_t* data;
  uint8_t* bytes;
};

// Creates an array for a kernel to fill: `length` values of `width` bytes, or strings that have
// `byte_count` bytes in one data buffer.
tamis_status create_flat_array(const tamis_allocator& allocator, tamis_type type, uint64_t width,
                               uint64_t length, uint64_t byte_count, ArrowArray* out,
                               FlatBuffers* buffers, tamis_error* error);

// Sets null_count from the validity buffer, and removes that buffer if there are no nulls.
void update_null_count(ArrowArray* array);

// Makes `array` the owner of a second allocation.
void attach_memory(ArrowArray* array, void* memory);
void* get_attached_memory(const ArrowArray& array);

// Allocates one of any number of further blocks that `array` owns.
uint8_t* allocate_attached(const tamis_allocator& allocator, uint64_t size, const char* purpose,
                           ArrowArray* array, tamis_error* error);

// Deallocates the blocks that are newer than `last_block`, a result of get_last_attached_block.
void deallocate_attached(ArrowArray* array, void* last_block);
void* get_last_attached_block(const ArrowArray& array);

// An input array whose buffers outputs share. It is released with the last reference.
struct SharedInput {
  ArrowArray array;
  uint64_t reference_count;
};

void attach_input(ArrowArray* array, SharedInput* input);
void release_input(SharedInput* input);

// Copies a schema whose descendants have been validated.
tamis_status copy_schema(const tamis_allocator& allocator, const ArrowSchema& source,
                         ArrowSchema* out, tamis_error* error);

// Creates the schema of a struct, whose children are initially released. It borrows `name`.
tamis_status create_struct_schema(const tamis_allocator& allocator, const char* name,
                                  int64_t child_count, ArrowSchema* out, tamis_error* error);

// `exported` may be null or already released.
template <class Struct>
void release_struct(Struct* exported) {
  if (exported != nullptr && exported->release != nullptr) exported->release(exported);
}

// An output that the caller sees only when it is complete.
struct PendingOutput {
  // Moves both structs to `out` on success, and otherwise releases them. Returns `status`.
  tamis_status commit_output(tamis_status status, tamis_column out) {
    if (status == TAMIS_OK) {
      *out.schema = schema;
      *out.array = array;
    } else {
      release_structs();
    }
    return status;
  }

  TAMIS_COLD void release_structs() {
    release_struct(&schema);
    release_struct(&array);
  }

  ArrowSchema schema{};
  ArrowArray array{};
};

}  // namespace tamis::arrow
