#include "integrations/acero/sums.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <utility>

#include "integrations/acero/status.h"

namespace tamis_acero {
namespace {

using arrow::ArrayData;
using arrow::ArraySpan;
using arrow::Result;
using arrow::Status;
using arrow::Type;

Result<tamis_type> get_raw_type(const arrow::DataType& type) {
  constexpr std::pair<Type::type, tamis_type> kTypes[] = {{Type::INT8, TAMIS_INT8},
                                                          {Type::INT16, TAMIS_INT16},
                                                          {Type::INT32, TAMIS_INT32},
                                                          {Type::INT64, TAMIS_INT64},
                                                          {Type::UINT8, TAMIS_UINT8},
                                                          {Type::UINT16, TAMIS_UINT16},
                                                          {Type::UINT32, TAMIS_UINT32},
                                                          {Type::UINT64, TAMIS_UINT64},
                                                          {Type::FLOAT, TAMIS_FLOAT32},
                                                          {Type::DOUBLE, TAMIS_FLOAT64},
                                                          {Type::DECIMAL32, TAMIS_DECIMAL32},
                                                          {Type::DECIMAL64, TAMIS_DECIMAL64},
                                                          {Type::DECIMAL128, TAMIS_DECIMAL128}};
  for (const auto& [id, raw] : kTypes) {
    if (id == type.id()) return raw;
  }
  return Status::NotImplemented(
      "the summand type must be an integer, a float or a decimal of at most 128 bits, got ", type);
}

tamis_values get_raw_values(tamis_type type, const ArraySpan& array) {
  return {type,
          array.buffers[1].data + array.offset * array.type->byte_width(),
          {array.MayHaveNulls() ? array.buffers[0].data : nullptr,
           static_cast<uint64_t>(array.offset)}};
}

}  // namespace

Result<std::shared_ptr<arrow::DataType>> get_total_type(const arrow::DataType& summand) {
  ARROW_RETURN_NOT_OK(get_raw_type(summand));
  if (arrow::is_signed_integer(summand.id())) return arrow::int64();
  if (arrow::is_unsigned_integer(summand.id())) return arrow::uint64();
  if (arrow::is_floating(summand.id())) return arrow::float64();
  return arrow::decimal128(38, static_cast<const arrow::DecimalType&>(summand).scale());
}

Status Sums::add_column(const arrow::DataType& type, uint32_t flags) {
  ARROW_ASSIGN_OR_RAISE(const tamis_type raw, get_raw_type(type));
  ARROW_ASSIGN_OR_RAISE(auto total, get_total_type(type));
  ARROW_ASSIGN_OR_RAISE(auto memory,
                        arrow::AllocateResizableBuffer(tamis_sum_size(raw, flags, 0), pool_));
  tamis_sum sum;
  tamis_error error;
  ARROW_RETURN_NOT_OK(convert_status(
      tamis_sum_start(&sum, raw, flags, 0, memory->mutable_data(), memory->size(), &error), error));
  sums_.push_back(sum);
  memory_.push_back(std::move(memory));
  total_types_.push_back(std::move(total));
  return Status::OK();
}

Status Sums::grow(int64_t group_count) {
  for (size_t c = 0; c < sums_.size(); ++c) {
    tamis_sum& sum = sums_[c];
    const uint64_t size = tamis_sum_size(sum.type, sum.flags, group_count);
    ARROW_RETURN_NOT_OK(memory_[c]->Resize(size, /*shrink_to_fit=*/false));
    tamis_error error;
    ARROW_RETURN_NOT_OK(convert_status(
        tamis_sum_grow(&sum, group_count, memory_[c]->mutable_data(), size, &error), error));
  }
  return Status::OK();
}

Status Sums::update(std::span<const ArraySpan> columns, const ArraySpan& ids, tamis_bits filter) {
  std::vector<tamis_values> values(sums_.size());
  for (size_t c = 0; c < sums_.size(); ++c) values[c] = get_raw_values(sums_[c].type, columns[c]);
  tamis_groups groups = tamis_by_ids(TAMIS_UINT32, ids.GetValues<uint32_t>(1));
  groups.filter = filter;
  tamis_error error;
  return convert_status(
      tamis_sum_update(sums_.data(), values.data(), values.size(), ids.length, &groups, &error),
      error);
}

Status Sums::merge(const Sums& other, const ArraySpan& mapping) {
  for (size_t c = 0; c < sums_.size(); ++c) {
    tamis_error error;
    ARROW_RETURN_NOT_OK(convert_status(
        tamis_sum_merge(&sums_[c], &other.sums_[c], get_raw_values(TAMIS_UINT32, mapping), &error),
        error));
  }
  return Status::OK();
}

Result<std::shared_ptr<ArrayData>> Sums::finish(size_t column, uint64_t* counts) const {
  const uint64_t length = sums_[column].group_count;
  const auto& type = total_types_[column];
  ARROW_ASSIGN_OR_RAISE(const auto validity, arrow::AllocateEmptyBitmap(length, pool_));
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr totals,
                        arrow::AllocateBuffer(length * type->byte_width(), pool_));
  tamis_sum_output out = {totals->mutable_data(), {validity->mutable_data(), 0}, nullptr, length};
  out.counts = counts;
  tamis_error error;
  ARROW_RETURN_NOT_OK(convert_status(tamis_sum_finish(&sums_[column], &out, &error), error));
  return ArrayData::Make(type, length, {validity, totals});
}

Result<std::shared_ptr<ArrayData>> Sums::finish_totals(size_t column) const {
  return finish(column, nullptr);
}

Result<std::shared_ptr<ArrayData>> Sums::finish_counts(size_t column) const {
  const uint64_t length = sums_[column].group_count;
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr counts,
                        arrow::AllocateBuffer(length * sizeof(uint64_t), pool_));
  ARROW_RETURN_NOT_OK(finish(column, counts->mutable_data_as<uint64_t>()));
  return ArrayData::Make(arrow::uint64(), length, {nullptr, counts});
}

}  // namespace tamis_acero
