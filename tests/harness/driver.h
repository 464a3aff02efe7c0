// Runs the test cases of a spec, or of a hand-written sweep.
#pragma once

#include <cstdint>
#include <functional>

#include "tests/harness/inputs.h"
#include "tests/harness/platform.h"
#include "tests/harness/spec.h"

namespace tamis::harness {

// Checks the seeds that every platform shares, and prints the digest of their results.
void check_common_seeds(const Spec& spec);

// Checks each input of fuzz/corpus/KERNEL.txt, or a sample that depends on the CPU.
void check_corpus(const Spec& spec);

// Calls check(source, i) for each i in [0, count), with a source seeded by i. A sampling run takes
// one i in each `stride`, and different CPUs take different ones.
void enumerate_cases(uint64_t count, uint64_t stride,
                     const std::function<void(InputSource&, uint64_t)>& check);

// Enumerates `count` cases of the spec whose seeds are not among the common ones.
void check_random_cases(const Spec& spec, uint64_t count, uint64_t stride);

// Calls check(source, bitmap, position) with each pattern of `width` bits at the start, the middle
// and the end of a bitmap that is otherwise all zeros, all ones or random.
void embed_patterns(uint64_t width, uint64_t length, uint64_t stride,
                    const std::function<void(InputSource&, const Bitmap&, uint64_t)>& check);

// Registers the GoogleTest tests that every spec has. Returns true, to initialize a global.
bool register_spec_tests(const char* suite_name, const char* kernel_name);

}  // namespace tamis::harness
