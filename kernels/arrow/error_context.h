// Prefixes an error message with the path to the column that caused it.
#pragma once

#include <cstdint>

#include "kernels/arrow/api.h"
#include "kernels/base/memory.h"

namespace tamis::arrow {

// Inserts "`context`: " before the message if both fit, and returns `status`.
TAMIS_COLD tamis_status add_error_context(const char* context, tamis_status status,
                                          tamis_error* error);

// The context is the name of a child of `parent`, or its index if it has no name.
TAMIS_COLD tamis_status add_child_context(const ArrowSchema& parent, uint64_t child_index,
                                          tamis_status status, tamis_error* error);

}  // namespace tamis::arrow
