// What a test knows about its CPU from the environment or the operating system, and so
// independently of the library's own detection.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/harness/spec.h"

namespace tamis::harness {

// Returns the space-separated words of an environment variable.
std::vector<std::string> get_environment_words(const char* variable);

// Returns the variants that this CPU must be able to run: TAMIS_TEST_VARIANTS, or by default those
// that /proc/cpuinfo implies.
std::vector<std::string> get_supported_variants();

// Returns the variant that dispatch must select on this CPU: that of TAMIS_TEST_CHOSEN, or by
// default the spec's for the class of this CPU.
std::string get_expected_variant(const Spec& spec);

// Throws unless exactly the supported variants can run, and the CPU matches TAMIS_TEST_CPU_CLASS
// and TAMIS_TEST_SVE_BITS.
void check_platform();

// Returns the SVE vector length, or 0 without SVE.
uint64_t get_sve_bits();

// Whether TAMIS_TEST_LONG is 1.
bool is_long_suite();

// Whether TAMIS_TEST_VARIANTS is set, as it is under every emulator.
bool is_emulated();

// Whether large case sets are sampled: if TAMIS_TEST_LONG is 0, or is unset under an emulator.
bool is_sampling();

// Whether the library is built as users build it: optimized, and without a sanitizer.
bool is_release_build();

}  // namespace tamis::harness
