#pragma once

#include <cinttypes>
#include <cstdint>

#include "kernels/base/memory.h"
#include "kernels/base/api.h"

namespace tamis {

// Fills `error`, if there is one, with a printf-style message, and returns `status`.
TAMIS_COLD [[gnu::format(printf, 3, 4)]] tamis_status fail(tamis_error* error, tamis_status status,
                                                           const char* format, ...);

// The same, for a failure at one row, list or group.
TAMIS_COLD [[gnu::format(printf, 4, 5)]] tamis_status fail_at(tamis_error* error,
                                                              tamis_status status, uint64_t index,
                                                              const char* format, ...);

// A type for a message's %s: the name of its enumerator, or its value if it has none.
struct TypeName {
  char text[sizeof "TAMIS_LARGE_BINARY" + 32];  // A vendoring prefix may lengthen the name.
};

TAMIS_COLD TypeName get_type_name(tamis_type type);

// TAMIS_INVALID for item `index`, whose two offsets do not make a range within `limit` of `unit`.
TAMIS_COLD tamis_status fail_offsets(tamis_error* error, const char* item, uint64_t index,
                                     tamis_type type, const void* offsets, uint64_t limit,
                                     const char* unit);

// TAMIS_INVALID for the parameter `name`, whose value is_offset_type rejects.
TAMIS_COLD tamis_status fail_offset_type(tamis_error* error, const char* name, tamis_type type);

// TAMIS_INVALID for the parameter `name`, which must be an integer type.
TAMIS_COLD tamis_status fail_not_integers(tamis_error* error, const char* name, tamis_type type);

// TAMIS_INVALID for the buffers `output` and `input`, which must not overlap.
TAMIS_COLD tamis_status fail_overlap(tamis_error* error, const char* output, const char* input);

// Fills `error` for the required pointer `name`.
TAMIS_COLD void report_null(tamis_error* error, const char* name);

// Inline, so that static analysis sees that the caller fails.
inline tamis_status fail_null(tamis_error* error, const char* name) {
  report_null(error, name);
  return TAMIS_INVALID;
}

}  // namespace tamis
