// Grouped sums, on grouped batches. "sum batches" starts a sum, adds every batch and finishes it
// inside the timer. "sum to an array" also allocates there. Each "grouped_sum" operation is one
// call for each batch.

#include <algorithm>
#include <numeric>

#include "bench/harness/inputs.h"

namespace bench {
namespace {

constexpr Distribution kDistributions[] = {kUniform, kSkewed, kSorted};

tamis_values get_values(const Column& column) {
  const tamis_type integer_type = column.format[0] == 'l' ? TAMIS_INT64 : TAMIS_DECIMAL128;
  return {column.format[0] == 'g' ? TAMIS_FLOAT64 : integer_type, column.values,
          column.get_validity()};
}

tamis_groups get_groups(const Column& groups, tamis_group_form form) {
  switch (form) {
    case TAMIS_BY_IDS:
      return tamis_by_ids(groups.format[0] == 'I' ? TAMIS_UINT32 : TAMIS_UINT64, groups.values);
    case TAMIS_BY_LISTS:
      return tamis_by_lists(TAMIS_UINT32, groups.child->values, groups.child->length, TAMIS_INT32,
                            groups.values, groups.length);
    case TAMIS_BY_SPANS:
      return tamis_by_spans(TAMIS_UINT64, groups.get_values<tamis_span>(), groups.length / 2);
    case TAMIS_BY_RUNS:
      return tamis_by_runs(TAMIS_INT32, groups.values, groups.length - 1);
    default:
      return tamis_ungrouped();
  }
}

void update_sum(tamis_sum& sum, const Batch& batch) {
  const tamis_values values = get_values(batch.first);
  const tamis_groups groups = get_groups(batch.second, TAMIS_BY_IDS);
  check_status(tamis_sum_update(&sum, &values, 1, batch.first.length, &groups, nullptr));
}

// The parameters and output buffers of the sums of a workload.
struct SumLayout {
  explicit SumLayout(Workload& workload, uint32_t flags = 0)
      : type(get_values(workload.batches[0].first).type),
        flags(flags),
        group_count(workload.group_count),
        totals{workload.batches[0].first.format, group_count} {
    output = {workload.get_output(Workload::kValues, group_count * totals.get_width()),
              {workload.get_output(Workload::kValidity, group_count / 8), 0},
              nullptr,
              group_count};
    totals.values = output.sums;
    totals.validity = output.validity.data;
  }

  tamis_sum start_sum(void* memory) const {
    tamis_sum sum;
    check_status(tamis_sum_start(&sum, type, flags, group_count, memory, size, nullptr));
    return sum;
  }

  Column finish_sum(const tamis_sum& sum) const {
    check_status(tamis_sum_finish(&sum, &output, nullptr));
    return totals;
  }

