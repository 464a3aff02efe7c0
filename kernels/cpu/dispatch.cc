#include "kernels/cpu/dispatch.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "kernels/base/error.h"
#include "kernels/cpu/api.h"

namespace tamis::cpu {
namespace {

// The unknown names of the last tamis_disable. Atomic, since tamis_describe may run concurrently.
constinit std::atomic<char> unknown_in_call[sizeof(UnknownFeatureNames)];

// Returns the features that `list` names, and appends its other names to `unknown`.
Features parse_list(const char* list, UnknownFeatureNames& unknown) {
  constexpr const char* kSeparators = ",; \t\r\n";
  Features named = 0;
  if (list == nullptr) return named;
  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): strspn stops at the terminating NUL.
  while (*(list += std::strspn(list, kSeparators)) != '\0') {
    const size_t length = std::strcspn(list, kSeparators);
    const Features features = parse_feature_name({list, length});
    if (features == 0) {
      const size_t used = std::strlen(unknown.text);
      std::snprintf(unknown.text + used, sizeof unknown.text - used, "%s%.*s", used == 0 ? "" : ",",
                    static_cast<int>(length), list);
    }
    named |= features;
    list += length;
  }
  return named;
}

Features parse_environment(UnknownFeatureNames& unknown) {
  return parse_list(std::getenv("TAMIS_DISABLE"), unknown);  // NOLINT(concurrency-mt-unsafe)
}

Features detect_enabled_features() {
  UnknownFeatureNames ignored{};
  return remove_features(detect_features(), parse_environment(ignored));
}

}  // namespace

constinit std::atomic<Features> active_features{0};

Features initialize_features() {
  const Features features = detect_enabled_features();
  Features earlier = 0;  // A tamis_disable on another thread wins.
  return active_features.compare_exchange_strong(earlier, features) ? features : earlier;
}

UnknownFeatureNames get_unknown_feature_names() {
  UnknownFeatureNames unknown{};
  for (size_t i = 0; i + 1 < sizeof unknown.text; ++i) unknown.text[i] = unknown_in_call[i];
  parse_environment(unknown);
  return unknown;
}

extern "C" tamis_status tamis_disable(const char* feature_names, tamis_error* error) {
  UnknownFeatureNames unknown{};
  active_features = remove_features(detect_enabled_features(), parse_list(feature_names, unknown));
  for (size_t i = 0; i < sizeof unknown.text; ++i) unknown_in_call[i] = unknown.text[i];
  if (unknown.text[0] == '\0') return TAMIS_OK;
  return fail(error, TAMIS_INVALID,
              "feature_names has the unknown CPU feature '%s'; expected any of: sse4 avx2 pext "
              "avx512 neon sve sve2 all",
              unknown.text);
}

}  // namespace tamis::cpu
