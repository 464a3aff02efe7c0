/* ---- Count ----------------------------------------------------------------------------------- */
#pragma once

#include "../base/api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The number of set bits among the first `length`. */
uint64_t tamis_count(tamis_bits bits, uint64_t length);

/* The number of positions that are set in both, such as the true values of a nullable column. */
uint64_t tamis_count_and(tamis_bits a, tamis_bits b, uint64_t length);

/* Writes a AND b to `out` and returns its count, in one pass. `out` may be the same bitmap as an
 * input, at the same offset, and must not overlap them otherwise. A NULL `out` only counts. */
uint64_t tamis_and(tamis_bits a, tamis_bits b, uint64_t length, tamis_mutable_bits out);

/* Whether any bit is set, and whether all are. Both stop soon after the first bit that decides. */
bool tamis_any(tamis_bits bits, uint64_t length);
bool tamis_all(tamis_bits bits, uint64_t length);

/* Counts each segment of a bitmap, such as the valid items of each list. Segment i is bits
 * offsets[i] to offsets[i + 1] - 1. `offsets` has segment_count + 1 integers of 32 or 64 bits.
 * `counts` receives segment_count of the same type; if it overlaps `offsets`, the status is
 * TAMIS_INVALID and nothing is written.
 *
 * If offsets decrease or exceed `length`, the status is TAMIS_INVALID, error->index is the first
 * such segment, and only those before it are written. */
tamis_status tamis_count_segments(tamis_bits bits, uint64_t length, tamis_type offset_type,
                                  const void* offsets, uint64_t segment_count, void* counts,
                                  tamis_error* error);

/* The same, written as the segment_count + 1 offsets, from 0, that the lists have once their items
 * are filtered by `bits`. */
tamis_status tamis_filter_offsets(tamis_bits bits, uint64_t length, tamis_type offset_type,
                                  const void* offsets, uint64_t segment_count, void* out_offsets,
                                  tamis_error* error);

#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && __cplusplus >= 202002L
extern "C++" {
namespace tamis::spans {

inline uint64_t count(std::span<const uint8_t> bytes) {
  return tamis_count({bytes.data(), 0}, 8 * bytes.size());
}

template <OffsetArray Offsets, OutputArrayFor<Offsets> Out>
tamis_status count_segments(tamis_bits bits, uint64_t length, const Offsets& offsets, Out&& counts,
                            tamis_error* error = nullptr) {
  const uint64_t segment_count = detail::get_row_count(offsets);
  if (detail::get_size(counts) < segment_count) {
    return detail::reject_size(error, TAMIS_TOO_SMALL, "counts.size()", detail::get_size(counts),
                               "is less than the segment count", segment_count);
  }
  return tamis_count_segments(bits, length, detail::kElementType<Offsets>, std::data(offsets),
                              segment_count, std::data(counts), error);
}

}  // namespace tamis::spans
}
#endif
