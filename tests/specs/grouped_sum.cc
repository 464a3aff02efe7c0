#include "tests/specs/grouped_sum.h"

namespace tamis::specs {
namespace {

// Ids are processed in blocks of 1,024 rows, and long lists traverse columns of over 256 KiB in
// tiles.
uint64_t generate_length(InputSource& source) {
  if (source.generate_one_in(128)) return source.generate_between(16000, 70000);
  return source.generate_one_in(3) ? source.generate_size(5000) : source.generate_index(1300);
}

// Short lists are processed in batches of 512.
uint64_t generate_group_count(InputSource& source) {
  if (source.generate_one_in(6)) return source.generate_size(1200);
  return 1 + source.generate_index(source.pick_value({4, 12, 40, 140}));
}

void generate_one_call(InputSource& source, SumScript& script) {
  const SumType type = generate_sum_type(source);
  const uint64_t group_count = generate_group_count(source);
  const uint64_t length = generate_length(source);
  Groups groups = generate_groups(source, length, group_count);
  script.sum_in_one_call(type, group_count, generate_values(source, type.type, length),
                         std::move(groups));
}

void generate_update(InputSource& source, SumScript& script, SumScript::Table& table) {
  const uint64_t length = generate_length(source);
  script.update(table, length, generate_groups(source, length, table.get_group_count()));
}

void generate_sequence(InputSource& source, SumScript& script) {
  std::vector<SumType> types(source.pick_value({1, 1, 1, 2, 3}));
  for (SumType& type : types) type = generate_sum_type(source);
  SumScript::Table* table = &script.start(types, generate_group_count(source));
  SumScript::Table* other = nullptr;
  generate_update(source, script, *table);

  enum Step { kUpdate, kGrow, kMerge, kImport, kFinish };
  for (uint64_t steps = source.generate_size(8); steps > 0; --steps) {
    const Step step = source.pick_value({kUpdate, kUpdate, kGrow, kGrow, kMerge, kImport, kFinish});
    if (step == kUpdate) generate_update(source, script, *table);
    if (step == kGrow) script.grow(*table, table->get_group_count() + source.generate_size(150));
    if (step == kFinish) script.finish(*table);
    if (step != kMerge && step != kImport) continue;
    if (other == nullptr) {
      const bool has_same_group_count = source.generate_one_in(2);
      other = &script.start(
          types, has_same_group_count ? table->get_group_count() : generate_group_count(source));
      if (!source.generate_one_in(4)) generate_update(source, script, *other);
    }
    std::swap(table, other);
    if (step == kMerge) script.merge(*table, *other);
    if (step == kImport) script.import(*table, *other);
  }
  script.finish(*table);
}

void check_generated_case(InputSource& source) {
  SumScript script(source);
  source.pick_value({generate_sequence, generate_sequence, generate_one_call})(source, script);
  script.run();
}

}  // namespace

const Spec& kGroupedSumSpec = register_spec({
    .kernel_name = "grouped_sum",
    .check_case = check_generated_case,
    .expected_variants = {{CpuClass::kZen2, "avx2"},
                          {CpuClass::kIceLake, "avx512"},
                          {CpuClass::kNeoverseN1, "neon"},
                          {CpuClass::kNeoverseV1, "sve"}},
    .common_seed_count = 120,
    .random_case_count = 12000,
    .sampling_stride = 40,
});

}  // namespace tamis::specs
