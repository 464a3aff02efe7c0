#pragma once

#include "tests/specs/grouped_sum/script.h"

namespace tamis::specs {

// One call of tamis_grouped_sum, or a sequence of updates, growths, merges, imports and finishes.
extern const Spec& kGroupedSumSpec;

}  // namespace tamis::specs
