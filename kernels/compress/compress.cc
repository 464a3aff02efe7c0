// The entry points for bits, values and row indices. Each sets its count out-parameter before it
// validates anything, so that no failure leaves it unset.

#include <cstring>

#include "kernels/base/bits.h"
#include "kernels/base/error.h"
#include "kernels/base/types.h"
#include "kernels/compress/api.h"
#include "kernels/compress/mask.h"
#include "kernels/compress/variants.h"
#include "kernels/count/api.h"

namespace tamis::compress {
namespace {

// Values are compressed and expanded in place, but with no other overlap. `out_size` is not 0.
TAMIS_INLINE tamis_status check_overlap(const void* out, uint64_t out_size, const void* values,
                                        uint64_t values_size, tamis_error* error) {
  if (values_size == 0 || out == values || !is_overlapping(out, out_size, values, values_size))
    return TAMIS_OK;
  return fail_overlap(error, "out", "values, but does not equal it");
}

}  // namespace

extern "C" uint64_t tamis_compress_word(uint64_t value, uint64_t mask) {
  return cpu::select_functions(kBitVariants).compress_word(value, mask);
}

extern "C" uint64_t tamis_expand_word(uint64_t value, uint64_t mask) {
  return cpu::select_functions(kBitVariants).expand_word(value, mask);
}

extern "C" tamis_status tamis_compress_bits(tamis_bits values, tamis_mask mask, uint64_t length,
                                            tamis_mutable_bits out, uint64_t capacity,
                                            uint64_t* kept, tamis_error* error) {
  if (out.data == nullptr) capacity = 0;
  const char* capacity_name = out.data == nullptr ? "the capacity of a NULL out" : "capacity";
  normalize_mask(mask);
  const bool is_copy = values.data == nullptr || mask.bits.data == nullptr;
  // Counting first costs as much as a sparse filter, so it is done only to protect the input.
  if (is_copy || (capacity < length && is_same_bitmap(values, out))) {
    const uint64_t count = set_result(kept, count_selected(mask, length));
    if (const tamis_status status = check_capacity(capacity_name, capacity, count, error))
      return status;
    if (is_copy) {
      if (!is_same_bitmap(values, out)) copy_bits(values, count, out);
      return TAMIS_OK;
    }
  }
  const uint64_t count =
      cpu::select_functions(kBitVariants).compress(values, mask, length, out, capacity);
  return check_capacity(capacity_name, capacity, set_result(kept, count), error);
}

extern "C" tamis_status tamis_compress_values(const void* values, uint64_t width, tamis_mask mask,
                                              uint64_t length, void* out, uint64_t capacity,
                                              uint64_t* kept, tamis_error* error) {
  normalize_mask(mask);
  // If no count could make the call fail, the mask is not counted first.
  if (capacity >= length && length > kBlockRows && mask.bits.data != nullptr && width != 0 &&
      values != nullptr && out != nullptr &&
      check_overlap(out, length * width, values, length * width, nullptr) == TAMIS_OK) {
    auto* begin = static_cast<uint8_t*>(out);
    const uint8_t* end = cpu::select_functions(kValueVariants)
                             .compress(static_cast<const uint8_t*>(values),
                                       {mask, length, kUncounted, width, begin});
    set_result(kept, static_cast<uint64_t>(end - begin) / width);
    return TAMIS_OK;
  }
  const uint64_t count = set_result(kept, count_selected(mask, length));
  if (const tamis_status status = check_capacity("capacity", capacity, count, error)) return status;
  if (count == 0 || width == 0) return TAMIS_OK;
  if (values == nullptr) return fail_null(error, "values");
  if (out == nullptr) return fail_null(error, "out");
  if (const tamis_status status = check_overlap(out, count * width, values, length * width, error))
    return status;
  if (count == length) {
    std::memmove(out, values, length * width);
  } else {
    cpu::select_functions(kValueVariants)
        .compress(static_cast<const uint8_t*>(values),
                  {mask, length, count, width, static_cast<uint8_t*>(out)});
  }
  return TAMIS_OK;
}

extern "C" tamis_status tamis_compress_column(const void* values, uint64_t width,
                                              tamis_bits validity, tamis_mask mask, uint64_t length,
                                              void* out, tamis_mutable_bits out_validity,
                                              uint64_t capacity, tamis_kept* kept,
                                              tamis_error* error) {
  if (validity.data != nullptr && out_validity.data == nullptr && capacity != 0) {
    set_result(kept, {count_selected(mask, length), 0});
    return fail_null(error, "out_validity");
  }
  uint64_t count = 0;
  const tamis_status status =
      tamis_compress_values(values, width, mask, length, out, capacity, &count, error);
  uint64_t valid_count = count;
  if (status == TAMIS_OK && out_validity.data != nullptr && count != 0) {
    // The rows are known to fit, and a capacity of `length` avoids counting them again.
    tamis_compress_bits(validity, mask, length, out_validity, length, nullptr, nullptr);
    if (validity.data != nullptr)
      valid_count = tamis_count({out_validity.data, out_validity.offset}, count);
  }
  set_result(kept, {count, count - valid_count});
  return status;
}

extern "C" tamis_status tamis_mask_to_rows(tamis_mask mask, uint64_t length, uint64_t base,
                                           tamis_type row_type, void* out, uint64_t capacity,
                                           uint64_t* kept, tamis_error* error) {
  normalize_mask(mask);
  const uint64_t count = set_result(kept, count_selected(mask, length));
  if (!is_unsigned_integer(row_type) || row_type == TAMIS_UINT8) {
    return fail(error, TAMIS_INVALID,
                "row_type must be TAMIS_UINT16, TAMIS_UINT32 or TAMIS_UINT64, got %s",
                get_type_name(row_type).text);
  }
  if (const tamis_status status = check_capacity("capacity", capacity, count, error)) return status;
  if (count == 0) return TAMIS_OK;
  if (out == nullptr) return fail_null(error, "out");

  const uint64_t max_index = get_max_value(row_type);
  if (base > max_index || length - 1 > max_index - base) {
    length = base > max_index ? 0 : max_index - base + 1;
    if (count_selected(mask, length) != count) {
      return fail(error, TAMIS_OVERFLOW,
                  "base (%" PRIu64 ") + a selected row index (%" PRIu64
                  " or more) overflows row_type (%s)",
                  base, length, get_type_name(row_type).text);
    }
  }
  cpu::select_functions(kValueVariants)
      .write_row_indices(
          base, {mask, length, count, get_byte_width(row_type), static_cast<uint8_t*>(out)});
  return TAMIS_OK;
}

extern "C" tamis_status tamis_expand_bits(tamis_bits values, uint64_t available, tamis_bits mask,
                                          uint64_t length, tamis_mutable_bits out, uint64_t* used,
                                          tamis_error* error) {
  const uint64_t count = set_result(used, tamis_count(mask, length));
  const tamis_status status = check_capacity("available", available, count, error);
  if (status != TAMIS_OK || length == 0) return status;
  if (out.data == nullptr) return fail_null(error, "out");
  if (count != 0 && is_same_bitmap(values, out)) return fail_overlap(error, "out", "values");
  if (is_same_bitmap(mask, out)) return fail_overlap(error, "out", "mask");
  if (count == length) {
    copy_bits(values, length, out);
  } else if (count == 0 || values.data == nullptr) {
    copy_bits(mask, length, out);
  } else {
    cpu::select_functions(kBitVariants).expand(values, count, mask, length, out);
  }
  return TAMIS_OK;
}

extern "C" tamis_status tamis_expand_values(const void* values, uint64_t width, uint64_t available,
                                            tamis_bits mask, uint64_t length, void* out,
                                            uint64_t* used, tamis_error* error) {
  const uint64_t count = set_result(used, tamis_count(mask, length));
  if (const tamis_status status = check_capacity("available", available, count, error))
    return status;
  if (length == 0 || width == 0) return TAMIS_OK;
  if (values == nullptr && count != 0) return fail_null(error, "values");
  if (out == nullptr) return fail_null(error, "out");
  if (const tamis_status status = check_overlap(out, length * width, values, count * width, error))
    return status;
  if (count == length) {
    std::memmove(out, values, length * width);
  } else if (count == 0) {
    std::memset(out, 0, length * width);
  } else {
    cpu::select_functions(kValueVariants)
        .expand(static_cast<const uint8_t*>(values),
                {{mask, {}}, length, count, width, static_cast<uint8_t*>(out)});
  }
  return TAMIS_OK;
}

}  // namespace tamis::compress