  tamis_type type;
  uint32_t flags;
  uint64_t group_count;
  uint64_t size = tamis_sum_size(type, flags, group_count);
  Column totals;
  tamis_sum_output output{};
};

template <uint32_t kFlags>
Runner prepare_batches(Workload& workload) {
  const SumLayout layout(workload, kFlags);
  uint8_t* memory = workload.get_output(Workload::kScratch, layout.size);
  return make_single_runner(workload, [=, &workload] {
    tamis_sum sum = layout.start_sum(memory);
    for (const Batch& batch : workload.batches) update_sum(sum, batch);
    return layout.finish_sum(sum);
  });
}

// Totals of timestamps need 128 bits. Their lower words are checked against a wrapping loop.
Runner prepare_widened_batches(Workload& workload) {
  SumLayout layout(workload, TAMIS_SUM_WIDEN);
  auto* lower_words = static_cast<uint64_t*>(layout.output.sums);
  auto* words = workload.allocate<uint64_t>(2 * layout.group_count);
  layout.output.sums = words;
  uint8_t* memory = workload.get_output(Workload::kScratch, layout.size);
  return make_single_runner(workload, [=, &workload] {
    tamis_sum sum = layout.start_sum(memory);
    for (const Batch& batch : workload.batches) update_sum(sum, batch);
    return [=, totals = layout.finish_sum(sum)] {
      for (uint64_t g = 0; g < totals.length; ++g) lower_words[g] = words[2 * g];
      return totals;
    };
  });
}

Runner prepare_updates(Workload& workload) {
  const SumLayout* layout = workload.store(SumLayout(workload));
  tamis_sum* sum = workload.store(layout->start_sum(workload.allocate(layout->size)));
  const tamis_groups shared_groups = get_groups(workload.batches[0].second, TAMIS_BY_IDS);
  tamis_groups* groups = workload.store(shared_groups);
  return make_runner(workload, [=](const Batch& batch) {
    const tamis_values values{layout->type, batch.first.values, {}};
    groups->indices.data = batch.second.values;
    check_status(tamis_sum_update(sum, &values, 1, batch.first.length, groups, nullptr));
    return [=] { return layout->finish_sum(*sum); };
  });
}

// The first batch fills the source. The second has only the mapping, whose values may be null.
template <bool kImports>
Runner prepare_merge(Workload& workload) {
  const SumLayout layout(workload);
  const uint64_t length = layout.group_count;
  tamis_sum source = layout.start_sum(workload.allocate(layout.size));
  update_sum(source, workload.batches[0]);
  const tamis_sum_output exported{workload.allocate(length * tamis_partial_width(layout.type, 0)),
                                  {workload.allocate(length / 8), 0},
                                  nullptr,
                                  length};
  check_status(tamis_sum_export(&source, &exported, nullptr));
  const tamis_partials partials{exported.sums, {exported.validity.data, 0}, nullptr, length};
  tamis_sum* destination = workload.store(layout.start_sum(workload.allocate(layout.size)));
  const tamis_values mapping{TAMIS_UINT64, workload.batches[1].second.values, {}};
  return make_single_runner(workload, [=] {
    check_status(kImports ? tamis_sum_import(destination, partials, mapping, nullptr)
                          : tamis_sum_merge(destination, &source, mapping, nullptr));
    return layout.finish_sum(*destination);
  });
}

Runner prepare_array(Workload& workload) {
  return make_single_runner(workload, [layout = SumLayout(workload), &workload] {
    const auto memory = std::make_unique_for_overwrite<uint8_t[]>(layout.size);
    tamis_sum sum = layout.start_sum(memory.get());
    for (const Batch& batch : workload.batches) update_sum(sum, batch);
    const uint64_t size = layout.group_count * layout.totals.get_width();
    OwnedColumn out(layout.totals.format, layout.group_count, size + layout.group_count / 8 + 1);
    const tamis_sum_output output{out.memory.get(), {&out.memory[size], 0}, nullptr, out.length};
    check_status(tamis_sum_finish(&sum, &output, nullptr));
    out.validity = output.validity.data;
    return out;
  });
}

Runner prepare_calls(Workload& workload, tamis_group_form form, uint32_t flags) {
  const SumLayout layout(workload, flags);
  uint8_t* scratch = workload.get_output(Workload::kScratch, layout.size);
  return make_runner(workload, [=](const Batch& in) {
    const tamis_groups groups = get_groups(in.second, form);
    check_status(tamis_grouped_sum(get_values(in.first), in.first.length, &groups,
                                   layout.group_count, flags, scratch, layout.size, &layout.output,
                                   nullptr));
    return layout.totals;
  });
}

Runner prepare_spans(Workload& workload) {
  const SumLayout layout(workload);
  if (layout.type != TAMIS_FLOAT64) return nullptr;
  const std::span scratch(workload.get_output(Workload::kScratch, layout.size), layout.size);
  const std::span sums(static_cast<double*>(layout.output.sums), layout.group_count);
  return make_runner(workload, [=](const Batch& in) {
    const std::span values(in.first.get_values<double>(), in.first.length);
    const std::span ids(in.second.get_values<uint32_t>(), in.first.length);
    check_status(tamis::spans::grouped_sum(values, in.first.get_validity(),
                                           tamis::spans::by_ids(ids), 0, scratch, sums,
                                           layout.output.validity));
    return layout.totals;
  });
}

// The operands of the functions on the state of a sum. `source` holds the first batch.
struct SumStates : SumLayout {
  explicit SumStates(Workload& workload)
      : SumLayout(workload),
        destination(start_sum(workload.allocate(size))),
        source(start_sum(workload.allocate(size))),
        scratch(workload.get_output(Workload::kScratch, size)) {
    update_sum(source, workload.batches[0]);
    // A partial total of doubles is a double.
    const tamis_sum_output out{workload.allocate<double>(group_count),
                               {workload.allocate(group_count / 8), 0},
                               nullptr,
                               group_count};
    check_status(tamis_sum_export(&source, &out, nullptr));
    partials = {out.sums, {out.validity.data, 0}, nullptr, group_count};
  }

