#include "tests/harness/variants.h"

#include "kernels/cpu/dispatch.h"
#include "kernels/variant_tables.h"

namespace tamis::harness {
namespace {

// Returns the features that dispatch may use when no variant is forced.
cpu::Features get_available_features() {
  const cpu::Features forced = cpu::active_features.exchange(0);
  const cpu::Features available = cpu::get_active_features();
  cpu::active_features = forced;
  return available;
}

std::vector<VariantTable> collect_variant_tables() {
  const cpu::Features available = get_available_features();
  std::vector<VariantTable> tables;
  visit_variant_tables([&](const char* kernel_name, const auto& rows) {
    tables.push_back({kernel_name, {}});
    for (const auto& row : rows) {
      tables.back().variants.push_back(
          {row.name, (available & row.required_features) == row.required_features,
           row.get_features() | cpu::kBaseline});
    }
  });
  return tables;
}

}  // namespace

const std::vector<VariantTable>& get_variant_tables() {
  static const std::vector<VariantTable> tables = collect_variant_tables();
  return tables;
}

const std::vector<Variant>& get_variants(std::string_view kernel_name) {
  for (const VariantTable& table : get_variant_tables()) {
    if (table.kernel_name == kernel_name) return table.variants;
  }
  throw std::runtime_error("unknown kernel '" + std::string(kernel_name) +
                           "': no variant table has that name");
}

ForcedVariant::ForcedVariant(const Variant& variant)
    : previous_features_(cpu::get_active_features()) {
  cpu::active_features.store(variant.features, std::memory_order_relaxed);
}

ForcedVariant::~ForcedVariant() {
  cpu::active_features.store(previous_features_, std::memory_order_relaxed);
}

}  // namespace tamis::harness
