// The sums of tamis.h. Each group keeps all of its values, and totals them only when asked.
#pragma once

#include <cstdint>
#include <vector>

#include "reference/additions.h"
#include "reference/exact.h"
#include "reference/views.h"

namespace tamis::reference {

struct Column {
  const uint8_t* data;
  uint64_t width;
  Bits validity;
};

struct Group {
  std::vector<Int128> integers;
  std::vector<Int256> wide_integers;
  std::vector<double> floats;
  double ordered_total = -0.0;  // The floats, added in the promised order.

  uint64_t count() const { return integers.size() + wide_integers.size() + floats.size(); }
  void merge(const Group& other);
};

struct Sum {
  enum Kind { kSigned, kUnsigned, kDecimal, kDecimal256, kFloat };

  Kind kind;
  bool wraps;
  bool widens;
  bool is_exact;
  std::vector<Group> groups;

  void add(const Column& column, const Addition& addition);

  // What tamis_sum_finish gives for a group. `out` has get_total_width() bytes.
  bool overflows(const Group& group) const;
  uint64_t get_total_width() const;
  void write_total(const Group& group, uint8_t* out) const;

  // What tamis_sum_export gives.
  uint64_t get_partial_width() const;
  void write_partial(const Group& group, uint8_t* out) const;
};

}  // namespace tamis::reference
