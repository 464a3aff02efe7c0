#include "kernels/grouping/update.h"

#include <span>

#include "kernels/base/error.h"
#include "kernels/base/float_environment.h"
#include "kernels/grouped_sum/aggregate.h"
#include "kernels/grouped_sum/short_batch.h"
#include "kernels/grouped_sum/variants.h"

namespace tamis::grouped_sum {
namespace {

tamis_status check_sum(std::span<const tamis_sum> sums, uint64_t c, tamis_type column_type,
                       tamis_error* error) {
  const tamis_sum& sum = sums[c];
  if (sum.memory == nullptr) return check_started(&sum, "an element of sums", error);
  if (column_type != sum.type) {
    return fail(error, TAMIS_INVALID,
                "columns[%" PRIu64 "].type (%s) must equal sums[%" PRIu64 "].type (%s)", c,
                get_type_name(column_type).text, c, get_type_name(sum.type).text);
  }
  if (sum.group_count != sums[0].group_count) {
    return fail(error, TAMIS_INVALID,
                "sums[%" PRIu64 "].group_count (%" PRIu64
                ") must equal sums[0].group_count (%" PRIu64 ")",
                c, sum.group_count, sums[0].group_count);
  }
  if (sum.is_near_row_limit != 0) {
    return fail(error, TAMIS_OVERFLOW,
                "sums[%" PRIu64 "] takes no more rows: a group has merged more than 2^62", c);
  }
  return TAMIS_OK;
}

uint8_t* get_null_slot(const tamis_sum& sum) { return get_records(sum).get_field(sum.group_count); }

// Copies of one tamis_sum share their memory, but not the flags that describe it. Tagging a null
// slot of each sum finds them in linear time.
tamis_status check_distinct(std::span<tamis_sum> sums, tamis_error* error) {
  if (sums.size() == 1) return TAMIS_OK;
  TAMIS_ROLLED
  for (uint64_t c = 0; c < sums.size(); ++c) store(get_null_slot(sums[c]), 0, c);
  TAMIS_ROLLED
  for (uint64_t c = 0; c < sums.size(); ++c) {
    if (const auto tag = load<uint64_t>(get_null_slot(sums[c])); tag != c) {
      return fail(error, TAMIS_INVALID, "sums[%" PRIu64 "] and sums[%" PRIu64 "] share memory", c,
                  tag);
    }
  }
  return TAMIS_OK;
}

[[gnu::noinline]] tamis_status update_sums(std::span<tamis_sum> sums, const tamis_values* columns,
                                           uint64_t length, const tamis_groups& groups,
                                           tamis_error* error) {
  bool has_floats = false;
  // NOLINTBEGIN(clang-analyzer-security.ArrayBound): it does not see that c < sums.size().
  for (uint64_t c = 0; c < sums.size(); ++c) {
    if (const tamis_status status = check_sum(sums, c, columns[c].type, error)) return status;
    has_floats |= has_float_total(sums[c].type);
  }
  if (const tamis_status status = check_distinct(sums, error)) return status;

  const DefaultFloatScope float_scope(has_floats);
  const FunctionTable& functions = cpu::select_functions(kVariants);
  return grouping::update_groups(
      {groups, {columns, sums.size()}, length, sums[0].group_count},
      [sums, &functions](uint64_t c) { return SumAggregate(sums[c], functions); }, error);
  // NOLINTEND(clang-analyzer-security.ArrayBound)
}

}  // namespace

extern "C" tamis_status tamis_sum_update(tamis_sum* sums, const tamis_values* columns,
                                         uint64_t column_count, uint64_t length,
                                         const tamis_groups* groups, tamis_error* error) {
  if (column_count == 0) return TAMIS_OK;
  if (sums == nullptr) return fail_null(error, "sums");
  if (columns == nullptr) return fail_null(error, "columns");
  if (groups == nullptr) return fail_null(error, "groups");
  if (column_count == 1 && is_short_batch(*sums, *columns, length, *groups))
    return add_short_batch(*sums, *columns, length, *groups, error);
  return update_sums({sums, column_count}, columns, length, *groups, error);
}

extern "C" tamis_status tamis_grouped_sum(tamis_values values, uint64_t length,
                                          const tamis_groups* groups, uint64_t group_count,
                                          uint32_t flags, void* scratch, uint64_t scratch_size,
                                          const tamis_sum_output* out, tamis_error* error) {
  tamis_sum sum;
  tamis_status status =
      tamis_sum_start(&sum, values.type, flags, group_count, scratch, scratch_size, error);
  if (status == TAMIS_OK) status = tamis_sum_update(&sum, &values, 1, length, groups, error);
  if (status == TAMIS_OK) status = tamis_sum_finish(&sum, out, error);
  return status;
}

}  // namespace tamis::grouped_sum
