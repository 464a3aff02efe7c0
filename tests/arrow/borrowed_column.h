// Columns of any layout over a test's own buffers, and a filter's output for direct inspection.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <vector>

#include "kernels/tamis.h"

namespace tamis::arrow_test {

struct BorrowedColumn {
  BorrowedColumn(const char* format, int64_t length, std::vector<const void*> own_buffers,
                 const std::vector<tamis_column>& children = {})
      : buffers(std::move(own_buffers)) {
    for (const tamis_column& child : children) {
      child_schemas.push_back(child.schema);
      child_arrays.push_back(child.array);
    }
    schema.format = format;
    schema.n_children = array.n_children = static_cast<int64_t>(children.size());
    schema.children = child_schemas.data();
    schema.release = [](ArrowSchema*) {};
    array.length = length;
    array.n_buffers = static_cast<int64_t>(buffers.size());
    array.buffers = buffers.data();
    array.children = child_arrays.data();
    array.release = [](ArrowArray* self) { ++*static_cast<int*>(self->private_data); };
    array.private_data = &releases;
  }

  BorrowedColumn(const BorrowedColumn&) = delete;
  BorrowedColumn& operator=(const BorrowedColumn&) = delete;

  void set_dictionary(tamis_column dictionary) {
    schema.dictionary = dictionary.schema;
    array.dictionary = dictionary.array;
  }

  operator tamis_column() { return {&schema, &array}; }

  std::vector<const void*> buffers;
  std::vector<ArrowSchema*> child_schemas;
  std::vector<ArrowArray*> child_arrays;
  ArrowSchema schema{};
  ArrowArray array{};
  int releases = 0;
};

// Throws if the filter fails, as it does if it needs more than `memory_limit` bytes in total.
struct FilterOutput {
  FilterOutput(tamis_column values, tamis_column mask, uint32_t flags = 0,
               size_t memory_limit = SIZE_MAX)
      : available_bytes(memory_limit) {
    const auto allocate = [](void* context, size_t size) -> void* {
      size_t& available = *static_cast<size_t*>(context);
      if (size > available) return nullptr;
      available -= size;
      return std::malloc(size);
    };
    const auto deallocate = [](void*, void* block, size_t) { std::free(block); };
    const tamis_options options = {
        sizeof options, flags, {allocate, deallocate, &available_bytes}, {}};
    tamis_error error;
    if (tamis_arrow_filter(values, mask, &options, *this, &error) != TAMIS_OK) {
      throw std::runtime_error(error.message);
    }
  }

  FilterOutput(const FilterOutput&) = delete;
  FilterOutput& operator=(const FilterOutput&) = delete;

  ~FilterOutput() {
    array.release(&array);
    schema.release(&schema);
  }

  operator tamis_column() { return {&schema, &array}; }

  std::vector<int64_t> get_view_data_sizes() const {
    const auto* sizes = static_cast<const int64_t*>(array.buffers[array.n_buffers - 1]);
    return {sizes, sizes + array.n_buffers - 3};
  }

  size_t available_bytes;
  ArrowSchema schema{};
  ArrowArray array{};
};

}  // namespace tamis::arrow_test
