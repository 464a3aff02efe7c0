// The results of a StringField, as an Arrow array.
#include <algorithm>
#include <cstring>

#include "kernels/base/error.h"
#include "kernels/grouped_min_max/string_field.h"

namespace tamis::grouped_min_max {
namespace {

// The bytes that a string of `size` takes outside Output::data.
uint64_t get_external_size(tamis_type type, uint64_t size) {
  if (type == TAMIS_BINARY_VIEW) return size > StringView::kMaxInlineLength ? size : 0;
  return has_offsets(type) ? size : 0;
}

TAMIS_COLD tamis_status fail_offset_overflow(grouping::Accumulators fields, tamis_type type,
                                             uint64_t first_group, tamis_error* error) {
  uint64_t group = first_group;
  uint64_t end = StringField::count_bytes(fields, type, group, 1);
  while (end <= INT32_MAX) end += StringField::count_bytes(fields, type, ++group, 1);
  return fail_at(error, TAMIS_OVERFLOW, group,
                 "the string of group %" PRIu64 " ends at byte %" PRIu64
                 ", beyond the 32-bit offsets of %s: finish fewer groups at a time",
                 group, end, get_type_name(type).text);
}

void write_offset(const StringField::Output& out, uint64_t index, uint64_t offset) {
  if (out.type == TAMIS_BINARY) store(out.data, index, static_cast<uint32_t>(offset));
  if (out.type == TAMIS_LARGE_BINARY) store(out.data, index, offset);
}

// `prefix` has the first bytes of the string, and zeros after its end.
void write_view(void* views, uint64_t index, Uint128 prefix, uint64_t size, uint64_t offset) {
  const Uint128 reference = Uint128{offset} << 64 | static_cast<uint32_t>(prefix);
  store(views, index, (size <= StringView::kMaxInlineLength ? prefix : reference) << 32 | size);
}

}  // namespace

uint64_t StringField::count_bytes(grouping::Accumulators fields, tamis_type type,
                                  uint64_t first_group, uint64_t group_count) {
  uint64_t byte_count = 0;
  TAMIS_ROLLED
  for (uint64_t group = first_group; group < first_group + group_count; ++group)
    byte_count += get_external_size(type, get_string_state(fields.get_field(group)).get_size());
  return byte_count;
}

tamis_status StringField::finish(grouping::Accumulators fields, uint64_t first_group,
                                 uint64_t group_count, const Output& out,
                                 tamis_error* error) const {
  const uint64_t byte_count = count_bytes(fields, out.type, first_group, group_count);
  if (byte_count > INT32_MAX && out.type != TAMIS_LARGE_BINARY)
    return fail_offset_overflow(fields, out.type, first_group, error);
  if (byte_count > out.byte_capacity) {
    return fail(error, TAMIS_TOO_SMALL,
                "byte_capacity (%" PRIu64 ") is less than the size of the strings (%" PRIu64 ")",
                out.byte_capacity, byte_count);
  }
  const bool is_fixed = out.type == TAMIS_FIXED_BINARY;
  auto* bytes = static_cast<uint8_t*>(is_fixed ? out.data : out.bytes);
  const uint64_t end = is_fixed ? group_count * out.width : byte_count;
  uint64_t offset = 0;
  uint64_t validity = 0;
  write_offset(out, 0, 0);
  TAMIS_ROLLED
  for (uint64_t i = 0; i < group_count; ++i) {
    const StringState& state = get_string_state(fields.get_field(first_group + i));
    const uint64_t size = is_fixed ? out.width : get_external_size(out.type, state.get_size());
    const Uint128 prefix =
        swap_bytes(orient_key(state.key) & kPrefixMasks[std::min(state.get_size(), kMaxShortSize)]);
    if (state.get_size() > kMaxShortSize) {
      std::memcpy(bytes + offset, state.get_long_bytes(heap_.data), size);
    } else if (size > sizeof prefix) {
      std::memset(bytes + offset, 0, size);  // A null of fixed size.
    } else if (offset + sizeof prefix <= end) {
      store(bytes + offset, 0, prefix);  // Later strings overwrite the excess.
    } else if (size != 0) {
      std::memcpy(bytes + offset, &prefix, size);
    }
    if (out.type == TAMIS_BINARY_VIEW) write_view(out.data, i, prefix, state.get_size(), offset);
    offset += size;
    write_offset(out, i + 1, offset);

    validity |= uint64_t{state.key != 0} << i % 64;
    if (i % 64 != 63 && i + 1 != group_count) continue;
    if (out.validity.data != nullptr)
      write_bits(advance_bitmap(out.validity, i - i % 64), validity, i % 64 + 1);
    validity = 0;
  }
  return TAMIS_OK;
}

}  // namespace tamis::grouped_min_max
