// The entry points for strings.

#include <algorithm>
#include <span>

#include "kernels/base/bits.h"
#include "kernels/base/error.h"
#include "kernels/base/types.h"
#include "kernels/compress/api.h"
#include "kernels/compress/mask.h"
#include "kernels/compress/variants.h"

namespace tamis::compress {
namespace {

tamis_status check_strings(const tamis_strings& strings, uint64_t length, tamis_error* error) {
  if (!is_offset_type(strings.offset_type))
    return fail_offset_type(error, "strings.offset_type", strings.offset_type);
  if (length == 0) return TAMIS_OK;
  if (strings.offsets == nullptr) return fail_null(error, "strings.offsets");
  if (strings.data == nullptr && strings.data_size != 0) return fail_null(error, "strings.data");
  return TAMIS_OK;
}

StringArguments make_arguments(const tamis_selection& selection, const tamis_strings& strings) {
  const uint64_t max_offset = get_max_value(strings.offset_type);
  return {selection,
          get_byte_width(strings.offset_type),
          static_cast<const uint8_t*>(strings.offsets),
          static_cast<const uint8_t*>(strings.data),
          std::min(strings.data_size, max_offset),
          max_offset};
}

tamis_status check_output(const StringArguments& arguments, const void* out_offsets,
                          const void* out_data, uint64_t data_capacity, tamis_error* error) {
  if (out_offsets == nullptr) return fail_null(error, "out_offsets");
  if (is_overlapping(out_offsets, (arguments.selection.count + 1) * arguments.offset_width,
                     arguments.offsets,
                     (arguments.selection.length + 1) * arguments.offset_width)) {
    return fail_overlap(error, "out_offsets", "strings.offsets");
  }
  // Only equality: data_size may be an upper bound, where the true size is unknown.
  if (out_data == arguments.data && data_capacity != 0 && arguments.data_size != 0)
    return fail_overlap(error, "out_data", "strings.data");
  return TAMIS_OK;
}

// Checks each selected row, and computes the byte count of `result`.
TAMIS_COLD tamis_status validate_rows(tamis_type type, const StringArguments& arguments,
                                      uint64_t first_offset, StringResult& result,
                                      tamis_error* error) {
  result.byte_count = 0;
  tamis_selection remaining = arguments.selection;
  uint64_t rows[256];
  while (const uint64_t count = tamis_selection_pop_rows(&remaining, rows, std::size(rows))) {
    for (const uint64_t row : std::span(rows, count)) {
      const uint64_t begin = load_index(type, arguments.offsets, row);
      const uint64_t end = load_index(type, arguments.offsets, row + 1);
      if (begin > end || end > arguments.data_size)
        return fail_offsets(error, "row", row, type, arguments.offsets, arguments.data_size,
                            "bytes");
      if (end - begin > arguments.max_byte_count - first_offset - result.byte_count) {
        return fail_at(error, TAMIS_OVERFLOW, row,
                       "the selected byte count overflows strings.offset_type (%s) at row %" PRIu64,
                       get_type_name(type).text, row);
      }
      result.byte_count += end - begin;
    }
  }
  return TAMIS_OK;
}

}  // namespace

extern "C" tamis_status tamis_select_strings_size(const tamis_selection* selection,
                                                  tamis_strings strings, uint64_t* byte_count,
                                                  tamis_error* error) {
  set_result<uint64_t>(byte_count, 0);
  if (const tamis_status status = check_strings(strings, selection->length, error)) return status;
  if (selection->count == 0) return TAMIS_OK;
  const StringArguments arguments = make_arguments(*selection, strings);
  StringResult result = cpu::select_functions(kValueVariants).strings->measure(arguments);
  if (result.needs_validation) {
    if (const tamis_status status = validate_rows(strings.offset_type, arguments, 0, result, error))
      return status;
  }
  set_result(byte_count, result.byte_count);
  return TAMIS_OK;
}

extern "C" tamis_status tamis_select_strings(const tamis_selection* selection,
                                             tamis_strings strings, uint64_t first_offset,
                                             void* out_offsets, void* out_data,
                                             tamis_strings_size capacity, uint64_t* byte_count,
                                             tamis_error* error) {
  set_result<uint64_t>(byte_count, 0);
  if (const tamis_status status = check_strings(strings, selection->length, error)) return status;
  const StringArguments arguments = make_arguments(*selection, strings);
  const uint64_t count = selection->count;
  if (out_data == nullptr) capacity.bytes = 0;
  const uint64_t data_capacity = std::min(capacity.bytes, arguments.max_byte_count);
  if (first_offset > data_capacity) {
    return fail(error, TAMIS_INVALID,
                "first_offset (%" PRIu64 ") exceeds capacity.bytes (%" PRIu64
                ") or strings.offset_type (%s)",
                first_offset, capacity.bytes, get_type_name(strings.offset_type).text);
  }

  StringResult result{0, count > capacity.rows};
  if (count != 0 && count <= capacity.rows) {
    if (const tamis_status status =
            check_output(arguments, out_offsets, out_data, capacity.bytes, error)) {
      return status;
    }
    const StringOutput out{static_cast<uint8_t*>(out_offsets) + arguments.offset_width,
                           static_cast<uint8_t*>(out_data), first_offset, data_capacity};
    result = cpu::select_functions(kValueVariants).strings->compress(arguments, out);
  }
  if (result.needs_validation) {
    if (const tamis_status status =
            validate_rows(strings.offset_type, arguments, first_offset, result, error)) {
      return status;
    }
  }
  set_result(byte_count, result.byte_count);
  if (result.byte_count > capacity.bytes - first_offset) {
    return fail(error, TAMIS_TOO_SMALL,
                "%s (%" PRIu64 ") is less than %sthe selected byte count (%" PRIu64 ")",
                out_data == nullptr ? "the capacity of a NULL out_data" : "capacity.bytes",
                capacity.bytes, first_offset == 0 ? "" : "first_offset + ",
                first_offset + result.byte_count);
  }
  if (const tamis_status status = check_capacity("capacity.rows", capacity.rows, count, error))
    return status;
  if (out_offsets == nullptr) return TAMIS_OK;
  if (arguments.offset_width == 4) {
    store(out_offsets, 0, static_cast<uint32_t>(first_offset));
  } else {
    store(out_offsets, 0, first_offset);
  }
  return TAMIS_OK;
}

extern "C" tamis_status tamis_compress_strings_size(tamis_strings strings, tamis_mask mask,
                                                    uint64_t length, tamis_strings_size* kept,
                                                    tamis_error* error) {
  tamis_selection selection;
  tamis_selection_init(&selection, mask, length);
  set_result(kept, {selection.count, 0});
  return tamis_select_strings_size(&selection, strings, kept == nullptr ? nullptr : &kept->bytes,
                                   error);
}

extern "C" tamis_status tamis_compress_strings(tamis_strings strings, tamis_mask mask,
                                               uint64_t length, void* out_offsets, void* out_data,
                                               tamis_strings_size capacity,
                                               tamis_strings_size* kept, tamis_error* error) {
  tamis_selection selection;
  tamis_selection_init(&selection, mask, length);
  set_result(kept, {selection.count, 0});
  return tamis_select_strings(&selection, strings, 0, out_offsets, out_data, capacity,
                              kept == nullptr ? nullptr : &kept->bytes, error);
}

}  // namespace tamis::compress
