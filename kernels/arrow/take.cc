// The entry points of take: they validate the arguments, and transfer ownership.

#include "kernels/arrow/take.h"

#include <cstdio>

#include "kernels/arrow/error_context.h"
#include "kernels/arrow/options.h"
#include "kernels/arrow/validation.h"
#include "kernels/base/array.h"
#include "kernels/count/api.h"

namespace tamis::arrow {
namespace {

// The arguments that do not describe the values.
struct TakeRequest {
  bool has_flag(uint32_t flag) const { return (options.flags & flag) != 0; }

  tamis_take_options options;
  InputColumn indices;
  tamis_column out;
  const char* name;  // of the parameter that holds the values
  tamis_error* error;
};

tamis_status read_request(tamis_column indices, const tamis_take_options* options,
                          TakeRequest* request) {
  tamis_error* error = request->error;
  if (const tamis_status status = read_take_options(options, &request->options, error))
    return status;
  tamis_status status = read_operand(indices, &request->indices, error);
  if (status == TAMIS_OK && !is_integer_format(request->indices.format))
    status = reject_format(request->indices, TAMIS_INVALID, "an integer type", error);
  if (status != TAMIS_OK) return add_error_context("indices", status, error);
  return validate_output(request->out, error);
}

tamis_status validate_record_batch(Chunks chunks, tamis_error* error) {
  if (chunks.front().format.layout != Layout::kStruct) {
    return reject_format(chunks.front(), TAMIS_INVALID,
                         "a struct (\"+s\") for TAMIS_TAKE_RECORD_BATCH", error);
  }
  for (const InputColumn& chunk : chunks) {
    if (!tamis_all(chunk.get_validity(), chunk.length))
      return fail(error, TAMIS_INVALID, "TAMIS_TAKE_RECORD_BATCH does not allow null struct rows");
  }
  return TAMIS_OK;
}

// Marks the field, and the descendants that store its nulls.
void set_nullable(ArrowSchema* schema) {
  while (true) {
    schema->flags |= ARROW_FLAG_NULLABLE;
    const Format format = parse_format(schema->format);
    if (format.layout != Layout::kRunEnd && !is_union_format(format)) return;
    schema = schema->children[format.layout == Layout::kRunEnd ? 1 : find_null_child(*schema)];
  }
}

tamis_status build_output(const TakeContext& context, const TakeRequest& request, Chunks chunks,
                          const tamis_indices& indices, PendingOutput* output) {
  const bool is_record_batch = request.has_flag(TAMIS_TAKE_RECORD_BATCH);
  tamis_status status = is_record_batch ? validate_record_batch(chunks, context.error) : TAMIS_OK;
  if (status == TAMIS_OK)
    status = take_column(context, chunks, indices, &output->array, !is_record_batch);
  if (status == TAMIS_OK)
    status = copy_schema(context.allocator, *chunks.front().schema, &output->schema, context.error);
  if (status != TAMIS_OK) return add_error_context(request.name, status, context.error);
  if (indices.null_count == 0) return TAMIS_OK;
  if (!is_record_batch) set_nullable(&output->schema);
  for (int64_t i = 0; is_record_batch && i < output->schema.n_children; ++i)
    set_nullable(output->schema.children[i]);
  return TAMIS_OK;
}

// `inputs` holds the arrays of the chunks. The shared input is an array with those as its children.
tamis_status build_output_and_release(TakeContext context, const TakeRequest& request,
                                      Chunks chunks, const tamis_indices& indices,
                                      ArrowArray* inputs, PendingOutput* output) {
  context.shared_input = reinterpret_cast<SharedInput*>(
      allocate(context.allocator, sizeof(SharedInput), "the shared input", context.error));
  if (context.shared_input == nullptr) return TAMIS_NO_MEMORY;
  *context.shared_input = {{}, 1};
  ArrowArray* owner = &context.shared_input->array;
  tamis_status status =
      create_array(context.allocator, {0, 0, static_cast<int64_t>(chunks.size()), false, {}}, owner,
                   context.error);
  if (status == TAMIS_OK) status = build_output(context, request, chunks, indices, output);
  for (uint64_t i = 0; status == TAMIS_OK && i < chunks.size(); ++i) {
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the analyzer does not model span::size
    *owner->children[i] = inputs[i];
    inputs[i].release = nullptr;
  }
  release_input(context.shared_input);
  return status;
}

// `source` has the validated chunks, and receives the indices.
tamis_status take_chunks(const TakeContext& context, const TakeRequest& request, TakeSource* source,
                         ArrowArray* inputs) {
  const InputColumn& rows = request.indices;
  for (uint64_t i = 0; i < source->chunks.size(); ++i) {
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the analyzer does not model span::size
    source->chunk_lengths[i] = source->chunks[i].length;
  }
  if (const tamis_status status = tamis_indices_init_chunked(
          &source->indices, {rows.format.type, rows.get_data(), rows.get_validity()}, rows.length,
          source->chunk_lengths, source->chunks.size(), source->scratch, context.error)) {
    return add_error_context(status == TAMIS_OUT_OF_RANGE ? "indices" : request.name, status,
                             context.error);
  }
  PendingOutput output;
  // The input is released before the commit, so out.array may be one of its arrays.
  const tamis_status status =
      request.has_flag(TAMIS_TAKE_HAND_OVER)
          ? build_output_and_release(context, request, source->chunks, source->indices, inputs,
                                     &output)
          : build_output(context, request, source->chunks, source->indices, &output);
  return output.commit_output(status, request.out);
}

// A single chunk needs no allocation besides its output.
tamis_status take_one_chunk(const TakeRequest& request, tamis_column values) {
  InputColumn column;
  if (const tamis_status status = read_column_tree(values, &column, request.error))
    return add_error_context(request.name, status, request.error);
  uint64_t length;
  tamis_array descriptors[2];
  TakeSource source = {{}, {&column, 1}, &length, nullptr};
  return take_chunks({request.options.allocator, nullptr, descriptors, request.error}, request,
                     &source, values.array);
}

int64_t get_buffer_count(const Format& format) {
  if (format.layout == Layout::kNull || format.layout == Layout::kRunEnd) return 0;
  if (has_child_scale(format)) return 1;
  return is_string(format.type) || format.layout == Layout::kListView ? 3 : 2;
}

// Mirrors as much of `schema` as can be read, so that read_column_tree finds any defect of it.
// It stops at the first level past TAMIS_MAX_DEPTH, with TAMIS_UNSUPPORTED and no message.
// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds the recursion
tamis_status create_empty_array(const tamis_allocator& allocator, const ArrowSchema* schema,
                                int depth, ArrowArray* out, tamis_error* error) {
  if (depth > TAMIS_MAX_DEPTH) return TAMIS_UNSUPPORTED;
  ArrayShape shape = {};
  if (schema == nullptr || validate_schema(schema, nullptr) != TAMIS_OK)
    return create_array(allocator, shape, out, error);
  ArrowSchema* const* children = schema->children;
  const bool has_children =
      children != nullptr && schema->n_children > 0 && schema->n_children <= INT32_MAX;
  const int64_t child_count = has_children ? schema->n_children : 0;
  shape.buffer_count = get_buffer_count(parse_format(schema->format));
  shape.child_count = child_count;
  shape.has_dictionary = schema->dictionary != nullptr;
  tamis_status status = create_array(allocator, shape, out, error);
  for (int64_t i = 0; status == TAMIS_OK && i < child_count; ++i)
    status = create_empty_array(allocator, children[i], depth + 1, out->children[i], error);
  if (status == TAMIS_OK && shape.has_dictionary)
    status = create_empty_array(allocator, schema->dictionary, depth + 1, out->dictionary, error);
  return status;
}

tamis_status take_no_chunk(const TakeRequest& request, ArrowSchema* schema) {
  ArrowArray empty = {};
  tamis_status status =
      create_empty_array(request.options.allocator, schema, 1, &empty, request.error);
  if (status != TAMIS_NO_MEMORY) status = take_one_chunk(request, {schema, &empty});
  release_struct(&empty);
  return status;
}

tamis_status read_chunks(ArrowSchema* schema, ArrowArray* arrays, std::span<InputColumn> chunks,
                         tamis_error* error) {
  for (uint64_t i = 0; i < chunks.size(); ++i) {
    if (const tamis_status status = read_column_tree({schema, &arrays[i]}, &chunks[i], error)) {
      char context[sizeof "chunks[18446744073709551615]"];
      std::snprintf(context, sizeof context, "chunks[%" PRIu64 "]", i);
      return add_error_context(context, status, error);
    }
  }
  return TAMIS_OK;
}

}  // namespace

extern "C" tamis_status tamis_arrow_take(tamis_column values, tamis_column indices,
                                         const tamis_take_options* options, tamis_column out,
                                         tamis_error* error) {
  TakeRequest request = {{}, {}, out, "values", error};
  const tamis_status status = read_request(indices, options, &request);
  return status != TAMIS_OK ? status : take_one_chunk(request, values);
}

extern "C" tamis_status tamis_arrow_take_chunked(ArrowSchema* schema, ArrowArray* chunks,
                                                 uint64_t chunk_count, tamis_column indices,
                                                 const tamis_take_options* options,
                                                 tamis_column out, tamis_error* error) {
  TakeRequest request = {{}, {}, out, chunk_count == 1 ? "chunks[0]" : "chunks", error};
  if (const tamis_status status = read_request(indices, options, &request)) return status;
  if (chunk_count == 0) return take_no_chunk(request, schema);
  if (chunks == nullptr) return fail_null(error, "chunks");
  if (chunk_count == 1) return take_one_chunk(request, {schema, chunks});
  if (chunk_count > TAMIS_MAX_CHUNK_COUNT) {
    return fail(error, TAMIS_UNSUPPORTED, "chunk_count (%" PRIu64 ") exceeds %" PRIu64, chunk_count,
                TAMIS_MAX_CHUNK_COUNT);
  }

  TakeContext context = {request.options.allocator, nullptr, nullptr, error};
  TakeSource* source = allocate_source(context, chunk_count, request.indices.length);
  if (source == nullptr) return TAMIS_NO_MEMORY;
  tamis_status status = read_chunks(schema, chunks, source->chunks, error);
  if (status == TAMIS_OK) {
    context.descriptors = reinterpret_cast<tamis_array*>(allocate(
        context.allocator, 2 * chunk_count * sizeof(tamis_array), "the chunk descriptors", error));
    status = context.descriptors == nullptr ? TAMIS_NO_MEMORY
                                            : take_chunks(context, request, source, chunks);
  }
  deallocate(context.descriptors);
  deallocate(source);
  return status;
}

}  // namespace tamis::arrow
