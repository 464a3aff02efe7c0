// Checks of rows that no raw kernel makes, because the rows are shared or only copied.
#pragma once

#include <cstdint>

#include "kernels/arrow/input.h"

namespace tamis::arrow {

// Checks that the format of the union `column` lists each of the type ids.
tamis_status validate_type_ids(const InputColumn& column, const uint8_t* type_ids, uint64_t count,
                               tamis_error* error);

// The checks that copying every row of `column` would make, without those of its descendants.
tamis_status validate_rows(const InputColumn& column, tamis_error* error);

}  // namespace tamis::arrow
