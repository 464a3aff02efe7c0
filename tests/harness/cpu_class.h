// The sets of CPU features that dispatch distinguishes, each named after a CPU that has it.
#pragma once

#include <cstdint>
#include <span>

namespace tamis::harness {

enum class CpuClass {
  kBaseline,
  kNehalem,
  kZen2,
  kHaswell,
  kSkylakeX,
  kIceLake,
  kIceLakeWithoutPext,
  kNeoverseN1,
  kNeoverseV1,
  kA64fx,
  kSve2WithoutBitPerm,
  kNeoverseV2,
  kWideSve2,
};

struct CpuClassInfo {
  CpuClass id;
  const char* name;   // As in TAMIS_TEST_CPU_CLASS.
  CpuClass parent;    // A spec that omits this class expects the variant of its parent.
  uint32_t features;  // cpu::Features.
};

const CpuClassInfo& get_info(CpuClass cpu_class);

// Returns the classes of the architecture that this program is compiled for.
std::span<const CpuClassInfo> get_cpu_classes();

}  // namespace tamis::harness
