// The boolean column that a comparison or a logical operation returns.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/arrow/output.h"

namespace tamis::arrow {

// Replaces PendingOutput and create_array, which take as long as a comparison of 2,000 bytes. The
// structs are written once, at the end, and one allocation has the buffers and their addresses.
class PendingMask {
 public:
  // Unless `is_nullable`, there is no validity buffer.
  TAMIS_INLINE tamis_status allocate_buffers(const tamis_allocator& allocator, uint64_t length,
                                             bool is_nullable, tamis_error* error) {
    const uint64_t size = pad_size(length / 8);
    memory_ = allocate_inline(allocator, kAlignment + (is_nullable ? 2 * size : size), "out.array",
                              error);
    if (memory_ == nullptr) return TAMIS_NO_MEMORY;
    length_ = length;
    bits_ = memory_ + kAlignment;
    validity_ = is_nullable ? bits_ + size : nullptr;
    // A consumer that copies whole cache lines must not copy uninitialized memory.
    std::memset(bits_ + size - kAlignment, 0, kAlignment);
    if (is_nullable) std::memset(validity_ + size - kAlignment, 0, kAlignment);
    return TAMIS_OK;
  }

  TAMIS_INLINE tamis_mutable_mask get_mask() const { return {{bits_, 0}, {validity_, 0}}; }

  // Writes `out` on success, and otherwise deallocates the buffers. Returns `status`. The nulls are
  // counted unless `null_count` is positive.
  TAMIS_INLINE tamis_status commit_output(tamis_status status, tamis_column out,
                                          int64_t null_count = 0) const {
    if (status != TAMIS_OK) {
      deallocate(memory_);
      return status;
    }
    auto* const buffers = reinterpret_cast<const void**>(memory_);
    buffers[0] = validity_;
    buffers[1] = bits_;
    *out.schema = {"b",    "", nullptr, ARROW_FLAG_NULLABLE, 0, nullptr, nullptr, release_schema,
                   nullptr};
    *out.array = {static_cast<int64_t>(length_),
                  0,
                  0,
                  2,
                  0,
                  buffers,
                  nullptr,
                  nullptr,
                  release_array,
                  memory_};
    if (validity_ == nullptr) return TAMIS_OK;
    out.array->null_count = null_count;
    if (null_count <= 0) update_null_count(out.array);
    return TAMIS_OK;
  }

 private:
  // Its strings are literals, so it has no allocation.
  static void release_schema(ArrowSchema* schema) { schema->release = nullptr; }

  static void release_array(ArrowArray* array) {
    array->release = nullptr;
    deallocate(array->private_data);
  }

  uint8_t* memory_ = nullptr;
  uint8_t* bits_ = nullptr;
  uint8_t* validity_ = nullptr;
  uint64_t length_ = 0;
};

}  // namespace tamis::arrow
