/* ---- Compress and expand --------------------------------------------------------------------- */
#pragma once

#include "../base/api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An output holds `capacity` rows, and only the selected rows are written. If more are selected,
 * the status is TAMIS_TOO_SMALL. tamis_count_and(mask.bits, mask.validity, length) gives the
 * capacity that is needed.
 *
 * `kept` and `used` may be NULL. They receive the selected row count whatever the status. */

/* The bits of `value` where `mask` is set, packed at the low end (pext); and the inverse (pdep). */
uint64_t tamis_compress_word(uint64_t value, uint64_t mask);
uint64_t tamis_expand_word(uint64_t value, uint64_t mask);

/* Filters a bitmap. Successive calls can append to one output. `out` may be the same bitmap as
 * `values`, at the same offset, and must not overlap an input otherwise. After TAMIS_TOO_SMALL,
 * some of the first `capacity` bits may have changed, unless `out` is `values`. */
tamis_status tamis_compress_bits(tamis_bits values, tamis_mask mask, uint64_t length,
                                 tamis_mutable_bits out, uint64_t capacity, uint64_t* kept,
                                 tamis_error* error);

/* Filters values of `width` bytes each. `out` may equal `values`; any other overlap of the two is
 * TAMIS_INVALID. `out` must not overlap `mask`. After a failure `out` is unchanged. */
tamis_status tamis_compress_values(const void* values, uint64_t width, tamis_mask mask,
                                   uint64_t length, void* out, uint64_t capacity, uint64_t* kept,
                                   tamis_error* error);

typedef struct {
  uint64_t rows;
  uint64_t nulls;
} tamis_kept;

/* Filters values and their validity, each optionally in place. `out_validity` may be NULL if
 * `validity` is. After a failure both outputs are unchanged, and kept->nulls is 0. */
tamis_status tamis_compress_column(const void* values, uint64_t width, tamis_bits validity,
                                   tamis_mask mask, uint64_t length, void* out,
                                   tamis_mutable_bits out_validity, uint64_t capacity,
                                   tamis_kept* kept, tamis_error* error);

/* Writes base + i for each selected row i, as TAMIS_UINT16, TAMIS_UINT32 or TAMIS_UINT64. If one
 * does not fit, the status is TAMIS_OVERFLOW. After a failure `out` is unchanged. */
tamis_status tamis_mask_to_rows(tamis_mask mask, uint64_t length, uint64_t base,
                                tamis_type row_type, void* out, uint64_t capacity, uint64_t* kept,
                                tamis_error* error);

/* Strings or binary. Row i is bytes offsets[i] to offsets[i + 1] - 1 of the `data_size` at `data`.
 * Offsets are integers of 32 or 64 bits. */
typedef struct {
  tamis_type offset_type;
  const void* offsets;
  const void* data;
  uint64_t data_size;
} tamis_strings;

typedef struct {
  uint64_t rows;
  uint64_t bytes;
} tamis_strings_size;

/* The output size of tamis_compress_strings. In both functions:
 *  - If a selected row's offsets decrease or exceed data_size, the status is TAMIS_INVALID, and
 *    error->index is the first such row.
 *  - If selected rows overlap, their total size can overflow offset_type: TAMIS_OVERFLOW.
 *  - After a failure other than TAMIS_TOO_SMALL, kept->bytes is 0. */
tamis_status tamis_compress_strings_size(tamis_strings strings, tamis_mask mask, uint64_t length,
                                         tamis_strings_size* kept, tamis_error* error);

/* Filters strings. `out_offsets` holds capacity.rows + 1 offsets, of which the first is set to 0,
 * and `out_data` holds capacity.bytes. Neither may overlap an input: a call in place is
 * TAMIS_INVALID. Bytes of `out_data` after the selected ones may be overwritten, and after a
 * failure both outputs have unspecified values. */
tamis_status tamis_compress_strings(tamis_strings strings, tamis_mask mask, uint64_t length,
                                    void* out_offsets, void* out_data, tamis_strings_size capacity,
                                    tamis_strings_size* kept, tamis_error* error);

