#include "kernels/arrow/error_context.h"

#include <cstdio>
#include <cstring>

#include "kernels/base/error.h"

namespace tamis::arrow {

tamis_status add_error_context(const char* context, tamis_status status, tamis_error* error) {
  if (error == nullptr) return status;
  const tamis_error cause = *error;
  if (std::strlen(context) + std::strlen(cause.message) + sizeof ": " > sizeof cause.message) {
    return status;
  }
  return fail_at(error, status, cause.index, "%s: %s", context, cause.message);
}

tamis_status add_child_context(const ArrowSchema& parent, uint64_t child_index, tamis_status status,
                               tamis_error* error) {
  const ArrowSchema* child = parent.children[child_index];
  const char* name = child == nullptr || child->release == nullptr ? nullptr : child->name;
  if (name != nullptr && name[0] != '\0') return add_error_context(name, status, error);
  char context[sizeof "children[18446744073709551615]"];
  std::snprintf(context, sizeof context, "children[%" PRIu64 "]", child_index);
  return add_error_context(context, status, error);
}

}  // namespace tamis::arrow
