// The aggregates of tamis.h. Each group keeps all of its values, and computes a result when asked.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reference/additions.h"

namespace tamis::reference {

struct Aggregates {
  // A value's little-endian bytes, or null. A boolean is one byte.
  using Value = std::optional<std::string>;

  struct Type {
    enum Kind { kSigned, kUnsigned, kDecimal, kFloat, kBoolean, kInterval, kNull, kBytes };

    Kind kind;
    uint64_t width;
    int32_t scale = 0;
  };

  struct Aggregate {
    enum Function { kSum, kMean, kMin, kMax, kCount, kCountRows };

    Function function;
    uint64_t column;
    bool wraps;
    bool is_exact;
    bool widens;
    bool skips_nan;
  };

  struct Values {
    std::vector<std::string> values;
    // Floats, added in the promised order: all of them; those below 2^959; the others, over 2^65.
    double totals[3] = {-0.0, -0.0, -0.0};
  };

  struct Group {
    std::vector<Values> columns;
    uint64_t row_count = 0;

    void merge(const Group& other);
  };

  struct Result {
    Value value;
    bool overflows = false;
  };

  void grow(uint64_t group_count);
  void add(const std::vector<std::vector<Value>>& columns, const Addition& addition);

  // The mean of anything but floats may differ from that of tamis in its last bits.
  Result compute_result(const Aggregate& aggregate, const Group& group) const;

  std::vector<Type> types;
  std::vector<Aggregate> list;
  std::vector<Group> groups;
};

}  // namespace tamis::reference
