#pragma once

#include "tests/harness/spec.h"
#include "tests/specs/grouped_min_max/script.h"

namespace tamis::specs {

extern const Spec& kGroupedMinMaxSpec;

}  // namespace tamis::specs
