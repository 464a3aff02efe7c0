#include <algorithm>
#include <cstdio>

#include "kernels/cpu/dispatch.h"
#include "kernels/tamis.h"
#include "kernels/variant_tables.h"

namespace tamis {

extern "C" size_t tamis_describe(char* buffer, size_t size) {
  size_t length = 0;
  const auto append = [&](const char* key, const char* value) {
    const size_t used = std::min(length, size);
    length += static_cast<size_t>(
        std::snprintf(buffer + used, size - used, "%s%s=%s", length == 0 ? "" : " ", key, value));
  };
  const cpu::Features features = cpu::get_active_features();
  visit_variant_tables([&](const char* name, const auto& variants) {
    append(name, select_variant(variants, features).name);
  });
  const cpu::UnknownFeatureNames unknown = cpu::get_unknown_feature_names();
  if (unknown.text[0] != '\0') append("unknown", unknown.text);
  return length;
}

}  // namespace tamis
