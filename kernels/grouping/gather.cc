#include "kernels/grouping/gather.h"

namespace tamis::grouping {

bool make_gather_source(const Input& input, const tamis_values& column, GatherSource& source) {
  const tamis_groups& groups = input.groups;
  const bool has_filter = groups.filter.data != nullptr;
  const auto index_width = static_cast<uint32_t>(get_byte_width(groups.indices.type));
  const uint64_t value_width = get_byte_width(column.type);
  if (!has_row_indices(groups) || index_width < 4 || value_width < 4 || value_width > 16 ||
      groups.indices.validity.data != nullptr || (has_filter && column.validity.data != nullptr) ||
      input.length == 0 || input.length > UINT32_MAX) {
    return false;
  }
  source = {column.type,
            index_width,
            static_cast<const uint8_t*>(column.data),
            has_filter ? groups.filter : column.validity,
            clamp_index_limit(groups.indices.type, input.length),
            0};
  return true;
}

}  // namespace tamis::grouping
