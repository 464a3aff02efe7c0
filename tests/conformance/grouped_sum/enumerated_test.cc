// Systematic sweeps over lengths, offsets and bit patterns, compared with the reference.

#include <gtest/gtest.h>

#include "tests/harness/driver.h"
#include "tests/specs/grouped_sum.h"

namespace tamis::specs {
namespace {

constexpr uint64_t kTypeCount = TAMIS_FLOAT16;

tamis_type get_type(uint64_t i) { return TAMIS_INT8 + static_cast<tamis_type>(i % kTypeCount); }

// One for each accumulator.
constexpr SumType kAccumulators[] = {{TAMIS_INT64, TAMIS_SUM_COUNTS},
                                     {TAMIS_UINT64, 0},
                                     {TAMIS_INT32, TAMIS_SUM_WRAP},
                                     {TAMIS_FLOAT64, TAMIS_SUM_COUNTS},
                                     {TAMIS_FLOAT32, 0},
                                     {TAMIS_FLOAT64, TAMIS_SUM_EXACT},
                                     {TAMIS_DECIMAL128, 0}};

void check_update(InputSource& source, const std::vector<SumType>& types, uint64_t group_count,
                  uint64_t length, Groups groups) {
  SumScript script(source);
  SumScript::Table& table = script.start(types, group_count);
  script.update(table, length, std::move(groups));
  script.finish(table);
  script.run();
}

Integers make_uniform_offsets(InputSource& source, uint64_t count, uint64_t size) {
  Integers offsets(source, TAMIS_INT32, count + 1);
  for (uint64_t g = 0; g <= count; ++g) offsets.set(g, g * size);
  return offsets;
}

// `count` lists, spans or runs of `size` entries each.
Groups generate_uniform_lists(InputSource& source, uint64_t count, uint64_t size, uint64_t length) {
  const tamis_group_form form = source.pick_value({TAMIS_BY_LISTS, TAMIS_BY_SPANS, TAMIS_BY_RUNS});
  Integers offsets = make_uniform_offsets(source, count, size);
  if (form != TAMIS_BY_RUNS || count * size > length) {
    return generate_lists(source, form == TAMIS_BY_SPANS ? form : TAMIS_BY_LISTS,
                          std::move(offsets), length);
  }
  return {.form = form, .offsets = {std::move(offsets)}, .list_count = count};
}

// Row i is in group i % period, or in its list; or there is one run.
Groups make_periodic_groups(InputSource& source, tamis_group_form form, uint64_t length,
                            uint64_t period) {
  if (form == TAMIS_UNGROUPED) return {.form = form, .list_count = 1};
  Groups groups{.form = form, .indices = {Integers(source, TAMIS_UINT32, length)}};
  const uint64_t size = length / period;
  for (uint64_t i = 0; i < length; ++i) {
    groups.indices.data.set(i, form == TAMIS_BY_IDS ? i % period : i % size * period + i / size);
  }
  if (form == TAMIS_BY_IDS) return groups;
  groups.offsets.data = make_uniform_offsets(source, period, size);
  groups.list_count = period;
  return groups;
}

TEST(GroupedSum, EveryTypeByEveryLowCardinality) {
  enumerate_cases(kTypeCount * 34 * 4, 8, [](InputSource& source, uint64_t i) {
    const uint64_t groups = 1 + i / kTypeCount % 34;
    const uint64_t length = source.pick_value({63, 64, 71, 200, 1024, 1024 + 64});
    check_update(source, {{get_type(i), TAMIS_SUM_COUNTS}}, groups, length,
                 make_periodic_groups(source, TAMIS_BY_IDS, length, groups));
  });
}

constexpr tamis_type kWideIntegers[] = {TAMIS_INT64, TAMIS_UINT64, TAMIS_DECIMAL128};

// Sums a block whose row i has the value get_value(i), in group i % groups.
void check_block(InputSource& source, tamis_type type, uint64_t groups,
                 const std::function<Int128(uint64_t)>& get_value) {
  constexpr uint64_t kLength = 1024;
  std::vector<Values> columns;
  columns.push_back({Integers(source, type, kLength)});
  for (uint64_t row = 0; row < kLength; ++row) columns[0].data.set(row, get_value(row));
  SumScript script(source);
  SumScript::Table& table = script.start({{type, 0}}, groups);
  script.update(table, std::move(columns), kLength,
                make_periodic_groups(source, TAMIS_BY_IDS, kLength, groups));
  script.finish(table);
  script.run();
}

// Each variant adds integers below some power of two in 32-bit lanes, if the first few look small.
TEST(GroupedSum, BlocksAtTheLimitOf32BitLanes) {
  enumerate_cases(3 * 4 * 7, 1, [](InputSource& source, uint64_t i) {
    const Int128 power = Int128{1} << (22 + i / 12);
    const Int128 edges[] = {power - 1, power, -power, -power - 1};
    check_block(source, kWideIntegers[i % 3], source.pick_value({1, 2, 4, 8}),
                [&](uint64_t row) { return row < 8 ? 1 : edges[i / 3 % 4]; });
  });
}

TEST(GroupedSum, OneLargeIntegerAmongSmallOnes) {
  enumerate_cases(3 * 16 * 8, 4, [](InputSource& source, uint64_t i) {
    constexpr int kShifts[] = {31, 32, 63, 64, 95, 96, 126, 0};
    const uint64_t position = 16 * source.generate_between(1, 63) + i / 3 % 16;
    const Int128 large = (Int128{1} << kShifts[i / 48]) * source.pick_value({1, -1});
    check_block(source, kWideIntegers[i % 3], source.generate_between(1, 9),
                [&](uint64_t row) { return row == position ? large : Int128{row}; });
  });
}

// Ids under a null are out of range, or those of a neighbor.
TEST(GroupedSum, SortedIdsInRunsOfEveryLength) {
  constexpr tamis_type kTypes[] = {TAMIS_INT64, TAMIS_UINT64, TAMIS_DECIMAL128, TAMIS_INT16};
  enumerate_cases(4 * 140, 10, [&](InputSource& source, uint64_t i) {
    const uint64_t run_length = 1 + i / 4;
    const uint64_t length = source.pick_value({64, 300, 1024, 1100});
    Groups ids{.form = TAMIS_BY_IDS, .indices = {Integers(source, TAMIS_UINT32, length)}};
    if (source.generate_one_in(2)) ids.indices.validity = generate_bitmap(source, length);
    const reference::Bits has_id = ids.indices.validity;
    const bool has_invalid_ids = source.generate_one_in(2);
    for (uint64_t row = 0; row < length; ++row)
      ids.indices.data.set(row, has_id[row] || !has_invalid_ids ? row / run_length : UINT32_MAX);
    check_update(source, {{kTypes[i % 4], source.pick_value<uint32_t>({0, TAMIS_SUM_COUNTS})}},
                 length / run_length + 1, length, std::move(ids));
  });
}

// The rows of the frequent group are spread over the null slots.
TEST(GroupedSum, OneFrequentGroupAmongMany) {
  enumerate_cases(kTypeCount * 4, 4, [](InputSource& source, uint64_t i) {
    const uint64_t length = source.pick_value({64, 300, 1100});
    Groups ids = make_periodic_groups(source, TAMIS_BY_IDS, length, 50);
    for (uint64_t row = 0; row < length; ++row) {
      if (row % 5 < 3) ids.indices.data.set(row, 7);
    }
    SumScript script(source);
    const tamis_type type = get_type(i / 4);
    SumScript::Table& table = script.start({{type, i % 2 == 0 ? 0U : TAMIS_SUM_COUNTS}}, 50);
    script.update(table, 100, make_periodic_groups(source, TAMIS_BY_IDS, 100, 50));
    std::vector<Values> columns;
    columns.push_back({generate_values(source, type, length).data});
    script.update(table, std::move(columns), length, std::move(ids));
    script.finish(table);
    script.run();
  });
}

// Batches of under 64 rows have a loop of their own for each type and width of id.
TEST(GroupedSum, EveryTypeByShortBatchesOfEveryLength) {
  enumerate_cases(kTypeCount * 66 * 2, 16, [](InputSource& source, uint64_t i) {
    const uint64_t length = i / kTypeCount / 2;
    Groups ids = generate_ids(source, length, 5);
    if (source.generate_one_in(4)) corrupt_indices(source, ids.indices.data, 5);
    check_update(source, {{get_type(i), i / kTypeCount % 2 == 0 ? 0U : TAMIS_SUM_COUNTS}}, 5,
                 length, std::move(ids));
  });
}

// Beyond 2 MiB of records, they are prefetched.
TEST(GroupedSum, RecordsThatAreFarApart) {
  constexpr SumType kTypes[] = {{TAMIS_DECIMAL256, TAMIS_SUM_COUNTS},
                                {TAMIS_DECIMAL128, 0},
                                {TAMIS_INT64, TAMIS_SUM_COUNTS},
                                {TAMIS_FLOAT64, TAMIS_SUM_COUNTS}};
  enumerate_cases(is_sampling() ? 1 : 4, 1, [&](InputSource& source, uint64_t i) {
    const uint64_t groups = i == 0 ? 31'000 : 140'000;
    Groups ids{.form = TAMIS_BY_IDS, .indices = {Integers(source, TAMIS_UINT32, 203)}};
    for (uint64_t row = 0; row < 203; ++row)
      ids.indices.data.set(row, row % 101 * (groups - 1) / 100);
    check_update(source, {kTypes[i]}, groups, 203, std::move(ids));
  });
}

// Each value has a group of its own.
TEST(GroupedSumExhaustive, EveryFloat16) {
  constexpr uint64_t kLength = 512;
  enumerate_cases(65536 / kLength, 31, [](InputSource& source, uint64_t i) {
    std::vector<Values> columns;
    columns.push_back({Integers(source, TAMIS_FLOAT16, kLength)});
    for (uint64_t row = 0; row < kLength; ++row) columns[0].data.set(row, i * kLength + row);
    SumScript script(source);
    SumScript::Table& table = script.start({{TAMIS_FLOAT16, 0}}, kLength);
    script.update(table, std::move(columns), kLength,
                  make_periodic_groups(source, TAMIS_BY_IDS, kLength, kLength));
    script.finish(table);
    script.run();
  });
}

// A null group and one of only -0.0 have the same total, and both must stay open to later rows.
TEST(GroupedSumExhaustive, AllSequencesOfZeros) {
  constexpr Int128 kBits[] = {0, Int128{1} << 63, 0x3FF0'0000'0000'0000, 0x7FF0'0000'0000'0001};
  enumerate_cases(4 * 4 * 4 * 4, 4, [&](InputSource& source, uint64_t i) {
    const uint64_t period = source.pick_value({1, 3, 40});
    const uint64_t length = period * source.pick_value({1, 24});
    SumScript script(source);
    SumScript::Table& other = script.start({{TAMIS_FLOAT64, 0}}, period + 1);
    SumScript::Table& table = script.start({{TAMIS_FLOAT64, 0}}, period + 1);
    for (uint64_t step = 0; step < 3; ++step) {
      std::vector<Values> columns;
      columns.push_back({Integers(source, TAMIS_FLOAT64, length)});
      for (uint64_t row = 0; row < length; ++row)
        columns[0].data.set(row, kBits[i >> 2 * step & 3]);
      const tamis_group_form form = i / 64 == step ? TAMIS_BY_LISTS : TAMIS_BY_IDS;
      script.update(table, std::move(columns), length,
                    make_periodic_groups(source, form, length, period));
      script.finish(table);
      script.merge(other, table);
      script.import(other, table);
      script.finish(other);
    }
    script.run();
  });
}

// The mapping is read in blocks, and an invalid target in a later one undoes the earlier ones.
TEST(GroupedSum, MergesOfSeveralBlocks) {
  enumerate_cases(7 * 8, 7, [](InputSource& source, uint64_t i) {
    const uint64_t groups = i % 7 == 5 ? 100 : 1030 + source.generate_index(1100);
    SumScript script(source);
    SumScript::Table& from = script.start({kAccumulators[i % 7]}, groups);
    SumScript::Table& into = script.start({kAccumulators[i % 7]}, groups - i / 7 % 2);
    script.update(from, groups, make_periodic_groups(source, TAMIS_BY_IDS, groups, groups));
    for (int repeat = 0; repeat < 2; ++repeat) {
      script.merge(into, from);
      script.import(into, from);
    }
    script.finish(into);
    script.run();
  });
}

TEST(GroupedSum, FloatsAtTheEdgesOfThePromisedOrder) {
  enumerate_cases(3 * 3 * 6, 1, [](InputSource& source, uint64_t i) {
    const uint64_t groups = 31 + i % 3;
    const uint64_t length = i / 3 % 3 == 2 ? 300 : 63 + i / 3 % 3;
    // Sorted, so that each group has rows in several lanes.
    Groups ids{.form = TAMIS_BY_IDS, .indices = {Integers(source, TAMIS_UINT32, length)}};
    const uint64_t used = length == 300 ? groups : 3;
    for (uint64_t row = 0; row < length; ++row) ids.indices.data.set(row, row * used / length);
    check_update(source, {{TAMIS_FLOAT64, 0}}, groups, length, std::move(ids));
  });
}

TEST(GroupedSum, EveryAccumulatorByListsOfEverySize) {
  enumerate_cases(7 * 300, 12, [](InputSource& source, uint64_t i) {
    const uint64_t size = i / 7;
    const uint64_t length = 3 * size + source.generate_index(10);
    check_update(source, {kAccumulators[i % 7]}, 3, length,
                 generate_uniform_lists(source, 3, size, length));
  });
}

// Spans are read in place unless most have one or two entries. Either way, a batch skips an empty
// list, and ends at a long or invalid one.
TEST(GroupedSum, OneEmptyLongOrInvalidListAmongShortOnes) {
  enumerate_cases(7 * 4 * 40, 28, [](InputSource& source, uint64_t i) {
    constexpr uint64_t kListCount = 40;
    const uint64_t max_size = source.pick_value({2, 4, 20, 60});
    const uint64_t odd_sizes[] = {0, 1, 9, 256};
    Integers offsets(source, TAMIS_INT32, kListCount + 1);
    offsets.set(0, 0);
    for (uint64_t g = 0; g < kListCount; ++g)
      offsets.set(g + 1, offsets[g] + (g == i / 28 ? odd_sizes[i / 7 % 4]
                                                   : source.generate_between(1, max_size)));
    const uint64_t length = source.generate_between(60, 100);
    Groups groups = generate_lists(source, TAMIS_BY_SPANS, std::move(offsets), length);
    if (source.generate_one_in(2)) corrupt_indices(source, groups.indices.data, length);
    const std::vector types(source.pick_value({1, 2}), kAccumulators[i % 7]);
    check_update(source, types, kListCount, length, std::move(groups));
  });
}

// Records are finished eight at a time, unless one overflows or is irregular.
TEST(GroupedSum, OneExtremeTotalAmongManyGroups) {
  constexpr uint64_t kGroups = 70;
  const std::pair<tamis_type, Int128> extremes[] = {{TAMIS_INT64, INT64_MAX / 8},
                                                    {TAMIS_UINT64, UINT64_MAX / 8},
                                                    {TAMIS_DECIMAL128, Int128{1} << 123},
                                                    {TAMIS_DECIMAL128, -(Int128{1} << 100)},
                                                    {TAMIS_FLOAT64, Int128{1} << 63}};
  enumerate_cases(5 * kGroups, 11, [&](InputSource& source, uint64_t i) {
    const auto [type, extreme] = extremes[i % 5];
    check_block(source, type, kGroups,
                [&](uint64_t row) { return row % kGroups == i / 5 ? extreme : Int128{row}; });
  });
}

// The id scan may replace a small minimum by 0, but never so that the order of additions changes.
TEST(GroupedSum, WholeBlocksOfIdsThatStartNearZero) {
  enumerate_cases(3 * 3, 1, [](InputSource& source, uint64_t i) {
    const uint64_t min_id = i % 3;
    const uint64_t max_id = 31 + i / 3;
    Groups ids{.form = TAMIS_BY_IDS, .indices = {Integers(source, TAMIS_UINT32, 1024)}};
    for (uint64_t row = 0; row < 1024; ++row)
      ids.indices.data.set(row, row % 3 == 0 ? min_id : max_id);
    check_update(source, {{TAMIS_FLOAT64, 0}}, 40, 1024, std::move(ids));
  });
}

// Each type has loops of its own for each width of row index, with and without nulls.
TEST(GroupedSum, EveryTypeByLongLists) {
  enumerate_cases(kTypeCount * 64, 4, [](InputSource& source, uint64_t i) {
    const uint64_t size = 256 + source.generate_index(40);
    Groups groups =
        generate_lists(source, TAMIS_BY_SPANS, make_uniform_offsets(source, 2, size), 100);
    if (source.generate_one_in(4)) corrupt_indices(source, groups.indices.data, 100);
    // On AArch64, a single small column takes the loops for short lists.
    const std::vector<SumType> types(source.pick_value({1, 2, 2}),
                                     {get_type(i / 4), TAMIS_SUM_COUNTS});
    check_update(source, types, 2, 100, std::move(groups));
  });
}

// A column of under 1 MiB is traversed in tiles only if each list has 512 entries in a tile.
TEST(GroupedSum, LongListsOverManyTiles) {
  enumerate_cases(is_sampling() ? 7 : 70, 1, [](InputSource& source, uint64_t i) {
    const SumType type = kAccumulators[i % 7];
    const bool is_large = i % 8 == 6;
    const uint64_t length =
        (is_large ? 1'100'000 : 270'000 + 4'000 * i) / get_byte_width(type.type);
    const uint64_t count = source.generate_between(2, 4);
    const uint64_t size = (is_large ? 256 : 1600) + source.generate_index(500);
    Groups groups =
        generate_lists(source, TAMIS_BY_SPANS, make_uniform_offsets(source, count, size), length);
    if (source.generate_one_in(4)) corrupt_indices(source, groups.indices.data, length);
    check_update(source, {type}, count, length, std::move(groups));
  });
}

TEST(GroupedSum, ThousandsOfFloatGroups) {
  enumerate_cases(1, 1, [](InputSource& source, uint64_t) {
    constexpr uint64_t kGroups = 4500;
    check_update(source, {{TAMIS_FLOAT64, 0}}, kGroups, kGroups,
                 make_periodic_groups(source, TAMIS_BY_IDS, kGroups, kGroups));
  });
}

TEST(GroupedSum, MoreListsThanOneBatch) {
  enumerate_cases(is_sampling() ? 2 : 14, 1, [](InputSource& source, uint64_t i) {
    const uint64_t size = i % 2 == 0 ? 1 : 256;
    const uint64_t count = source.generate_between(660, 700);
    check_update(source, {kAccumulators[i / 2]}, count, 1000,
                 generate_uniform_lists(source, count, size, 1000));
  });
}

TEST(GroupedSum, IdsOfEveryTypeReachTheirHighestGroup) {
  enumerate_cases(16, 16, [](InputSource& source, uint64_t i) {
    const uint64_t groups = is_sampling() ? 300 : 66000;
    Groups ids{.form = TAMIS_BY_IDS, .indices = {Integers(source, kIntegerTypes[i % 8], 200)}};
    // The last id is negative if the type is signed and narrow.
    const Int128 max_value = std::min<Int128>(groups - 2, get_max_value(ids.indices.data.type));
    for (uint64_t row = 0; row < 200; ++row)
      ids.indices.data.set(row, max_value - row % (i < 8 ? 5 : 99));
    ids.indices.data.set(199, max_value + 1);
    check_update(source, {{TAMIS_INT64, 0}}, groups, 200, std::move(ids));
  });
}

TEST(GroupedSum, GrowingOneGroupAtATime) {
  enumerate_cases(7, 7, [](InputSource& source, uint64_t i) {
    SumScript script(source);
    SumScript::Table& table = script.start({kAccumulators[i]}, 0);
    for (uint64_t groups = 1; groups <= 150; ++groups) {
      script.grow(table, groups);
      script.update(table, 20, generate_ids(source, 20, groups));
    }
    script.finish(table);
    script.run();
  });
}

// Sets each mask of 12 rows in turn in a column of `length` rows, which has `period` groups.
void check_all_validity_masks(tamis_group_form form, uint64_t length, uint64_t period,
                              uint64_t position, uint64_t stride) {
  enumerate_cases(1 << 12, stride, [&](InputSource& source, uint64_t mask) {
    SumScript script(source);
    std::vector<SumType> types(std::begin(kAccumulators), std::end(kAccumulators));
    if (length > 12) types = {kAccumulators[source.generate_index(7)]};
    SumScript::Table& table = script.start(types, period);
    std::vector<Values> columns;
    for (const SumType type : types) {
      columns.push_back({generate_values(source, type.type, length).data,
                         generate_random_bitmap(source, length)});
      const Bitmap& validity = columns.back().validity;
      if (!source.generate_one_in(3)) validity.fill(0, length, source.generate_one_in(2));
      validity.set_bits(position, mask, 12);
    }
    script.update(table, std::move(columns), length,
                  make_periodic_groups(source, form, length, period));
    script.finish(table);
    script.run();
  });
}

TEST(GroupedSumExhaustive, AllValidityMasksOf12Rows) {
  check_all_validity_masks(TAMIS_BY_IDS, 12, 3, 0, 64);
  check_all_validity_masks(TAMIS_BY_LISTS, 12, 2, 0, 64);
  check_all_validity_masks(TAMIS_UNGROUPED, 12, 1, 0, 64);
}

TEST(GroupedSumExhaustive, AllValidityMasksInALongInput) {
  constexpr uint64_t kLength = 270;  // A long list, with a tail.
  for (const uint64_t position : {0, 122, 258}) {
    check_all_validity_masks(TAMIS_BY_IDS, kLength, 3, position, 256);
    check_all_validity_masks(TAMIS_BY_IDS, kLength, 45, position, 256);
    check_all_validity_masks(TAMIS_BY_LISTS, kLength, 1, position, 256);
    check_all_validity_masks(TAMIS_UNGROUPED, kLength, 1, position, 256);
  }
}

}  // namespace
}  // namespace tamis::specs
