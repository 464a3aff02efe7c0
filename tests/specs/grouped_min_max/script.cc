#include "tests/specs/grouped_min_max/script.h"

#include "tests/specs/grouped_min_max.h"

namespace tamis::specs {
namespace {

void expect_result(const char* name, const std::optional<std::string>& actual,
                   reference::OptionalBytes expected) {
  expect_equal("a group's validity", actual.has_value(), expected.has_value());
  if (!actual || !expected) return;
  expect_equal("the size of a result", actual->size(), expected->size());
  expect_bytes(name, actual->data(), expected->data(), expected->size());
}

// The bound of StringField::get_memory_size, and of the allocations' headers.
uint64_t get_memory_limit(const std::vector<reference::MinMax>& groups) {
  uint64_t long_size = 0;
  for (const auto& [min, max] : groups) {
    for (const reference::OptionalBytes& value : {min, max})
      long_size += value && value->size() > 15 ? value->size() : 0;
  }
  return long_size == 0 ? 0 : 4 * long_size + 2 * (8 * groups.size() + 128);
}

}  // namespace

uint64_t MinMaxScript::create_table(uint64_t group_count) {
  const auto padding = source_.pick_value<uint64_t>({0, 0, 1, 16});
  steps_.emplace_back([=, this] { tables_.emplace_back(type_, group_count, padding); });
  expected_.emplace_back(group_count);
  return expected_.size() - 1;
}

void MinMaxScript::resize(uint64_t table, uint64_t first_group, uint64_t end_group) {
  std::vector<reference::MinMax>& groups = expected_[table];
  groups.resize(end_group);
  groups.erase(groups.begin(), groups.begin() + static_cast<ptrdiff_t>(first_group));
  steps_.emplace_back([=, this] { tables_[table].resize(first_group, end_group); });
}

void MinMaxScript::record_change(uint64_t table, ExpectedStatus expected_status, const Call& call) {
  const uint64_t allocation_limit = type_.is_bytewise() ? source_.generate_index(8) : UINT64_MAX;
  const bool is_error_null = source_.generate_one_in(8);
  steps_.emplace_back([=, this] {
    MinMaxTable& actual = tables_[table];
    const std::vector<uint8_t> records = actual.copy_records();
    const uint64_t memory_size = actual.get_memory_size();
    ErrorArgument error(is_error_null);
    actual.set_allocation_limit(allocation_limit);
    tamis_status status = call(error.prepare_pointer());
    actual.set_allocation_limit(UINT64_MAX);
    if (status == TAMIS_NO_MEMORY) {
      error.expect_status(status, {TAMIS_NO_MEMORY});
      expect_equal("whether the records are unchanged", actual.copy_records() == records, true);
      expect_equal("the memory size", actual.get_memory_size(), memory_size);
    }
    // After a success, this changes no group, but shrinks a heap that the limit has left too large.
    if (type_.is_bytewise()) status = call(error.prepare_pointer());
    error.expect_status(status, expected_status);
  });
}

void MinMaxScript::update(uint64_t table, OrderedValues values, Groups groups) {
  const OrderedValues& rows = values_.emplace_back(std::move(values));
  const tamis_array& column = columns_.emplace_back(source_, type_, rows).get_array();
  const Groups& retained = groups_.emplace_back(std::move(groups));
  const reference::Additions additions =
      reference::list_additions(retained, rows.size(), get_group_count(table));
  reference::add_values(type_.ordering, {rows.begin(), rows.end()}, additions, expected_[table]);
  ExpectedStatus expected_status;
  if (const auto error = additions.error) {
    const bool is_out_of_range = error->kind == reference::Error::kOutOfRange;
    expected_status = {is_out_of_range ? TAMIS_OUT_OF_RANGE : TAMIS_INVALID, error->index};
  }
  record_change(table, expected_status, [this, table, &column, &retained](tamis_error* error) {
    return tables_[table].update(column, retained, error);
  });
}

void MinMaxScript::merge(uint64_t table, uint64_t source_table) {
  const uint64_t length = get_group_count(source_table);
  if (get_group_count(table) == 0) return;
  const bool is_identity = length <= get_group_count(table) && source_.generate_one_in(2);
  Values& mapping = mappings_.emplace_back();
  if (!is_identity) mapping.data = Integers(source_, TAMIS_UINT32, length);
  mapping.validity = generate_optional_bitmap(source_, length, 2);
  Random random = source_.make_random();
  for (uint64_t group = 0; group < length; ++group) {
    if (!reference::Bits(mapping.validity)[group]) continue;
    const uint64_t target = is_identity ? group : random.generate_index(get_group_count(table));
    if (!is_identity) mapping.data.set(group, target);
    const auto [min, max] = expected_[source_table][group];
    for (const reference::OptionalBytes& value : {min, max})
      reference::add_value(type_.ordering, value, expected_[table][target]);
  }
  record_change(table, {}, [this, table, source_table, &mapping](tamis_error* error) {
    return tables_[table].merge(tables_[source_table], mapping, error);
  });
}

void MinMaxScript::finish(uint64_t table) {
  const uint64_t first_group =
      source_.generate_one_in(4) ? source_.generate_size(get_group_count(table)) : 0;
  steps_.emplace_back(
      [=, this, groups = expected_[table], first_records = std::vector<uint8_t>()]() mutable {
        const MinMaxTable& actual = tables_[table];
        const OrderedValues minima = actual.finish(Extremum::kMin, first_group);
        const OrderedValues maxima = actual.finish(Extremum::kMax, first_group);
        for (uint64_t i = 0; i < minima.size(); ++i) {
          expect_result("a minimum", minima[i], groups[first_group + i].min);
          expect_result("a maximum", maxima[i], groups[first_group + i].max);
        }
        expect_equal("whether the memory is within its limit",
                     actual.get_memory_size() <= get_memory_limit(groups), true);
        const std::vector<uint8_t> records = actual.copy_records();
        if (first_records.empty()) first_records = records;
        expect_bytes("the records", records.data(), first_records.data(), records.size());
      });
}

void MinMaxScript::run() {
  for_each_variant(kGroupedMinMaxSpec, "grouped_min_max",
                   {{"type", static_cast<uint64_t>(type_.type)},
                    {"width", type_.width},
                    {"ordering", static_cast<uint64_t>(type_.ordering)}},
                   [&] {
                     tables_.clear();
                     for (const std::function<void()>& step : steps_) step();
                   });
}

}  // namespace tamis::specs
