// The only allocation functions in tamis.
//
// Callers deallocate explicitly: unless exceptions are disabled, a destructor would make the
// library depend on the C++ runtime.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>

#include "kernels/base/api.h"
#include "kernels/base/error.h"

namespace tamis {

// The buffer alignment that the Arrow format recommends.
inline constexpr uint64_t kAlignment = 64;

constexpr uint64_t align_size(uint64_t size) { return (size + kAlignment - 1) & -kAlignment; }

// Stored immediately before the memory that `allocate` returns.
struct AllocationHeader {
  void (*deallocate)(void* context, void* block, size_t size);
  void* context;
  void* block;
  size_t size;
};

// What `allocate` requests from the allocator for `size` bytes.
constexpr uint64_t get_block_size(uint64_t size) {
  return sizeof(AllocationHeader) + kAlignment - 1 + size;
}

// The first aligned address of `block` that has room for a header before it.
inline uint8_t* align_block(void* block) {
  uint8_t* memory = static_cast<uint8_t*>(block) + sizeof(AllocationHeader);
  return memory + -reinterpret_cast<uintptr_t>(memory) % kAlignment;
}

// Returns aligned memory that records its allocator. On failure, returns null and names `purpose`
// in `error`.
TAMIS_INLINE uint8_t* allocate_inline(const tamis_allocator& allocator, uint64_t size,
                                      const char* purpose, tamis_error* error) {
  // Aligned here, since aligned_alloc misses glibc's fast path.
  const size_t block_size = get_block_size(size);
  void* block = allocator.allocate == nullptr ? std::malloc(block_size)
                                              : allocator.allocate(allocator.context, block_size);
  if (block == nullptr) {
    fail(error, TAMIS_NO_MEMORY, "cannot allocate %zu bytes for %s", block_size, purpose);
    return nullptr;
  }
  uint8_t* memory = align_block(block);
  reinterpret_cast<AllocationHeader*>(memory)[-1] = {allocator.deallocate, allocator.context, block,
                                                     block_size};
  return memory;
}

// `memory` may be null.
TAMIS_INLINE void deallocate_inline(void* memory) {
  if (memory == nullptr) return;
  const AllocationHeader header = static_cast<AllocationHeader*>(memory)[-1];
  if (header.deallocate == nullptr) {
    std::free(header.block);
  } else {
    header.deallocate(header.context, header.block, header.size);
  }
}

// The same out of line, to limit the compile time. Only the output of a short call gains from the
// inline forms.
[[gnu::noinline]] inline uint8_t* allocate(const tamis_allocator& allocator, uint64_t size,
                                           const char* purpose, tamis_error* error) {
  return allocate_inline(allocator, size, purpose, error);
}

[[gnu::noinline]] inline void deallocate(void* memory) { deallocate_inline(memory); }

// Like `allocate`, but the result starts with the first `used_size` bytes of `memory`, which may be
// null, and replaces it. After a failure, `memory` is unchanged.
inline uint8_t* reallocate(const tamis_allocator& allocator, uint8_t* memory, uint64_t used_size,
                           uint64_t size, const char* purpose, tamis_error* error) {
  if (memory != nullptr && allocator.allocate == nullptr) {
    // realloc remaps the pages of a large block, which saves their copy and their page faults.
    void* old_block = reinterpret_cast<AllocationHeader*>(memory)[-1].block;
    const ptrdiff_t old_offset = memory - static_cast<uint8_t*>(old_block);
    if (auto* block = static_cast<uint8_t*>(std::realloc(old_block, get_block_size(size)))) {
      memory = align_block(block);
      if (memory != block + old_offset) std::memmove(memory, block + old_offset, used_size);
      reinterpret_cast<AllocationHeader*>(memory)[-1] = {nullptr, nullptr, block,
                                                         get_block_size(size)};
      return memory;
    }
  }
  uint8_t* copy = allocate(allocator, size, purpose, error);
  if (copy == nullptr || memory == nullptr) return copy;
  std::memcpy(copy, memory, used_size);
  deallocate(memory);
  return copy;
}

// The bytes that `memory`, which may be null, holds from its allocator.
inline uint64_t get_allocated_size(const void* memory) {
  return memory == nullptr ? 0 : static_cast<const AllocationHeader*>(memory)[-1].size;
}

// Takes `count` uninitialized elements from a larger allocation.
template <class T>
std::span<T> carve_span(uint8_t*& cursor, uint64_t count) {
  cursor += count * sizeof(T);
  return {reinterpret_cast<T*>(cursor) - count, count};
}

}  // namespace tamis
