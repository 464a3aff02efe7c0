/* ---- Groups ---------------------------------------------------------------------------------- */
#pragma once

#include "../base/api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One group's row indices. */
typedef struct {
  const void* rows;
  uint64_t length;
} tamis_span;

typedef int32_t tamis_group_form;
enum { TAMIS_BY_IDS = 1, TAMIS_BY_LISTS, TAMIS_BY_SPANS, TAMIS_BY_RUNS, TAMIS_UNGROUPED };

/* Says which rows belong to which group. Make one with the functions below; then set any of the
 * three bitmaps, which start out absent, or first_group. */
typedef struct {
  tamis_group_form form;
  tamis_values indices; /* group ids or row indices, of any integer type; nulls are skipped */
  uint64_t index_count; /* how many row indices the offsets may reach */
  tamis_values offsets; /* list_count + 1 integers; a clear bit g in its validity skips list g */
  const tamis_span* spans;
  uint64_t list_count;
  uint64_t first_group; /* list, span or run g is added to group first_group + g */
  tamis_bits filter;    /* a bit per row of the column; rows whose bit is clear are skipped */
} tamis_groups;

/* Row i belongs to group ids[i]. */
tamis_groups tamis_by_ids(tamis_type id_type, const void* ids);

/* Group g has the rows rows[offsets[g]] to rows[offsets[g + 1] - 1], as in an Arrow list. Row
 * indices come in any order, and a repeated one counts each time. */
tamis_groups tamis_by_lists(tamis_type row_type, const void* rows, uint64_t row_count,
                            tamis_type offset_type, const void* offsets, uint64_t list_count);

/* Group g has the rows of spans[g], so a vector of vectors needs no copy. No row index is null. */
tamis_groups tamis_by_spans(tamis_type row_type, const tamis_span* spans, uint64_t list_count);

/* Group g has the rows offsets[g] to offsets[g + 1] - 1, as in a column sorted by its key. */
tamis_groups tamis_by_runs(tamis_type offset_type, const void* offsets, uint64_t run_count);

/* One run of all the rows. */
tamis_groups tamis_ungrouped(void);

#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && __cplusplus >= 202002L
extern "C++" {
namespace tamis::spans {

/* Like a span, it borrows its arrays. */
struct Groups : tamis_groups {
  uint64_t id_count;
};

template <IntegerArray Ids>
Groups by_ids(const Ids& ids) {
  return {tamis_by_ids(detail::kElementType<Ids>, std::data(ids)), detail::get_size(ids)};
}

template <IntegerArray Rows, IntegerArray Offsets>
Groups by_lists(const Rows& rows, const Offsets& offsets) {
  return {tamis_by_lists(detail::kElementType<Rows>, std::data(rows), detail::get_size(rows),
                         detail::kElementType<Offsets>, std::data(offsets),
                         detail::get_row_count(offsets)),
          0};
}

template <IntegerArray Offsets>
Groups by_runs(const Offsets& offsets) {
  return {tamis_by_runs(detail::kElementType<Offsets>, std::data(offsets),
                        detail::get_row_count(offsets)),
          0};
}

}  // namespace tamis::spans
}
#endif
