// Records that hold the minimum and maximum of one column, as kernels/aggregates composes them.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <stdexcept>

#include "kernels/grouped_min_max/number_field.h"
#include "kernels/grouped_min_max/string_field.h"
#include "tests/specs/grouped_min_max/columns.h"

namespace tamis::specs {

using grouped_min_max::Extremum;

class MinMaxTable {
 public:
  // Each record has `padding` more bytes than its fields, which no call may change.
  MinMaxTable(const OrderedType& type, uint64_t group_count, uint64_t padding = 0);
  MinMaxTable(const MinMaxTable&) = delete;
  ~MinMaxTable();

  // Keeps or adds the groups from `first_group` up to `end_group`.
  void resize(uint64_t first_group, uint64_t end_group);

  // After a failure of their own, string fields are unchanged.
  tamis_status update(const tamis_array& column, const tamis_groups& groups, tamis_error* error);
  tamis_status merge(const MinMaxTable& source, const tamis_values& mapping, tamis_error* error);

  // Reads the results back from guarded buffers of exactly the required sizes.
  OrderedValues finish(Extremum extremum, uint64_t first_group = 0) const;

  // The records of the groups. Throws if the padding has changed.
  std::vector<uint8_t> copy_records() const;

  // Throws if the fields report another size than they hold.
  uint64_t get_memory_size() const;

  grouping::Accumulators get_fields(Extremum extremum = Extremum::kMin) const;
  const grouped_min_max::NumberField& get_number_field() const {
    if (!number_field_) throw std::logic_error("a table of strings has no NumberField");
    return *number_field_;
  }
  const grouped_min_max::StringField& get_string_field(Extremum extremum) const {
    return string_fields_[static_cast<size_t>(extremum)];
  }

  // The allocator fails after this many more allocations.
  void set_allocation_limit(uint64_t count) { remaining_allocations_ = count; }

 private:
  using Stage = std::function<tamis_status(grouped_min_max::StringField&, Extremum)>;

  tamis_allocator make_allocator();
  tamis_status change_strings(const Stage& stage);
  OrderedValues finish_numbers(InputSource& source, Extremum extremum, uint64_t first_group,
                               const Bitmap& validity) const;
  OrderedValues finish_strings(InputSource& source, Extremum extremum, uint64_t first_group,
                               const Bitmap& validity) const;

  OrderedType type_;
  uint64_t padding_;
  uint64_t stride_;
  uint64_t group_count_ = 0;
  Buffer records_;
  uint64_t allocated_size_ = 0;
  uint64_t remaining_allocations_ = UINT64_MAX;
  std::optional<grouped_min_max::NumberField> number_field_;
  std::array<grouped_min_max::StringField, 2> string_fields_;
};

}  // namespace tamis::specs
