// Applies a tamis_selection to bits and values, by its index or by its mask, whichever is faster
// for their width.

#include <cstring>

#include "kernels/base/bits.h"
#include "kernels/base/error.h"
#include "kernels/compress/api.h"
#include "kernels/compress/cursors.h"
#include "kernels/compress/gather.h"
#include "kernels/compress/mask.h"
#include "kernels/compress/variants.h"

namespace tamis::compress {
namespace {

// Whether the row index beats a method that costs as much as `rows_per_word` gathered rows for
// each word of the mask, and as `fixed_rows` for each call.
bool prefers_rows(const tamis_selection& selection, uint64_t rows_per_word, uint64_t fixed_rows) {
  return selection.rows != nullptr &&
         selection.count <= get_extent(selection) / 64 * rows_per_word + fixed_rows;
}

// Whether the ranges beat a mask, for which they need a mean length of `min_length`.
bool prefers_ranges(const tamis_selection& selection, uint64_t min_length) {
  return selection.mask.bits.data == nullptr ||
         (selection.ranges != nullptr && (selection.mean_range_length >= min_length ||
                                          selection.count <= get_extent(selection) / 16));
}

// At least one row is selected.
TAMIS_INLINE void select_bits(const tamis_selection& selection, tamis_bits values,
                              tamis_mutable_bits out) {
  if (values.data == nullptr) {
    copy_bits({}, selection.count, out);
  } else if (prefers_rows(selection, 1, 16)) {
    gather_bits(values, selection.rows, selection.count, out);
  } else if (prefers_ranges(selection, 1024)) {
    gather_bit_ranges(values, selection, out);
  } else {
    cpu::select_functions(kBitVariants)
        .compress(advance_bitmap(values, selection.bounds.begin), get_bounded_mask(selection),
                  get_extent(selection), out, selection.count);
  }
}

TAMIS_INLINE tamis_status check_bits(tamis_bits values, tamis_mutable_bits out,
                                     const char* values_name, const char* out_name,
                                     tamis_error* error) {
  if (out.data == nullptr) return fail_null(error, out_name);
  return is_same_bitmap(values, out) ? fail_overlap(error, out_name, values_name) : TAMIS_OK;
}

uint64_t count_output(tamis_bits values, tamis_mutable_bits out, uint64_t count) {
  return values.data == nullptr ? count : tamis_count({out.data, out.offset}, count);
}

}  // namespace

extern "C" tamis_status tamis_select_bits(const tamis_selection* selection, tamis_bits values,
                                          tamis_mutable_bits out, uint64_t capacity,
                                          uint64_t* set_count, tamis_error* error) {
  set_result<uint64_t>(set_count, 0);
  const uint64_t count = selection->count;
  if (const tamis_status status = check_capacity("capacity", capacity, count, error)) return status;
  if (count == 0) return TAMIS_OK;
  if (const tamis_status status = check_bits(values, out, "values", "out", error)) return status;
  select_bits(*selection, values, out);
  if (set_count != nullptr) *set_count = count_output(values, out, count);
  return TAMIS_OK;
}

extern "C" tamis_status tamis_select_values(const tamis_selection* selection, const void* values,
                                            uint64_t width, void* out, uint64_t capacity,
                                            tamis_error* error) {
  const uint64_t count = selection->count;
  if (const tamis_status status = check_capacity("capacity", capacity, count, error)) return status;
  if (count == 0 || width == 0) return TAMIS_OK;
  if (values == nullptr) return fail_null(error, "values");
  if (out == nullptr) return fail_null(error, "out");
  if (is_overlapping(out, count * width, values, selection->length * width))
    return fail_overlap(error, "out", "values");

  const auto* from = static_cast<const uint8_t*>(values);
  auto* to = static_cast<uint8_t*>(out);
  if (prefers_rows(*selection, is_vector_width(width) ? 3 * width : 64, 64)) {
    gather_indexed_rows(from, width, selection->rows, count, to);
  } else if (selection->is_contiguous) {
    std::memcpy(to, from + selection->bounds.begin * width, count * width);
  } else if (prefers_ranges(*selection, width >= 4 ? 64 : 256)) {
    cpu::select_functions(kValueVariants).copy_ranges(from, width, *selection, to);
  } else {
    cpu::select_functions(kValueVariants)
        .compress(from + selection->bounds.begin * width,
                  {get_bounded_mask(*selection), get_extent(*selection), count, width, to});
  }
  return TAMIS_OK;
}

extern "C" tamis_status tamis_select_column(const tamis_selection* selection, const void* values,
                                            uint64_t width, tamis_bits validity, void* out,
                                            tamis_mutable_bits out_validity, uint64_t capacity,
                                            uint64_t* null_count, tamis_error* error) {
  set_result<uint64_t>(null_count, 0);
  const uint64_t count = selection->count;
  if (count == 0 || count > capacity || (validity.data == nullptr && out_validity.data == nullptr))
    return tamis_select_values(selection, values, width, out, capacity, error);
  if (const tamis_status status =
          check_bits(validity, out_validity, "validity", "out_validity", error)) {
    return status;
  }
  if (const tamis_status status =
          tamis_select_values(selection, values, width, out, capacity, error)) {
    return status;
  }
  select_bits(*selection, validity, out_validity);
  if (null_count != nullptr) *null_count = count - count_output(validity, out_validity, count);
  return TAMIS_OK;
}

}  // namespace tamis::compress
