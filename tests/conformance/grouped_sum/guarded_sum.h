#pragma once

#include <initializer_list>

#include "tests/harness/examples.h"

namespace tamis::harness {

// A tamis_sum whose state ends at an unreadable page.
class GuardedSum {
 public:
  GuardedSum(tamis_type type, uint32_t flags, uint64_t group_count)
      : memory_(tamis_sum_size(type, flags, group_count)) {
    expect_ok(
        tamis_sum_start(&sum_, type, flags, group_count, memory_.data(), memory_.size(), nullptr));
  }

  tamis_sum* get() { return &sum_; }
  const GuardedBytes& memory() const { return memory_; }

  void add(const void* values, tamis_bits validity, uint64_t length, const tamis_groups& groups) {
    const tamis_values column{sum_.type, values, validity};
    expect_ok(tamis_sum_update(&sum_, &column, 1, length, &groups, nullptr));
  }

  // Of a sum that has one group. An empty `total` stands for a null.
  template <class T>
  void expect(std::initializer_list<T> total) const {
    T actual{1};
    uint8_t validity = 0;
    const tamis_sum_output out{&actual, {&validity, 0}, nullptr, 1};
    expect_ok(tamis_sum_finish(&sum_, &out, nullptr));
    expect_equal("the validity", validity, total.size());
    const T expected = total.size() == 0 ? T{} : *total.begin();
    expect_bytes("the total", &actual, &expected, sizeof actual);
  }

  void expect_overflow() const {
    Int128 total[2] = {};
    const tamis_sum_output out{total, {}, nullptr, 1};
    expect_equal("the status", tamis_sum_finish(&sum_, &out, nullptr), TAMIS_OVERFLOW);
  }

 private:
  GuardedBytes memory_;
  tamis_sum sum_{};
};

}  // namespace tamis::harness
