// Parses ArrowSchema.metadata.
#pragma once

#include <cstdint>
#include <string_view>

#include "kernels/arrow/api.h"

namespace tamis::arrow {

struct Metadata {
  uint64_t size = 0;                // in bytes
  std::string_view extension_name;  // empty unless the column has an extension type
};

// `bytes` is not null.
tamis_status parse_metadata(const char* bytes, Metadata* metadata, tamis_error* error);

}  // namespace tamis::arrow
