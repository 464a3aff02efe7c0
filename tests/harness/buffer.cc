#include "tests/harness/buffer.h"

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>

#include "tests/harness/assertions.h"
#include "tests/harness/operating_system.h"

namespace tamis::harness {
namespace {

constexpr uint64_t kCanaryBytes = 256;  // The widest vector.
constexpr auto kCanary = [] {
  std::array<uint8_t, kCanaryBytes> bytes{};
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<uint8_t>(0xA5 + 29 * i);
  return bytes;
}();

uint64_t round_up_to_pages(uint64_t size) {
  return (size + get_page_size() - 1) / get_page_size() * get_page_size();
}

// Returns the free list for mappings of `size` bytes, a power of two.
std::vector<std::unique_ptr<GuardedPages>>& get_pool(uint64_t size) {
  static std::array<std::vector<std::unique_ptr<GuardedPages>>, 64> pools;
  return pools[std::bit_width(size - 1)];
}

uint64_t get_pool_size(uint64_t size) { return std::bit_ceil(size + 4 * kCanaryBytes); }

}  // namespace

GuardedPages::GuardedPages(uint64_t min_size)
    : size_(round_up_to_pages(std::max<uint64_t>(min_size, 1))), begin_(map_guarded_pages(size_)) {}

GuardedPages::~GuardedPages() { unmap_guarded_pages(begin_, size_); }

uint8_t* GuardedPages::protect_range(const uint8_t* first, const uint8_t* last) const {
  uint8_t* first_page = begin_ + round_up_to_pages(first - begin_);
  uint8_t* last_page = end() - round_up_to_pages(end() - last);
  if (first_page < last_page && !set_page_access(first_page, last_page - first_page, false)) {
    throw_failure("set_page_access failed");
  }
  return last_page;
}

Buffer::Buffer(InputSource& source, uint64_t size) : size_(size) {
  const uint64_t placement = source.generate_index(256);
  const bool at_end = placement < 128;
  const bool at_start = !at_end && placement < 192;
  if (size == 0 && !at_end) return;

  auto& pool = get_pool(get_pool_size(size));
  if (pool.empty()) pool.push_back(std::make_unique<GuardedPages>(get_pool_size(size)));
  pages_ = pool.back().release();
  pool.pop_back();
  data_ = pages_->begin();
  if (!at_start) data_ = at_end ? pages_->end() - size : data_ + kCanaryBytes + placement % 64;

  Random(placement + (size << 8)).fill(data_, size);
  std::memcpy(data_ - get_leading_canary_size(), kCanary.data(), get_leading_canary_size());
  std::memcpy(data_ + size_, kCanary.data(), get_trailing_canary_size());
  poison_canaries(true);
}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  std::swap(pages_, other.pages_);
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  return *this;
}

Buffer::~Buffer() {
  if (pages_ == nullptr) return;
  poison_canaries(false);
  get_pool(get_pool_size(size_)).emplace_back(pages_);
}

uint64_t Buffer::get_leading_canary_size() const {
  return data_ == pages_->begin() ? 0 : kCanaryBytes;
}

uint64_t Buffer::get_trailing_canary_size() const {
  return data_ + size_ == pages_->end() ? 0 : kCanaryBytes;
}

// AddressSanitizer then reports even an out-of-bounds read that stays within the page.
void Buffer::poison_canaries(bool poisoned) const {
  ASAN_UNPOISON_MEMORY_REGION(data_ - get_leading_canary_size(),
                              get_leading_canary_size() + size_ + get_trailing_canary_size());
  if (!poisoned) return;
  ASAN_POISON_MEMORY_REGION(data_ - get_leading_canary_size(), get_leading_canary_size());
  ASAN_POISON_MEMORY_REGION(data_ + size_, get_trailing_canary_size());
}

void Buffer::expect_canaries() const {
  if (pages_ == nullptr) return;
  poison_canaries(false);
  if (std::memcmp(data_ - get_leading_canary_size(), kCanary.data(), get_leading_canary_size()) !=
      0) {
    throw_failure("a byte before a buffer was written");
  }
  if (std::memcmp(data_ + size_, kCanary.data(), get_trailing_canary_size()) != 0) {
    throw_failure("a byte after a buffer was written");
  }
  poison_canaries(true);
}

Output::Output(const Buffer& buffer)
    : buffer_(buffer),
      initial_(buffer.data(), buffer.data() + buffer.size()),
      expected_(initial_) {}

void Output::ignore_range(uint64_t begin, uint64_t end) {
  std::copy(expected_.begin() + begin, expected_.begin() + end, buffer_.data() + begin);
}

void Output::expect_contents(const char* name) {
  expect_bytes(name, buffer_.data(), expected_.data(), expected_.size());
  buffer_.expect_canaries();
  std::copy(initial_.begin(), initial_.end(), buffer_.data());
}

}  // namespace tamis::harness
