#include "tests/specs/grouped_min_max.h"

namespace tamis::specs {
namespace {

// The method for a block of ids changes at 1, 16 and 128 groups.
uint64_t generate_min_max_group_count(InputSource& source) {
  if (source.generate_one_in(8)) return source.generate_size(1200);
  return 1 + source.generate_index(source.pick_value({4, 4, 18, 140}));
}

void generate_min_max_update(InputSource& source, MinMaxScript& script, uint64_t table) {
  const uint64_t length =
      source.generate_one_in(3) ? source.generate_index(3000) : source.generate_size(1300);
  Groups groups = generate_groups(source, length, script.get_group_count(table));
  script.update(table, generate_ordered_values(source, script.get_type(), length),
                std::move(groups));
}

void check_generated_min_max(InputSource& source) {
  MinMaxScript script(source, generate_ordered_type(source));
  uint64_t table = script.create_table(generate_min_max_group_count(source));
  uint64_t other = script.create_table(source.generate_size(200));
  generate_min_max_update(source, script, table);

  enum Step { kUpdate, kGrow, kMerge, kRemove, kFinish };
  for (uint64_t steps = source.generate_size(6); steps > 0; --steps) {
    const Step step = source.pick_value({kUpdate, kUpdate, kGrow, kMerge, kRemove, kFinish});
    const uint64_t group_count = script.get_group_count(table);
    if (step == kUpdate) generate_min_max_update(source, script, table);
    if (step == kGrow) script.resize(table, 0, group_count + source.generate_size(150));
    if (step == kRemove) script.resize(table, source.generate_size(group_count), group_count);
    if (step == kFinish) script.finish(table);
    if (step != kMerge) continue;
    std::swap(table, other);
    script.merge(table, other);
  }
  script.finish(table);
  script.run();
}

}  // namespace

const Spec& kGroupedMinMaxSpec = register_spec({
    .kernel_name = "grouped_min_max",
    .check_case = check_generated_min_max,
    .expected_variants = {{CpuClass::kZen2, "avx2"},
                          {CpuClass::kIceLake, "avx512"},
                          {CpuClass::kNeoverseN1, "neon"},
                          {CpuClass::kNeoverseV1, "sve"}},
    .common_seed_count = 80,
    .random_case_count = 6000,
    .sampling_stride = 50,
});

}  // namespace tamis::specs
