#pragma once

#include <cstdint>

namespace tamis::grouped_min_max {

enum class Extremum : uint8_t { kMin, kMax };

}  // namespace tamis::grouped_min_max
