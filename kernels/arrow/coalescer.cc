// Appends the selected rows of batches to output batches of a fixed row count.

#include <algorithm>
#include <cstring>

#include "kernels/arrow/append.h"
#include "kernels/arrow/error_context.h"
#include "kernels/arrow/mask.h"
#include "kernels/arrow/validation.h"
#include "kernels/base/array.h"

namespace tamis::arrow {

// NOLINTNEXTLINE(misc-use-internal-linkage): tamis_coalescer, which is external, points to it
struct QueuedBatch {
  ArrowArray array;
  QueuedBatch* next;
};

}  // namespace tamis::arrow

// Every batch of the queue but the last has batch_row_count rows, unless it was flushed.
struct tamis_coalescer {
  tamis_allocator allocator;
  uint64_t batch_row_count;
  ArrowSchema schema;  // released until the first push succeeds
  tamis::arrow::QueuedBatch* first;
  tamis::arrow::QueuedBatch* last;
  bool is_last_open;  // whether rows can be appended to it
  uint64_t row_count;
  uint64_t batch_count;  // of those that can be popped
};

namespace tamis::arrow {
namespace {

void destroy_batches(QueuedBatch* batch) {
  while (batch != nullptr) {
    QueuedBatch* next = batch->next;
    release_struct(&batch->array);
    deallocate(batch);
    batch = next;
  }
}

// NOLINTNEXTLINE(misc-no-recursion): validation bounds the depth
tamis_status validate_same_type(const ArrowSchema& schema, const ArrowSchema& expected,
                                tamis_error* error) {
  if (std::strcmp(schema.format, expected.format) != 0) {
    return fail(error, TAMIS_INVALID,
                R"(schema.format ("%s") must equal that of the first batch ("%s"))", schema.format,
                expected.format);
  }
  if (schema.flags != expected.flags || schema.n_children != expected.n_children) {
    return fail(error, TAMIS_INVALID,
                "schema.flags (%" PRId64 ") and schema.n_children (%" PRId64
                ") must equal those of the first batch (%" PRId64 " and %" PRId64 ")",
                schema.flags, schema.n_children, expected.flags, expected.n_children);
  }
  if ((schema.dictionary == nullptr) != (expected.dictionary == nullptr)) {
    return fail(error, TAMIS_INVALID, "schema.dictionary must be %s, as in the first batch",
                expected.dictionary == nullptr ? "NULL" : "set");
  }
  for (int64_t i = 0; i < schema.n_children; ++i) {
    if (const tamis_status status =
            validate_same_type(*schema.children[i], *expected.children[i], error)) {
      return add_child_context(schema, static_cast<uint64_t>(i), status, error);
    }
  }
  if (schema.dictionary == nullptr) return TAMIS_OK;
  const tamis_status status = validate_same_type(*schema.dictionary, *expected.dictionary, error);
  return status == TAMIS_OK ? status : add_error_context("dictionary", status, error);
}

// Moves as many of `rows` to `batch` as it has capacity for.
tamis_status fill_batch(const tamis_coalescer& coalescer, const InputColumn& values,
                        tamis_selection* rows, ArrowArray* batch, tamis_error* error) {
  const uint64_t length = get_output_length(*batch);
  tamis_selection head;
  tamis_selection_split(rows, coalescer.batch_row_count - length, &head);
  const BatchProgress progress = {length + head.count, coalescer.batch_row_count};
  ArrowArray* unmerged = nullptr;
  const AppendContext context = {coalescer.allocator, nullptr, &progress, error, &unmerged};
  const tamis_status status = append_column(context, values, head, batch);
  return status == TAMIS_OK ? merge_dictionaries(context, *values.schema, *batch) : status;
}

// A failure leaves the queue as it was.
tamis_status append_rows(tamis_coalescer& coalescer, const InputColumn& values,
                         tamis_selection rows, tamis_error* error) {
  if (rows.count == 0) return TAMIS_OK;
  const uint64_t row_count = rows.count;
  ArrowArray* open_batch = coalescer.is_last_open ? &coalescer.last->array : nullptr;
  tamis_status status = TAMIS_OK;
  if (open_batch != nullptr) {
    save_checkpoint(open_batch);
    status = fill_batch(coalescer, values, &rows, open_batch, error);
  }
  QueuedBatch* new_batches = nullptr;
  for (QueuedBatch** link = &new_batches; status == TAMIS_OK && rows.count != 0;
       link = &(*link)->next) {
    *link = reinterpret_cast<QueuedBatch*>(
        allocate(coalescer.allocator, sizeof(QueuedBatch), "a batch", error));
    if (*link == nullptr) {
      status = TAMIS_NO_MEMORY;
      break;
    }
    **link = {};
    status = fill_batch(coalescer, values, &rows, &(*link)->array, error);
  }
  if (status != TAMIS_OK) {
    destroy_batches(new_batches);
    if (open_batch != nullptr) restore_checkpoint(open_batch);
    return status;
  }

  (coalescer.last == nullptr ? coalescer.first : coalescer.last->next) = new_batches;
  for (QueuedBatch* batch = open_batch != nullptr ? coalescer.last : new_batches; batch != nullptr;
       batch = batch->next) {
    coalescer.last = batch;
    coalescer.is_last_open = true;
    if (get_output_length(batch->array) == coalescer.batch_row_count) {
      tamis_coalescer_flush(&coalescer);
    }
  }
  coalescer.row_count += row_count;
  return TAMIS_OK;
}

tamis_status read_batch(const tamis_coalescer* coalescer, tamis_column source, InputColumn* values,
                        tamis_error* error) {
  if (coalescer == nullptr) return fail_null(error, "coalescer");
  tamis_status status = read_column_tree(source, values, error);
  if (status == TAMIS_OK && coalescer->schema.release != nullptr) {
    status = validate_same_type(*source.schema, coalescer->schema, error);
  }
  return status == TAMIS_OK ? status : add_error_context("values", status, error);
}

tamis_status push_rows(tamis_coalescer& coalescer, const InputColumn& values,
                       const tamis_selection& rows, tamis_error* error) {
  const bool is_first = coalescer.schema.release == nullptr;
  tamis_status status =
      is_first ? copy_schema(coalescer.allocator, *values.schema, &coalescer.schema, error)
               : TAMIS_OK;
  if (status == TAMIS_OK) status = append_rows(coalescer, values, rows, error);
  if (status == TAMIS_OK) return status;
  if (is_first) release_struct(&coalescer.schema);
  return add_error_context("values", status, error);
}

}  // namespace

extern "C" tamis_status tamis_coalescer_create(uint64_t batch_row_count,
                                               const tamis_allocator* allocator,
                                               tamis_coalescer** coalescer, tamis_error* error) {
  if (coalescer == nullptr) return fail_null(error, "coalescer");
  *coalescer = nullptr;
  if (batch_row_count == 0 || batch_row_count > INT32_MAX) {
    return fail(error, TAMIS_INVALID, "batch_row_count must be from 1 to %" PRId32 ", got %" PRIu64,
                INT32_MAX, batch_row_count);
  }
  tamis_coalescer state = {};
  state.batch_row_count = batch_row_count;
  if (allocator != nullptr) state.allocator = *allocator;
  if (const tamis_status status = check_allocator(state.allocator, error)) return status;
  uint8_t* memory = allocate(state.allocator, sizeof state, "the coalescer", error);
  if (memory == nullptr) return TAMIS_NO_MEMORY;
  *coalescer = reinterpret_cast<tamis_coalescer*>(memory);
  **coalescer = state;
  return TAMIS_OK;
}

extern "C" void tamis_coalescer_destroy(tamis_coalescer* coalescer) {
  if (coalescer == nullptr) return;
  destroy_batches(coalescer->first);
  release_struct(&coalescer->schema);
  deallocate(coalescer);
}

extern "C" tamis_status tamis_coalescer_push(tamis_coalescer* coalescer, tamis_column values,
                                             tamis_column mask, tamis_error* error) {
  InputColumn column;
  if (const tamis_status status = read_batch(coalescer, values, &column, error)) return status;
  DecodedMask decoded = {};
  if (mask.schema != nullptr || mask.array != nullptr) {
    if (const tamis_status status =
            read_row_mask(mask, column, coalescer->allocator, &decoded, error)) {
      return add_error_context("mask", status, error);
    }
  }
  tamis_selection rows;
  tamis_selection_init(&rows, decoded.rows, column.length);
  const tamis_status status = push_rows(*coalescer, column, rows, error);
  deallocate(decoded.memory);
  return status;
}

extern "C" tamis_status tamis_coalescer_push_selection(tamis_coalescer* coalescer,
                                                       tamis_column values,
                                                       const tamis_selection* selection,
                                                       tamis_error* error) {
  InputColumn column;
  tamis_status status = read_batch(coalescer, values, &column, error);
  if (status == TAMIS_OK) status = validate_selection(selection, column, error);
  return status == TAMIS_OK ? push_rows(*coalescer, column, *selection, error) : status;
}

extern "C" void tamis_coalescer_flush(tamis_coalescer* coalescer) {
  if (coalescer == nullptr || !coalescer->is_last_open) return;
  finish_growable_array(&coalescer->last->array);
  coalescer->is_last_open = false;
  ++coalescer->batch_count;
}

extern "C" uint64_t tamis_coalescer_get_batch_count(const tamis_coalescer* coalescer) {
  return coalescer == nullptr ? 0 : coalescer->batch_count;
}

extern "C" uint64_t tamis_coalescer_get_row_count(const tamis_coalescer* coalescer) {
  return coalescer == nullptr ? 0 : coalescer->row_count;
}

extern "C" tamis_status tamis_coalescer_pop(tamis_coalescer* coalescer, tamis_column out,
                                            tamis_error* error) {
  if (coalescer == nullptr) return fail_null(error, "coalescer");
  if (const tamis_status status = validate_output(out, error)) return status;
  if (coalescer->batch_count == 0) {
    return fail(error, TAMIS_INVALID,
                "no batch is complete: the coalescer has %" PRIu64
                " rows, and batch_row_count is %" PRIu64,
                coalescer->row_count, coalescer->batch_row_count);
  }
  PendingOutput output;
  const tamis_status status =
      copy_schema(coalescer->allocator, coalescer->schema, &output.schema, error);
  if (status == TAMIS_OK) {
    QueuedBatch* batch = coalescer->first;
    output.array = batch->array;
    coalescer->first = batch->next;
    if (coalescer->first == nullptr) coalescer->last = nullptr;
    coalescer->row_count -= get_output_length(batch->array);
    --coalescer->batch_count;
    deallocate(batch);
  }
  return output.commit_output(status, out);
}

}  // namespace tamis::arrow
