// CPU features, decoded by pure functions from the values that the CPU and the OS report.
#pragma once

#include <cstdint>
#include <string_view>

namespace tamis::cpu {

using Features = uint32_t;

inline constexpr Features kBaseline = 1U << 0;  // Every CPU has it, so no known CPU is 0.
inline constexpr Features kSse4 = 1U << 1;      // Up to SSE4.2, and POPCNT.
inline constexpr Features kAvx2 = 1U << 2;      // With BMI1 and BMI2's shifts.
inline constexpr Features kPext = 1U << 3;
inline constexpr Features kAvx512 = 1U << 4;  // F, BW, DQ and VL.
inline constexpr Features kVpopcntdq = 1U << 5;
inline constexpr Features kVbmi2 = 1U << 6;
inline constexpr Features kNeon = 1U << 7;
inline constexpr Features kSve = 1U << 8;
inline constexpr Features kSve2 = 1U << 9;
inline constexpr Features kBitPerm = 1U << 10;

// Performance hints. No variant requires them.
inline constexpr Features kFastPext = 1U << 11;  // AMD microcodes pext before Zen 3.
inline constexpr Features kWideSve = 1U << 12;   // From 512 bits, SVE outruns NEON: docs/arm.md.
// From Ice Lake and Zen 4. Earlier Xeons lower their clock for 512-bit code: docs/compress.md.
inline constexpr Features kFastAvx512 = 1U << 13;

struct X86Report {
  bool amd;  // Or Hygon, which builds on Zen 1.
  uint32_t leaf1_eax;
  uint32_t leaf1_ecx;
  uint32_t leaf7_ebx;
  uint32_t leaf7_ecx;
  uint64_t xcr0;
};

struct ArmReport {
  uint64_t hwcap;
  uint64_t hwcap2;
  uint64_t sve_bytes;
};

Features decode_features(const X86Report& report);
Features decode_features(const ArmReport& report);

// Returns `features` without `disabled` and the features that depend on those.
Features remove_features(Features features, Features disabled);

// Returns the features that `name` denotes in TAMIS_DISABLE, or 0 if it is unknown.
Features parse_feature_name(std::string_view name);

// Queries the CPU and the operating system.
Features detect_features();

}  // namespace tamis::cpu
