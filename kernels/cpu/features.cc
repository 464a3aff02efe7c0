#include "kernels/cpu/features.h"

#include <algorithm>

namespace tamis::cpu {
namespace {

template <int... kBit>
constexpr bool has_bits(uint64_t word) {
  return (((word >> kBit & 1) != 0) && ...);
}

struct Dependency {
  Features feature;
  Features base;
};

// In topological order, so that one pass removes every dependent feature.
constexpr Dependency kDependencies[] = {
    {kAvx2, kSse4},    {kPext, kAvx2},        {kFastPext, kPext},        {kAvx512, kAvx2},
    {kVbmi2, kAvx512}, {kSve, kNeon},         {kWideSve, kSve},          {kSve2, kSve},
    {kBitPerm, kSve2}, {kFastAvx512, kVbmi2}, {kVpopcntdq, kFastAvx512},
};

struct NamedFeatures {
  std::string_view name;
  Features features;
};

constexpr NamedFeatures kNamedFeatures[] = {
    {"sse4", kSse4}, {"avx2", kAvx2}, {"pext", kPext}, {"avx512", kAvx512},
    {"neon", kNeon}, {"sve", kSve},   {"sve2", kSve2}, {"all", ~kBaseline},
};

}  // namespace

Features decode_features(const X86Report& report) {
  Features features = kBaseline;
  // SSE3, SSSE3, SSE4.1, SSE4.2, POPCNT.
  if (has_bits<0, 9, 19, 20, 23>(report.leaf1_ecx)) features |= kSse4;
  // OSXSAVE, AVX; BMI1, AVX2, BMI2; and an operating system that saves XMM and YMM.
  if (has_bits<27, 28>(report.leaf1_ecx) && has_bits<3, 5, 8>(report.leaf7_ebx) &&
      has_bits<1, 2>(report.xcr0)) {
    features |= kAvx2 | kPext;
  }
  // F, DQ, BW, VL; and an operating system that saves the masks and all of ZMM.
  if (has_bits<16, 17, 30, 31>(report.leaf7_ebx) && has_bits<5, 6, 7>(report.xcr0)) {
    features |= kAvx512;
  }
  if (has_bits<6>(report.leaf7_ecx)) features |= kVbmi2 | kFastAvx512;
  if (has_bits<14>(report.leaf7_ecx)) features |= kVpopcntdq;

  constexpr uint32_t kZen3Family = 0x19;
  const uint32_t family = (report.leaf1_eax >> 8 & 0xF) + (report.leaf1_eax >> 20 & 0xFF);
  if (!report.amd || family >= kZen3Family) features |= kFastPext;
  return remove_features(features, 0);
}

Features decode_features(const ArmReport& report) {
  Features features = kBaseline;
  if (has_bits<1>(report.hwcap)) features |= kNeon;
  if (has_bits<22>(report.hwcap)) features |= kSve;
  if (has_bits<1>(report.hwcap2)) features |= kSve2;
  if (has_bits<4>(report.hwcap2)) features |= kBitPerm;
  if (report.sve_bytes >= 64) features |= kWideSve;
  return remove_features(features, 0);
}

Features remove_features(Features features, Features disabled) {
  features &= ~disabled;
  for (const auto [feature, base] : kDependencies) {
    if ((features & base) == 0) features &= ~feature;
  }
  return features;
}

Features parse_feature_name(std::string_view name) {
  // Not tolower, which follows the locale.
  const auto same_letter = [](char typed, char lower) {
    return (typed >= 'A' && typed <= 'Z' ? typed - 'A' + 'a' : typed) == lower;
  };
  for (const NamedFeatures& named : kNamedFeatures) {
    if (std::equal(name.begin(), name.end(), named.name.begin(), named.name.end(), same_letter)) {
      return named.features;
    }
  }
  return 0;
}

}  // namespace tamis::cpu
