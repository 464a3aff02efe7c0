// The variant tables, by kernel name. This is all that specs know of the library besides tamis.h.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/tamis.h"

namespace tamis::harness {

struct Variant {
  const char* name;
  bool can_run;
  uint32_t features;  // The cpu::Features for which dispatch selects it.
};

struct VariantTable {
  const char* kernel_name;        // As tamis_describe spells it.
  std::vector<Variant> variants;  // Fastest first.
};

// Returns the tables of all registered kernels. It leaves the state of dispatch unchanged.
const std::vector<VariantTable>& get_variant_tables();

// Throws if no table has `kernel_name`.
const std::vector<Variant>& get_variants(std::string_view kernel_name);

// Dispatches calls to `variant`, for the lifetime of this object.
class ForcedVariant {
 public:
  explicit ForcedVariant(const Variant& variant);
  ~ForcedVariant();
  ForcedVariant(const ForcedVariant&) = delete;
  ForcedVariant& operator=(const ForcedVariant&) = delete;

 private:
  uint32_t previous_features_;
};

// The rest is inline for //bench:compare, which must not link the variant tables.

// Returns the line that tamis_describe writes.
inline std::string get_description() {
  std::string line(tamis_describe(nullptr, 0), '\0');
  tamis_describe(line.data(), line.size() + 1);
  return line;
}

// Returns the variant of `kernel_name` in such a line. Throws if there is none.
inline std::string parse_variant(const std::string& description, std::string_view kernel_name) {
  const std::string line = " " + description + " ";
  const std::string key = " " + std::string(kernel_name) + "=";
  if (!line.contains(key)) {
    throw std::runtime_error("unknown kernel '" + std::string(kernel_name) + "' in '" +
                             description + "'");
  }
  const size_t begin = line.find(key) + key.size();
  return line.substr(begin, line.find(' ', begin) - begin);
}

}  // namespace tamis::harness
