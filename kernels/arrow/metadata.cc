#include "kernels/arrow/metadata.h"

#include "kernels/base/error.h"

namespace tamis::arrow {

// The encoding is a pair count, then each key and value after its length. All integers are int32.
tamis_status parse_metadata(const char* bytes, Metadata* metadata, tamis_error* error) {
  const int64_t pair_count = load<int32_t>(bytes);
  if (pair_count < 0) {
    return fail(error, TAMIS_INVALID,
                "the pair count of schema.metadata must be non-negative, got %" PRId64, pair_count);
  }
  *metadata = {sizeof(int32_t), {}};
  bool is_extension_name = false;
  for (int64_t i = 0; i < 2 * pair_count; ++i) {
    const bool is_key = i % 2 == 0;
    const auto length = load<int32_t>(bytes + metadata->size);
    if (length < 0) {
      return fail(error, TAMIS_INVALID,
                  "the length of %s %" PRId64
                  " in schema.metadata must be non-negative, got %" PRId32,
                  is_key ? "key" : "value", i / 2, length);
    }
    const std::string_view text(bytes + metadata->size + sizeof length,
                                static_cast<size_t>(length));
    metadata->size += sizeof length + text.size();
    if (is_extension_name) metadata->extension_name = text;
    is_extension_name = is_key && text == "ARROW:extension:name";
  }
  return TAMIS_OK;
}

}  // namespace tamis::arrow
