#include "kernels/grouped_sum/field.h"

#include "kernels/grouped_sum/finish.h"
#include "kernels/grouped_sum/merge.h"
#include "kernels/grouped_sum/variants.h"

namespace tamis::grouped_sum {
namespace {

constexpr tamis_type get_column_type(tamis_type type) {
  if (type == TAMIS_BOOLEAN) return TAMIS_UINT8;
  return type == TAMIS_NULL ? TAMIS_INT64 : type;
}

}  // namespace

SumField::SumField(tamis_type type, uint32_t flags)
    : sum_(make_sum(get_column_type(type), flags, {})) {}

uint64_t SumField::get_width() const { return get_record_width(sum_.type, sum_.flags); }

void SumField::initialize(Accumulators accumulators) const {
  initialize_records(sum_.type, sum_.flags, accumulators);
}

SumAggregate SumField::get_aggregate(Accumulators accumulators) {
  set_records(sum_, accumulators);
  return {sum_, cpu::select_functions(kVariants)};
}

tamis_status SumField::validate(Accumulators source, tamis_error* error) {
  MergeSource imported{make_sum(sum_.type, sum_.flags, source)};
  const tamis_status status = validate_source(imported, error);
  sum_ = imported.sum;
  return status;
}

tamis_status SumField::check_merge(Accumulators accumulators, const SumField& source_field,
                                   Accumulators source, const tamis_values& mapping,
                                   tamis_error* error) const {
  return grouped_sum::check_merge(attach_records(accumulators),
                                  {source_field.attach_records(source)}, mapping, error);
}

void SumField::merge(Accumulators accumulators, const SumField& source_field, Accumulators source,
                     const tamis_values& mapping) {
  set_records(sum_, accumulators);
  merge_source(sum_, {source_field.attach_records(source)}, mapping);
}

bool SumField::is_updatable() const { return sum_.is_near_row_limit == 0; }

bool SumField::can_add_fields(const SumField& source) const {
  return is_regular() && source.is_regular() && is_far_from_limit(sum_, source.sum_) &&
         (has_float_total(sum_.type) || can_add_words(sum_, source.sum_));
}

tamis_status SumField::check_results(Accumulators accumulators, tamis_error* error) const {
  return grouped_sum::check_results(attach_records(accumulators), error);
}

void SumField::write_results(Accumulators accumulators, const tamis_sum_output& out) const {
  grouped_sum::write_results(attach_records(accumulators), out);
}

void SumField::write_partials(Accumulators accumulators, const tamis_sum_output& out) const {
  grouped_sum::write_partials(attach_records(accumulators), out);
}

void SumField::write_doubles(Accumulators accumulators, void* totals) const {
  grouped_sum::write_doubles(attach_records(accumulators), totals);
}

tamis_sum SumField::attach_records(Accumulators accumulators) const {
  tamis_sum sum = sum_;
  set_records(sum, accumulators);
  return sum;
}

}  // namespace tamis::grouped_sum
