// Dispatch as a pure function, on CPUs that need not be here, and the two ways to disable features.

#include "kernels/cpu/dispatch.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "kernels/tamis.h"
#include "kernels/variant_tables.h"
#include "tests/harness/spec.h"

namespace tamis::cpu {
namespace {

constexpr Features kHaswell = kBaseline | kSse4 | kAvx2 | kPext | kFastPext;
constexpr Features kIceLake = kHaswell | kAvx512 | kVpopcntdq | kVbmi2 | kFastAvx512;
constexpr Features kArm = kBaseline | kNeon;
constexpr Features kNeoverseV2 = kArm | kSve | kSve2 | kBitPerm;

// Reports every feature, so that a test can take single bits away.
constexpr X86Report kFullIntel{false, 0x000606A6, ~0U, ~0U, ~0U, 0xE7};

TEST(Features, EachBitOfCpuidIsNeeded) {
  EXPECT_EQ(decode_features(kFullIntel), kIceLake);
  const auto expect_needed = [](uint32_t X86Report::* word, std::initializer_list<int> bits,
                                Features expected) {
    for (const int bit : bits) {
      X86Report report = kFullIntel;
      report.*word &= ~(1U << bit);
      EXPECT_EQ(decode_features(report), expected) << "without bit " << bit;
    }
  };
  expect_needed(&X86Report::leaf1_ecx, {0, 9, 19, 20, 23}, kBaseline);  // SSE3 to POPCNT.
  expect_needed(&X86Report::leaf1_ecx, {27, 28}, kBaseline | kSse4);    // OSXSAVE, AVX.
  expect_needed(&X86Report::leaf7_ebx, {3, 5, 8}, kBaseline | kSse4);   // BMI1, AVX2, BMI2.
  expect_needed(&X86Report::leaf7_ebx, {16, 17, 30, 31}, kHaswell);     // F, DQ, BW, VL.
  expect_needed(&X86Report::leaf7_ecx, {6}, kIceLake & ~(kVbmi2 | kFastAvx512 | kVpopcntdq));
  expect_needed(&X86Report::leaf7_ecx, {14}, kIceLake & ~kVpopcntdq);
}

TEST(Features, CpuidIsNotTrustedWithoutXcr0) {
  for (const uint64_t xcr0 : {0x00, 0x03, 0xE3, 0xE5, 0x07, 0x67, 0xA7, 0xC7}) {
    X86Report report = kFullIntel;
    report.xcr0 = xcr0;
    EXPECT_EQ(decode_features(report), xcr0 % 8 == 7 ? kHaswell : kBaseline | kSse4) << xcr0;
  }
}

TEST(Features, PextIsSlowOnAmdBeforeZen3) {
  const auto decode_pext = [](uint32_t signature) {
    return decode_features(X86Report{true, signature, ~0U, ~0U, ~0U, 0x07}) & (kPext | kFastPext);
  };
  EXPECT_EQ(decode_pext(0x00660F01), kPext);              // Excavator, family 0x15.
  EXPECT_EQ(decode_pext(0x00830F10), kPext);              // Zen 2, family 0x17.
  EXPECT_EQ(decode_pext(0xF0830F10), kPext);              // The same, with the reserved bits set.
  EXPECT_EQ(decode_pext(0x00900F01), kPext);              // Hygon, family 0x18.
  EXPECT_EQ(decode_pext(0x00A00F11), kPext | kFastPext);  // Zen 3, family 0x19.
  EXPECT_EQ(decode_pext(0x00B00F21), kPext | kFastPext);  // Zen 5, family 0x1A.
}

TEST(Features, Sve2WithoutSveIsNeon) {
  EXPECT_EQ(decode_features(ArmReport{0xefb3ffff, 0x1383, 0}), kArm);
}

TEST(Features, BitPermDoesNotFollowFromSve2) {
  EXPECT_EQ(decode_features(ArmReport{0xeff3ffff, 0x1383, 16}), kArm | kSve | kSve2);
  EXPECT_EQ(decode_features(ArmReport{0xeff3ffff, 0x1393, 16}), kNeoverseV2);
  EXPECT_EQ(decode_features(ArmReport{0xeff3ffff, 0x1391, 32}), kArm | kSve);
  EXPECT_EQ(decode_features(ArmReport{0xeff3ffff, 0x1391, 64}), kArm | kSve | kWideSve);
  EXPECT_EQ(decode_features(ArmReport{0xeff3fffd, 0x1393, 32}), kBaseline);
}

TEST(Features, ANameDisablesAllThatBuildsOnIt) {
  const auto disable = [](Features features, const char* word) {
    return remove_features(features, parse_feature_name(word));
  };
  EXPECT_EQ(disable(kIceLake, "avx512"), kHaswell);
  EXPECT_EQ(disable(kIceLake, "pext"), kIceLake & ~(kPext | kFastPext));
  EXPECT_EQ(disable(kIceLake, "AVX2"), kBaseline | kSse4);
  EXPECT_EQ(disable(kIceLake, "Sse4"), kBaseline);
  EXPECT_EQ(disable(kIceLake, "neon"), kIceLake);
  EXPECT_EQ(disable(kNeoverseV2, "sve2"), kArm | kSve);
  EXPECT_EQ(disable(kNeoverseV2 | kWideSve, "sve"), kArm);
  EXPECT_EQ(disable(kNeoverseV2, "neon"), kBaseline);
  EXPECT_EQ(disable(kIceLake | kNeoverseV2, "ALL"), kBaseline);
  for (const char* word : {"", "avx", "avx5122", "sve "})
    EXPECT_EQ(parse_feature_name(word), 0) << word;
}

TEST(Choice, IsTheSpecsOnEveryCpuClass) {
  visit_variant_tables([](const char* kernel_name, const auto& table) {
    const harness::Spec& spec = harness::get_spec(kernel_name);
    for (const harness::CpuClassInfo& cpu_class : harness::get_cpu_classes()) {
      EXPECT_STREQ(select_variant(table, cpu_class.features).name,
                   get_expected_variant(spec, cpu_class.id))
          << "for " << kernel_name << " on " << cpu_class.name;
    }
  });
}

TEST(Choice, SkylakeAndCascadeLakeGetTheVariantsOfHaswell) {
  constexpr uint32_t kVnni = 1U << 11;  // All that Cascade Lake adds to this word.
  for (const X86Report& report : {X86Report{false, 0x00050654, ~0U, ~0U, 0, 0xE7},
                                  X86Report{false, 0x00050657, ~0U, ~0U, kVnni, 0xE7}}) {
    EXPECT_EQ(decode_features(report), kHaswell | kAvx512);
    visit_variant_tables([&](const char* kernel_name, const auto& table) {
      EXPECT_STREQ(select_variant(table, decode_features(report)).name,
                   select_variant(table, kHaswell).name)
          << kernel_name;
    });
  }
}

TEST(Choice, NeverNeedsAMissingFeatureAndReachesEveryRow) {
  visit_variant_tables([](const char* kernel_name, const auto& table) {
    SCOPED_TRACE(kernel_name);
    Features all_features = kBaseline;
    for (const auto& row : table) {
      const Features features = row.get_features();
      EXPECT_STREQ(select_variant(table, features).name, row.name);
      all_features |= features;
    }
    for (Features features = kBaseline; features <= all_features; features += 2) {
      const Features required = select_variant(table, features).required_features;
      ASSERT_EQ(features & required, required) << features;
    }
  });
}

TEST(Harness, RejectsAnUnknownKernelName) {
  EXPECT_THROW(harness::get_spec("no_such_kernel"), std::runtime_error);
  EXPECT_THROW(harness::get_variants("no_such_kernel"), std::runtime_error);
  EXPECT_THROW(harness::parse_variant("count=avx2", "ount"), std::runtime_error);
}

std::string get_portable_description() {
  std::string line;
  visit_variant_tables([&](const char* kernel_name, const auto&) {
    line += (line.empty() ? "" : " ") + std::string(kernel_name) + "=portable";
  });
  return line;
}

using harness::get_description;

class Disable : public testing::Test {
 protected:
  // As in a process that has just started with this list in its environment.
  static void restart_with(const char* list) {
    setenv("TAMIS_DISABLE", list, 1);
    tamis_disable(nullptr, nullptr);
    active_features = 0;
  }

