#include "tests/specs/aggregates/script.h"

#include <cmath>
#include <cstdlib>
#include <cstring>

namespace tamis::specs {
namespace {

using Model = reference::Aggregates;

bool has_string_results(const tamis_aggregates* aggregates, uint64_t index) {
  const tamis_value_type type = tamis_aggregates_get_result_type(aggregates, index);
  return get_reference_type(type).kind == Model::Type::kBytes;
}

// A sum's NaN may be any. A mean of integers is rounded up to four times.
bool is_close_enough(const std::string& actual, const std::string& expected, bool is_rounded) {
  double values[2];
  std::memcpy(&values[0], actual.data(), sizeof(double));
  std::memcpy(&values[1], expected.data(), sizeof(double));
  return (std::isnan(values[0]) && std::isnan(values[1])) ||
         (is_rounded && std::abs(values[0] - values[1]) <= 0x1p-50 * std::abs(values[1]));
}

void expect_result(const Model::Value& actual, const Model::Value& expected, bool is_float_total,
                   bool is_rounded) {
  expect_equal("whether a result is valid", actual.has_value(), expected.has_value());
  if (!actual || !expected) return;
  expect_equal("the size of a result", actual->size(), expected->size());
  if (is_float_total && is_close_enough(*actual, *expected, is_rounded)) return;
  expect_bytes("a result", actual->data(), expected->data(), actual->size());
}

}  // namespace

// The objects of one variant, and their allocator.
class AggregatesScript::Run {
 public:
  explicit Run(uint64_t seed) : source(seed) {}
  Run(const Run&) = delete;
  ~Run() { destroy_objects(); }

  void destroy_objects() {
    for (tamis_aggregates*& object : objects)
      tamis_aggregates_destroy(std::exchange(object, nullptr));
  }

  // Sometimes fails an allocation of `call`. That must change nothing, so the call is repeated.
  void expect_call(ExpectedStatus expected, const std::function<tamis_status(tamis_error*)>& call) {
    ErrorArgument error(source.generate_one_in(8));
    allocations_until_failure_ = source.generate_one_in(3) ? 1 + source.generate_index(3) : 0;
    has_failed_ = false;
    tamis_status status = call(error.prepare_pointer());
    allocations_until_failure_ = 0;
    if (has_failed_) {
      error.expect_status(status, {TAMIS_NO_MEMORY});
      status = call(error.prepare_pointer());
    }
    error.expect_status(status, expected);
  }

  void expect_memory_size() const {
    uint64_t size = 0;
    for (const tamis_aggregates* object : objects)
      size += object == nullptr ? 0 : tamis_aggregates_get_memory_size(object);
    if (size != allocated_size_) expect_equal("the memory size", size, allocated_size_);
  }

  InputSource source;
  tamis_aggregates* objects[2] = {};
  const tamis_allocator allocator{allocate, deallocate, this};

 private:
  static void* allocate(void* context, size_t size) {
    Run& run = *static_cast<Run*>(context);
    const bool is_failure_due = run.allocations_until_failure_ == 1;
    if (run.allocations_until_failure_ != 0) --run.allocations_until_failure_;
    if (is_failure_due) {
      run.has_failed_ = true;
      return nullptr;
    }
    run.allocated_size_ += size;
    return std::malloc(size);
  }

  static void deallocate(void* context, void* block, size_t size) {
    static_cast<Run*>(context)->allocated_size_ -= size;
    std::free(block);
  }

