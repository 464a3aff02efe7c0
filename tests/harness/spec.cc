#include "tests/harness/spec.h"

#include <algorithm>
#include <list>
#include <map>

#include "tests/harness/platform.h"

namespace tamis::harness {
namespace {

// A function, because specs register themselves during static initialization.
std::vector<const Spec*>& get_registry() {
  static std::vector<const Spec*> registry;
  return registry;
}

KernelStatistics make_statistics(const Spec& spec) {
  const std::vector<std::string> filter = get_environment_words("TAMIS_TEST_ONLY");
  KernelStatistics statistics;
  for (const Variant& variant : get_variants(spec.kernel_name)) {
    if (!variant.can_run) continue;
    if (!filter.empty() && !std::ranges::contains(filter, variant.name)) continue;
    const ForcedVariant forced(variant);
    if (parse_variant(get_description(), spec.kernel_name) != variant.name) {
      throw_failure(std::string("dispatch cannot be forced to the variant ") + variant.name);
    }
    statistics.variants.push_back({variant});
  }
  return statistics;
}

}  // namespace

const Spec& register_spec(Spec spec) {
  static std::list<Spec> storage;
  return *get_registry().emplace_back(&storage.emplace_back(std::move(spec)));
}

const std::vector<const Spec*>& get_specs() { return get_registry(); }

const Spec& get_spec(std::string_view kernel_name) {
  for (const Spec* spec : get_specs()) {
    if (spec->kernel_name == kernel_name) return *spec;
  }
  throw_failure("unknown kernel '" + std::string(kernel_name) + "': no spec has that kernel_name");
}

const char* get_expected_variant(const Spec& spec, CpuClass cpu_class) {
  for (;; cpu_class = get_info(cpu_class).parent) {
    for (const ExpectedVariant& expected : spec.expected_variants) {
      if (expected.cpu_class == cpu_class) return expected.variant_name;
    }
    if (cpu_class == CpuClass::kBaseline) return "portable";
  }
}

KernelStatistics& get_statistics(const Spec& spec) {
  static std::map<const Spec*, KernelStatistics> statistics;
  if (const auto found = statistics.find(&spec); found != statistics.end()) return found->second;
  return statistics[&spec] = make_statistics(spec);
}

}  // namespace tamis::harness
