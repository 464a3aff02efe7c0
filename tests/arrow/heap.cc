#include "tests/arrow/heap.h"

#include <cstddef>
#include <cstring>

namespace tamis::arrow_test {
namespace {

HeapWatch* watch = nullptr;

}  // namespace

HeapWatch::HeapWatch(int failing) : failing(failing) { watch = this; }
HeapWatch::~HeapWatch() { watch = nullptr; }

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names.
extern "C" {

void* __real_malloc(size_t size);
void __real_free(void* block);

void* __wrap_malloc(size_t size) {
  if (watch == nullptr) return __real_malloc(size);
  if (watch->requests++ == watch->failing) return nullptr;
  ++watch->live_blocks;
  // Fresh memory is often zero, which would hide a byte that was never written.
  return std::memset(__real_malloc(size), 0xA5, size);
}

void __wrap_free(void* block) {
  if (watch != nullptr && block != nullptr) --watch->live_blocks;
  __real_free(block);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace tamis::arrow_test
