// The minimum and maximum of each group, one comparison at a time. A value is its bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "reference/additions.h"

namespace tamis::reference {

using OptionalBytes = std::optional<std::string_view>;

enum class Ordering : uint8_t {
  kSigned,  // Little-endian, of any size.
  kUnsigned,
  kFloat,  // Of 2, 4 or 8 bytes.
  kFloatSkippingNan,
  kBytewise
};

struct MinMax {
  OptionalBytes min;
  OptionalBytes max;
};

// `group` refers to the bytes of `value` afterwards. A null changes nothing.
void add_value(Ordering ordering, OptionalBytes value, MinMax& group);

void add_values(Ordering ordering, const std::vector<OptionalBytes>& column,
                const Additions& additions, std::vector<MinMax>& groups);

}  // namespace tamis::reference
