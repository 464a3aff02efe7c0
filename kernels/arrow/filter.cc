// The entry points of the filter, and its prepared selections.

#include "kernels/arrow/append.h"
#include "kernels/arrow/error_context.h"
#include "kernels/arrow/mask.h"
#include "kernels/arrow/options.h"
#include "kernels/arrow/sharing.h"
#include "kernels/arrow/validation.h"
#include "kernels/base/array.h"
#include "kernels/count/api.h"

namespace tamis::arrow {
namespace {

TAMIS_INLINE tamis_status build_output(const AppendContext& context, const InputColumn& values,
                                       const tamis_selection& rows, PendingOutput* output) {
  const bool shares_all = context.shared_input != nullptr && selects_all_rows(rows);
  // The schema comes first, so that its stores have retired when the commit loads it.
  tamis_status status =
      copy_schema(context.allocator, *values.schema, &output->schema, context.error);
  if (status == TAMIS_OK) {
    status = shares_all
                 ? copy_or_share_array(context, values, /*validates_rows=*/true, &output->array)
                 : append_column(context, values, rows, &output->array);
  }
  return status == TAMIS_OK ? status : add_error_context("values", status, context.error);
}

// Takes ownership of the array of `values` on success.
[[gnu::noinline]] tamis_status build_output_and_release(AppendContext context,
                                                        const InputColumn& values,
                                                        const tamis_selection& rows,
                                                        PendingOutput* output) {
  if (should_share_input(values, rows)) {
    context.shared_input = reinterpret_cast<SharedInput*>(
        allocate(context.allocator, sizeof(SharedInput), "the shared input", context.error));
    if (context.shared_input == nullptr) return TAMIS_NO_MEMORY;
    *context.shared_input = {{}, 1};
  }
  const tamis_status status = build_output(context, values, rows, output);
  ArrowArray owned_input = {};
  if (status == TAMIS_OK) {
    owned_input = *values.array;
    const_cast<ArrowArray*>(values.array)->release = nullptr;
  }
  if (context.shared_input == nullptr) {
    release_struct(&owned_input);
  } else {
    context.shared_input->array = owned_input;
    release_input(context.shared_input);
  }
  return status;
}

struct FilterArguments {
  tamis_options options;
  InputColumn values;
};

TAMIS_INLINE tamis_status read_filter_arguments(tamis_column values, const tamis_options* options,
                                                tamis_column out, FilterArguments* arguments,
                                                tamis_error* error) {
  if (options == nullptr) {
    arguments->options = {};
  } else if (const tamis_status status = read_options(options, &arguments->options, error)) {
    return status;
  }
  if (const tamis_status status = read_column_tree(values, &arguments->values, error)) {
    return add_error_context("values", status, error);
  }
  return validate_output(out, error);
}

TAMIS_INLINE tamis_status filter_column(const FilterArguments& arguments,
                                        const tamis_selection& rows, tamis_column out,
                                        tamis_error* error) {
  const AppendContext context = {arguments.options.allocator, nullptr, nullptr, error};
  PendingOutput output;
  // The input is released before the commit, so out.array may be values.array.
  const tamis_status status =
      (arguments.options.flags & TAMIS_FILTER_HAND_OVER) != 0
          ? build_output_and_release(context, arguments.values, rows, &output)
          : build_output(context, arguments.values, rows, &output);
  return output.commit_output(status, out);
}

}  // namespace

extern "C" tamis_status tamis_arrow_filter(tamis_column values, tamis_column mask,
                                           const tamis_options* options, tamis_column out,
                                           tamis_error* error) {
  FilterArguments arguments;
  tamis_status status = read_filter_arguments(values, options, out, &arguments, error);
  if (status != TAMIS_OK) return status;
  DecodedMask decoded;
  status = read_row_mask(mask, arguments.values, arguments.options.allocator, &decoded, error);
  if (status != TAMIS_OK) return add_error_context("mask", status, error);
  tamis_selection rows;
  tamis_selection_init(&rows, decoded.rows, arguments.values.length);
  status = filter_column(arguments, rows, out, error);
  deallocate_inline(decoded.memory);
  return status;
}

extern "C" tamis_status tamis_arrow_filter_by_selection(tamis_column values,
                                                        const tamis_selection* selection,
                                                        const tamis_options* options,
                                                        tamis_column out, tamis_error* error) {
  FilterArguments arguments;
  tamis_status status = read_filter_arguments(values, options, out, &arguments, error);
  if (status == TAMIS_OK) status = validate_selection(selection, arguments.values, error);
  return status == TAMIS_OK ? filter_column(arguments, *selection, out, error) : status;
}

extern "C" tamis_status tamis_arrow_selection_create(tamis_column mask,
                                                     const tamis_allocator* allocator,
                                                     tamis_selection** selection,
                                                     tamis_error* error) {
  if (selection == nullptr) return fail_null(error, "selection");
  *selection = nullptr;
  const tamis_allocator settings = allocator == nullptr ? tamis_allocator{} : *allocator;
  if (const tamis_status status = check_allocator(settings, error)) return status;
  InputColumn column;
  DecodedMask decoded;
  tamis_status status = read_mask(mask, &column, error);
  if (status == TAMIS_OK) status = decode_mask(column, settings, &decoded, error);
  if (status != TAMIS_OK) return add_error_context("mask", status, error);

  // One allocation holds the selection, a copy of the mask and the index.
  tamis_selection rows;
  tamis_selection_init(&rows, decoded.rows, column.length);
  const uint64_t mask_size = rows.is_contiguous ? 0 : 8 * get_word_count(column.length);
  const uint64_t index_size = tamis_selection_get_index_size(&rows);
  uint8_t* memory =
      allocate(settings, sizeof rows + mask_size + index_size, "the selection", error);
  if (memory != nullptr) {
    uint8_t* bits = memory + sizeof rows;
    if (!rows.is_contiguous) {
      store<uint64_t>(bits, mask_size / 8 - 1, 0);  // tamis_and preserves the bits past the length.
      tamis_and(decoded.rows.bits, decoded.rows.validity, column.length, {bits, 0});
      rows = compress::make_mask_selection({{bits, 0}, {}}, rows.bounds, rows.length, rows.count);
    }
    tamis_selection_build_index(&rows, bits + mask_size, index_size);
    *selection = reinterpret_cast<tamis_selection*>(memory);
    **selection = rows;
  }
  deallocate(decoded.memory);
  return memory == nullptr ? TAMIS_NO_MEMORY : TAMIS_OK;
}

extern "C" void tamis_arrow_selection_destroy(tamis_selection* selection) { deallocate(selection); }

}  // namespace tamis::arrow