/* The inverses of tamis_compress_bits and tamis_compress_values, as a Parquet reader needs them.
 * They write `length` rows: the next of `values` where `mask` is set, and zero elsewhere.
 *
 * If `mask` selects more than `available` rows, the status is TAMIS_TOO_SMALL. After a failure
 * `out` is unchanged. `out` must not overlap an input, except that tamis_expand_values allows it to
 * equal `values`; tamis_expand_bits in place is TAMIS_INVALID. */
tamis_status tamis_expand_bits(tamis_bits values, uint64_t available, tamis_bits mask,
                               uint64_t length, tamis_mutable_bits out, uint64_t* used,
                               tamis_error* error);
tamis_status tamis_expand_values(const void* values, uint64_t width, uint64_t available,
                                 tamis_bits mask, uint64_t length, void* out, uint64_t* used,
                                 tamis_error* error);

/* ---- Prepared selections --------------------------------------------------------------------- */

/* Rows `begin` to `end` - 1. */
typedef struct {
  uint64_t begin;
  uint64_t end;
} tamis_range;

/* A set of rows that is analysed once and applied to any number of columns. It borrows its mask or
 * ranges and its index memory, which must not change while it is in use. It can be copied, needs
 * no cleanup, and can be shared by threads. Only the functions below may set its fields. */
typedef struct {
  uint64_t length;    /* of the columns that it applies to */
  uint64_t count;     /* of selected rows */
  tamis_range bounds; /* contains every selected row, and need not be tight */
  bool is_contiguous; /* if true, the selected rows are those of `bounds`, in order */
  /* The remaining fields are private. */
  tamis_mask mask;
  const void* rows;
  const tamis_range* ranges;
  uint64_t skipped_count; /* of rows, in the first range */
  uint64_t max_range_count;
  uint64_t mean_range_length;
} tamis_selection;

/* Selects the rows of a mask, and counts them. A mask without bitmaps selects every row. */
void tamis_selection_init(tamis_selection* selection, tamis_mask mask, uint64_t length);

/* Selects the rows of `ranges`, in their order. They may be empty, overlap and repeat, as the child
 * ranges of lists and list views do. A range that decreases or exceeds `length` is
 * TAMIS_OUT_OF_RANGE and error->index. After a failure no row is selected. */
tamis_status tamis_selection_init_ranges(tamis_selection* selection, const tamis_range* ranges,
                                         uint64_t range_count, uint64_t length, tamis_error* error);

/* An optional index, of row indices or of runs, makes each later call cost by the selected rows or
 * the runs instead of by `length`. It pays from the second buffer. get_index_size is the memory
 * that it needs: at most 4 bytes for each selected row, and 0 if no index would pay. build_index
 * accepts any alignment, and does nothing if `size` is too small. Results do not depend on it. */
uint64_t tamis_selection_get_index_size(const tamis_selection* selection);
void tamis_selection_build_index(tamis_selection* selection, void* memory, uint64_t size);

/* Moves the first `count` selected rows, or all if there are fewer, from `selection` to `head`.
 * Both still apply to the same columns. The cost depends only on the part that is moved. */
void tamis_selection_split(tamis_selection* selection, uint64_t count, tamis_selection* head);

/* Each removes the first selected rows from `selection`, writes them to `out` as up to `capacity`
 * nonempty ranges or row indices, and returns how many it wrote. To visit a selection, call one on
 * a copy until it returns 0. */
uint64_t tamis_selection_pop_ranges(tamis_selection* selection, tamis_range* out,
                                    uint64_t capacity);
uint64_t tamis_selection_pop_rows(tamis_selection* selection, uint64_t* out, uint64_t capacity);

/* The tamis_select functions are the tamis_compress functions for a selection. Each input has
 * selection->length rows. Exactly selection->count rows are written, so a call appends if its
 * output starts after the previous rows. Outputs must not overlap inputs: a call in place is
 * TAMIS_INVALID. Except for strings, outputs are unchanged after a failure. */

