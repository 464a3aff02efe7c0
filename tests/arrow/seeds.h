#pragma once

#include <gtest/gtest.h>

#include "tests/arrow/tree.h"
#include "tests/harness/platform.h"

namespace tamis::arrow_test {

// Runs a property on `count` seeds: more in the long suite, and fewer under emulation.
template <class Property>
void for_each_seed(int count, Property property) {
  if (harness::is_long_suite()) {
    count *= 20;
  } else if (harness::is_emulated()) {
    count /= 10;
  }
  for (int seed = 0; seed < count; ++seed) {
    InputSource source(seed);
    ASSERT_NO_THROW(property(source)) << "seed " << seed;
  }
}

}  // namespace tamis::arrow_test
