// Groups by ids, in blocks of kBlockRows rows. Ids, masks and values are converted to one form, so
// that an aggregate's loops exist once per accumulator type instead of once per combination.
#pragma once

#include <cstdint>

#include "kernels/base/types.h"
#include "kernels/grouping/block.h"
#include "kernels/grouping/input.h"
#include "kernels/grouping/variants.h"

namespace tamis::grouping {

TAMIS_COLD tamis_status fail_invalid_id(const tamis_values& ids, uint64_t row, uint64_t group_count,
                                        tamis_error* error);

// What all columns share of a block: its checked ids.
struct IdBlock {
  // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): read_ids sets the rest.
  explicit IdBlock(const Input& batch)
      : input(batch), functions(cpu::select_functions(kVariants)) {}

  // Reads the block that starts at `row`. If an id is out of range, ends the block before its row
  // and returns false.
  bool read_ids(uint64_t row);

  // Reports the id that ended the block.
  tamis_status fail_id(tamis_error* error) const {
    return fail_invalid_id(input.groups.indices, first_row + row_count, input.group_count, error);
  }

  const Input& input;
  const FunctionTable& functions;
  uint64_t first_row;
  uint64_t row_count;
  const void* ids;  // Unaligned uint32_t; unspecified where `selection` is clear.
  NextIds next_ids;
  IdRange range;
  BlockMask selection;  // The rows that have an id and pass the filter.
  alignas(kCacheLine) uint32_t converted_ids[kBlockRows];

 private:
  TAMIS_COLD void truncate_at_invalid_id(uint64_t limit);
};

// One column of a block that has at least one selected row. A row is null if its value is null or
// it is not selected. Nothing is converted until the aggregate asks for it.
class RowBlock {
 public:
  RowBlock(const IdBlock& id_block, const tamis_values& column)
      : id_block_(id_block), column_(column) {
    validity_.reset_to(id_block.selection);
    validity_.intersect(column.validity, id_block.first_row, id_block.row_count);
  }

  [[nodiscard]] uint64_t get_first_row() const { return id_block_.first_row; }
  [[nodiscard]] uint64_t get_row_count() const { return id_block_.row_count; }
  [[nodiscard]] const void* get_ids() const { return id_block_.ids; }
  [[nodiscard]] IdRange get_id_range() const { return id_block_.range; }
  [[nodiscard]] NextIds get_next_ids() const { return id_block_.next_ids; }

  // Null if no row is null.
  [[nodiscard]] const uint64_t* get_validity() const { return validity_.get_words(); }

  // The values in their Widened type, unaligned. Those of null rows are unspecified.
  const uint8_t* load_values() {
    const uint64_t width = get_byte_width(column_.type);
    const auto* values = static_cast<const uint8_t*>(column_.data) + id_block_.first_row * width;
    if (width >= 8) return values;
    id_block_.functions.widen_values(column_.type, values, get_row_count(), values_);
    return values_;
  }

  // The slots of the rows from `first_row` on, as unaligned uint32_t: a row's group, or for a null
  // row one of the kNullSlotCount slots after the last group. Invalidates a LowCardinalityBlock.
  const uint8_t* load_slots(uint64_t first_row = 0) {
    const auto* ids = static_cast<const uint8_t*>(get_ids());
    if (get_validity() == nullptr) return ids + 4 * first_row;
    const uint64_t begin = first_row / 64 * 64;
    const NullSlots null_slots{static_cast<uint32_t>(id_block_.input.group_count),
                               kNullSlotCount - 1};
    id_block_.functions.redirect_null_rows(ids + 4 * begin, get_validity() + begin / 64,
                                           get_row_count() - begin, null_slots, slots_ + begin);
    has_low_cardinality_slots_ = false;
    return reinterpret_cast<const uint8_t*>(slots_ + first_row);
  }

  // The first rows, as many as are a multiple of `granularity`, a power of two. Requires an id
  // range of at most kMaxLowCardinality groups.
  LowCardinalityBlock load_low_cardinality_block(uint64_t granularity) {
    LowCardinalityBlock block = get_low_cardinality_ids(granularity);
    if (get_validity() == nullptr) return block;
    if (!has_low_cardinality_slots_) {
      id_block_.functions.redirect_null_rows(get_ids(), get_validity(), get_row_count(),
                                             {block.first_group + kMaxLowCardinality, 0}, slots_);
      has_low_cardinality_slots_ = true;
    }
    block.slots = slots_;
    return block;
  }

  // The same, but the slots of null rows are unspecified.
  [[nodiscard]] LowCardinalityBlock get_low_cardinality_ids(uint64_t granularity) const {
    const IdRange range = get_id_range();
    return {get_ids(), get_row_count() & -granularity, range.min, range.max - range.min + 1,
            get_next_ids()};
  }

  // Bit i is set if group block.first_group + i has a row that is not null.
  [[nodiscard]] uint32_t find_nonempty_groups(const LowCardinalityBlock& block) const {
    return id_block_.functions.find_nonempty_groups(block.slots, block.row_count,
                                                    block.first_group);
  }

  // `counts` has kMaxLowCardinality elements.
  void count_groups(const LowCardinalityBlock& block, uint64_t* counts) const {
    id_block_.functions.count_groups(block, counts);
  }

 private:
  const IdBlock& id_block_;
  const tamis_values& column_;
  BlockMask validity_;
  bool has_low_cardinality_slots_ = false;
  alignas(kCacheLine) uint32_t slots_[kBlockRows];
  alignas(kCacheLine) uint8_t values_[kBlockRows * sizeof(uint64_t)];
};

}  // namespace tamis::grouping
