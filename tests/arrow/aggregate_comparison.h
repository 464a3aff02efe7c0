// Compares aggregates with those that Arrow C++ computes for the rows of each group.
#pragma once

#include <arrow/array/builder_primitive.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/exec.h>
#include <arrow/datum.h>
#include <arrow/scalar.h>

#include <cmath>
#include <set>
#include <string>

#include "tests/arrow/arrow_cpp.h"
#include "tests/arrow/borrowed_column.h"
#include "tests/harness/input_source.h"

namespace tamis::arrow_test {

// Returns null if the aggregate does not apply to the column, or overflows.
inline ArrayPtr aggregate_array(const arrow::Array& column, const tamis_aggregate& aggregate,
                                const arrow::Array& ids, uint64_t group_count) {
  Exported values(column);
  BorrowedColumn batch("+s", column.length(), {nullptr}, {values});
  Exported out;
  tamis_error error;
  tamis_arrow_aggregates* aggregates = nullptr;
  tamis_status status =
      tamis_arrow_aggregates_create(&batch.schema, &aggregate, 1, nullptr, &aggregates, &error);
  if (status == TAMIS_OK)
    status =
        tamis_arrow_aggregates_update(aggregates, batch, Exported(ids), group_count, {}, &error);
  if (status == TAMIS_OK)
    status = tamis_arrow_aggregates_finish(aggregates, 0, 0, group_count, out, &error);
  tamis_arrow_aggregates_destroy(aggregates);
  if (status == TAMIS_UNSUPPORTED || status == TAMIS_OVERFLOW) return nullptr;
  if (status != TAMIS_OK) throw std::runtime_error(error.message);
  const ArrayPtr results = import_column(out);
  require_ok(column.ValidateFull().ok() ? results->ValidateFull() : results->Validate());
  return results;
}

// Arrow C++ adds floats in another order, and integers as doubles in a mean.
inline bool is_same_total(const arrow::Scalar& actual, const arrow::Scalar& expected,
                          const arrow::Datum& rows) {
  if (actual.type->id() != arrow::Type::DOUBLE || !actual.is_valid || !expected.is_valid)
    return false;
  const auto get_double = [](const arrow::Scalar& scalar) {
    return static_cast<const arrow::DoubleScalar&>(*get_value(scalar.CastTo(arrow::float64())))
        .value;
  };
  double magnitude = 0;
  for (int64_t row = 0; row < rows.length(); ++row) {
    const auto value = get_value(rows.make_array()->GetScalar(row));
    magnitude += value->is_valid ? std::abs(get_double(*value)) : 0;
  }
  return !std::isfinite(magnitude) ||
         std::abs(get_double(actual) - get_double(expected)) <= 1e-12 * magnitude;
}

// Returns null if `data` is neither a dictionary array nor run-end encoded.
inline const arrow::ArrayData* find_encoded_values(const arrow::ArrayData& data) {
  const bool has_runs = data.type->id() == arrow::Type::RUN_END_ENCODED;
  return has_runs ? data.child_data[1].get() : data.dictionary.get();
}

// Returns the functions that both libraries computed with one result type. It throws if their
// results differ.
inline std::set<std::string> compare_aggregates(const ArrayPtr& column, harness::Random& random) {
  // Arrow C++ looks for nulls under only one encoding.
  const arrow::ArrayData* values = find_encoded_values(*column->data());
  if (values != nullptr && find_encoded_values(*values) != nullptr) return {};

  constexpr int8_t kGroupCount = 3;
  arrow::Int8Builder id_builder;
  arrow::Int64Builder row_builders[kGroupCount];
  for (int64_t row = 0; row < column->length(); ++row) {
    const auto id = static_cast<int8_t>(random.generate_index(kGroupCount));
    require_ok(id_builder.Append(id));
    require_ok(row_builders[id].Append(row));
  }
  const ArrayPtr ids = get_value(id_builder.Finish());
  std::vector<arrow::Result<arrow::Datum>> groups;
  for (arrow::Int64Builder& rows : row_builders)
    groups.push_back(arrow::compute::Take(column, get_value(rows.Finish())));

  // The flags select the behavior of Arrow C++.
  const uint32_t wrap_flag = arrow::is_integer(column->type_id()) ? uint32_t{TAMIS_SUM_WRAP} : 0;
  const std::pair<const char*, tamis_aggregate> functions[] = {
      {"sum", {TAMIS_AGGREGATE_SUM, 0, wrap_flag}},
      {"mean", {TAMIS_AGGREGATE_MEAN, 0, 0}},
      {"min", {TAMIS_AGGREGATE_MIN, 0, TAMIS_SKIP_NAN}},
      {"max", {TAMIS_AGGREGATE_MAX, 0, TAMIS_SKIP_NAN}},
      {"count", {TAMIS_AGGREGATE_COUNT, 0, 0}}};
  std::set<std::string> compared_names;
  for (const auto& [name, aggregate] : functions) {
    const ArrayPtr results = aggregate_array(*column, aggregate, *ids, kGroupCount);
    int8_t group = 0;
    for (; results != nullptr && group < kGroupCount && groups[group].ok(); ++group) {
      const auto expected = arrow::compute::CallFunction(name, {*groups[group]});
      if (!expected.ok() || !expected->type()->Equals(*results->type())) break;
      const auto actual = get_value(results->GetScalar(group));
      if (actual->Equals(*expected->scalar(), arrow::EqualOptions().nans_equal(true)) ||
          (aggregate.function <= TAMIS_AGGREGATE_MEAN &&
           is_same_total(*actual, *expected->scalar(), *groups[group])))
        continue;
      throw std::runtime_error(std::string("the ") + name + " of " + column->type()->ToString() +
                               " is " + actual->ToString() + ", but for Arrow C++ " +
                               expected->scalar()->ToString());
    }
    if (group == kGroupCount) compared_names.insert(name);
  }
  return compared_names;
}

}  // namespace tamis::arrow_test
