#include "kernels/grouping/run_block.h"

#include <array>
#include <cstring>

namespace tamis::grouping {
namespace {

// No branch depends on these loads, so their cache misses overlap.
template <class Value>
void gather_values(const void* values, const uint64_t* row_indices, uint64_t count, void* out) {
  TAMIS_UNROLL_BY(4)
  for (uint64_t i = 0; i < count; ++i) {
    store<Widened<Value>>(out, i, load<Value>(values, row_indices[i]));
  }
}

template <class Value>
void gather_unconverted(const void* values, const uint64_t* row_indices, uint64_t count,
                        void* out) {
  TAMIS_ROLLED
  for (uint64_t i = 0; i < count; ++i) store(out, i, load<Value>(values, row_indices[i]));
}

}  // namespace

bool RunBlock::read_entries(const List& entries) {
  const tamis_groups& groups = input_.groups;
  first_row_ = entries.offset;
  row_count_ = entries.length;
  selection_.reset();
  if (row_count_ == 0) return true;
  if (!has_row_indices(groups)) {
    selection_.intersect(groups.filter, first_row_, row_count_);
    return true;
  }
  selection_.intersect(groups.indices.validity, entries.offset, row_count_);
  const void* indices = entries.row_indices;
  if (get_byte_width(groups.indices.type) < 8) {
    functions_.widen_values(groups.indices.type, indices, row_count_, row_indices_);
    indices = row_indices_;
  }
  if (!functions_.copy_checked_indices(indices, selection_.get_words(), row_count_, input_.length,
                                       row_indices_))
    return false;
  // Null row indices have become 0, which is out of range for an empty column.
  if (input_.length != 0) selection_.intersect_at(groups.filter, row_indices_, row_count_);
  return true;
}

void RunBlock::select_column(const tamis_values& column, const uint32_t* run_ends,
                             uint64_t run_count) {
  column_ = &column;
  run_ends_ = run_ends;
  run_count_ = run_count;
  validity_.reset_to(selection_);
  if (column.validity.data == nullptr || row_count_ == 0 || input_.length == 0) return;
  if (has_row_indices(input_.groups)) {
    validity_.intersect_at(column.validity, row_indices_, row_count_);
  } else {
    validity_.intersect(column.validity, first_row_, row_count_);
  }
}

const void* RunBlock::load_values() {
  const tamis_type type = column_->type;
  if (row_count_ == 0 || input_.length == 0) {
    std::memset(values_, 0, row_count_ * get_widened_width(type));
  } else if (has_row_indices(input_.groups) && type == TAMIS_DECIMAL256) {
    gather_unconverted<std::array<uint64_t, 4>>(column_->data, row_indices_, row_count_, values_);
  } else if (has_row_indices(input_.groups) && type == TAMIS_FLOAT16) {
    uint8_t* halves = values_ + kMaxRowCount * sizeof(double);
    gather_unconverted<uint16_t>(column_->data, row_indices_, row_count_, halves);
    functions_.widen_values(type, halves, row_count_, values_);
  } else if (has_row_indices(input_.groups)) {
    visit_type(type, []<class Value>(Value) { return &gather_values<Value>; })(
        column_->data, row_indices_, row_count_, values_);
  } else {
    const uint64_t width = get_byte_width(type);
    const uint8_t* values = static_cast<const uint8_t*>(column_->data) + first_row_ * width;
    if (width < 8) {
      functions_.widen_values(type, values, row_count_, values_);
    } else if (first_row_ + row_count_ + kLanes <= input_.length) {
      return values;
    } else {
      std::memcpy(values_, values, row_count_ * width);
    }
  }
  return pad_values(get_widened_width(type));
}

const void* RunBlock::pad_values(uint64_t width) {
  std::memset(values_ + row_count_ * width, 0, kLanes * sizeof(Int128));
  return values_;
}

const void* RunBlock::zero_null_values(const void* values) {
  const uint64_t width = get_widened_width(column_->type);
  validity_.zero_unselected(values, width, row_count_, values_);
  return pad_values(width);
}

void RunBlock::write_slots(uint64_t first_slot, uint64_t null_slot, uint32_t* slots,
                           uint32_t* valid_counts) const {
  const tamis_bits validity = validity_.get_bits();
  uint64_t row = 0;
  for (uint64_t i = 0; i < run_count_; ++i) {
    uint32_t valid_count = 0;
    TAMIS_ROLLED
    for (const uint64_t end = run_ends_[i]; row < end; ++row) {
      const bool is_valid = is_set(validity, row);
      valid_count += is_valid ? 1 : 0;
      slots[row] = static_cast<uint32_t>(select(is_valid, first_slot + i, null_slot));
    }
    valid_counts[i] = valid_count;
  }
}

}  // namespace tamis::grouping
