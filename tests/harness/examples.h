// For tests with a literal input and expected result.
#pragma once

#include <cstring>
#include <functional>
#include <initializer_list>

#include "tests/harness/inputs.h"
#include "tests/harness/platform.h"
#include "tests/harness/spec.h"

namespace tamis::harness {

inline constexpr uint64_t k2To32 = uint64_t{1} << 32;

// An array that ends at a guard page.
template <class T>
class GuardedArray {
 public:
  explicit GuardedArray(uint64_t count) : pages_(count * sizeof(T)), count_(count) {}
  GuardedArray(std::initializer_list<T> items) : GuardedArray(items.size()) {
    std::memcpy(data(), items.begin(), size());
  }

  T* data() const { return reinterpret_cast<T*>(pages_.end()) - count_; }
  uint64_t size() const { return count_ * sizeof(T); }
  T& operator[](uint64_t i) const { return data()[i]; }

  void expect(std::initializer_list<T> items) const {
    expect_equal("the length", count_, items.size());
    expect_bytes("the output", data(), items.begin(), size());
  }

 private:
  GuardedPages pages_;
  uint64_t count_;
};

using GuardedBytes = GuardedArray<uint8_t>;

template <class Check>
void for_each_variant(const Spec& spec, Check check) {
  for_each_variant(spec, "an example", {}, check);
}

inline void expect_ok(tamis_status status) { expect_equal("the status", status, TAMIS_OK); }

// Makes `memory` unreadable, then unprotects and counts each page that `call` accesses.
uint64_t count_touched_pages(const GuardedBytes& memory, const std::function<void()>& call);

}  // namespace tamis::harness
