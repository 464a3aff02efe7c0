#include "tests/harness/cpu_class.h"

#include "kernels/cpu/features.h"
#include "tests/harness/assertions.h"

namespace tamis::harness {
namespace {

using enum CpuClass;

#ifdef __x86_64__
constexpr cpu::Features kAvx2 = cpu::kBaseline | cpu::kSse4 | cpu::kAvx2;
constexpr cpu::Features kFastPext = cpu::kPext | cpu::kFastPext;
constexpr cpu::Features kVbmi2 =
    kAvx2 | cpu::kAvx512 | cpu::kVpopcntdq | cpu::kVbmi2 | cpu::kFastAvx512;
#else
constexpr cpu::Features kSve = cpu::kBaseline | cpu::kNeon | cpu::kSve;
constexpr cpu::Features kBitPerm = kSve | cpu::kSve2 | cpu::kBitPerm;
#endif

constexpr CpuClassInfo kCpuClasses[] = {
    {kBaseline, "baseline", kBaseline, cpu::kBaseline},
#ifdef __x86_64__
    {kNehalem, "nehalem", kBaseline, cpu::kBaseline | cpu::kSse4},
    {kZen2, "zen2", kNehalem, kAvx2 | cpu::kPext},
    {kHaswell, "haswell", kZen2, kAvx2 | kFastPext},
    {kSkylakeX, "skylake_x", kHaswell, kAvx2 | kFastPext | cpu::kAvx512},
    {kIceLake, "icelake", kSkylakeX, kVbmi2 | kFastPext},
    {kIceLakeWithoutPext, "icelake_without_pext", kIceLake, kVbmi2},
#else
    {kNeoverseN1, "neoverse_n1", kBaseline, cpu::kBaseline | cpu::kNeon},
    {kNeoverseV1, "neoverse_v1", kNeoverseN1, kSve},
    {kA64fx, "a64fx", kNeoverseV1, kSve | cpu::kWideSve},
    {kSve2WithoutBitPerm, "sve2_without_bitperm", kNeoverseV1, kSve | cpu::kSve2},
    {kNeoverseV2, "neoverse_v2", kSve2WithoutBitPerm, kBitPerm},
    {kWideSve2, "wide_sve2", kNeoverseV2, kBitPerm | cpu::kWideSve},
#endif
};

}  // namespace

const CpuClassInfo& get_info(CpuClass cpu_class) {
  for (const CpuClassInfo& info : kCpuClasses) {
    if (info.id == cpu_class) return info;
  }
  throw_failure("cpu_class belongs to another architecture");
}

std::span<const CpuClassInfo> get_cpu_classes() { return kCpuClasses; }

}  // namespace tamis::harness
