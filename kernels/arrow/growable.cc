#include "kernels/arrow/growable.h"

#include <algorithm>
#include <cstring>

namespace tamis::arrow {
namespace {

void destroy_dictionary_keys(GrowableArray& growable) {
  tamis_key_table_destroy(growable.dictionary_keys);
  growable.dictionary_keys = nullptr;
}

void release_growable_array(ArrowArray* array) {
  GrowableArray& growable = get_growable(*array);
  destroy_dictionary_keys(growable);
  for (uint8_t* buffer : growable.buffers) deallocate(buffer);
  growable.release(array);
}

void publish_buffers(ArrowArray* array) {
  const GrowableArray& growable = get_growable(*array);
  const int64_t max_count = growable.contents.view_data.table != nullptr ? 2 : 3;
  TAMIS_ROLLED
  for (int64_t i = 0; i < max_count && i < array->n_buffers; ++i) {
    array->buffers[i] = growable.buffers[i];
  }
}

template <void (*kVisit)(ArrowArray*, GrowableArray&)>
// NOLINTNEXTLINE(misc-no-recursion): validation bounds the depth
void visit_tree(ArrowArray* array) {
  kVisit(array, get_growable(*array));
  TAMIS_ROLLED
  for (int64_t i = 0; i < array->n_children; ++i) visit_tree<kVisit>(array->children[i]);
  if (array->dictionary != nullptr) visit_tree<kVisit>(array->dictionary);
}

void save_array(ArrowArray* array, GrowableArray& growable) {
  growable.checkpoint = {growable.contents, array->length, array->null_count, array->buffers,
                         get_last_attached_block(*array)};
}

void restore_array(ArrowArray* array, GrowableArray& growable) {
  growable.contents = growable.checkpoint.contents;
  array->length = growable.checkpoint.length;
  array->null_count = growable.checkpoint.null_count;
  array->buffers = growable.checkpoint.buffers;
  publish_buffers(array);
  if (growable.contents.view_data.table != nullptr) {
    publish_view_data(growable.contents.view_data, array);
  }
  deallocate_attached(array, growable.checkpoint.attached_block);
  // It may have entries that the dictionary no longer has. The next append rebuilds it.
  destroy_dictionary_keys(growable);
}

void finish_array(ArrowArray* array, GrowableArray& growable) {
  destroy_dictionary_keys(growable);
  TAMIS_ROLLED
  for (size_t i = 0; i < 3; ++i) {
    const uint64_t bit_count = growable.contents.sizes[i];
    if (bit_count == kNoBuffer) continue;
    uint8_t* last_byte = growable.buffers[i] + bit_count / 8;
    *last_byte &= static_cast<uint8_t>((1U << bit_count % 8) - 1);
    std::memset(last_byte + 1, 0, ~(bit_count / 8) % kAlignment);
  }
  if (growable.has_validity && array->null_count == 0) array->buffers[0] = nullptr;
}

}  // namespace

tamis_status create_growable_array(const tamis_allocator& allocator, ArrayShape shape,
                                   bool has_validity, ArrowArray* out, tamis_error* error) {
  auto* growable = reinterpret_cast<GrowableArray*>(
      allocate(allocator, sizeof(GrowableArray), "out.array", error));
  if (growable == nullptr) return TAMIS_NO_MEMORY;
  if (const tamis_status status = create_array(allocator, shape, out, error)) {
    deallocate(growable);
    return status;
  }
  *growable = {};
  growable->contents.sizes.fill(kNoBuffer);
  growable->has_validity = has_validity;
  growable->release = out->release;
  attach_memory(out, growable);
  out->release = release_growable_array;
  return TAMIS_OK;
}

tamis_status grow_buffers(const tamis_allocator& allocator, const BatchProgress& progress,
                          const BufferSizes& sizes, ArrowArray* array, tamis_error* error) {
  GrowableArray& growable = get_growable(*array);
  TAMIS_ROLLED
  for (size_t i = 0; i < 3; ++i) {
    if (sizes[i] == kNoBuffer) continue;
    uint64_t& used_size = growable.contents.sizes[i];
    if (const uint64_t size = sizes[i] / 8 + 1; size > growable.capacities[i]) {
      const uint64_t capacity = align_size(size + estimate_spare_size(progress, size));
      uint8_t* buffer = allocate(allocator, capacity, "out.array", error);
      if (buffer == nullptr) return TAMIS_NO_MEMORY;
      if (used_size != kNoBuffer) std::memcpy(buffer, growable.buffers[i], used_size / 8 + 1);
      deallocate(growable.buffers[i]);
      array->buffers[i] = growable.buffers[i] = buffer;
      growable.capacities[i] = capacity;
    }
    used_size = sizes[i];
  }
  return TAMIS_OK;
}

void save_checkpoint(ArrowArray* array) { visit_tree<save_array>(array); }
void restore_checkpoint(ArrowArray* array) { visit_tree<restore_array>(array); }
void finish_growable_array(ArrowArray* array) { visit_tree<finish_array>(array); }

}  // namespace tamis::arrow
