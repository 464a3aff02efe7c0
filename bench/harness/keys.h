// Workloads of keys. `first` of each batch is a struct of the key columns.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "bench/harness/inputs.h"

namespace bench {

enum class KeyKind : uint8_t {
  kInt32,        // From 1 to the cardinality.
  kSparseInt64,  // All 64 bits.
  kString,       // "id" and a number, which is padded with zeros to `length`.
  kView,
  kText  // Random letters, from 3 to `length` of them.
};

struct KeyColumnShape {
  KeyKind kind;
  uint64_t cardinality;
  uint64_t length = 0;
  bool has_dictionary = false;
};

// The columns are independent. With as many values as rows, each value occurs once.
struct KeyShape {
  std::vector<KeyColumnShape> columns;
  uint64_t row_count;
  Distribution distribution = kUniform;
  double null_share = 0;
};

void generate_keys(Workload& workload, const KeyShape& shape);

// Depends on which rows have equal ids, but not on the ids, which each library assigns in its own
// order: the sum over the rows of (row + 1) * (the first row with its id), modulo 2^64.
uint64_t compute_grouping_digest(std::span<const uint32_t> ids);

// Calls group_batches(ids), which appends the id of each row unless `ids` is null.
template <class GroupBatches>
Runner make_grouping_runner(GroupBatches group_batches) {
  return [group_batches = std::move(group_batches)](Mode mode) {
    std::vector<uint32_t> ids;
    group_batches(mode == Mode::kCheck ? &ids : nullptr);
    return compute_grouping_digest(ids);
  };
}

}  // namespace bench
