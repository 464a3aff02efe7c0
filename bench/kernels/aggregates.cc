// Several aggregates of one column, on grouped batches. Each operation creates the state, adds
// every batch and allocates the results inside the timer.

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <numeric>

#include "bench/harness/inputs.h"

namespace bench {
namespace {

using AggregateList = std::vector<tamis_aggregate>;

// The names are also those of rust/task/aggregates.rs.
constexpr const char* kFourAggregates = "aggregate sum, count, min, max";
constexpr const char* kMean = "aggregate mean";
constexpr const char* kCount = "aggregate count";
// After each batch, emits the groups before that of its last row, as for sorted keys.
constexpr const char* kEmit = "aggregate sum, count, min, max and emit";
// Hands each batch's partial state to a second object.
constexpr const char* kTwoPhases = "aggregate sum, count, min, max in two phases";

AggregateList get_list(std::string_view operation) {
  if (operation == kMean) return {{TAMIS_AGGREGATE_MEAN, 0, 0}};
  if (operation == kCount) return {{TAMIS_AGGREGATE_COUNT, 0, 0}};
  return {{TAMIS_AGGREGATE_SUM, 0, 0},
          {TAMIS_AGGREGATE_COUNT, 0, 0},
          {TAMIS_AGGREGATE_MIN, 0, 0},
          {TAMIS_AGGREGATE_MAX, 0, 0}};
}

// The digest of several columns, in the form that Rust tasks give.
template <class Results>
auto defer_digest(const Workload& workload, Results results) {
  return [&workload, results = std::move(results)] {
    uint64_t digest = 0;
    for (const auto& result : results)
      digest = combine_digests(digest, workload.compute_digest(result));
    return digest;
  };
}

class RawAggregates {
 public:
  RawAggregates(const Column& values, const AggregateList& list) : result_count_(list.size()) {
    type_ = values.format[0] == 'l' ? TAMIS_INT64 : TAMIS_DECIMAL128;
    if (values.format[0] == 'g') type_ = TAMIS_FLOAT64;
    check_status(aggregates_.create(std::array{tamis_value_type{type_, 0, 2, 0}}, list));
  }

  tamis_aggregates* get() const { return aggregates_.get(); }

  void update(const Batch& batch, uint64_t group_count) const {
    tamis_array column{};
    column.type = type_;
    column.length = batch.first.length;
    column.data = batch.first.values;
    column.validity = batch.first.get_validity();
    const tamis_groups groups = tamis_by_ids(TAMIS_UINT64, batch.second.values);
    check_status(tamis_aggregates_grow(get(), group_count, nullptr));
    check_status(tamis_aggregates_update(get(), &column, column.length, &groups, nullptr, nullptr));
  }

  void emit_results(uint64_t group_count, std::vector<OwnedColumn>& results) const {
    for (uint64_t i = 0; i < result_count_; ++i) {
      const tamis_type type = tamis_aggregates_get_result_type(get(), i).type;
      const char* format = type == TAMIS_INT64 ? kInt64 : kDecimal128;
      const uint64_t size = group_count * (type == TAMIS_DECIMAL128 ? 16 : 8);
      OwnedColumn& out = results.emplace_back(type == TAMIS_FLOAT64 ? kFloat64 : format,
                                              group_count, size + group_count / 8 + 1);
      out.validity = &out.memory[size];
      const tamis_result_buffers buffers{
          out.memory.get(), group_count, {&out.memory[size], 0}, nullptr, 0};
      check_status(tamis_aggregates_finish(get(), i, 0, group_count, &buffers, nullptr));
    }
    check_status(tamis_aggregates_remove_first(get(), group_count, nullptr));
  }

