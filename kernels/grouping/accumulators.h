// A group's state is one record, in which each aggregate function has a field.
#pragma once

#include <concepts>
#include <cstdint>

#include "kernels/grouping/aggregate.h"

namespace tamis::grouping {

// One field of each of `group_count` records, at any alignment. Records that are updated are
// followed by kNullSlotCount initialized dummy records, whose contents mean nothing afterwards.
struct Accumulators {
  uint8_t* data;  // The field of group 0.
  uint64_t stride;
  uint64_t group_count;

  [[nodiscard]] TAMIS_INLINE uint8_t* get_field(uint64_t slot) const {
    return data + slot * stride;
  }

  [[nodiscard]] Accumulators slice(uint64_t first_group, uint64_t count) const {
    return {get_field(first_group), stride, count};
  }
};

// What a function offers on its field. Records can be moved or dropped as bytes. The object may
// keep bounds on what they hold, so it must live as long as they do, and serve no other records.
//
// Results differ by function, so each class declares its own way to finish a slice of groups.
template <class F>
concept Field = requires(F field, const F source_field, Accumulators accumulators,
                         Accumulators source, const tamis_values& mapping, tamis_error* error) {
  // In bytes.
  { source_field.get_width() } -> std::same_as<uint64_t>;

  // Empties the groups of a slice, which may include the dummy records.
  source_field.initialize(accumulators);

  // A handle for update_groups, which refers to `field`.
  { field.get_aggregate(accumulators) } -> Aggregate;

  // Checks records from outside the process. A new object then serves as their `source_field`.
  { field.validate(source, error) } -> std::same_as<tamis_status>;

  // A merge is all or nothing over every field of a record: call check_mapping, then check_merge
  // for each field that has one, which changes no group, then merge for each, which cannot fail.
  field.merge(accumulators, source_field, source, mapping);
};

}  // namespace tamis::grouping
