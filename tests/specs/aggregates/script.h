// A sequence of calls on two tamis_aggregates of the same parameters. Each function applies a step
// to the reference, and `run` then checks all steps on every variant.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "tests/harness/spec.h"
#include "tests/specs/aggregates/columns.h"
#include "tests/specs/common/groups.h"

namespace tamis::specs {

extern const Spec& kAggregatesSpec;

class AggregatesScript {
 public:
  AggregatesScript(InputSource& source, std::vector<tamis_value_type> types,
                   std::vector<tamis_aggregate> list);

  // The steps apply to the current object, and merge or import the other one into it.
  void swap_objects() { current_ = 1 - current_; }
  uint64_t get_group_count() const { return models_[current_].groups.size(); }
  uint64_t get_other_group_count() const { return models_[1 - current_].groups.size(); }

  void grow(uint64_t group_count);
  void update(std::vector<std::unique_ptr<AggregateColumn>> columns, uint64_t length, Groups groups,
              Mask mask);
  void remove_first(uint64_t group_count);
  void finish(uint64_t first_group, uint64_t group_count);

  // A mapping without data is the identity.
  enum Transfer { kMerge, kExport, kDetach };
  void transfer(Transfer transfer, Values mapping);

  void run() const;

 private:
  class Run;

  std::vector<tamis_value_type> types_;
  std::vector<tamis_aggregate> list_;
  reference::Aggregates models_[2];
  size_t current_ = 0;
  std::vector<std::function<void(Run&)>> steps_;
  uint64_t run_seed_;
};

}  // namespace tamis::specs
