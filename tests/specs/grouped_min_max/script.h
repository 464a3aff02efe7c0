// A sequence of calls on tables of one type. Each is applied to the reference at once, and recorded
// with its expected result; run() then replays the whole sequence on every variant.
#pragma once

#include <deque>
#include <functional>

#include "tests/harness/spec.h"
#include "tests/specs/grouped_min_max/table.h"

namespace tamis::specs {

class MinMaxScript {
 public:
  // `source` decides what the arguments leave unspecified, such as layouts and mappings.
  MinMaxScript(InputSource& source, const OrderedType& type) : source_(source), type_(type) {}

  const OrderedType& get_type() const { return type_; }
  uint64_t get_group_count(uint64_t table) const { return expected_[table].size(); }

  // Returns the table's index.
  uint64_t create_table(uint64_t group_count);
  void resize(uint64_t table, uint64_t first_group, uint64_t end_group);
  void update(uint64_t table, OrderedValues values, Groups groups);
  void merge(uint64_t table, uint64_t source_table);
  // Checks the results, the memory in use, and that every variant stores the same records.
  void finish(uint64_t table);

  void run();

 private:
  using Call = std::function<tamis_status(tamis_error*)>;

  // Strings first get a call whose allocations fail.
  void record_change(uint64_t table, ExpectedStatus expected_status, const Call& call);

  InputSource& source_;
  OrderedType type_;
  std::vector<std::vector<reference::MinMax>> expected_;
  std::deque<OrderedValues> values_;
  std::deque<OrderedColumn> columns_;
  std::deque<Groups> groups_;
  std::deque<Values> mappings_;
  std::deque<MinMaxTable> tables_;
  std::vector<std::function<void()>> steps_;
};

}  // namespace tamis::specs
