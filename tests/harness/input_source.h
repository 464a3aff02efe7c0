// The source of the decisions that make up a test case: a seed, or a fuzzer's bytes.
//
// A source yields the same test case with every compiler, provided that no expression makes two
// calls on it in an unspecified order, as the arguments of one function call do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>

namespace tamis::harness {

// SplitMix64, for bulk data.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t generate_word() {
    uint64_t word = state_ += 0x9E3779B97F4A7C15;
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9;
    word = (word ^ word >> 27) * 0x94D049BB133111EB;
    return word ^ word >> 31;
  }

  // Returns an integer in [0, count).
  uint64_t generate_index(uint64_t count) {
    return static_cast<uint64_t>(static_cast<unsigned __int128>(generate_word()) * count >> 64);
  }

  void fill(uint8_t* data, uint64_t size);

 private:
  uint64_t state_;
};

// After a fuzzer's last byte every decision is 0, so 0 must select the simplest case.
class InputSource {
 public:
  explicit InputSource(uint64_t seed) : random_(seed) {}
  explicit InputSource(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  // Returns an integer in [0, count), or 0 if `count` is 0.
  uint64_t generate_index(uint64_t count);

  // Returns an integer in [min, max].
  uint64_t generate_between(uint64_t min, uint64_t max) {
    return min + generate_index(max - min + 1);
  }

  // Returns true with probability 1 / `count`.
  bool generate_one_in(uint64_t count) { return generate_index(count) == count - 1; }

  uint64_t generate_word() { return random_ ? random_->generate_word() : consume_bytes(8); }

  // Returns a log-uniform integer in [0, max], which is often near a multiple of a power of two.
  uint64_t generate_size(uint64_t max);

  template <class T>
  T pick_value(std::initializer_list<T> values) {
    return values.begin()[generate_index(values.size())];
  }

  // Returns a generator for data of any length, which costs a fuzzer only three bytes.
  Random make_random() { return Random(random_ ? random_->generate_word() : consume_bytes(3)); }

 private:
  uint64_t consume_bytes(size_t byte_count);

  std::optional<Random> random_;
  std::span<const uint8_t> bytes_;
};

}  // namespace tamis::harness
