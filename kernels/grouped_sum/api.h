/* ---- Grouped sum ----------------------------------------------------------------------------- */
#pragma once

#include "../base/api.h"
#include "../grouping/api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One set of flags can serve all columns: WRAP and WIDEN change only sums of integers, and EXACT
 * only sums of floats, since the others are always exact. */
enum {
  TAMIS_SUM_WRAP = 1,   /* integer totals wrap modulo 2^64; unsupported for decimals */
  TAMIS_SUM_EXACT = 2,  /* float totals are correctly rounded, at 544 bytes of memory a group */
  TAMIS_SUM_COUNTS = 4, /* also count each group's valid rows */
  TAMIS_SUM_WIDEN = 8   /* integer totals are signed and 128 bits wide; invalid with WRAP */
};

#define TAMIS_MAX_GROUPS UINT64_C(4294967040) /* 2^32 - 256 */

/* A sum in progress. It lives in memory that the caller provides, and needs no clean-up. */
typedef struct {
  /* Read only. */
  tamis_type type;
  uint32_t flags;
  uint64_t group_count;
  /* Private. */
  uint8_t* memory;
  uint64_t stride;
  uint64_t row_bound;
  uint64_t weight;
  uint64_t unfolded_weight;
  uint32_t padding;
  uint16_t has_irregular_records;
  uint16_t is_near_row_limit;
} tamis_sum;

/* Where results go. Each buffer has `capacity` elements. */
typedef struct {
  /* int64, uint64 or double; 16 bytes if decimal or widened, 32 if decimal256; 0 if null */
  void* sums;
  tamis_mutable_bits validity; /* clear for a group with no valid row; may be absent */
  uint64_t* counts;            /* needs TAMIS_SUM_COUNTS; may be NULL */
  uint64_t capacity;
} tamis_sum_output;

/* The bytes of memory that a sum needs, or 0 if tamis_sum_start would reject these arguments. It
 * rises in steps of up to an eighth, so that growing group by group takes linear time. */
uint64_t tamis_sum_size(tamis_type type, uint32_t flags, uint64_t group_count);

/* Starts `group_count` empty groups in the `size` bytes at `memory`, which no other sum, input or
 * output may overlap. After a failure, other calls reject `sum` as not started. */
tamis_status tamis_sum_start(tamis_sum* sum, tamis_type type, uint32_t flags, uint64_t group_count,
                             void* memory, uint64_t size, tamis_error* error);

/* Adds empty groups until there are `group_count`. The `size` bytes at `memory` start with what the
 * sum's memory held, as they do after realloc; they may be the same memory.
 *
 * After a failure the groups are unchanged. If `memory` is still the sum's and still holds them, or
 * is NULL with a nonzero `size`, so is the sum. Otherwise the sum refers to neither block, since
 * the caller may free either: other calls give TAMIS_INVALID until this function succeeds, which it
 * does with the present group_count and a block that holds the groups. */
tamis_status tamis_sum_grow(tamis_sum* sum, uint64_t group_count, void* memory, uint64_t size,
                            tamis_error* error);

/* Adds `length` rows of each of `column_count` columns: columns[c] to sums[c]. The sums have the
 * same number of groups, and share the work on `groups`.
 *
 * A group id or row index out of range gives TAMIS_OUT_OF_RANGE, and offsets that decrease or pass
 * their end, or a span whose rows are NULL, give TAMIS_INVALID. Then error->index is the first row
 * (for ids), list or run that is invalid: all before it has been added to every sum, and nothing
 * else. After any other failure, error->index is 0 and nothing has been added.
 *
 * Floats are added as doubles, in an order that depends on the groups alone. Eight lanes start at
 * -0.0 and fold as ((0 + 4) + (2 + 6)) + ((1 + 5) + (3 + 7)). A null or skipped row keeps its
 * position and adds nothing.
 *  - Lists, spans and runs: entry i goes to lane i % 8, and the fold is added to the group.
 *  - Ids: rows are taken in blocks of 1,024. If a block has at least 64 rows, and its highest id is
 *    less than 32 above its lowest (skipped rows aside), each group gets eight lanes: while eight
 *    rows remain, row i goes to lane i % 8 of its group, and each fold is added to its group. All
 *    other rows are then added to their groups in order.
 * Unless a partial sum overflows, a group of n values is within n - 1 ULPs of its exact sum, where
 * a ULP is 2^-52 times the sum of the values' magnitudes.
 *
 * With TAMIS_SUM_EXACT nothing is rounded until the end, so neither order, batches nor merges
 * matter. */
tamis_status tamis_sum_update(tamis_sum* sums, const tamis_values* columns, uint64_t column_count,
                              uint64_t length, const tamis_groups* groups, tamis_error* error);

/* Writes the totals so far, and leaves the sum as it was. If an integer total does not fit in 64
 * bits, or a decimal one in 38 digits (76 for decimal256), the status is TAMIS_OVERFLOW,
 * error->index is the first such group, and nothing is written. Only the total counts: on the way
 * it may be of any size. */
tamis_status tamis_sum_finish(const tamis_sum* sum, const tamis_sum_output* out,
                              tamis_error* error);

