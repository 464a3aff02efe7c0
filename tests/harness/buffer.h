// Memory in which an out-of-bounds read faults and an out-of-bounds write is detected.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "reference/views.h"
#include "tests/harness/input_source.h"

namespace tamis::harness {

// Zeroed pages between two guard pages. A page uses no memory until it is accessed.
class GuardedPages {
 public:
  explicit GuardedPages(uint64_t min_size);
  GuardedPages(const GuardedPages&) = delete;
  GuardedPages& operator=(const GuardedPages&) = delete;
  ~GuardedPages();

  uint8_t* begin() const { return begin_; }
  uint8_t* end() const { return begin_ + size_; }

  // Makes the whole pages within [first, last) inaccessible. Returns the start of the page of
  // `last`.
  uint8_t* protect_range(const uint8_t* first, const uint8_t* last) const;

 private:
  uint64_t size_;
  uint8_t* begin_;
};

// Random bytes that end at a guard page, start at one, or lie at any alignment between canaries.
// An empty buffer may be NULL.
class Buffer {
 public:
  Buffer() = default;
  Buffer(InputSource& source, uint64_t size);
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  uint8_t* data() const { return data_; }
  uint64_t size() const { return size_; }

  void expect_canaries() const;

 private:
  uint64_t get_leading_canary_size() const;
  uint64_t get_trailing_canary_size() const;
  void poison_canaries(bool poisoned) const;

  GuardedPages* pages_ = nullptr;  // Pooled, because system calls are slow under emulation.
  uint8_t* data_ = nullptr;
  uint64_t size_ = 0;
};

// Checks a buffer that a kernel writes to. The reference writes to a copy, and then every byte
// must agree, which also shows that nothing else was written.
class Output {
 public:
  explicit Output(const Buffer& buffer);

  uint8_t* get_expected_data() { return expected_.data(); }

  // Accepts any value in the bytes [begin, end), which the contract leaves unspecified.
  void ignore_range(uint64_t begin, uint64_t end);

  // Compares the buffer with the expected data, then restores it for the next variant.
  void expect_contents(const char* name);

 private:
  const Buffer& buffer_;
  std::vector<uint8_t> initial_;
  std::vector<uint8_t> expected_;
};

}  // namespace tamis::harness
