/* ---- Take ------------------------------------------------------------------------------------ */
#pragma once

#include "../base/api.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TAMIS_MAX_CHUNK_COUNT UINT64_C(16777216) /* 2^24 */

/* Row indices that have been checked once, for any number of columns. It borrows the buffers from
 * which it was made, which must not change while it is used. It may be copied, and needs no
 * cleanup. A function that fails leaves it unmodified. */
typedef struct {
  uint64_t length; /* the row count of each output */
  uint64_t null_count;
  tamis_bits validity; /* data is NULL if null_count is 0 */
  uint64_t chunk_count;
  /* The remaining fields are private. */
  uint64_t row_count;
  const uint64_t* chunk_lengths;
  const void* data;
  const void* range_offsets;
  uint64_t range_count;
  uint64_t range_length;
  tamis_type type;
  uint8_t range_offset_width;
  bool needs_masking;
} tamis_indices;

/* Checks `length` indices, of any integer type, into a column of `row_count` rows. If one that is
 * not null is out of range, the status is TAMIS_OUT_OF_RANGE, and error->index is the position of
 * the first. */
tamis_status tamis_indices_init(tamis_indices* indices, tamis_values values, uint64_t length,
                                uint64_t row_count, tamis_error* error);

/* The size in bytes of each `scratch` argument, for indices of this length and chunk count. The
 * resulting tamis_indices borrows that memory. A take from several chunks also writes to it, in a
 * way that lets threads share the indices. */
uint64_t tamis_take_scratch_size(uint64_t length, uint64_t chunk_count);

/* As tamis_indices_init, for a column of 1 to TAMIS_MAX_CHUNK_COUNT chunks, which may be empty. The
 * indices count rows from the start of the first chunk. If there are several, each chunk, its child
 * and its string data must be shorter than 2^40. Past these limits the status is TAMIS_UNSUPPORTED.
 */
tamis_status tamis_indices_init_chunked(tamis_indices* indices, tamis_values values,
                                        uint64_t length, const uint64_t* chunk_lengths,
                                        uint64_t chunk_count, void* scratch, tamis_error* error);

/* Makes `out` a copy of `indices` in which each null is replaced with the column's first row. If
 * there is a null but no row, the status is TAMIS_OUT_OF_RANGE. */
tamis_status tamis_indices_fill_nulls(const tamis_indices* indices, void* scratch,
                                      tamis_indices* out, tamis_error* error);

/* In the functions below, `chunks` points to indices->chunk_count arrays of one type: a single one
 * after tamis_indices_init. Each must have the length for which the indices were checked. Their
 * `dictionary` is ignored. An output holds indices->length rows, must not overlap an input, and has
 * unspecified values after a failure. */

/* Sets the bit of each row whose index and value are both not null. `null_count` may be NULL. */
tamis_status tamis_take_validity(const tamis_array* chunks, const tamis_indices* indices,
                                 tamis_mutable_bits out, uint64_t* null_count, tamis_error* error);

/* Gathers values of any fixed width, or views, which it copies unchecked. A null index gives an
 * unspecified row of the column, or zeros if every index is null. */
tamis_status tamis_take_values(const tamis_array* chunks, const tamis_indices* indices, void* out,
                               tamis_error* error);

/* Gathers TAMIS_BOOLEAN values. A null index gives a clear bit. */
tamis_status tamis_take_bits(const tamis_array* chunks, const tamis_indices* indices,
                             tamis_mutable_bits out, tamis_error* error);

/* A `validity` parameter is the output of tamis_take_validity, or has NULL data if that has no
 * nulls. A null row becomes empty, and its offsets or view are not checked. Those of another row
 * give TAMIS_INVALID if they are out of range. A total that does not fit the offset type gives
 * TAMIS_OVERFLOW. In both cases error->index is the position of the first such index. */

/* Gathers and checks views, for a list of data buffers in which those of chunk i start at
 * first_buffers[i]. */
tamis_status tamis_take_views(const tamis_array* chunks, const tamis_indices* indices,
                              tamis_bits validity, const uint32_t* first_buffers, void* out,
                              tamis_error* error);

/* Gathers TAMIS_BINARY or TAMIS_LARGE_BINARY strings in two calls. The first writes
 * indices->length + 1 offsets, from 0, and `bytes`, which borrows them. The second writes
 * bytes->length bytes. */
tamis_status tamis_take_string_offsets(const tamis_array* chunks, const tamis_indices* indices,
                                       tamis_bits validity, void* out_offsets, void* scratch,
                                       tamis_indices* bytes, tamis_error* error);
tamis_status tamis_take_string_bytes(const tamis_array* chunks, const tamis_indices* bytes,
                                     void* out, tamis_error* error);

/* Nested columns. Each function writes the parent's buffers, and `child`: the indices with which to
 * take a child, whose chunk i has child_lengths[i] rows. `child` borrows `child_lengths`, `scratch`
 * and any `out_offsets`. Children of a struct or sparse union need only the parent's indices. */

/* Lists and maps. offsets[i] is TAMIS_INT32 or TAMIS_INT64, and has length + 1 values. Writes
 * indices->length + 1 offsets, from 0. */
tamis_status tamis_take_lists(const tamis_array* offsets, const uint64_t* child_lengths,
                              const tamis_indices* indices, tamis_bits validity, void* out_offsets,
                              void* scratch, tamis_indices* child, tamis_error* error);