/* `set_count` may be NULL. It receives the number of set bits written, or 0 after a failure. */
tamis_status tamis_select_bits(const tamis_selection* selection, tamis_bits values,
                               tamis_mutable_bits out, uint64_t capacity, uint64_t* set_count,
                               tamis_error* error);

tamis_status tamis_select_values(const tamis_selection* selection, const void* values,
                                 uint64_t width, void* out, uint64_t capacity, tamis_error* error);

/* `out_validity` may be NULL if `validity` is. `null_count` may be NULL, and is 0 after a
 * failure. */
tamis_status tamis_select_column(const tamis_selection* selection, const void* values,
                                 uint64_t width, tamis_bits validity, void* out,
                                 tamis_mutable_bits out_validity, uint64_t capacity,
                                 uint64_t* null_count, tamis_error* error);

/* `byte_count` may be NULL. It receives the total size of the selected strings, or 0 after a
 * failure other than TAMIS_TOO_SMALL. */
tamis_status tamis_select_strings_size(const tamis_selection* selection, tamis_strings strings,
                                       uint64_t* byte_count, tamis_error* error);

/* The strings are written from byte `first_offset` of `out_data`, which holds capacity.bytes in
 * all. `out_offsets` holds capacity.rows + 1 offsets, of which the first is set to `first_offset`.
 * If the last would not fit strings.offset_type, the status is TAMIS_OVERFLOW. A failure leaves
 * the bytes before `first_offset` and the first offset unchanged. */
tamis_status tamis_select_strings(const tamis_selection* selection, tamis_strings strings,
                                  uint64_t first_offset, void* out_offsets, void* out_data,
                                  tamis_strings_size capacity, uint64_t* byte_count,
                                  tamis_error* error);

/* ---- Nested layouts -------------------------------------------------------------------------- */

/* Each function below writes a parent's buffers for the selected rows, and sets `child` to the
 * selection to apply to its child, which has `child_length` rows. The children of a struct or a
 * sparse union need only the parent's selection.
 *
 * `child` borrows `scratch`, which needs no alignment, and may be the same object as `selection`.
 * Outputs must not overlap inputs. `first_offset` is the number of rows that the output's child
 * already has, so a call can append. A selected row with offsets outside the child is TAMIS_INVALID
 * and error->index. An output offset that does not fit its type is TAMIS_OVERFLOW. After a failure
 * `child` selects no row, and the rows written have unspecified values. */

/* The size of `scratch` for lists, fixed-size lists and run ends: 32 bytes for each run of selected
 * rows that there may be, plus a constant. */
uint64_t tamis_select_get_run_scratch_size(const tamis_selection* selection);

/* The size of `scratch` for list views and dense unions: the same for each selected row. */
uint64_t tamis_select_get_row_scratch_size(uint64_t selected_count);

/* Lists and maps. `offsets` has selection->length + 1 values of `offset_type`, which is TAMIS_INT32
 * or TAMIS_INT64. Writes selection->count + 1 offsets, of which the first is `first_offset`. */
tamis_status tamis_select_lists(const tamis_selection* selection, tamis_type offset_type,
                                const void* offsets, uint64_t child_length, uint64_t first_offset,
                                void* out_offsets, void* scratch, tamis_selection* child,
                                tamis_error* error);

/* List views, whose items become consecutive. Writes selection->count offsets and sizes. The offset
 * of an empty list is not checked. To share the child instead, use tamis_select_values on both. */
tamis_status tamis_select_list_views(const tamis_selection* selection, tamis_type offset_type,
                                     const void* offsets, const void* sizes, uint64_t child_length,
                                     uint64_t first_offset, void* out_offsets, void* out_sizes,
                                     void* scratch, tamis_selection* child, tamis_error* error);

/* The child has selection->length * list_size rows. */
tamis_status tamis_select_fixed_size_lists(const tamis_selection* selection, uint64_t list_size,
                                           void* scratch, tamis_selection* child,
                                           tamis_error* error);