  auto defer_finish(const tamis_sum& sum) const {
    return [this, sum] { return finish_sum(sum); };
  }

  tamis_sum destination;
  tamis_sum source;
  uint8_t* scratch;
  tamis_partials partials{};
};

// Adds an operation with as many groups as rows. step(states, batch) returns its result.
void add_state_operation(Registry& registry, const char* operation, double bytes_per_row,
                         auto step) {
  registry.add_candidate(operation, kC, [step](Workload& workload) {
    SumStates* states = workload.store(SumStates(workload));
    return make_runner(workload, [=](const Batch& batch) { return step(*states, batch); });
  });
  registry.add_breadth(operation, "grouped_sum", bytes_per_row,
                       [](Workload& workload, uint64_t batch_rows, uint64_t batch_count) {
                         const uint64_t row_count = batch_rows * batch_count;
                         generate_stream(
                             workload, {kFloat64, static_cast<uint32_t>(batch_rows), kUniform, 0.1},
                             {"L", row_count, row_count, batch_rows});
                       });
}

void add_state_operations(Registry& registry) {
  add_state_operation(registry, "sum_start", 8, [](SumStates& states, const Batch&) {
    return states.start_sum(states.scratch).group_count;
  });
  add_state_operation(registry, "sum_grow", 8, [](SumStates& states, const Batch&) {
    tamis_sum sum;
    check_status(tamis_sum_start(&sum, states.type, 0, 1, states.scratch, states.size, nullptr));
    check_status(tamis_sum_grow(&sum, states.group_count, states.scratch, states.size, nullptr));
    return sum.group_count;
  });
  add_state_operation(registry, "sum_update", 32, [](SumStates& states, const Batch& batch) {
    update_sum(states.destination, batch);
    return states.defer_finish(states.destination);
  });
  add_state_operation(registry, "sum_finish", 16, [](SumStates& states, const Batch&) {
    return states.finish_sum(states.source);
  });
  add_state_operation(registry, "sum_export", 16, [](SumStates& states, const Batch&) {
    check_status(tamis_sum_export(&states.source, &states.output, nullptr));
    return states.totals;
  });
  for (const bool is_mapped : {false, true}) {
    add_state_operation(
        registry, is_mapped ? "sum_merge mapped" : "sum_merge in order", is_mapped ? 32 : 24,
        [=](SumStates& states, const Batch& batch) {
          const tamis_values mapping{TAMIS_UINT64, is_mapped ? batch.second.values : nullptr, {}};
          check_status(tamis_sum_merge(&states.destination, &states.source, mapping, nullptr));
          return states.defer_finish(states.destination);
        });
  }
  add_state_operation(registry, "sum_import mapped", 32, [](SumStates& states, const Batch& batch) {
    const tamis_values mapping{TAMIS_UINT64, batch.second.values, {}};
    check_status(tamis_sum_import(&states.destination, states.partials, mapping, nullptr));
    return states.defer_finish(states.destination);
  });
  add_state_operation(registry, "sum_size", 0, [](SumStates& states, const Batch&) {
    return tamis_sum_size(states.type, 0, states.group_count) != 0;
  });
  add_state_operation(registry, "partial_width", 0, [](SumStates& states, const Batch&) {
    return tamis_partial_width(states.type, 0);
  });
}

void add_operations(Registry& registry) {
  registry.add_candidate("sum batches", kC, prepare_batches<0>);
  registry.add_baseline("sum batches", "wrapping sum", prepare_batches<TAMIS_SUM_WRAP>);
  registry.add_candidate("sum batches exactly", kC, prepare_batches<TAMIS_SUM_EXACT>);
  registry.add_candidate("sum batches widened", kC, prepare_widened_batches);
  registry.add_candidate("update a sum", kC, prepare_updates);
  registry.add_candidate("merge and finish", kC, prepare_merge<false>);
  registry.add_candidate("import and finish", kC, prepare_merge<true>);
  registry.add_candidate("sum to an array", kC, prepare_array);
  registry.add_candidate("grouped_sum by ids", kSpans, prepare_spans);
  const auto add = [&](const char* operation, tamis_group_form form, double bytes_per_row,
                       uint32_t flags = 0) {
    registry.add_candidate(
        operation, kC, [=](Workload& workload) { return prepare_calls(workload, form, flags); });
    registry.add_breadth(operation, "grouped_sum", bytes_per_row + 1.0 / 8,
                         [=](Workload& workload, uint64_t batch_rows, uint64_t batch_count) {
                           const auto group_count = std::min<uint32_t>(batch_rows / 16, 100);
                           generate_groupings(workload, {kFloat64, group_count, kUniform, 0.1},
                                              form, batch_rows, batch_count);
                         });
  };
  add("grouped_sum by ids", TAMIS_BY_IDS, 12);
  add("grouped_sum exactly", TAMIS_BY_IDS, 12, TAMIS_SUM_EXACT);
  add("grouped_sum by lists", TAMIS_BY_LISTS, 12);
  add("grouped_sum by spans", TAMIS_BY_SPANS, 16);
  add("grouped_sum by runs", TAMIS_BY_RUNS, 8);
  add("grouped_sum ungrouped", TAMIS_UNGROUPED, 8);
}

// Returns every combination of a distribution, a group count with its null share, and a format.
std::vector<GroupedShape> make_shapes(
    std::initializer_list<std::pair<uint32_t, double>> groups_and_nulls,
    std::initializer_list<const char*> formats = {kFloat64, kInt64, kDecimal128},
    bool is_full_range = false) {
  std::vector<GroupedShape> shapes;
  for (const Distribution distribution : kDistributions) {
    for (const auto& [group_count, null_share] : groups_and_nulls) {
      if (group_count == 1 && distribution != kUniform) continue;
      for (const char* format : formats)
        shapes.push_back({format, group_count, distribution, null_share, is_full_range});
    }
  }
  return shapes;
}

void add_benchmark(Registry& registry, int suites, const std::string& name, const char* operation,
                   const std::vector<GroupedShape>& shapes, std::vector<Target> targets,
                   const std::function<void(Workload&, const GroupedShape&)>& generate) {
  std::vector<Case> cases;
  cases.reserve(shapes.size());
  for (const GroupedShape& shape : shapes)
    cases.push_back({shape.get_name(), [=](Workload& workload) { generate(workload, shape); }});
  registry.add_benchmark(
      {suites, name, operation, "grouped_sum", kPerRow, cases, std::move(targets)});
}

// Ids are 64 bits wide, as DataFusion requires. Up to 1,000 groups, the input stays in cache.
void add_engine_benchmarks(Registry& registry) {
  const auto add = [&](const std::string& name, const std::vector<GroupedShape>& shapes,
                       double ratio) {
    add_benchmark(
        registry, kScoreboard, "sum to an array, " + name, "sum to an array", shapes,
        {{{"DataFusion"}, kBest, ratio, kNoSlower}},
        [](Workload& workload, const GroupedShape& shape) {
          const uint64_t row_count =
              kBatchRows * std::clamp<uint64_t>(4UL * shape.group_count / kBatchRows, 64, 2048);
          generate_stream(workload, shape,
                          {"L", row_count, shape.group_count <= 1000 ? 2 * kBatchRows : row_count});
        });
  };
  add("up to 4 groups", make_shapes({{1, 0}, {3, 0}, {4, 0}}), 5);
  add("up to 4 groups, full-range int64", make_shapes({{1, 0}, {3, 0}, {4, 0}}, {kInt64}, true),
      1.5);
  add("with nulls",
      make_shapes({{2, 0.3}, {7, 0.01}, {50, 0.05}, {600, 0.5}, {5000, 0.15}, {100'000, 0.05}}), 3);
  const std::initializer_list<std::pair<uint32_t, double>> many_groups{
      {8, 0}, {25, 0}, {70, 0}, {700, 0}, {7000, 0}, {70'000, 0}};
  std::vector<GroupedShape> shapes = make_shapes(many_groups);
  shapes.insert(shapes.end(), {{kFloat64, 700'000},
                               {kInt64, 700'000},
                               {kDecimal128, 700'000},
                               {kInt64, 2'000'000, kSorted},
                               {kFloat64, 10'000'000}});
  // The curve with nulls in docs/group_count.svg.
  for (const uint32_t group_count : {1, 3, 4, 8, 25, 70, 700, 7000, 70'000, 700'000})
    shapes.push_back({kFloat64, group_count, kUniform, 0.2});
  add("up to 10M groups", shapes, 0);
  add("8 to 70K groups, full-range int64", make_shapes(many_groups, {kInt64}, true), 1.5);
}

void add_id_benchmarks(Registry& registry) {
  const auto generate = [](Workload& workload, const GroupedShape& shape) {
    const uint64_t row_count = shape.group_count > 100'000 ? 4 << 20 : 1 << 19;
    generate_stream(workload, shape,
                    {"I", row_count, shape.group_count <= 1000 ? 4 * kBatchRows : row_count,
                     shape.group_count == 10'000'000 ? 1024 : kBatchRows});
  };
  const auto add = [&](const std::string& name, const std::vector<GroupedShape>& shapes,
                       double mean_ratio, double worst_ratio = kNoSlower,
                       const char* operation = "sum batches") {
    add_benchmark(registry, kLoops | kScoreboard, "sum by ids, " + name, operation, shapes,
                  {{{"engine loop"}, kBest, mean_ratio, worst_ratio},
                   {{"engine loop"}, kAvx2, mean_ratio, worst_ratio}},
                  generate);
  };
  add("up to 4 groups", make_shapes({{2, 0}, {4, 0}}), 5);
  add("with nulls",
      make_shapes({{2, 0.1},
                   {4, 0.5},
                   {20, 0.01},
                   {100, 0.5},
                   {1000, 0.1},
                   {10'000, 0.01},
                   {100'000, 0.25}}),
      3);
  std::vector<GroupedShape> shapes = make_shapes({{20, 0}, {100, 0}, {1000, 0}, {100'000, 0}});
  shapes.insert(shapes.end(), {{kFloat64, 1'000'000, kSkewed}, {kInt64, 10'000'000}});
  add("up to 10M groups", shapes, 0);
  const auto make_int64_shapes = [](bool is_full_range) {
    std::vector<GroupedShape> int64_shapes = make_shapes(
        {{2, 0}, {4, 0}, {20, 0}, {100, 0}, {1000, 0}, {100'000, 0}}, {kInt64}, is_full_range);
    int64_shapes.push_back({kInt64, 10'000'000, kUniform, 0, is_full_range});
    return int64_shapes;
  };
  add("small int64", make_int64_shapes(false), 1.5);
  add("full-range int64", make_int64_shapes(true), 1.5);
  add_benchmark(registry, kLoops | kScoreboard, "sum by ids, timestamps", "sum batches widened",
                make_int64_shapes(false), {{{"engine loop"}, kBest, 1.5, kNoSlower}},
                [=](Workload& workload, const GroupedShape& shape) {
                  generate(workload, shape);
                  // Nanoseconds of one year, from November 2023.
                  for (const Batch& batch : workload.batches) {
                    auto* values = const_cast<uint64_t*>(batch.first.get_values<uint64_t>());
                    std::generate_n(values, batch.first.length, [&] {
                      return 1'700'000'000'000'000'000 + workload.random() % 31'536'000'000'000'000;
                    });
                  }
                });
  add("exactly", make_shapes({{4, 0}, {30, 0}, {1000, 0}}, {kFloat64}), 0.5, 0,
      "sum batches exactly");
  add_benchmark(registry, kLoops | kScoreboard, "sum by ids, overflow check", "sum batches",
                make_shapes({{4, 0}, {30, 0}, {1000, 0}, {100'000, 0}}, {kInt64}),
                {{{"wrapping sum"}, kBest, 1 / 1.15}}, generate);
}

void add_short_batch_benchmark(Registry& registry) {
  std::vector<Case> cases;
  for (const char* format : {kInt64, kFloat64}) {
    for (const uint64_t batch_rows : {1, 8, 32, 63}) {
      cases.push_back({get_type_name(format) + ", " + std::to_string(batch_rows) + " rows",
                       [=](Workload& workload) {
                         generate_stream(workload, {format, 100},
                                         {"I", 256 * batch_rows, 256 * batch_rows, batch_rows});
                       }});
    }
  }
  registry.add_benchmark({kLoops | kScoreboard,
                          "sum by ids, short batches",
                          "update a sum",
                          "grouped_sum",
                          kPerCall,
                          cases,
                          {{.baselines = {"engine loop"}, .max_added_ns = 15}}});
}

void add_merge_benchmarks(Registry& registry) {
  std::vector<Case> cases;
  for (const uint32_t group_count : {100'000, 1'000'000}) {
    for (const char* format : {kInt64, kFloat64, kDecimal128}) {
      for (const bool is_mapped : {false, true}) {
        const GroupedShape shape{format, group_count, kUniform, 0.1};
        const auto generate = [=](Workload& workload) {
          const uint64_t row_count = 3UL * group_count;
          generate_stream(workload, shape, {"I", row_count, row_count, row_count});
          const std::span mapping(workload.allocate<uint64_t>(group_count), group_count);
          std::iota(mapping.begin(), mapping.end(), 0);
          std::ranges::shuffle(mapping, workload.random);
          workload.batches.push_back(
              {{}, {"L", group_count, is_mapped ? mapping.data() : nullptr}});
          workload.row_count = group_count;
        };
        cases.push_back({shape.get_name() + (is_mapped ? ", mapped" : ", in order"), generate});
      }
    }
  }
  for (const char* name : {"merge and finish", "import and finish"}) {
    registry.add_benchmark({kLoops | kScoreboard,
                            name,
                            name,
                            "grouped_sum",
                            {"group", 1},
                            cases,
                            {{{"checked loop"}, kBest, 1, kNoSlower}}});
  }
}

auto make_generator(tamis_group_form form, uint64_t batch_rows, uint64_t batch_count) {
  return [=](Workload& workload, const GroupedShape& shape) {
    generate_groupings(workload, shape, form, batch_rows, batch_count);
  };
}

void add_list_benchmarks(Registry& registry) {
  const Names folds{"one fold", "four folds"};
  const std::vector<Target> targets{
      {folds, kBest, 2, 0.9}, {folds, kAvx2, 2, 0.9}, {{"SVE gather"}, kBest, 2, 0.9}};
  std::vector<GroupedShape> shapes;
  for (const uint32_t count : {4, 100, 2000, 100'000}) {
    shapes.insert(shapes.end(), {{kFloat64, count},
                                 {kInt64, count, kUniform, 0.5},
                                 {kInt64, count, kSkewed},
                                 {kFloat64, count, kSorted, 0.1},
                                 {kDecimal128, count, kUniform, 0.1}});
  }
  add_benchmark(registry, kLoops | kScoreboard, "sum by lists, 64K rows", "grouped_sum by spans",
                shapes, targets, make_generator(TAMIS_BY_SPANS, 1 << 16, 4));
  add_benchmark(registry, kLoops | kScoreboard, "sum by lists, 4M rows", "grouped_sum by spans",
                shapes, targets, make_generator(TAMIS_BY_SPANS, 4 << 20, 1));
  shapes.clear();
  for (const uint32_t mean_length : {2, 4, 12, 100, 200, 500}) {
    const uint32_t count = (1 << 19) / mean_length;
    shapes.insert(
        shapes.end(),
        {{kFloat64, count}, {kInt64, count, kUniform, 0, true}, {kInt64, count, kUniform, 0.2}});
  }
  add_benchmark(registry, kScoreboard, "sum by lists of 2 to 500 rows", "grouped_sum by spans",
                shapes, {{folds, kBest, 1, 0.9}}, make_generator(TAMIS_BY_SPANS, 1 << 19, 1));
  shapes.clear();
  for (const uint32_t count : {1, 100, 2000, 20'000}) {
    for (const double null_share : {0.0, 0.2})
      shapes.insert(shapes.end(),
                    {{kFloat64, count, kSorted, null_share}, {kInt64, count, kSorted, null_share}});
  }
  add_benchmark(registry, kLoops, "sum by runs", "grouped_sum by runs", shapes,
                {{{"one fold"}, kBest, 2, kNoSlower}}, make_generator(TAMIS_BY_RUNS, 1 << 16, 4));
}

void add_arm_benchmarks(Registry& registry) {
  for (const auto& [format, null_share] :
       {std::pair{kInt64, 0.0}, {kFloat64, 0}, {kDecimal128, 0}, {kInt64, 0.1}, {kFloat64, 0.1}}) {
    std::vector<GroupedShape> shapes;
    for (const uint32_t count : {4, 100, 1000})
      shapes.push_back({format, count, kUniform, null_share});
    const std::string prefix = "sum " + get_type_name(format);
    const char* suffix = null_share == 0 ? "" : ", with nulls";
    add_benchmark(registry, kArm, prefix + " by lists" + suffix, "grouped_sum by spans", shapes,
                  {{{"one fold", "four folds", "SVE gather"}}},
                  make_generator(TAMIS_BY_SPANS, 2 * kBatchRows, 1));
    if (null_share == 0) shapes.insert(shapes.begin(), {format, 2});
    add_benchmark(registry, kArm, prefix + " by ids" + suffix, "grouped_sum by ids", shapes,
                  {{{"engine loop"}}}, make_generator(TAMIS_BY_IDS, 2 * kBatchRows, 1));
  }
  // 6 MiB of values, or 96. The cases reach tiles, long lists without tiles, and short lists.
  for (const auto& [level, scale] : {std::pair("cache", 1U), std::pair("L3", 16U)}) {
    const uint64_t row_count = scale * (3 << 18);
    add_benchmark(
        registry, kArm, std::string("sum by lists, out of ") + level, "grouped_sum by spans",
        {{kFloat64, 4}, {kFloat64, 100}, {kFloat64, 2000}, {kFloat64, scale * 30'000}},
        {{{"one fold", "four folds", "SVE gather"}}}, make_generator(TAMIS_BY_SPANS, row_count, 1));
    add_benchmark(registry, kArm, std::string("sum by ids, out of ") + level, "sum batches",
                  {{kFloat64, scale << 19}}, {{{"engine loop"}}},
                  [=](Workload& workload, const GroupedShape& shape) {
                    generate_stream(workload, shape, {"I", row_count, row_count});
                  });
  }
}

const Registration kRegistration([](Registry& registry) {
  add_operations(registry);
  add_state_operations(registry);
  add_engine_benchmarks(registry);
  add_id_benchmarks(registry);
  add_short_batch_benchmark(registry);
  add_merge_benchmarks(registry);
  add_list_benchmarks(registry);
  add_arm_benchmarks(registry);
});

}  // namespace
}  // namespace bench