/* The same for list views, which have `length` offsets and sizes. It still writes
 * indices->length + 1 offsets. To share the child instead, use tamis_take_values on both. */
tamis_status tamis_take_list_views(const tamis_array* offsets, const tamis_array* sizes,
                                   const uint64_t* child_lengths, const tamis_indices* indices,
                                   tamis_bits validity, void* out_offsets, void* out_sizes,
                                   void* scratch, tamis_indices* child, tamis_error* error);

/* Each chunk of the child must have exactly `list_size` rows for each list. A null index gives the
 * items of the first list. If every index is null, so is every index of `child`, although
 * child->validity.data is NULL. */
tamis_status tamis_take_fixed_size_lists(uint64_t list_size, const uint64_t* child_lengths,
                                         const tamis_indices* indices, void* scratch,
                                         tamis_indices* child, tamis_error* error);

/* Gathers the TAMIS_INT8 type ids of a union. A null index gives `null_type_id`. */
tamis_status tamis_take_type_ids(const tamis_array* type_ids, const tamis_indices* indices,
                                 int8_t null_type_id, int8_t* out, tamis_error* error);

/* The child `type_id` of a dense union, given the output of tamis_take_type_ids and TAMIS_INT32
 * offsets. Writes only the offsets of the rows that have this type id. */
tamis_status tamis_take_union_child(const tamis_array* offsets, const uint64_t* child_lengths,
                                    const tamis_indices* indices, const int8_t* taken_type_ids,
                                    int8_t type_id, void* out_offsets, void* scratch,
                                    tamis_indices* child, tamis_error* error);

/* Gathers the integer indices of dictionary arrays, as indices into the chunks' dictionaries. */
tamis_status tamis_take_dictionary_indices(const tamis_array* chunks, const uint64_t* child_lengths,
                                           const tamis_indices* indices, tamis_bits validity,
                                           void* scratch, tamis_indices* child, tamis_error* error);

/* Run-end encoding. Chunk i has child_lengths[i] integer run ends and values, and is a slice that
 * starts at logical row first_rows[i]. Consecutive indices into one run, or null ones, give one
 * run. Writes child->length run ends, which is at most indices->length. */
tamis_status tamis_take_run_ends(const tamis_array* run_ends, const uint64_t* first_rows,
                                 const uint64_t* child_lengths, const tamis_indices* indices,
                                 void* out_run_ends, void* scratch, tamis_indices* child,
                                 tamis_error* error);

#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && __cplusplus >= 202002L
extern "C++" {
namespace tamis::spans {
namespace detail {

/* Describes the input of a take, and checks that `out` holds its output. */
template <class In>
tamis_status describe_take(const In& values, const tamis_indices& indices, uint64_t out_size,
                           tamis_array* array, tamis_error* error) {
  array->type = TAMIS_FIXED_BINARY;
  array->width = static_cast<uint32_t>(kElementWidth<In>);
  array->length = get_size(values);
  array->data = std::data(values);
  if (indices.chunk_count != 1) {
    return reject_size(error, TAMIS_INVALID, "indices.chunk_count", indices.chunk_count,
                       "must equal the number of arrays", 1);
  }
  if (out_size >= indices.length) return TAMIS_OK;
  return reject_size(error, TAMIS_TOO_SMALL, "out.size()", out_size, "is less than indices.length",
                     indices.length);
}

}  // namespace detail

/* `indices` borrows `values`, which therefore cannot be a temporary. */
template <IntegerArray Values>
tamis_status indices_init(tamis_indices* indices, Values& values, tamis_bits validity,
                          uint64_t row_count, tamis_error* error = nullptr) {
  return tamis_indices_init(indices, {detail::kElementType<Values>, std::data(values), validity},
                            detail::get_size(values), row_count, error);
}

template <ContiguousArray In, OutputArrayFor<In> Out>
tamis_status take_values(const In& values, const tamis_indices& indices, Out&& out,
                         tamis_error* error = nullptr) {
  tamis_array array{};
  const tamis_status status =
      detail::describe_take(values, indices, detail::get_size(out), &array, error);
  return status != TAMIS_OK ? status : tamis_take_values(&array, &indices, std::data(out), error);
}

/* Checks the indices too. */
template <ContiguousArray In, IntegerArray Indices, OutputArrayFor<In> Out>
tamis_status take_values(const In& values, const Indices& indices, Out&& out,
                         tamis_error* error = nullptr) {
  tamis_indices checked;
  const tamis_status status = indices_init(&checked, indices, {}, detail::get_size(values), error);
  return status != TAMIS_OK ? status : take_values(values, checked, out, error);
}

/* Gathers values and their validity. */
template <ContiguousArray In, OutputArrayFor<In> Out>
tamis_status take_column(const In& values, tamis_bits validity, const tamis_indices& indices,
                         Out&& out, tamis_mutable_bits out_validity, uint64_t* null_count,
                         tamis_error* error = nullptr) {
  tamis_array array{};
  array.validity = validity;
  tamis_status status =
      detail::describe_take(values, indices, detail::get_size(out), &array, error);
  if (status == TAMIS_OK) status = tamis_take_values(&array, &indices, std::data(out), error);
  if (status != TAMIS_OK) return status;
  return tamis_take_validity(&array, &indices, out_validity, null_count, error);
}

}  // namespace tamis::spans
}
#endif
