// The promises of tamis.h that hold for every kernel.

#include <gtest/gtest.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <cinttypes>

#include "tests/harness/driver.h"
#include "tests/harness/operating_system.h"

namespace tamis::harness {
namespace {

// The measurement includes the frames of the specs, so the kernels use less.
TEST(Contract, ACallUsesAtMost64KiBOfStack) {
  if (!is_release_build()) {
    GTEST_SKIP() << "frames are larger without optimization, or with a sanitizer";
  }
  const uint64_t used_bytes = measure_stack_usage([] {
    for (const Spec* spec : get_specs()) check_random_cases(*spec, 400, 10);
  });
  std::printf("%" PRIu64 " bytes of stack\n", used_bytes);
  EXPECT_GE(used_bytes, 4 << 10);  // Less would be a fault of the measurement.
  EXPECT_LE(used_bytes, 64 << 10);
}

// Every test of "no byte is read outside a buffer" relies on this.
TEST(Contract, ReadsOfGuardPagesFault) {
  static uint8_t* volatile fault_address;
  const auto unprotect_page = [](uint8_t* address) {
    fault_address = address;
    return set_page_access(address, 1, true);
  };
  for (const uint64_t size : {uint64_t{1}, uint64_t{1} << 32}) {
    const GuardedPages pages(size);
    for (uint8_t* address : {pages.begin(), pages.end() - 1, pages.begin() - 1, pages.end()}) {
      fault_address = nullptr;
      run_with_fault_handler(
          unprotect_page, [&] { EXPECT_EQ(uint8_t{*static_cast<volatile uint8_t*>(address)}, 0); });
      const bool is_inside = address >= pages.begin() && address < pages.end();
      EXPECT_EQ(static_cast<void*>(fault_address), is_inside ? nullptr : address);
    }
  }
}

#ifdef __linux__
TEST(Contract, VectorLengthChangesBetweenCalls) {
  const uint64_t initial_bytes = get_sve_bits() / 8;
  if (initial_bytes == 0) GTEST_SKIP() << "no SVE";
  for (uint64_t bytes = 16; bytes <= 256; bytes += 16) {
    // The CPU takes its longest length that does not exceed `bytes`.
    ASSERT_GT(prctl(PR_SVE_SET_VL, bytes), 0);
    for (const Spec* spec : get_specs()) check_random_cases(*spec, 60, 20);
  }
  ASSERT_GT(prctl(PR_SVE_SET_VL, initial_bytes), 0);
}
#endif

}  // namespace
}  // namespace tamis::harness
