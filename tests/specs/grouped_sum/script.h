// A sequence of calls on sums. Each is applied to the reference at once, and recorded with its
// expected result; run() then replays the whole sequence on every variant.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "reference/grouped_sum.h"
#include "tests/harness/spec.h"
#include "tests/specs/common/groups.h"

namespace tamis::specs {

struct SumType {
  tamis_type type;
  uint32_t flags;
};

// Any type, with any flags that it accepts.
SumType generate_sum_type(InputSource& source);

class SumScript {
 public:
  // Sums with the same groups, such as those of one thread of a query.
  struct Table {
    std::vector<SumType> types;
    std::vector<reference::Sum> expected;
    std::vector<tamis_sum> sums;
    std::vector<const Buffer*> memory;

    uint64_t get_group_count() const { return expected[0].groups.size(); }
  };

  // `source` decides what the arguments leave unspecified, such as the placement of buffers.
  explicit SumScript(InputSource& source) : source_(source) {}

  Table& start(const std::vector<SumType>& types, uint64_t group_count);
  void grow(Table& table, uint64_t group_count);
  void update(Table& table, std::vector<Values> columns, uint64_t length, Groups groups);
  // The same, with generated columns.
  void update(Table& table, uint64_t length, Groups groups);
  // By tamis_sum_merge, or by tamis_sum_import of some of the partial totals.
  void merge(Table& into, const Table& from);
  void import(Table& into, const Table& from);
  // Checks tamis_sum_finish and tamis_sum_export.
  void finish(const Table& table);
  // Checks tamis_grouped_sum, which needs no table.
  void sum_in_one_call(SumType type, uint64_t group_count, Values values, Groups groups);

  void run();

 private:
  using Call = std::function<tamis_status(tamis_error*)>;
  using Write = std::function<tamis_status(const tamis_sum_output*, tamis_error*)>;

  // Keeps `value` alive for the recorded calls.
  template <class T>
  T& retain(T value) {
    retained_.push_back(std::make_shared<T>(std::move(value)));
    return *static_cast<T*>(retained_.back().get());
  }

  void record(const char* function, ExpectedStatus expected_status, const Call& call);
  void record_output(const char* function, const reference::Sum& sum, uint32_t flags,
                     bool is_partial, ExpectedStatus update_status, const Write& write);
  const Buffer& generate_memory(SumType type, uint64_t group_count);
  const Values& generate_mapping(uint64_t length, uint64_t group_count);

  InputSource& source_;
  std::vector<std::shared_ptr<void>> retained_;
  std::vector<std::function<void()>> steps_;
  std::vector<const Buffer*> memories_;
  std::vector<NamedValue> arguments_;  // For failure reports.
};

}  // namespace tamis::specs