 private:
  tamis::spans::Aggregates aggregates_;
  tamis_type type_;
  uint64_t result_count_;
};

uint64_t get_last_id(const Batch& batch) {
  return batch.second.get_values<uint64_t>()[batch.second.length - 1];
}

void add_in_two_phases(const Workload& workload, const AggregateList& list,
                       const RawAggregates& totals) {
  const uint64_t group_count = workload.group_count;
  const RawAggregates partial(workload.batches[0].first, list);
  const tamis_record_format format = tamis_aggregates_get_record_format(partial.get());
  std::vector<uint64_t> mapping(group_count);
  std::ranges::iota(mapping, 0);
  check_status(tamis_aggregates_grow(totals.get(), group_count, nullptr));
  for (const Batch& batch : workload.batches) {
    partial.update(batch, group_count);
    void* records = tamis_aggregates_detach_records(partial.get());
    const tamis_partial_state state{format, records, group_count, nullptr};
    check_status(
        tamis_aggregates_import(totals.get(), &state, {TAMIS_UINT64, mapping.data(), {}}, nullptr));
    tamis_aggregates_free_records(records);
  }
}

Runner prepare_raw(Workload& workload, std::string_view operation) {
  return make_single_runner(workload, [&workload, operation, list = get_list(operation)] {
    const RawAggregates aggregates(workload.batches[0].first, list);
    std::vector<OwnedColumn> results;
    if (operation == kTwoPhases) {
      add_in_two_phases(workload, list, aggregates);
    } else if (operation == kEmit) {
      for (const Batch& batch : workload.batches) {
        aggregates.update(batch, get_last_id(batch) + 1);
        aggregates.emit_results(get_last_id(batch), results);
      }
    } else {
      for (const Batch& batch : workload.batches) aggregates.update(batch, workload.group_count);
    }
    aggregates.emit_results(tamis_aggregates_get_group_count(aggregates.get()), results);
    return defer_digest(workload, std::move(results));
  });
}

Runner prepare_arrow(Workload& workload, std::string_view operation) {
  std::vector<std::pair<tamis_column, tamis_column>> batches;
  for (const Batch& batch : workload.batches) {
    Column parent{"+s", batch.first.length};
    parent.child = &batch.first;
    parent.field_count = 1;
    batches.emplace_back(workload.export_column(parent), workload.export_column(batch.second));
  }
  return make_single_runner(workload, [&workload, batches, list = get_list(operation)] {
    tamis_arrow_aggregates* aggregates = nullptr;
    check_status(tamis_arrow_aggregates_create(batches[0].first.schema, list.data(), list.size(),
                                               nullptr, &aggregates, nullptr));
    for (const auto& [batch, ids] : batches) {
      check_status(
          tamis_arrow_aggregates_update(aggregates, batch, ids, workload.group_count, {}, nullptr));
    }
    std::deque<ArrowColumn> results(list.size());
    for (uint64_t i = 0; i < list.size(); ++i) {
      check_status(tamis_arrow_aggregates_finish(aggregates, i, 0, workload.group_count, results[i],
                                                 nullptr));
    }
    tamis_arrow_aggregates_destroy(aggregates);
    return defer_digest(workload, std::move(results));
  });
}

// Ids are 64 bits wide, as DataFusion requires. A group has 4 rows or more, and no rows repeat.
void generate_batches(Workload& workload, const GroupedShape& shape, uint64_t batch_rows) {
  const uint64_t row_count =
      kBatchRows * std::max<uint64_t>(4UL * shape.group_count / kBatchRows, 32);
  generate_stream(workload, shape, {"L", row_count, row_count, batch_rows});
}

// Makes the ids of each batch count from the last group of the previous one.
void renumber_sorted_ids(Workload& workload) {
  uint64_t first_id = 0;
  for (const Batch& batch : workload.batches) {
    const uint64_t last_id = get_last_id(batch);
    const std::span ids(const_cast<uint64_t*>(batch.second.get_values<uint64_t>()),
                        batch.second.length);
    for (uint64_t& id : ids) id -= first_id;
    first_id = last_id;
  }
}

// Makes every total exact, so that a mean does not depend on the order of the additions.
void round_floats(Workload& workload) {
  for (const Batch& batch : workload.batches) {
    const std::span values(const_cast<double*>(batch.first.get_values<double>()),
                           batch.first.length);
    for (double& value : values) value = std::round(64 * value) / 64;
  }
}

std::vector<GroupedShape> make_shapes(std::initializer_list<uint32_t> group_counts) {
  std::vector<GroupedShape> shapes;
  for (const uint32_t count : group_counts) {
    for (const double null_share : {0.0, 0.1}) {
      shapes.insert(shapes.end(), {{kFloat64, count, kUniform, null_share},
                                   {kInt64, count, kUniform, null_share},
                                   {kInt64, count, kUniform, null_share, true}});
    }
    shapes.insert(shapes.end(), {{kInt64, count, kSkewed}, {kFloat64, count, kSorted}});
  }
  return shapes;
}

const Registration kRegistration([](Registry& registry) {
  for (const char* operation : {kFourAggregates, kMean, kCount, kEmit, kTwoPhases}) {
    registry.add_candidate(operation, kC,
                           [=](Workload& workload) { return prepare_raw(workload, operation); });
  }
  registry.add_candidate(kFourAggregates, kArrow, [](Workload& workload) {
    return prepare_arrow(workload, kFourAggregates);
  });
  registry.add_breadth(kFourAggregates, "aggregates", 16 + 1.0 / 8,
                       [](Workload& workload, uint64_t batch_rows, uint64_t batch_count) {
                         const uint64_t row_count = batch_rows * batch_count;
                         const auto group_count = std::min<uint32_t>(batch_rows / 16, 100);
                         generate_stream(workload, {kInt64, group_count, kUniform, 0.1},
                                         {"L", row_count, row_count, batch_rows});
                       });

  const auto add = [&](const char* name, const char* operation,
                       const std::vector<GroupedShape>& shapes, double mean_ratio,
                       const Names& interfaces = {kC}, uint64_t batch_rows = kBatchRows) {
    std::vector<Case> cases;
    cases.reserve(shapes.size());
    for (const GroupedShape& shape : shapes) {
      cases.push_back(
          {shape.get_name() + (shape.is_full_range ? ", full range" : ""), [=](Workload& workload) {
             generate_batches(workload, shape, batch_rows);
             if (operation == kEmit) renumber_sorted_ids(workload);
             if (operation == kMean) round_floats(workload);
           }});
    }
    registry.add_benchmark({kScoreboard,
                            name,
                            operation,
                            "aggregates",
                            kPerRow,
                            cases,
                            {{{"DataFusion"}, kBest, mean_ratio, kNoSlower}},
                            interfaces});
  };
  add("sum, count, min and max in one update", kFourAggregates,
      make_shapes({4, 30, 1000, 50'000, 1'000'000}), 2.5);
  const std::vector<GroupedShape> shapes{
      {kInt64, 4}, {kFloat64, 100, kUniform, 0.1}, {kDecimal128, 1000}, {kInt64, 100'000}};
  add("four aggregates, each interface", kFourAggregates, shapes, 0,
      {kC, kArrow, kRust, kRustArrow});
  add("four aggregates, 64-row batches", kFourAggregates, shapes, 0,
      {kC, kArrow, kRust, kRustArrow}, 64);
  add("four aggregates, emitting sorted groups", kEmit,
      {{kInt64, 1000, kSorted, 0.1}, {kFloat64, 100'000, kSorted, 0.1}}, 0, {kC, kRustArrow});
  add("four aggregates, through partial state", kTwoPhases,
      {{kInt64, 100}, {kFloat64, 4000, kUniform, 0.1}}, 0, {kC, kRustArrow});
  std::vector<GroupedShape> float_shapes = make_shapes({4, 1000, 1'000'000});
  std::erase_if(float_shapes, [](const GroupedShape& shape) { return shape.format != kFloat64; });
  add("grouped mean", kMean, float_shapes, 0);
  add("grouped count", kCount, float_shapes, 0);
});

}  // namespace
}  // namespace bench