  void SetUp() override { restart_with(""); }
};

TEST_F(Disable, ByTheEnvironment) {
  EXPECT_EQ(get_active_features(), detect_features());
  restart_with("all");
  EXPECT_EQ(get_description(), get_portable_description());
  restart_with(" AVX2, Sve;");
  EXPECT_EQ(get_active_features(), detect_features() & (kBaseline | kSse4 | kNeon));
  restart_with("avx,sse4,,neon,3dnow");
  EXPECT_EQ(get_description(), get_portable_description() + " unknown=avx,3dnow");
}

TEST_F(Disable, EachCallReplacesTheLastButNotTheEnvironment) {
  restart_with("avx2,sve");
  EXPECT_EQ(tamis_disable("sse4,neon", nullptr), TAMIS_OK);
  EXPECT_EQ(get_description(), get_portable_description());
  for (const char* nothing : {"", static_cast<const char*>(nullptr)}) {
    EXPECT_EQ(tamis_disable(nothing, nullptr), TAMIS_OK);
    EXPECT_EQ(get_active_features(), detect_features() & (kBaseline | kSse4 | kNeon));
  }
}

TEST_F(Disable, AnUnknownFeatureIsNamedAndTheRestApply) {
  tamis_error error{};
  EXPECT_EQ(tamis_disable("mmx,all,%n", &error), TAMIS_INVALID);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "'mmx,%n'", error.message);
  EXPECT_EQ(get_description(), get_portable_description() + " unknown=mmx,%n");
  EXPECT_EQ(tamis_disable(("all," + std::string(5000, 'x') + ",y").c_str(), &error), TAMIS_INVALID);
  EXPECT_EQ(get_description(), get_portable_description() + " unknown=" + std::string(95, 'x'));
  EXPECT_EQ(tamis_disable("all", &error), TAMIS_OK);
  EXPECT_EQ(get_description(), get_portable_description());
}

TEST_F(Disable, DescribeCutsItsLineToFit) {
  char line[] = "##########";
  restart_with("all");
  EXPECT_EQ(tamis_describe(nullptr, 0), get_portable_description().size());
  EXPECT_EQ(tamis_describe(line, 7), get_portable_description().size());
  EXPECT_EQ(std::string(line, 10), std::string("count=\0###", 10));
}

}  // namespace
}  // namespace tamis::cpu
