#include "kernels/grouping/mapping.h"

#include <cstring>

#include "kernels/base/error.h"
#include "kernels/base/types.h"
#include "kernels/grouping/variants.h"

namespace tamis::grouping {
namespace {

// For fewer entries, a scalar loop costs less than the calls.
constexpr uint64_t kMinVectorizedCount = 8;

// Returns a group from which to search for a target that is out of range, or `source_count`.
uint64_t skip_valid_targets(const tamis_values& mapping, uint64_t source_count,
                            uint64_t group_count) {
  if (mapping.data == nullptr) return group_count;
  if (source_count < kMinVectorizedCount) return 0;
  TargetBlock block(mapping, source_count, group_count);
  for (uint64_t first = 0; first < source_count; first += kBlockRows) {
    if (!block.read_targets(first)) return first;
  }
  return source_count;
}

}  // namespace

bool TargetBlock::read_targets(uint64_t first) {
  if (groups_.indices.data != nullptr) return block_.read_ids(first);
  const uint64_t count = std::min(kBlockRows, input_.length - first);
  block_.first_row = first;
  block_.row_count = count;
  block_.ids = block_.converted_ids;
  block_.range = {};
  block_.selection.reset();
  block_.selection.intersect(groups_.indices.validity, first, count);
  // A fixed inner count lets every compiler vectorize this.
  for (uint32_t begin = 0; begin < count; begin += 16) {
    uint32_t* targets = block_.converted_ids + begin;
    for (uint32_t i = 0; i < 16; ++i) targets[i] = static_cast<uint32_t>(first) + begin + i;
  }
  for (uint64_t g = std::max(first, input_.group_count); g < first + count; ++g) {
    if (is_set(groups_.indices.validity, g)) return false;
  }
  return true;
}

const void* TargetBlock::load_slots(tamis_bits source_validity) {
  block_.selection.intersect(source_validity, block_.first_row, block_.row_count);
  if (block_.selection.get_words() == nullptr) return block_.ids;
  block_.functions.redirect_null_rows(
      block_.ids, block_.selection.get_words(), block_.row_count,
      {static_cast<uint32_t>(input_.group_count), kNullSlotCount - 1}, block_.converted_ids);
  return block_.converted_ids;
}

tamis_status check_mapping(const tamis_values& mapping, uint64_t source_count, uint64_t group_count,
                           tamis_error* error) {
  const bool is_identity = mapping.data == nullptr;
  if (!is_identity && !is_integer(mapping.type))
    return fail_not_integers(error, "mapping.type", mapping.type);
  for (uint64_t g = skip_valid_targets(mapping, source_count, group_count); g < source_count; ++g) {
    const uint64_t target = is_identity ? g : load_index(mapping.type, mapping.data, g);
    if (target < group_count || !is_set(mapping.validity, g)) continue;
    const SignedIndex shown = split_sign(mapping.type, target);
    return fail_at(error, TAMIS_OUT_OF_RANGE, g,
                   "mapping[%" PRIu64 "] (%s%" PRIu64 ") is out of range for group_count (%" PRIu64
                   ")",
                   g, shown.sign, shown.magnitude, group_count);
  }
  return TAMIS_OK;
}

[[gnu::noinline]] void read_targets(const tamis_values& mapping, uint64_t first, uint64_t count,
                                    uint64_t* targets) {
  const uint64_t width = get_byte_width(mapping.type);
  if (const auto* data = static_cast<const uint8_t*>(mapping.data); data == nullptr) {
    for (uint64_t i = 0; i < count; ++i) targets[i] = first + i;
  } else if (count < kMinVectorizedCount) {
    TAMIS_ROLLED
    for (uint64_t i = 0; i < count; ++i) targets[i] = load_index(mapping.type, data, first + i);
  } else if (width == 8) {
    std::memcpy(targets, data + first * width, count * width);
  } else {
    cpu::select_functions(kVariants).widen_values(mapping.type, data + first * width, count,
                                                  targets);
  }
}

}  // namespace tamis::grouping