/* One child of a dense union. `type_ids` and the int32 `offsets` are the `row_count` rows that
 * tamis_select_values wrote. The offsets of the rows of `type_id` are rewritten in place. */
tamis_status tamis_select_union_child(const int8_t* type_ids, void* offsets, uint64_t row_count,
                                      int8_t type_id, uint64_t child_length, uint64_t first_offset,
                                      void* scratch, tamis_selection* child, tamis_error* error);

/* Run-end encoding: `count` ends of TAMIS_INT16, TAMIS_INT32 or TAMIS_INT64, one for each value. */
typedef struct {
  tamis_type type;
  const void* ends;
  uint64_t count;
  uint64_t first_row; /* of a slice: the position, among the ends, of the selection's row 0 */
} tamis_run_ends;

/* Keeps each run that has a selected row, and writes child->count ends, counted from `first_end`.
 * If they exceed `capacity`, the status is TAMIS_TOO_SMALL and `run_count` is the capacity that is
 * needed. For a mask, the lesser of selection->count and runs.count suffices. `run_count` may be
 * NULL. Ends that are found not to ascend, or not to cover a selected row, are TAMIS_INVALID. */
tamis_status tamis_select_run_ends(const tamis_selection* selection, tamis_run_ends runs,
                                   uint64_t first_end, void* out_ends, uint64_t capacity,
                                   uint64_t* run_count, void* scratch, tamis_selection* child,
                                   tamis_error* error);

/* ---- String views ---------------------------------------------------------------------------- */

/* Views are filtered as values of 16 bytes. These functions then handle the data buffers of the
 * long strings, those of more than 12 bytes. `views` has the type TAMIS_BINARY_VIEW. The view of a
 * null row may have any value. */

/* The total size of the long strings. It reads only the views' lengths, and no data buffer. */
uint64_t tamis_views_get_byte_count(const void* views, tamis_bits validity, uint64_t length);

/* The first view that is outside its data buffer is TAMIS_INVALID and error->index. */
tamis_status tamis_views_check(const tamis_array* views, tamis_error* error);

/* Copies views, and adds `first_buffer` to the buffer index of each long one. `out` may equal
 * `views`. */
void tamis_views_rebase(const void* views, uint64_t length, uint32_t first_buffer, void* out);

/* A data buffer that is being filled. Only its first INT32_MAX bytes are used. */
typedef struct {
  void* data;
  uint64_t capacity;
  uint64_t size; /* the bytes in use; those after them may be overwritten */
  uint32_t index;
} tamis_view_buffer;

/* Appends the long strings to `buffer` until one does not fit, and writes their views to `out`,
 * which may equal views->data. Null rows get zeros. `row_count` receives the number of rows done,
 * also after a failure; later rows of `out` may have been copied or zeroed. Views are checked as in
 * tamis_views_check. */
tamis_status tamis_views_compact(const tamis_array* views, tamis_view_buffer* buffer, void* out,
                                 uint64_t* row_count, tamis_error* error);

