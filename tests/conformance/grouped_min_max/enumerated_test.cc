// Exhaustive small cases, compared with the reference.

#include <gtest/gtest.h>

#include "tests/harness/driver.h"
#include "tests/specs/grouped_min_max.h"

namespace tamis::specs {
namespace {

// Consecutive runs of `run_length` rows, in the given form.
Groups make_run_groups(InputSource& source, tamis_group_form form, uint64_t run_length,
                       uint64_t run_count) {
  const uint64_t length = run_length * run_count;
  Groups groups{form};
  groups.indices.data = Integers(source, TAMIS_UINT32, length);
  for (uint64_t row = 0; row < length; ++row)
    groups.indices.data.set(row, form == TAMIS_BY_IDS ? row / run_length : row);
  if (form == TAMIS_BY_IDS) return groups;
  groups.offsets.data = Integers(source, TAMIS_INT32, run_count + 1);
  for (uint64_t run = 0; run <= run_count; ++run) groups.offsets.data.set(run, run * run_length);
  groups.list_count = run_count;
  return groups;
}

constexpr tamis_group_form kRunForms[] = {TAMIS_BY_IDS, TAMIS_BY_LISTS, TAMIS_BY_RUNS};

TEST(GroupedMinMax, EveryPairOfBoundaryValuesOfEveryType) {
  const std::vector<OrderedType>& types = get_ordered_types();
  enumerate_cases(3 * types.size(), 9, [&](InputSource& source, uint64_t i) {
    const std::vector<std::string> boundaries = list_boundary_values(types[i / 3]);
    OrderedValues candidates(boundaries.begin(), boundaries.end());
    candidates.emplace_back();
    OrderedValues values;
    for (const auto& first : candidates) {
      for (const auto& second : candidates) values.insert(values.end(), {first, second});
    }
    const uint64_t pair_count = values.size() / 2;
    MinMaxScript script(source, types[i / 3]);
    const uint64_t source_table = script.create_table(pair_count);
    const uint64_t merged = script.create_table(pair_count);
    script.update(source_table, values, make_run_groups(source, kRunForms[i % 3], 2, pair_count));
    script.merge(merged, source_table);
    script.finish(source_table);
    script.finish(merged);
    script.run();
  });
}

// The second batch differs from the first in one row, so a loop that skips any row fails.
TEST(GroupedMinMax, AnExtremumInEachRow) {
  using enum reference::Ordering;
  constexpr OrderedType kTypes[] = {
      {TAMIS_INT64, 8, kSigned}, {TAMIS_FLOAT64, 8, kFloat}, {TAMIS_DECIMAL128, 16, kSigned}};
  constexpr uint64_t kLength = 270;  // A long list, with a tail for every step size.
  constexpr uint64_t kGroupCounts[] = {1, 2, 27, 54, 90};
  enumerate_cases(kLength * 3 * 3 * 5, 120, [&](InputSource& source, uint64_t i) {
    const OrderedType& type = kTypes[i / kLength % 3];
    const uint64_t group_count = kGroupCounts[i / kLength / 9];
    const auto make_groups = [&] {
      return make_run_groups(source, kRunForms[i / kLength / 3 % 3], kLength / group_count,
                             group_count);
    };
    MinMaxScript script(source, type);
    const uint64_t table = script.create_table(group_count);
    OrderedValues values(kLength, std::string(type.width, '\x40'));
    if (source.generate_one_in(2)) script.update(table, values, make_groups());
    if (source.generate_one_in(2)) values[source.generate_index(kLength)].reset();
    values[i % kLength] = std::string(type.width, '\x40');
    (*values[i % kLength])[source.generate_index(type.width)] =
        source.pick_value({'\x01', '\x41', '\x80'});
    script.update(table, values, make_groups());
    script.finish(table);
    script.run();
  });
}

// NEON splits the rows of a long run between vector and general registers, and replaces its nulls
// once the first block has given it a value.
TEST(GroupedMinMax, AnExtremumOrANullInEachRowOfASecondBlock) {
  constexpr uint64_t kLength = 512 + 64;
  enumerate_cases(64 * 2 * 2, 16, [](InputSource& source, uint64_t i) {
    MinMaxScript script(source, {TAMIS_INT64, 8, reference::Ordering::kSigned});
    const uint64_t table = script.create_table(1);
    OrderedValues values(kLength, std::string(8, '\x40'));
    if (i / 128 == 1) values[512 + (i + 1) % 64].reset();
    values[512 + i % 64] = std::string(8, i / 64 % 2 == 0 ? '\x41' : '\x3F');
    script.update(table, values, make_run_groups(source, TAMIS_BY_RUNS, kLength, 1));
    script.finish(table);
    script.run();
  });
}

// Rows by ids skip the values within the range that their groups already have.
TEST(GroupedMinMax, EveryBoundaryValueAfterEveryRange) {
  const std::vector<OrderedType>& types = get_ordered_types();
  enumerate_cases(types.size() * 64, 40, [&](InputSource& source, uint64_t i) {
    const OrderedType& type = types[i / 64];
    if (type.is_bytewise() || type.width != 8) return;
    const std::vector<std::string> boundaries = list_boundary_values(type);
    const auto pick_boundary = [&] { return boundaries[source.generate_index(boundaries.size())]; };
    const OrderedValues range{pick_boundary(), pick_boundary()};
    MinMaxScript script(source, type);
    for (const std::string& boundary : boundaries) {
      const uint64_t table = script.create_table(1);
      script.update(table, range, make_run_groups(source, TAMIS_BY_IDS, 2, 1));
      OrderedValues values(64, range[0]);
      values[i % 64] = boundary;
      script.update(table, values, make_run_groups(source, TAMIS_BY_IDS, 64, 1));
      script.finish(table);
    }
    script.run();
  });
}

// Long lists traverse a column of over 256 KiB in tiles.
TEST(GroupedMinMax, ListsOverSeveralTiles) {
  const std::vector<OrderedType>& types = get_ordered_types();
  enumerate_cases(types.size(), 30, [&](InputSource& source, uint64_t i) {
    if (types[i].is_bytewise() || types[i].width < 4) return;
    const uint64_t length = 300'000 / types[i].width;
    Integers offsets(source, TAMIS_INT32, 4);
    for (uint64_t list = 0; list < offsets.count; ++list) offsets.set(list, 1100 * list);
    MinMaxScript script(source, types[i]);
    const uint64_t table = script.create_table(3);
    Groups groups = generate_lists(source, TAMIS_BY_SPANS, std::move(offsets), length);
    script.update(table, generate_ordered_values(source, types[i], length), std::move(groups));
    script.finish(table);
    script.run();
  });
}

}  // namespace
}  // namespace tamis::specs
