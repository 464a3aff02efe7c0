// The fuzzer of the one spec that it is linked with. libFuzzer's bytes are the spec's InputSource.

#include <cstdio>
#include <string>

#include "tests/harness/platform.h"
#include "tests/harness/spec.h"

namespace tamis::harness {
namespace {

const Spec& initialize_spec() {
  expect_equal("the number of linked specs", get_specs().size(), 1);
  const Spec& spec = *get_specs()[0];
  check_platform();
  install_crash_handler();
  for (const VariantStatistics& statistics : get_statistics(spec).variants) {
    std::fputs(("fuzzing the variant " + std::string(statistics.variant.name) + "\n").c_str(),
               stderr);
  }
  return spec;
}

}  // namespace

// A wrong result throws, which terminates the program and prints the message.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // Not in LLVMFuzzerInitialize, which runs before libFuzzer installs its signal handlers.
  static const Spec& spec = initialize_spec();
  InputSource source({data, size});
  spec.check_case(source);
  return 0;
}

}  // namespace tamis::harness
