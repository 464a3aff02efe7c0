#include "kernels/arrow/aggregate_output.h"

#include <cstring>

#include "kernels/aggregates/value_type.h"
#include "kernels/arrow/output.h"
#include "kernels/base/array.h"

namespace tamis::arrow {
namespace {

// Smaller than std::to_chars, and faster than snprintf. Returns the end of the text.
char* format_integer(int64_t value, char* text) {
  if (value < 0) *text++ = '-';
  auto magnitude = static_cast<uint64_t>(value < 0 ? -value : value);
  for (uint64_t quotient = magnitude / 10; quotient != 0; quotient /= 10) ++text;
  char* end = text + 1;
  for (; magnitude >= 10; magnitude /= 10) *text-- = static_cast<char>('0' + magnitude % 10);
  *text = static_cast<char>('0' + magnitude);
  return end;
}

}  // namespace

ResultSchema::ResultSchema(tamis_aggregate_function function, const tamis_value_type& type,
                           const ArrowSchema& values, const char* name) {
  const bool is_count = function >= TAMIS_AGGREGATE_COUNT;
  schema.name = name;
  schema.flags = is_count ? 0 : ARROW_FLAG_NULLABLE;
  if (function == TAMIS_AGGREGATE_MIN || function == TAMIS_AGGREGATE_MAX) {
    // Only here can the metadata name an extension type that the result has.
    schema.format = values.format;
    schema.metadata = type.interpretation == TAMIS_AS_BOOLEAN ? values.metadata : nullptr;
  } else if (type.type == TAMIS_FLOAT64) {
    schema.format = "g";
  } else if (!is_count && (values.format[0] == 't' || type.interpretation != TAMIS_AS_STORED)) {
    schema.format = values.format;  // A duration, an interval or a 128-bit integer.
  } else if (is_integer(type.type)) {
    schema.format = type.type == TAMIS_INT64 ? "l" : "L";
  } else {
    // 38 digits hold a widened sum of 2^62 rows, which exceeds any memory.
    const bool is_wide = type.type == TAMIS_DECIMAL256;
    std::memcpy(decimal_format, is_wide ? "d:76," : "d:38,", sizeof "d:38,");
    char* end = format_integer(type.scale, decimal_format + sizeof "d:38," - 1);
    std::memcpy(end, ",256", sizeof ",256");
    if (!is_wide) *end = '\0';
    schema.format = decimal_format;
  }
}

tamis_status create_result_array(const tamis_aggregates* aggregates, uint64_t index,
                                 uint64_t first_group, uint64_t group_count,
                                 const tamis_allocator& allocator, ArrowArray* out,
                                 tamis_error* error) {
  const tamis_value_type type = tamis_aggregates_get_result_type(aggregates, index);
  const uint64_t byte_count =
      is_string(type.type)
          ? tamis_aggregates_get_byte_count(aggregates, index, first_group, group_count)
          : 0;
  FlatBuffers flat;
  if (const tamis_status status =
          create_flat_array(allocator, type.type, aggregates::get_value_width(type), group_count,
                            byte_count, out, &flat, error))
    return status;
  if (type.type == TAMIS_NULL) return TAMIS_OK;
  const tamis_result_buffers buffers = {
      flat.data, group_count, {flat.validity, 0}, flat.bytes, byte_count};
  const tamis_status status =
      tamis_aggregates_finish(aggregates, index, first_group, group_count, &buffers, error);
  if (status == TAMIS_OK) update_null_count(out);
  return status;
}

}  // namespace tamis::arrow