/* Start, update and finish in one call. `scratch` has tamis_sum_size() bytes. */
tamis_status tamis_grouped_sum(tamis_values values, uint64_t length, const tamis_groups* groups,
                               uint64_t group_count, uint32_t flags, void* scratch,
                               uint64_t scratch_size, const tamis_sum_output* out,
                               tamis_error* error);

/* ---- Grouped sum: partial sums --------------------------------------------------------------- */

/* Adds group g of `from` to group mapping[g] of `into`, another sum of the same type and flags.
 * `mapping` has an integer for each group of `from`, and a null one skips that group; if its data
 * is NULL, g goes to g. One that is out of range gives TAMIS_OUT_OF_RANGE, and error->index is its
 * g. After any failure nothing has been added.
 *
 * The status is TAMIS_OVERFLOW, and error->index is g, if group mapping[g] and the groups of `from`
 * up to g have 2^64 rows together, or if their integer, decimal or exact totals could add up to
 * more than 2^64 - 1 values can, or than 2^126 (decimal128: 2^190; decimal256: 2^318). Once a count
 * has reached 2^63, or such a total needs more than 2^62 values, tamis_sum_update gives
 * TAMIS_OVERFLOW. */
tamis_status tamis_sum_merge(tamis_sum* into, const tamis_sum* from, tamis_values mapping,
                             tamis_error* error);

/* The bytes of one group's partial total, or 0 if tamis_sum_start would reject these arguments. All
 * are little-endian, the same on every CPU, and kept by later releases:
 *   integers       16  a signed integer
 *   decimals       32  a signed integer; 64 bytes for decimal256
 *   floats          8  a double
 *   exact floats  280  a signed integer of 272 bytes, in units of 2^-1074; then a double, which is
 *                      the sum of the infinities and NaNs, or else the sign of a zero total */
uint64_t tamis_partial_width(tamis_type type, uint32_t flags);

/* Like tamis_sum_finish, but writes partial totals to out->sums. They are wide enough for any
 * total. */
tamis_status tamis_sum_export(const tamis_sum* sum, const tamis_sum_output* out,
                              tamis_error* error);

/* What tamis_sum_export wrote, or any rows of it, such as those that a shuffle sent to one node. */
typedef struct {
  const void* totals;
  tamis_bits validity;
  const uint64_t* counts; /* needed with TAMIS_SUM_COUNTS */
  uint64_t length;
} tamis_partials;

/* Like tamis_sum_merge, from the partial totals of a sum of the same type and flags. With
 * TAMIS_SUM_COUNTS, a row whose count is 0 is null even if the validity is absent.
 *
 * A total that tamis_sum_export cannot have written gives TAMIS_INVALID, and error->index is its
 * row: one that is out of range for its type and count, has bits below those of any value of its
 * type, or ends in a double that contradicts the layout above. There is no checksum, so corruption
 * that yields another possible total is not detected. */
tamis_status tamis_sum_import(tamis_sum* into, tamis_partials from, tamis_values mapping,
                              tamis_error* error);

#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && __cplusplus >= 202002L
extern "C++" {
namespace tamis::spans {
namespace detail {

constexpr tamis_type get_sum_type(tamis_type type) {
  if (type <= TAMIS_INT64) return TAMIS_INT64;
  return type <= TAMIS_UINT64 ? TAMIS_UINT64 : TAMIS_FLOAT64;
}

}  // namespace detail

/* int64_t, uint64_t or double, for signed, unsigned or floating-point values. */
template <class Out, class In>
concept SumArrayFor = MutableArray<Out> &&
                      detail::kElementType<Out> == detail::get_sum_type(detail::kElementType<In>);

template <NumberArray In>
tamis_status sum_update(tamis_sum& sum, const In& values, tamis_bits validity, const Groups& groups,
                        tamis_error* error = nullptr) {
  const uint64_t length = detail::get_size(values);
  if (groups.form == TAMIS_BY_IDS && groups.id_count != length) {
    return detail::reject_size(error, TAMIS_INVALID, "ids.size()", groups.id_count,
                               "must equal values.size()", length);
  }
  const tamis_values column{detail::kElementType<In>, std::data(values), validity};
  return tamis_sum_update(&sum, &column, 1, length, &groups, error);
}

/* The group count is the size of `sums`. Decimals and TAMIS_SUM_WIDEN need tamis_grouped_sum. */
template <NumberArray In, SumArrayFor<In> Out>
tamis_status grouped_sum(const In& values, tamis_bits validity, const Groups& groups,
                         uint32_t flags, std::span<uint8_t> scratch, Out&& sums,
                         tamis_mutable_bits out_validity, tamis_error* error = nullptr) {
  if ((flags & TAMIS_SUM_WIDEN) != 0) {
    return detail::reject_size(error, TAMIS_INVALID, "the element size of sums",
                               detail::kElementWidth<Out>,
                               "is less than the size that TAMIS_SUM_WIDEN in flags requires", 16);
  }
  tamis_sum sum;
  const tamis_sum_output out{std::data(sums), out_validity, nullptr, detail::get_size(sums)};
  tamis_status status = tamis_sum_start(&sum, detail::kElementType<In>, flags, out.capacity,
                                        scratch.data(), scratch.size(), error);
  if (status == TAMIS_OK) status = sum_update(sum, values, validity, groups, error);
  return status == TAMIS_OK ? tamis_sum_finish(&sum, &out, error) : status;
}

}  // namespace tamis::spans
}
#endif