#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && __cplusplus >= 202002L
extern "C++" {
namespace tamis::spans {

/* Unsigned integers of 16, 32 or 64 bits. */
template <class T>
concept RowIndexOutputArray =
    MutableArray<T> && IntegerArray<T> && std::is_unsigned_v<detail::Element<T>> &&
    detail::kElementWidth<T> >= 2;

template <ContiguousArray In, OutputArrayFor<In> Out>
tamis_status compress_values(const In& values, tamis_mask mask, Out&& out, uint64_t* kept,
                             tamis_error* error = nullptr) {
  return tamis_compress_values(std::data(values), detail::kElementWidth<In>, mask,
                               detail::get_size(values), std::data(out), detail::get_size(out),
                               kept, error);
}

template <ContiguousArray In, OutputArrayFor<In> Out>
tamis_status compress_column(const In& values, tamis_bits validity, tamis_mask mask, Out&& out,
                             tamis_mutable_bits out_validity, tamis_kept* kept,
                             tamis_error* error = nullptr) {
  return tamis_compress_column(std::data(values), detail::kElementWidth<In>, validity, mask,
                               detail::get_size(values), std::data(out), out_validity,
                               detail::get_size(out), kept, error);
}

template <RowIndexOutputArray Out>
tamis_status mask_to_rows(tamis_mask mask, uint64_t length, uint64_t base, Out&& out,
                          uint64_t* kept, tamis_error* error = nullptr) {
  return tamis_mask_to_rows(mask, length, base, detail::kElementType<Out>, std::data(out),
                            detail::get_size(out), kept, error);
}

template <OffsetArray Offsets, ByteArray Data, OutputArrayFor<Offsets> OutOffsets,
          ByteArray OutData>
  requires MutableArray<OutData>
tamis_status compress_strings(const Offsets& offsets, const Data& data, tamis_mask mask,
                              OutOffsets&& out_offsets, OutData&& out_data,
                              tamis_strings_size* kept, tamis_error* error = nullptr) {
  const tamis_strings strings{detail::kElementType<Offsets>, std::data(offsets), std::data(data),
                              detail::get_size(data)};
  const uint64_t length = detail::get_row_count(offsets);
  if (detail::get_size(out_offsets) != 0) {
    return tamis_compress_strings(
        strings, mask, length, std::data(out_offsets), std::data(out_data),
        {detail::get_row_count(out_offsets), detail::get_size(out_data)}, kept, error);
  }
  /* There is no capacity for the first offset, but `kept` must still report the required sizes. */
  tamis_strings_size local_size{};
  if (kept == nullptr) kept = &local_size;
  const tamis_status status = tamis_compress_strings_size(strings, mask, length, kept, error);
  if (status != TAMIS_OK) return status;
  return detail::reject_size(error, TAMIS_TOO_SMALL, "out_offsets.size()", 0,
                             "is less than the selected row count + 1", kept->rows + 1);
}

/* `values` must have selection.length rows. */
template <ContiguousArray In, OutputArrayFor<In> Out>
tamis_status select_column(const tamis_selection& selection, const In& values, tamis_bits validity,
                           Out&& out, tamis_mutable_bits out_validity, uint64_t* null_count,
                           tamis_error* error = nullptr) {
  if (detail::get_size(values) != selection.length) {
    if (null_count != nullptr) *null_count = 0;
    return detail::reject_size(error, TAMIS_INVALID, "values.size()", detail::get_size(values),
                               "must equal selection.length", selection.length);
  }
  return tamis_select_column(&selection, std::data(values), detail::kElementWidth<In>, validity,
                             std::data(out), out_validity, detail::get_size(out), null_count,
                             error);
}

template <ContiguousArray In, OutputArrayFor<In> Out>
tamis_status select_values(const tamis_selection& selection, const In& values, Out&& out,
                           tamis_error* error = nullptr) {
  return select_column(selection, values, {}, out, {}, nullptr, error);
}

/* Each returns the part of `out` that it wrote. */
inline std::span<tamis_range> pop_ranges(tamis_selection& selection, std::span<tamis_range> out) {
  return out.first(tamis_selection_pop_ranges(&selection, out.data(), out.size()));
}

inline std::span<uint64_t> pop_rows(tamis_selection& selection, std::span<uint64_t> out) {
  return out.first(tamis_selection_pop_rows(&selection, out.data(), out.size()));
}

/* Writes every row of `out`. */
template <ContiguousArray In, OutputArrayFor<In> Out>
tamis_status expand_values(const In& values, tamis_bits mask, Out&& out, uint64_t* used,
                           tamis_error* error = nullptr) {
  return tamis_expand_values(std::data(values), detail::kElementWidth<In>, detail::get_size(values),
                             mask, detail::get_size(out), std::data(out), used, error);
}

}  // namespace tamis::spans
}
#endif
