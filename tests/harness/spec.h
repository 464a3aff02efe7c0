// A spec is all that the tests and fuzzers know about one variant table.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "tests/harness/assertions.h"
#include "tests/harness/cpu_class.h"
#include "tests/harness/input_source.h"
#include "tests/harness/variants.h"

namespace tamis::harness {

struct ExpectedVariant {
  CpuClass cpu_class;
  const char* variant_name;
};

struct Spec {
  const char* kernel_name;  // The name of the variant table, and of the spec's source file.

  // Generates one test case, runs it on every variant, and throws at the first wrong result.
  void (*check_case)(InputSource&);

  // What dispatch must select. A class that is omitted inherits from its parent in cpu_class.cc,
  // and CpuClass::kBaseline selects "portable".
  // NOLINTNEXTLINE(readability-redundant-member-init): a designated initializer may omit it.
  std::vector<ExpectedVariant> expected_variants = {};

  uint64_t common_seed_count = 200;    // Cases that every platform runs, and hashes.
  uint64_t random_case_count = 10000;  // Further cases, which a sampling run thins out...
  uint64_t sampling_stride = 25;       // ...to one in this many.
};

// A spec's source file calls it to initialize a global.
const Spec& register_spec(Spec spec);

// Returns the specs that are linked into this program.
const std::vector<const Spec*>& get_specs();

// Throws if no spec that is linked has `kernel_name`.
const Spec& get_spec(std::string_view kernel_name);

const char* get_expected_variant(const Spec& spec, CpuClass cpu_class);

struct VariantStatistics {
  Variant variant;
  uint64_t passed_case_count = 0;
  uint64_t digest = 0;
};

struct KernelStatistics {
  // The variants under test: those that can run, restricted to TAMIS_TEST_ONLY if that is set.
  std::vector<VariantStatistics> variants;
  bool is_hashing = false;  // Whether for_each_variant updates the digests.
};

KernelStatistics& get_statistics(const Spec& spec);

// Calls check() with dispatch forced to each variant under test. A failure reports `function` and
// `arguments`.
template <class Check>
void for_each_variant(const Spec& spec, const char* function, std::span<const NamedValue> arguments,
                      Check check) {
  struct ContextGuard {
    ~ContextGuard() { test_context = {.test_case = test_context.test_case}; }
  } guard;
  KernelStatistics& kernel = get_statistics(spec);
  for (VariantStatistics& statistics : kernel.variants) {
    test_context = {test_context.test_case, function, arguments, statistics.variant.name,
                    kernel.is_hashing ? &statistics.digest : nullptr};
    const ForcedVariant forced(statistics.variant);
    check();
    ++statistics.passed_case_count;
  }
}

template <class Check>
void for_each_variant(const Spec& spec, const char* function,
                      std::initializer_list<NamedValue> arguments, Check check) {
  for_each_variant(spec, function, std::span(arguments), check);
}

}  // namespace tamis::harness