  uint64_t allocated_size_ = 0;
  uint64_t allocations_until_failure_ = 0;
  bool has_failed_ = false;
};

AggregatesScript::AggregatesScript(InputSource& source, std::vector<tamis_value_type> types,
                                   std::vector<tamis_aggregate> list)
    : types_(std::move(types)), list_(std::move(list)), run_seed_(source.generate_index(1 << 16)) {
  for (const tamis_value_type& type : types_) models_[0].types.push_back(get_reference_type(type));
  for (const auto [function, column, flags] : list_) {
    models_[0].list.push_back(
        {static_cast<Model::Aggregate::Function>(function - TAMIS_AGGREGATE_SUM), column,
         (flags & TAMIS_SUM_WRAP) != 0, (flags & TAMIS_SUM_EXACT) != 0,
         (flags & TAMIS_SUM_WIDEN) != 0, (flags & TAMIS_SKIP_NAN) != 0});
  }
  models_[1] = models_[0];
}

void AggregatesScript::grow(uint64_t group_count) {
  models_[current_].grow(group_count);
  steps_.emplace_back([=, index = current_, expected = get_group_count()](Run& run) {
    run.expect_call({}, [&](tamis_error* error) {
      return tamis_aggregates_grow(run.objects[index], group_count, error);
    });
    expect_equal("the group count", tamis_aggregates_get_group_count(run.objects[index]), expected);
  });
}

void AggregatesScript::update(std::vector<std::unique_ptr<AggregateColumn>> columns,
                              uint64_t length, Groups groups, Mask mask) {
  reference::Groups model_groups = groups;
  std::vector<uint8_t> filter(length / 8 + 1);
  const reference::Mask model_mask = mask;
  for (uint64_t row = 0; row < length; ++row)
    reference::MutableBits{filter.data()}.set(row, model_groups.filter[row] && model_mask[row]);
  model_groups.filter = {filter.data()};
  const auto [additions, failure] = list_additions(model_groups, length, get_group_count());
  std::vector<AggregateValues> values;
  std::vector<tamis_array> arrays;
  for (const auto& column : columns) {
    values.push_back(column->values);
    arrays.push_back(column->array);
  }
  for (const reference::Addition& addition : additions) models_[current_].add(values, addition);
  ExpectedStatus expected;
  if (failure) {
    const bool is_out_of_range = failure->kind == reference::Error::kOutOfRange;
    expected = {is_out_of_range ? TAMIS_OUT_OF_RANGE : TAMIS_INVALID, failure->index};
  }
  const tamis_groups raw_groups = groups;
  const tamis_mask raw_mask = mask;
  const bool has_mask = !mask.bits.is_null() || !mask.validity.is_null();
  const auto buffers = std::make_shared<std::tuple<decltype(columns), Groups, Mask>>(
      std::move(columns), std::move(groups), std::move(mask));
  steps_.emplace_back([=, index = current_, owner = buffers](Run& run) {
    run.expect_call(expected, [&](tamis_error* error) {
      return tamis_aggregates_update(run.objects[index], arrays.data(), length, &raw_groups,
                                     has_mask ? &raw_mask : nullptr, error);
    });
  });
}

void AggregatesScript::remove_first(uint64_t group_count) {
  std::vector<Model::Group>& groups = models_[current_].groups;
  const bool is_valid = group_count <= groups.size();
  if (is_valid) groups.erase(groups.begin(), groups.begin() + static_cast<int64_t>(group_count));
  steps_.emplace_back([=, index = current_](Run& run) {
    run.expect_call({is_valid ? TAMIS_OK : TAMIS_OUT_OF_RANGE}, [&](tamis_error* error) {
      return tamis_aggregates_remove_first(run.objects[index], group_count, error);
    });
  });
}

void AggregatesScript::finish(uint64_t first_group, uint64_t group_count) {
  const Model& model = models_[current_];
  for (uint64_t i = 0; i < list_.size(); ++i) {
    const Model::Aggregate& aggregate = model.list[i];
    ExpectedStatus expected;
    AggregateValues values;
    for (uint64_t g = first_group; g < first_group + group_count && expected.status == TAMIS_OK;
         ++g) {
      Model::Result result = model.compute_result(aggregate, model.groups[g]);
      if (result.overflows) expected = {TAMIS_OVERFLOW, g};
      values.push_back(std::move(result.value));
    }
    const bool is_total = aggregate.function <= Model::Aggregate::kMean;
    const bool has_floats = is_total && model.types[aggregate.column].kind == Model::Type::kFloat;
    const bool is_rounded = aggregate.function == Model::Aggregate::kMean && !has_floats;
    steps_.emplace_back([=, index = current_](Run& run) {
      ErrorArgument error;
      tamis_status status = TAMIS_OK;
      const auto column = finish_aggregate(run.source, run.objects[index], i, first_group,
                                           group_count, status, error.prepare_pointer());
      error.expect_status(status, expected);
      for (uint64_t g = 0; g < column->values.size(); ++g)
        expect_result(column->values[g], values[g], has_floats || is_rounded, is_rounded);
    });
  }
}

void AggregatesScript::transfer(Transfer transfer, Values mapping) {
  Model& into = models_[current_];
  Model& from = models_[1 - current_];
  const uint64_t length = from.groups.size();
  const reference::Bits is_mapped = mapping.validity;
  const auto get_target = [&](uint64_t g) {
    return mapping.data.buffer.data() == nullptr ? g : mapping.data[g];
  };
  ExpectedStatus expected;
  for (uint64_t g = length; g-- > 0;) {
    if (is_mapped[g] && (get_target(g) < 0 || get_target(g) >= into.groups.size()))
      expected = {TAMIS_OUT_OF_RANGE, g};
  }
  for (uint64_t g = 0; g < length && expected.status == TAMIS_OK; ++g) {
    if (is_mapped[g]) into.groups[static_cast<size_t>(get_target(g))].merge(from.groups[g]);
  }
  if (transfer == kDetach) from.groups.clear();

  const auto owner = std::make_shared<Values>(std::move(mapping));
  steps_.emplace_back([=, index = current_, result_count = list_.size()](Run& run) {
    tamis_aggregates* target = run.objects[index];
    tamis_aggregates* source = run.objects[1 - index];
    if (transfer == kMerge) {
      return run.expect_call(expected, [&](tamis_error* error) {
        return tamis_aggregates_merge(target, source, *owner, error);
      });
    }
    std::vector<std::unique_ptr<AggregateColumn>> columns;
    std::vector<tamis_array> strings;
    for (uint64_t i = 0; i < result_count; ++i) {
      if (!has_string_results(source, i)) continue;
      tamis_status status = TAMIS_OK;
      columns.push_back(finish_aggregate(run.source, source, i, 0, length, status, nullptr));
      expect_equal("the status of finish", status, TAMIS_OK);
      strings.push_back(columns.back()->array);
    }
    const tamis_record_format format = tamis_aggregates_get_record_format(source);
    const Buffer records(run.source, length * format.record_width);
    run.expect_call({}, [&](tamis_error* error) {
      return tamis_aggregates_export(source, 0, length, records.data(), records.size(), error);
    });
    if (transfer == kDetach) {
      void* detached = tamis_aggregates_detach_records(source);
      const bool is_equal =
          length == 0 || std::memcmp(detached, records.data(), records.size()) == 0;
      tamis_aggregates_free_records(detached);
      expect_equal("whether the detached records are the exported ones", is_equal, 1);
    }
    const tamis_partial_state state{format, records.data(), length, strings.data()};
    run.expect_call(expected, [&](tamis_error* error) {
      return tamis_aggregates_import(target, &state, *owner, error);
    });
    records.expect_canaries();
  });
}

void AggregatesScript::run() const {
  const std::initializer_list<NamedValue> arguments = {
      {"column_count", types_.size()},
      {"column_types[0].type", types_.empty() ? 0 : static_cast<uint64_t>(types_[0].type)},
      {"aggregate_count", list_.size()}};
  for_each_variant(kAggregatesSpec, "tamis_aggregates", arguments, [&] {
    Run run(run_seed_);
    for (tamis_aggregates*& object : run.objects) {
      run.expect_call({}, [&](tamis_error* error) {
        return tamis_aggregates_create(types_.data(), types_.size(), list_.data(), list_.size(),
                                       &run.allocator, &object, error);
      });
    }
    for (const auto& step : steps_) {
      step(run);
      run.expect_memory_size();
    }
    run.destroy_objects();
    run.expect_memory_size();
  });
}

}  // namespace tamis::specs
