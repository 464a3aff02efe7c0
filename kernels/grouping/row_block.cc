#include "kernels/grouping/row_block.h"

#include <algorithm>

#include "kernels/base/error.h"

namespace tamis::grouping {

bool IdBlock::read_ids(uint64_t row) {
  const tamis_values& indices = input.groups.indices;
  const uint64_t width = get_byte_width(indices.type);
  first_row = row;
  row_count = std::min(kBlockRows, input.length - row);
  const void* source = static_cast<const uint8_t*>(indices.data) + row * width;
  const uint64_t next_offset = row + kBlockRows < input.length ? kBlockRows * width : 0;
  next_ids = {reinterpret_cast<uintptr_t>(source) + next_offset, width};
  selection.reset();
  selection.intersect(indices.validity, row, row_count);
  selection.intersect(input.groups.filter, row, row_count);

  ids = width == 4 ? source : converted_ids;
  if (width < 4) functions.widen_ids(indices.type, source, row_count, converted_ids);
  if (width == 8) range = functions.narrow_ids(source, row_count, converted_ids);
  if (width != 8 || selection.get_words() != nullptr)
    range = functions.find_id_range(ids, selection.get_words(), row_count);

  const uint64_t limit = clamp_index_limit(indices.type, input.group_count);
  if (range.max < std::max<uint64_t>(limit, range.min)) return true;
  truncate_at_invalid_id(limit);
  return false;
}

void IdBlock::truncate_at_invalid_id(uint64_t limit) {
  row_count = 0;
  while (!is_set(selection.get_bits(), row_count) || load<uint32_t>(ids, row_count) < limit)
    ++row_count;
  range = functions.find_id_range(ids, selection.get_words(), row_count);
}

tamis_status fail_invalid_id(const tamis_values& ids, uint64_t row, uint64_t group_count,
                             tamis_error* error) {
  const SignedIndex id = split_sign(ids.type, load_index(ids.type, ids.data, row));
  return fail_at(error, TAMIS_OUT_OF_RANGE, row,
                 "row %" PRIu64 " has group id %s%" PRIu64
                 ", which is out of range for group_count (%" PRIu64 ")",
                 row, id.sign, id.magnitude, group_count);
}

}  // namespace tamis::grouping
