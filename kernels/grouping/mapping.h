// The mapping of a merge: for each source group, the index of its target group, or null to skip it.
// If mapping.data is null, each source group has the target of the same index.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>

#include "kernels/base/bits.h"
#include "kernels/grouping/row_block.h"

namespace tamis::grouping {

// Checks that each of `source_count` entries is null or less than `group_count`.
tamis_status check_mapping(const tamis_values& mapping, uint64_t source_count, uint64_t group_count,
                           tamis_error* error);

// Reads a mapping of integers as slots, kBlockRows source groups at a time.
class TargetBlock {
 public:
  TargetBlock(const tamis_values& mapping, uint64_t source_count, uint64_t group_count)
      : groups_{TAMIS_BY_IDS, mapping, 0, {}, nullptr, 0, 0, {}},
        input_{groups_, {}, source_count, group_count},
        // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): see read_targets
        block_(input_) {}

  // Reads the block that starts at source group `first`. Returns false if a target is out of range.
  bool read_targets(uint64_t first);

  // The highest target of the block, less the lowest.
  [[nodiscard]] uint64_t get_target_span() const { return block_.range.max - block_.range.min; }

  // The targets as unaligned uint32_t, with a null slot for each source group that is skipped or
  // whose bit in `source_validity` is clear.
  const void* load_slots(tamis_bits source_validity);

 private:
  const tamis_groups groups_;
  const Input input_;
  IdBlock block_;
};

// These two take 1 to 64 source groups from `first` on. The first has a bit for each that is not
// skipped.
inline uint64_t read_mapped_groups(const tamis_values& mapping, uint64_t first, uint64_t count) {
  return mapping.validity.data == nullptr
             ? make_low_mask(count)
             : read_bits_or_set(advance_bitmap(mapping.validity, first), count);
}

void read_targets(const tamis_values& mapping, uint64_t first, uint64_t count, uint64_t* targets);

// Calls visit(source, target), in order, for each source group that is valid and is not skipped.
// get_validity_word(i) has a bit for each source group from 64 * i on. Returns the first source
// group for which `visit` returns false, or else `source_count`.
template <std::invocable<uint64_t> GetValidityWord, std::predicate<uint64_t, uint64_t> Visit>
TAMIS_INLINE uint64_t for_each_mapped_group(const tamis_values& mapping, uint64_t source_count,
                                            GetValidityWord get_validity_word, Visit visit) {
  TAMIS_ROLLED
  for (uint64_t first = 0; first < source_count; first += 64) {
    uint64_t targets[64];
    const uint64_t count = std::min<uint64_t>(64, source_count - first);
    read_targets(mapping, first, count, targets);
    uint64_t selected = read_mapped_groups(mapping, first, count) & get_validity_word(first / 64);
    TAMIS_ROLLED
    for (; selected != 0; selected &= selected - 1) {
      const uint64_t i = count_trailing_zeros(selected);
      if (!visit(first + i, targets[i])) return first + i;
    }
  }
  return source_count;
}

}  // namespace tamis::grouping
