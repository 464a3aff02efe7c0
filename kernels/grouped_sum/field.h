// The sum of one column, as a field of each group's record.
#pragma once

#include <cstdint>

#include "kernels/grouped_sum/aggregate.h"
#include "kernels/grouped_sum/api.h"
#include "kernels/grouping/accumulators.h"

namespace tamis::grouped_sum {

// Trivially copyable. Updates and merges of floats need a DefaultFloatScope from the caller.
// get_aggregate and merge take all of the groups, since they may encode each one again.
class SumField {
 public:
  // Accepts the types of tamis_sum_start, and two more. The columns of a TAMIS_BOOLEAN sum are
  // TAMIS_UINT8 zeros and ones. A TAMIS_NULL sum is one of TAMIS_INT64 that needs no update.
  SumField(tamis_type type, uint32_t flags);

  // These are the functions of grouping::Field.
  [[nodiscard]] uint64_t get_width() const;
  void initialize(Accumulators accumulators) const;
  SumAggregate get_aggregate(Accumulators accumulators);
  tamis_status validate(Accumulators source, tamis_error* error);
  tamis_status check_merge(Accumulators accumulators, const SumField& source_field,
                           Accumulators source, const tamis_values& mapping,
                           tamis_error* error) const;
  void merge(Accumulators accumulators, const SumField& source_field, Accumulators source,
             const tamis_values& mapping);

  // False once a merge has brought a group so near the limit of its total or count that an update
  // must be refused with TAMIS_OVERFLOW.
  [[nodiscard]] bool is_updatable() const;

  // Whether a row can be added with plain additions: to the cells, or to a double unless it is
  // -0.0. add_to_bounds must follow up to kMaxWeight such rows.
  [[nodiscard]] bool is_regular() const {
    return sum_.has_irregular_records == 0 && !is_exact(sum_.type, sum_.flags);
  }
  void add_to_bounds(Accumulators accumulators, uint64_t row_count) {
    set_records(sum_, accumulators);
    update_bounds(sum_, row_count, row_count);
  }

  // Whether a merge can add the fields of `source` as they are: cells and counts as words, and a
  // double as a double. add_to_bounds must follow.
  [[nodiscard]] bool can_add_fields(const SumField& source) const;
  void add_to_bounds(Accumulators accumulators, const SumField& source) {
    set_records(sum_, accumulators);
    update_bounds(sum_, source.sum_.row_bound, source.sum_.weight);
  }

  // If true, every group is null.
  [[nodiscard]] bool is_empty() const { return sum_.row_bound == 0; }

  // Returns TAMIS_OVERFLOW if a total does not fit its result. error->index is within the slice.
  tamis_status check_results(Accumulators accumulators, tamis_error* error) const;

  // As tamis_sum_finish and tamis_sum_export. They do not check `out`, or the totals. These and
  // check_results can read the records of a field whose flags lack TAMIS_SUM_WRAP or _WIDEN.
  void write_results(Accumulators accumulators, const tamis_sum_output& out) const;
  void write_partials(Accumulators accumulators, const tamis_sum_output& out) const;

  // Writes each total as an unaligned double, which is 0 for a null group and unscaled for a
  // decimal. No integer or decimal total overflows. Requires flags without TAMIS_SUM_WRAP.
  void write_doubles(Accumulators accumulators, void* totals) const;

  // The valid row counts, as a uint64_t field. Requires TAMIS_SUM_COUNTS.
  [[nodiscard]] Accumulators get_counts(Accumulators accumulators) const {
    accumulators.data += get_count_offset(sum_);
    return accumulators;
  }

 private:
  [[nodiscard]] tamis_sum attach_records(Accumulators accumulators) const;

  tamis_sum sum_;  // Its records are those of the last call that changed it.
};

static_assert(grouping::Field<SumField>);

}  // namespace tamis::grouped_sum
