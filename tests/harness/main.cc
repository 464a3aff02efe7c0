// Connects specs to GoogleTest: checks the platform, runs the tests, and prints the evidence.

#include <gtest/gtest.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <set>

#include "tests/harness/driver.h"

namespace tamis::harness {
namespace {

class SpecTest : public testing::Test {
 public:
  SpecTest(void (*check)(const Spec&), const char* kernel_name)
      : check_(check), kernel_name_(kernel_name) {}

 private:
  void TestBody() override { check_(get_spec(kernel_name_)); }

  void (*check_)(const Spec&);
  const char* kernel_name_;
};

bool has_variant_under_test(const Spec* spec) { return !get_statistics(*spec).variants.empty(); }

// Checks that exactly the expected variants ran, if any did, and prints their case counts.
void print_evidence(const Spec& spec) {
  std::vector<std::string> names = get_environment_words("TAMIS_TEST_ONLY");
  if (names.empty()) names = get_supported_variants();
  std::set<std::string> expected;
  for (const Variant& variant : get_variants(spec.kernel_name)) {
    if (std::ranges::contains(names, variant.name)) expected.insert(variant.name);
  }
  std::set<std::string> actual;
  for (const VariantStatistics& statistics : get_statistics(spec).variants) {
    if (statistics.passed_case_count != 0) actual.insert(statistics.variant.name);
  }
  if (actual.empty()) return;  // --gtest_filter excluded this kernel's tests.
  ASSERT_EQ(actual, expected);
  for (const VariantStatistics& statistics : get_statistics(spec).variants) {
    std::printf("evidence kernel=%s variant=%s cases=%" PRIu64 "\n", spec.kernel_name,
                statistics.variant.name, statistics.passed_case_count);
  }
}

class PlatformEnvironment : public testing::Environment {
 public:
  void SetUp() override {
    ASSERT_NO_THROW(check_dispatch());
    if (!has_failure() && std::ranges::none_of(get_specs(), has_variant_under_test)) {
      GTEST_SKIP() << "TAMIS_TEST_ONLY names no variant of this kernel";
    }
  }

  void TearDown() override {
    if (has_failure()) return;
    for (const Spec* spec : get_specs()) print_evidence(*spec);
  }

 private:
  static bool has_failure() { return testing::UnitTest::GetInstance()->Failed(); }

  // It must run before any variant is forced.
  static void check_dispatch() {
    ASSERT_FALSE(get_specs().empty()) << "no spec is linked into this program";
    check_platform();
    for (const Spec* spec : get_specs()) {
      ASSERT_EQ(parse_variant(get_description(), spec->kernel_name), get_expected_variant(*spec))
          << "for " << spec->kernel_name;
    }
  }
};

}  // namespace

bool register_spec_tests(const char* suite_name, const char* kernel_name) {
  const auto register_test = [&](const char* test_name, void (*check)(const Spec&)) {
    // With the fixture type testing::Test, a TEST can add to the same suite.
    testing::RegisterTest(suite_name, test_name, nullptr, nullptr, __FILE__, __LINE__,
                          [=]() -> testing::Test* { return new SpecTest(check, kernel_name); });
  };
  register_test("CommonSeeds", check_common_seeds);
  register_test("FuzzCorpus", check_corpus);
  register_test("MoreSeeds", [](const Spec& spec) {
    check_random_cases(spec, spec.random_case_count, spec.sampling_stride);
  });
  return true;
}

}  // namespace tamis::harness

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::AddGlobalTestEnvironment(new tamis::harness::PlatformEnvironment);
  tamis::harness::install_crash_handler();
  return RUN_ALL_TESTS();
}
