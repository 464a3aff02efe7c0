// Runs the cases of the Arm suite once under plugin.cc: each baseline, and each variant that this
// CPU supports. Prints a line of JSON before each, which the plugin follows with its own.

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <print>

#include "bench/harness/registry.h"
#include "kernels/cpu/features.h"
#include "tests/harness/variants.h"

namespace bench {
namespace {

namespace harness = tamis::harness;

// Calls trace(name, role) with dispatch forced to each variant, whether it is preferred or not.
// The portable one is omitted if there is one for NEON.
void for_each_variant(const std::string& table_name,
                      const std::function<void(const char*, const char*)>& trace) {
  const std::string selected = harness::parse_variant(harness::get_description(), table_name);
  for (harness::Variant variant : harness::get_variants(table_name)) {
    if (!variant.can_run) continue;
    const std::string_view name = variant.name;
    variant.features |= tamis::cpu::kNeon;  // For the other kernels that this one calls.
    const harness::ForcedVariant forced(variant);
    trace(variant.name, name == selected ? "selected" : "variant");
    if (name == "neon") break;
  }
}

void trace_case(const Registry& registry, const Benchmark& benchmark, const Case& benchmark_case) {
  CheckedWorkload workload(benchmark_case, 1);
  for (const Implementation& implementation : registry.implementations) {
    const auto trace = [&](const char* name, const char* role) {
      Runner runner = workload.prepare_runner(
          implementation, benchmark.name + "/" + benchmark_case.name + "/" + name);
      if (!runner) return;
      std::println(R"({{"benchmark": {:?}, "unit": {:?}, "case": {:?}, "implementation": {:?}, )"
                   R"("role": {:?}, "unit_count": {}}})",
                   benchmark.name, benchmark.unit.name, benchmark_case.name, name, role,
                   workload.row_count / benchmark.unit.row_count);
      std::fflush(stdout);
      getppid();
      runner(Mode::kTime);
      getppid();
    };
    if (implementation.operation != benchmark.operation) continue;
    if (implementation.name == benchmark.interfaces[0])
      for_each_variant(benchmark.variant_table, trace);
    if (std::ranges::contains(benchmark.targets[0].baselines, implementation.name))
      trace(implementation.name.c_str(), "baseline");
  }
}

}  // namespace
}  // namespace bench

// Runs the benchmarks whose names contain each argument, or lack it if it starts with "!".
int main(int argc, char** argv) try {
  bench::Registry registry;
  bench::fill_registry(registry);
  for (const bench::Benchmark& benchmark : registry.benchmarks) {
    const auto matches = [&](std::string_view part) {
      return part.starts_with('!') ? !benchmark.name.contains(part.substr(1))
                                   : benchmark.name.contains(part);
    };
    if ((benchmark.suites & bench::kArm) == 0 || !std::all_of(argv + 1, argv + argc, matches))
      continue;
    for (const bench::Case& benchmark_case : benchmark.cases)
      bench::trace_case(registry, benchmark, benchmark_case);
  }
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
