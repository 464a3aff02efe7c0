// In a table that is sorted by its key, lists hold consecutive rows. They are then added as runs,
// which have the same order of operations and read values and validity a vector at a time.
#pragma once

#include <cstdint>

#include "kernels/grouping/input.h"

namespace tamis::grouping {

class ConsecutiveLists {
 public:
  // Reads lists from `first` on, while each continues the rows of the last, and returns their
  // number. That is 0 if there is none, or if they are too short for runs to be faster.
  uint64_t read_lists(const Input& input, uint64_t first);

  // The same lists as runs, which are all valid.
  [[nodiscard]] const tamis_groups& get_runs() const { return runs_; }

 private:
  static constexpr uint64_t kMaxCount = 64;

  tamis_groups runs_;
  uint64_t offsets_[kMaxCount + 1];
};

}  // namespace tamis::grouping
