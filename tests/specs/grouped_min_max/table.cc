#include "tests/specs/grouped_min_max/table.h"

#include <algorithm>
#include <cstdlib>

#include "kernels/base/float_environment.h"
#include "kernels/grouping/update.h"
#include "tests/harness/assertions.h"

namespace tamis::specs {
namespace {

using grouped_min_max::NumberField;
using grouped_min_max::StringField;

constexpr uint8_t kPaddingByte = 0xA5;
constexpr Extremum kExtrema[] = {Extremum::kMin, Extremum::kMax};

std::string read_string(const uint8_t* data, uint64_t size) { return {data, data + size}; }

std::string read_view(const uint8_t* view, const Buffer& bytes) {
  const auto [size, prefix, buffer_index, offset] = load<StringView>(view);
  if (size <= 12) {
    expect_bytes("the padding of a view", view + 4 + size, std::array<char, 12>().data(),
                 12 - size);
    return read_string(view + 4, size);
  }
  expect_equal("the buffer of a view", buffer_index, 0);
  expect_bytes("the prefix of a view", prefix, bytes.data() + offset, 4);
  return read_string(bytes.data() + offset, size);
}

}  // namespace

MinMaxTable::MinMaxTable(const OrderedType& type, uint64_t group_count, uint64_t padding)
    : type_(type),
      padding_(padding),
      stride_(padding + 2 * StringField::kWidth),
      string_fields_{{{Extremum::kMin, make_allocator()}, {Extremum::kMax, make_allocator()}}} {
  if (!type.is_bytewise()) {
    uint32_t flags = type.ordering == reference::Ordering::kFloatSkippingNan ? TAMIS_SKIP_NAN : 0;
    if (type.width == 16 && type.ordering == reference::Ordering::kUnsigned)
      flags = NumberField::kUnsigned;
    stride_ = padding + number_field_.emplace(type.type, flags).get_width();
  }
  resize(0, group_count);
}

MinMaxTable::~MinMaxTable() {
  for (StringField& field : string_fields_) field.destroy();
  if (allocated_size_ != 0) std::abort();  // A leak.
}

tamis_allocator MinMaxTable::make_allocator() {
  return {[](void* context, size_t size) -> void* {
            auto& table = *static_cast<MinMaxTable*>(context);
            if (table.remaining_allocations_ == 0) return nullptr;
            --table.remaining_allocations_;
            table.allocated_size_ += size;
            return std::malloc(size);
          },
          [](void* context, void* block, size_t size) {
            static_cast<MinMaxTable*>(context)->allocated_size_ -= size;
            std::free(block);
          },
          this};
}

grouping::Accumulators MinMaxTable::get_fields(Extremum extremum) const {
  const bool is_second = !number_field_ && extremum == Extremum::kMax;
  return {records_.data() + padding_ + (is_second ? StringField::kWidth : 0), stride_,
          group_count_};
}

void MinMaxTable::resize(uint64_t first_group, uint64_t end_group) {
  for (const Extremum extremum : kExtrema) {
    if (!number_field_ && first_group != 0)
      string_fields_[static_cast<size_t>(extremum)].remove_first(get_fields(extremum), first_group);
  }
  const uint64_t retained_count = group_count_ - first_group;
  const uint64_t record_count = end_group - first_group + grouping::kNullSlotCount;
  InputSource source(record_count);
  Buffer records(source, record_count * stride_);
  std::fill_n(records.data(), records.size(), kPaddingByte);
  std::copy_n(records_.data() + first_group * stride_, retained_count * stride_, records.data());
  records_ = std::move(records);
  group_count_ = end_group - first_group;
  for (const Extremum extremum : kExtrema) {
    const auto added = get_fields(extremum).slice(retained_count, record_count - retained_count);
    number_field_ ? number_field_->initialize(added) : StringField::initialize(added);
  }
}

tamis_status MinMaxTable::change_strings(const Stage& stage) {
  auto& [min, max] = string_fields_;
  if (const tamis_status status = stage(min, Extremum::kMin)) return status;
  if (const tamis_status status = stage(max, Extremum::kMax)) {
    min.roll_back(get_fields(Extremum::kMin));
    return status;
  }
  min.commit(get_fields(Extremum::kMin));
  max.commit(get_fields(Extremum::kMax));
  return TAMIS_OK;
}

tamis_status MinMaxTable::update(const tamis_array& column, const tamis_groups& groups,
                                 tamis_error* error) {
  if (number_field_) {
    const DefaultFloatScope float_scope(true);
    const tamis_values values{column.type, column.data, column.validity};
    return grouping::update_groups(
        {groups, {&values, 1}, column.length, group_count_},
        [&](uint64_t /*column*/) { return number_field_->get_aggregate(get_fields()); }, error);
  }
  tamis_status groups_status = TAMIS_OK;
  const tamis_status status = change_strings([&](StringField& field, Extremum extremum) {
    return field.stage_update(get_fields(extremum), column, "column", groups, groups_status, error);
  });
  return status != TAMIS_OK ? status : groups_status;
}

tamis_status MinMaxTable::merge(const MinMaxTable& source, const tamis_values& mapping,
                                tamis_error* error) {
  if (number_field_) {
    if (const tamis_status status = number_field_->validate(source.get_fields(), error))
      return status;
    number_field_->merge(get_fields(), source.get_number_field(), source.get_fields(), mapping);
    return TAMIS_OK;
  }
  return change_strings([&](StringField& field, Extremum extremum) {
    return field.stage_merge(get_fields(extremum), source.get_string_field(extremum),
                             source.get_fields(extremum), mapping, error);
  });
}

OrderedValues MinMaxTable::finish(Extremum extremum, uint64_t first_group) const {
  InputSource source(group_count_ + first_group);
  const Bitmap validity = generate_random_bitmap(source, group_count_ - first_group);
  OrderedValues values = number_field_ ? finish_numbers(source, extremum, first_group, validity)
                                       : finish_strings(source, extremum, first_group, validity);
  validity.buffer().expect_canaries();
  for (uint64_t i = 0; i < values.size(); ++i) {
    if (reference::Bits(validity)[i]) continue;
    expect_equal("whether a null is zeros", values[i] == std::string(type_.width, '\0'), true);
    values[i].reset();
  }
  return values;
}

OrderedValues MinMaxTable::finish_numbers(InputSource& source, Extremum extremum,
                                          uint64_t first_group, const Bitmap& validity) const {
  OrderedValues values(group_count_ - first_group);
  const bool has_bits = type_.type == TAMIS_BOOLEAN;
  const Buffer data(source, has_bits ? (values.size() + 7) / 8 : values.size() * type_.width);
  get_number_field().finish(get_fields().slice(first_group, values.size()), extremum, data.data(),
                            validity);
  data.expect_canaries();
  for (uint64_t i = 0; i < values.size(); ++i) {
    values[i] = has_bits ? std::string(1, char{get_bit(data.data(), i)})
                         : read_string(data.data() + i * type_.width, type_.width);
  }
  return values;
}

OrderedValues MinMaxTable::finish_strings(InputSource& source, Extremum extremum,
                                          uint64_t first_group, const Bitmap& validity) const {
  OrderedValues values(group_count_ - first_group);
  const grouping::Accumulators fields = get_fields(extremum);
  tamis_array array{};
  array.type = type_.type;
  array.width = type_.width;
  const uint64_t width = get_element_width(array);
  const Buffer data(source, (values.size() + (has_offsets(type_.type) ? 1 : 0)) * width);
  const Buffer bytes(source,
                     StringField::count_bytes(fields, type_.type, first_group, values.size()));
  const tamis_status status = get_string_field(extremum).finish(
      fields, first_group, values.size(),
      {type_.type, type_.width, data.data(), validity, bytes.data(), bytes.size()}, nullptr);
  expect_equal("the status of finish", status, TAMIS_OK);
  data.expect_canaries();
  bytes.expect_canaries();
  const reference::Integers offsets{data.data(), width};
  for (uint64_t i = 0; i < values.size(); ++i) {
    if (has_offsets(type_.type)) {
      values[i].emplace(bytes.data() + offsets[i], bytes.data() + offsets[i + 1]);
    } else {
      const uint8_t* element = data.data() + i * width;
      values[i] = is_string(type_.type) ? read_view(element, bytes) : read_string(element, width);
    }
  }
  return values;
}

std::vector<uint8_t> MinMaxTable::copy_records() const {
  records_.expect_canaries();
  const std::vector<uint8_t> padding(padding_ + 1, kPaddingByte);
  for (uint64_t offset = 0; offset < records_.size(); offset += stride_) {
    if (!std::equal(padding.begin() + 1, padding.end(), records_.data() + offset))
      throw_failure("a call wrote between two fields");
  }
  return {records_.data(), records_.data() + group_count_ * stride_};
}

uint64_t MinMaxTable::get_memory_size() const {
  const uint64_t size = string_fields_[0].get_memory_size() + string_fields_[1].get_memory_size();
  expect_equal("the reported memory size", size, allocated_size_);
  return size;
}

}  // namespace tamis::specs
