// One maximum by itself; aggregates.cc times it beside other functions. An operation allocates its
// state, adds every batch and allocates its result, all inside the timer. A minimum runs the same
// instructions.

#include <algorithm>
#include <bit>
#include <cstring>
#include <format>

#include "bench/harness/inputs.h"

namespace bench {
namespace {

constexpr const char* kString = "z";
constexpr const char* kView = "vz";

enum ValueOrder : uint8_t { kRandom, kAscending };

struct MaxShape {
  GroupedShape groups;
  ValueOrder order;
};

bool is_string(const char* format) { return format[0] == 'z' || format[0] == 'v'; }

tamis_array describe_values(Workload& workload, const Column& column) {
  tamis_array array{.length = column.length, .data = column.values};
  array.validity = column.get_validity();
  if (column.format[0] == 'z') {
    array.type = TAMIS_BINARY;
    array.bytes = column.string_data;
    array.byte_count = get_strings(column).data_size;
  } else if (column.format[0] == 'v') {
    const std::span<const uint8_t> buffer = column.view_buffers->front();
    array.type = TAMIS_BINARY_VIEW;
    array.buffers = workload.store<const void*>(buffer.data());
    array.buffer_sizes = workload.store<int64_t>(std::ssize(buffer));
    array.buffer_count = 1;
  } else {
    const tamis_type integer_type = column.format[0] == 'l' ? TAMIS_INT64 : TAMIS_DECIMAL128;
    array.type = column.format[0] == 'g' ? TAMIS_FLOAT64 : integer_type;
  }
  return array;
}

tamis_groups describe_groups(const Column& groups, tamis_group_form form) {
  if (form == TAMIS_UNGROUPED) return tamis_ungrouped();
  if (form == TAMIS_BY_IDS) return tamis_by_ids(TAMIS_UINT64, groups.values);
  return tamis_by_lists(TAMIS_UINT32, groups.child->values, groups.child->length, TAMIS_INT32,
                        groups.values, groups.length);
}

// Views refer to `buffers`, which must outlive the result.
OwnedColumn finish_max(const tamis_aggregates* aggregates, const char* format,
                       std::vector<std::span<const uint8_t>>& buffers) {
  const uint64_t length = tamis_aggregates_get_group_count(aggregates);
  const uint64_t data_size = (length + 1) * 16;
  const uint64_t byte_count = tamis_aggregates_get_byte_count(aggregates, 0, 0, length);
  OwnedColumn out(format, length, data_size + byte_count + length / 8 + 1);
  uint8_t* bytes = &out.memory[data_size];
  const tamis_result_buffers result{
      out.memory.get(), length, {bytes + byte_count, 0}, bytes, byte_count};
  check_status(tamis_aggregates_finish(aggregates, 0, 0, length, &result, nullptr));
  out.validity = result.validity.data;
  out.string_data = bytes;
  buffers[0] = {bytes, byte_count};
  if (format[0] == 'v') out.view_buffers = &buffers;
  return out;
}

Runner prepare_max(Workload& workload, tamis_group_form form) {
  std::vector<std::pair<tamis_array, tamis_groups>> batches;
  batches.reserve(workload.batches.size());
  for (const auto& [values, groups] : workload.batches)
    batches.emplace_back(describe_values(workload, values), describe_groups(groups, form));
  auto* buffers = workload.store(std::vector<std::span<const uint8_t>>(1));
  return make_single_runner(workload, [=, &workload] {
    const tamis_value_type type{.type = batches[0].first.type};
    const tamis_aggregate max{.function = TAMIS_AGGREGATE_MAX};
    const std::unique_ptr<tamis_aggregates, void (*)(tamis_aggregates*)> aggregates(
        call_checked<tamis_aggregates*>(tamis_aggregates_create, &type, 1, &max, 1, nullptr),
        tamis_aggregates_destroy);
    check_status(tamis_aggregates_grow(aggregates.get(), workload.group_count, nullptr));
    for (const auto& [values, groups] : batches) {
      check_status(tamis_aggregates_update(aggregates.get(), &values, values.length, &groups,
                                           nullptr, nullptr));
    }
    return finish_max(aggregates.get(), workload.batches[0].first.format, *buffers);
  });
}

// Random strings have 4 to 28 letters. Ascending ones are timestamps, which share 15 bytes or more.
Column generate_strings(Workload& workload, const MaxShape& shape,
                        const std::function<uint64_t(uint64_t)>& generate_word) {
  const uint64_t length = workload.row_count;
  auto* offsets = workload.allocate<int32_t>(length + 1);
  auto* views = workload.allocate<uint32_t>(4 * length);
  auto* bytes = workload.allocate(32 * length);
  for (uint64_t row = 0; row < length; ++row) {
    std::string text = std::format("2020-01-01T00:0{:09}Z", generate_word(row) % 1'000'000'000);
    if (shape.order == kRandom) {
      text.resize(4 + workload.random() % 25);
      for (char& letter : text) letter = static_cast<char>('a' + workload.random() % 26);
    }
    std::ranges::copy(text, bytes + offsets[row]);
    offsets[row + 1] = offsets[row] + static_cast<int32_t>(text.size());
    uint32_t* view = views + 4 * row;
    view[0] = text.size();
    std::memcpy(view + 1, text.data(), text.size() <= 12 ? text.size() : 4);
    if (text.size() > 12) view[3] = offsets[row];
  }
  if (shape.groups.format[0] == 'z')
    return {.format = kString, .values = offsets, .string_data = bytes};
  const auto* buffers = workload.store(
      std::vector{std::span<const uint8_t>(bytes, static_cast<uint64_t>(offsets[length]))});
  return {.format = kView, .values = views, .view_buffers = buffers};
}

// Random integers use all their bits. Ascending values are perturbed, as timestamps of events are.
Column generate_values(Workload& workload, const MaxShape& shape) {
  const auto generate_word = [&](uint64_t row) {
    return shape.order == kRandom ? workload.random() : 8 * row + workload.random() % 64;
  };
  const char* format = shape.groups.format;
  if (is_string(format)) return generate_strings(workload, shape, generate_word);
  const uint64_t word_count = Column{format}.get_width() / 8;
  auto* words = workload.allocate<uint64_t>(workload.row_count * word_count);
  for (uint64_t row = 0; row < workload.row_count; ++row) {
    uint64_t& word = words[row * word_count] = generate_word(row);
    if (format[0] == 'g') word = std::bit_cast<uint64_t>(static_cast<int32_t>(word) / 4.0);
    // 10^38 is over 2^126.
    if (word_count == 2 && shape.order == kRandom)
      words[2 * row + 1] = static_cast<int64_t>(workload.random()) >> 1;
  }
  return {.format = format, .values = words};
}

// Numbers the groups in order of first appearance, as an engine does, so that none is empty.
void renumber_groups(Workload& workload) {
  std::vector<uint64_t> numbers(workload.group_count, UINT64_MAX);
  workload.group_count = 0;
  for (Batch& batch : workload.batches) {
    auto* ids = workload.allocate<uint64_t>(batch.second.length);
    for (uint64_t row = 0; row < batch.second.length; ++row) {
      uint64_t& number = numbers[batch.second.get_values<uint64_t>()[row]];
      if (number == UINT64_MAX) number = workload.group_count++;
      ids[row] = number;
    }
    batch.second.values = ids;
  }
}

void generate_max(Workload& workload, const MaxShape& shape, tamis_group_form form,
                  uint64_t row_count) {
  GroupedShape groups = shape.groups;
  groups.format = kInt64;  // Its values are replaced.
  if (form == TAMIS_BY_LISTS) {
    generate_groupings(workload, groups, form, row_count, 1);
  } else {
    generate_stream(workload, groups, {"L", row_count, row_count});
    renumber_groups(workload);
  }
  workload.treats_null_as_zero = false;
  Column values = generate_values(workload, shape);
  uint64_t width = values.get_width();
  if (values.format[0] == 'z') width = 4;
  if (values.format[0] == 'v') width = 16;
  for (Batch& batch : workload.batches) {
    values.length = batch.first.length;
    values.validity = batch.first.validity;
    batch.first = values;
    values.values = values.get_bytes() + values.length * width;
  }
}

std::string get_name(const MaxShape& shape) {
  GroupedShape groups = shape.groups;
  groups.format = kInt64;
  const std::string name = groups.get_name();
  return name.substr(get_type_name(kInt64).size() + 2) +
         (shape.order == kAscending ? ", ascending" : "");
}

struct MaxForm {
  const char* operation;
  tamis_group_form form;
  Names baselines;
  std::vector<uint32_t> group_counts;
};

std::vector<Case> make_max_cases(const MaxForm& form, const char* format, int suite) {
  std::vector<MaxShape> shapes;
  for (const uint32_t count : form.group_counts) {
    if (suite == kArm && count > 1000) continue;
    shapes.insert(shapes.end(), {{{format, count}, kRandom},
                                 {{format, count, kUniform, 0.1}, kRandom},
                                 {{format, count}, kAscending}});
    if (count == 1 || suite == kArm) continue;
    shapes.insert(shapes.end(),
                  {{{format, count, kSkewed}, kRandom}, {{format, count, kSorted}, kRandom}});
  }
  std::vector<Case> cases;
  for (const MaxShape& shape : shapes) {
    uint64_t row_count = shape.groups.group_count > 100'000 ? 4 << 20 : 1 << 19;
    if (suite == kArm) row_count = 2 * kBatchRows;
    cases.push_back({get_name(shape), [=, form = form.form](Workload& workload) {
                       generate_max(workload, shape, form, row_count);
                     }});
  }
  return cases;
}

const Registration kRegistration([](Registry& registry) {
  const Names baselines{"plain loop", "DataFusion"};
  const MaxForm forms[] = {{"max by ids", TAMIS_BY_IDS, baselines, {4, 100, 3000, 100'000}},
                           {"max by lists", TAMIS_BY_LISTS, {"plain loop"}, {4, 1000, 100'000}},
                           {"max ungrouped", TAMIS_UNGROUPED, baselines, {1}}};
  for (const MaxForm& form : forms) {
    registry.add_candidate(form.operation, kC, [form = form.form](Workload& workload) {
      return prepare_max(workload, form);
    });
    for (const char* format : {kInt64, kFloat64, kDecimal128, kString, kView}) {
      const char* string_name = format == kString ? "strings" : "views";
      const std::string name = form.operation + std::string(", ") +
                               (is_string(format) ? string_name : get_type_name(format));
      std::vector<Target> targets;
      for (const std::string& baseline : form.baselines)
        targets.push_back({{baseline}, kBest, 1, kNoSlower});
      registry.add_benchmark({kScoreboard, name, form.operation, "grouped_min_max", kPerRow,
                              make_max_cases(form, format, kScoreboard), targets});
      if (format != kInt64) continue;
      for (const int suite : {kLoops, kArm}) {
        registry.add_benchmark({suite,
                                name,
                                form.operation,
                                "grouped_min_max",
                                kPerRow,
                                make_max_cases(form, format, suite),
                                {targets[0]}});
      }
    }
  }
});

}  // namespace
}  // namespace bench
