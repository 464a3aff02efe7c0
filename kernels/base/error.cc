#include "kernels/base/error.h"

#include <cstdarg>
#include <cstdio>

#include "kernels/base/types.h"

namespace tamis {
namespace {

[[gnu::format(printf, 3, 0)]] void fill_error(tamis_error* error, uint64_t index,
                                              const char* format, va_list arguments) {
  if (error == nullptr) return;
  error->index = index;
  std::vsnprintf(error->message, sizeof error->message, format, arguments);
}

}  // namespace

// NOLINTBEGIN(modernize-avoid-variadic-functions): one copy each, with checked format strings.
tamis_status fail(tamis_error* error, tamis_status status, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fill_error(error, 0, format, arguments);
  va_end(arguments);
  return status;
}

tamis_status fail_at(tamis_error* error, tamis_status status, uint64_t index, const char* format,
                     ...) {
  va_list arguments;
  va_start(arguments, format);
  fill_error(error, index, format, arguments);
  va_end(arguments);
  return status;
}
// NOLINTEND(modernize-avoid-variadic-functions)

TypeName get_type_name(tamis_type type) {
  static constexpr const char* kNames[] = {
      "TAMIS_INT8",       "TAMIS_INT16",        "TAMIS_INT32",     "TAMIS_INT64",
      "TAMIS_UINT8",      "TAMIS_UINT16",       "TAMIS_UINT32",    "TAMIS_UINT64",
      "TAMIS_FLOAT32",    "TAMIS_FLOAT64",      "TAMIS_DECIMAL32", "TAMIS_DECIMAL64",
      "TAMIS_DECIMAL128", "TAMIS_DECIMAL256",   "TAMIS_FLOAT16",   "TAMIS_BOOLEAN",
      "TAMIS_NULL",       "TAMIS_FIXED_BINARY", "TAMIS_BINARY",    "TAMIS_LARGE_BINARY",
      "TAMIS_BINARY_VIEW"};
  TypeName name;
  if (type >= TAMIS_INT8 && type <= TAMIS_BINARY_VIEW) {
    std::snprintf(name.text, sizeof name.text, "%s", kNames[type - TAMIS_INT8]);
  } else {
    std::snprintf(name.text, sizeof name.text, "%" PRId32, type);
  }
  return name;
}

tamis_status fail_offsets(tamis_error* error, const char* item, uint64_t index, tamis_type type,
                          const void* offsets, uint64_t limit, const char* unit) {
  const SignedIndex begin = split_sign(type, load_index(type, offsets, index));
  const SignedIndex end = split_sign(type, load_index(type, offsets, index + 1));
  return fail_at(error, TAMIS_INVALID, index,
                 "%s %" PRIu64 " has offsets %s%" PRIu64 " to %s%" PRIu64
                 ", which are not a range within %" PRIu64 " %s",
                 item, index, begin.sign, begin.magnitude, end.sign, end.magnitude, limit, unit);
}

tamis_status fail_offset_type(tamis_error* error, const char* name, tamis_type type) {
  return fail(error, TAMIS_INVALID, "%s must be a 32-bit or 64-bit integer type, got %s", name,
              get_type_name(type).text);
}

tamis_status fail_not_integers(tamis_error* error, const char* name, tamis_type type) {
  return fail(error, TAMIS_INVALID, "%s must be an integer type, got %s", name,
              get_type_name(type).text);
}

tamis_status fail_overlap(tamis_error* error, const char* output, const char* input) {
  return fail(error, TAMIS_INVALID, "%s overlaps %s", output, input);
}

void report_null(tamis_error* error, const char* name) {
  fail(error, TAMIS_INVALID, "%s is NULL", name);
}

}  // namespace tamis
