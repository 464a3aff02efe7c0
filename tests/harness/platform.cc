#include "tests/harness/platform.h"

#ifdef __linux__
#include <sys/prctl.h>
#endif
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <set>
#include <sstream>

namespace tamis::harness {
namespace {

constexpr const char* kLongVariable = "TAMIS_TEST_LONG";

std::vector<std::string> read_words(std::istream&& stream) {
  return {std::istream_iterator<std::string>(stream), {}};
}

// Returns the CPU's flags, with the names of /proc/cpuinfo.
std::vector<std::string> read_cpu_flags() {
#ifdef _WIN32
  // The compiler's runtime library detects them.
  const std::pair<const char*, bool> detected[] = {
      {"sse4_2", __builtin_cpu_supports("sse4.2")},
      {"popcnt", __builtin_cpu_supports("popcnt")},
      {"avx2", __builtin_cpu_supports("avx2")},
      {"bmi1", __builtin_cpu_supports("bmi")},
      {"bmi2", __builtin_cpu_supports("bmi2")},
      {"avx512f", __builtin_cpu_supports("avx512f")},
      {"avx512bw", __builtin_cpu_supports("avx512bw")},
      {"avx512dq", __builtin_cpu_supports("avx512dq")},
      {"avx512vl", __builtin_cpu_supports("avx512vl")},
      {"avx512_vbmi2", __builtin_cpu_supports("avx512vbmi2")},
      {"avx512_vpopcntdq", __builtin_cpu_supports("avx512vpopcntdq")},
  };
  std::vector<std::string> flags;
  for (const auto& [flag, is_present] : detected) {
    if (is_present) flags.emplace_back(flag);
  }
  return flags;
#else
  return read_words(std::ifstream("/proc/cpuinfo"));
#endif
}

std::vector<std::string> read_cpuinfo_variants() {
  struct Requirement {
    const char* variant_name;
    std::vector<const char*> flags;
  };
  const Requirement requirements[] = {
      {"portable", {}},
      {"sse4", {"sse4_2", "popcnt"}},
      {"avx2", {"avx2", "bmi1", "bmi2"}},
      {"avx2_pext", {"avx2", "bmi1", "bmi2"}},
      {"avx512", {"avx512f", "avx512bw", "avx512dq", "avx512vl"}},
      {"avx512_vbmi2", {"avx512bw", "avx512_vbmi2"}},
      {"avx512_vpopcntdq", {"avx512bw", "avx512_vpopcntdq"}},
      {"neon", {"asimd"}},
      {"sve", {"sve"}},
      {"sve2_bitperm", {"sve", "sve2", "svebitperm"}},
  };
  const std::vector<std::string> words = read_cpu_flags();
  const auto has_flag = [&](const char* flag) { return std::ranges::contains(words, flag); };
  std::vector<std::string> variants;
  for (const auto& [variant_name, flags] : requirements) {
    if (std::ranges::all_of(flags, has_flag)) variants.emplace_back(variant_name);
  }
  return variants;
}

// True on AMD before Zen 3, and on Hygon.
bool has_slow_pext() {
#ifdef __x86_64__
  unsigned registers[4] = {};
  __get_cpuid(0, &registers[0], &registers[1], &registers[2], &registers[3]);
  const std::string vendor(reinterpret_cast<const char*>(&registers[1]), 4);
  __get_cpuid(1, &registers[0], &registers[1], &registers[2], &registers[3]);
  const unsigned extended_family = registers[0] >> 20 & 0xFF;
  return (vendor == "Auth" || vendor == "Hygo") && extended_family < 10;
#else
  return false;
#endif
}

CpuClass classify_cpu() {
  using enum CpuClass;
  const std::vector<std::string> variants = get_supported_variants();
  const auto can_run = [&](const char* name) { return std::ranges::contains(variants, name); };
  const bool has_wide_sve = get_sve_bits() >= 512;
  if (can_run("avx512_vbmi2")) return kIceLake;
  if (can_run("avx512")) return kSkylakeX;
  if (can_run("avx2")) return has_slow_pext() ? kZen2 : kHaswell;
  if (can_run("sse4")) return kNehalem;
  if (can_run("sve2_bitperm")) return has_wide_sve ? kWideSve2 : kNeoverseV2;
  if (can_run("sve")) return has_wide_sve ? kA64fx : kNeoverseV1;
  return can_run("neon") ? kNeoverseN1 : kBaseline;
}

void check_runnable_variants() {
  std::set<std::string> runnable;
  for (const VariantTable& table : get_variant_tables()) {
    for (const Variant& variant : table.variants) {
      if (variant.can_run) runnable.insert(variant.name);
    }
  }
  for (const std::string& name : get_environment_words("TAMIS_TEST_ONLY")) {
    if (!runnable.contains(name)) {
      throw_failure("TAMIS_TEST_ONLY names the variant " + name + ", which cannot run");
    }
  }
  for (const std::string& name : get_supported_variants()) {
    if (runnable.erase(name) == 0) throw_failure("the variant " + name + " cannot run");
  }
  if (!runnable.empty()) {
    throw_failure("the variant " + *runnable.begin() +
                  " can run, but neither TAMIS_TEST_VARIANTS nor /proc/cpuinfo implies it");
  }
}

void check_variable(const char* variable, const std::string& actual) {
  const char* expected = std::getenv(variable);
  if (expected == nullptr || *expected == '\0' || actual == expected) return;
  throw_failure(std::string(variable) + " is " + expected + ", but this CPU has " + actual);
}

}  // namespace

std::vector<std::string> get_environment_words(const char* variable) {
  const char* value = std::getenv(variable);
  return read_words(std::istringstream(value == nullptr ? "" : value));
}

std::vector<std::string> get_supported_variants() {
  const std::vector<std::string> names = get_environment_words("TAMIS_TEST_VARIANTS");
  return names.empty() ? read_cpuinfo_variants() : names;
}

std::string get_expected_variant(const Spec& spec) {
  const char* description = std::getenv("TAMIS_TEST_CHOSEN");
  return description != nullptr ? parse_variant(description, spec.kernel_name)
                                : get_expected_variant(spec, classify_cpu());
}

void check_platform() {
  check_runnable_variants();
  check_variable("TAMIS_TEST_CPU_CLASS", get_info(classify_cpu()).name);
  check_variable("TAMIS_TEST_SVE_BITS", std::to_string(get_sve_bits()));
}

uint64_t get_sve_bits() {
#ifdef __linux__
  const int state = prctl(PR_SVE_GET_VL);
  return state < 0 ? 0 : 8 * (state & PR_SVE_VL_LEN_MASK);
#else
  return 0;
#endif
}

bool is_long_suite() { return std::ranges::contains(get_environment_words(kLongVariable), "1"); }

bool is_emulated() { return !get_environment_words("TAMIS_TEST_VARIANTS").empty(); }

bool is_sampling() {
  static const bool result =
      get_environment_words(kLongVariable).empty() ? is_emulated() : !is_long_suite();
  return result;
}

bool is_release_build() {
#if defined(__OPTIMIZE__) && defined(NDEBUG)  // Sanitized builds keep their assertions.
  return true;
#else
  return false;
#endif
}

}  // namespace tamis::harness
