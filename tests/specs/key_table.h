#pragma once

#include "tests/specs/key_table/script.h"

namespace tamis::specs {

// Generates a test case, without running it.
KeyScript generate_key_script(harness::InputSource& source);

}  // namespace tamis::specs
