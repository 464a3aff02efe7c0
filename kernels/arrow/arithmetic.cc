// Arithmetic on Arrow columns: decodes the operands and the mask, and allocates the output.

#include "kernels/arithmetic/number_type.h"
#include "kernels/arrow/error_context.h"
#include "kernels/arrow/mask.h"
#include "kernels/arrow/number_type.h"
#include "kernels/arrow/options.h"
#include "kernels/arrow/output.h"
#include "kernels/arrow/validation.h"
#include "kernels/arrow/value_column.h"
#include "kernels/count/api.h"

namespace tamis::arrow {
namespace {

// It points into itself. The caller deallocates decoded.memory.
struct NumberOperand {
  InputColumn column;
  tamis_operand raw;
  DecodedValues decoded;
};

struct ArithmeticCall {
  tamis_arithmetic_options options;
  tamis_arithmetic arithmetic;
  NumberOperand left;
  NumberOperand right;
  DecodedMask mask;
};

tamis_status read_number_operand(const tamis_arrow_operand& source, const char* name,
                                 const tamis_allocator& allocator, tamis_number_type* type,
                                 NumberOperand* operand, tamis_error* error) {
  operand->raw.is_scalar = source.is_scalar;
  if (try_read_numbers(source.column, operand->column, operand->raw.array) &&
      is_number_format(operand->column.format)) {
    *type = get_number_type(source.column.schema->format, operand->column.format);
    return TAMIS_OK;
  }
  tamis_status status = read_column_tree(source.column, &operand->column, error);
  if (status == TAMIS_OK) status = read_number_type(source.column.schema, type, error);
  if (status == TAMIS_OK) {
    status =
        decode_values(operand->column, allocator, &operand->raw.array, &operand->decoded, error);
  }
  return status == TAMIS_OK ? status : add_error_context(name, status, error);
}

tamis_status read_arguments(const tamis_arrow_operand& left, const tamis_arrow_operand& right,
                            ArithmeticCall* call, tamis_error* error) {
  const tamis_arithmetic_options& options = call->options;
  tamis_arithmetic& arithmetic = call->arithmetic;
  if (const tamis_status status = read_number_operand(left, "left", options.allocator,
                                                      &arithmetic.left, &call->left, error))
    return status;
  if (const tamis_status status = read_number_operand(right, "right", options.allocator,
                                                      &arithmetic.right, &call->right, error))
    return status;
  if (options.result_format != nullptr) {
    if (const tamis_status status =
            parse_number_type(options.result_format, &arithmetic.result, error))
      return add_error_context("options.result_format", status, error);
  }
  if (options.mask.schema == nullptr && options.mask.array == nullptr) return TAMIS_OK;
  const InputColumn& rows = (left.is_scalar ? call->right : call->left).column;
  const tamis_status status =
      read_row_mask(options.mask, rows, options.allocator, &call->mask, error);
  return status == TAMIS_OK ? status : add_error_context("options.mask", status, error);
}

// `array` has the validity of the operands, if `result` has one.
void nullify_dropped_rows(const tamis_array& result, const tamis_mask& mask, ArrowArray* array) {
  const tamis_mutable_bits out = {get_mutable_buffer(*array, 0), 0};
  tamis_bits validity = result.validity;
  TAMIS_ROLLED
  for (const tamis_bits bits : {mask.bits, mask.validity}) {
    if (bits.data == nullptr) continue;
    tamis_and(validity, bits, result.length, out);
    validity = {out.data, 0};
  }
  array->buffers[0] = validity.data;
  update_null_count(array);
}

tamis_status compute_column(const ArithmeticCall& call, PendingOutput* output, tamis_error* error) {
  tamis_arithmetic resolved = call.arithmetic;
  if (const tamis_status status =
          arithmetic::resolve_result_type(call.arithmetic, &resolved.result, error))
    return status;
  const tamis_type type = resolved.result.type;
  const InputColumn& rows = (call.left.raw.is_scalar ? call.right : call.left).column;
  const tamis_allocator& allocator = call.options.allocator;
  FlatBuffers buffers;
  // A column of the null type can be far longer than any memory.
  if (type != TAMIS_NULL && rows.length > uint64_t{1} << 53)
    return fail(error, TAMIS_NO_MEMORY, "cannot allocate %" PRIu64 " rows", rows.length);
  if (const tamis_status status = create_flat_array(
          allocator, type, get_byte_width(type), rows.length, 0, &output->array, &buffers, error))
    return status;
  const tamis_number_buffers out = {buffers.data, rows.length, {buffers.validity, 0}};
  tamis_array result;
  if (const tamis_status status =
          tamis_compute_arithmetic(&resolved, &call.left.raw, &call.right.raw, rows.length,
                                   &call.mask.rows, &out, &result, error))
    return status;
  if (type != TAMIS_NULL) nullify_dropped_rows(result, call.mask.rows, &output->array);

  const NumberFormat format = format_number_type(resolved.result);
  ArrowSchema schema = {};
  schema.format = format.text;
  schema.name = rows.schema->name;
  schema.flags = ARROW_FLAG_NULLABLE;
  return copy_schema(allocator, schema, &output->schema, error);
}

}  // namespace

extern "C" tamis_status tamis_arrow_compute_arithmetic(tamis_operator op, tamis_arrow_operand left,
                                                       tamis_arrow_operand right,
                                                       const tamis_arithmetic_options* options,
                                                       tamis_column out, tamis_error* error) {
  ArithmeticCall call;
  if (const tamis_status status = read_arithmetic_options(options, &call.options, error))
    return status;
  if (const tamis_status status = validate_output(out, error)) return status;
  call.arithmetic = {op, call.options.flags, {}, {}, {}};
  call.left.decoded.memory = call.right.decoded.memory = nullptr;
  call.mask = {};
  PendingOutput output;
  tamis_status status = read_arguments(left, right, &call, error);
  if (status == TAMIS_OK) status = compute_column(call, &output, error);
  deallocate_inline(call.left.decoded.memory);
  deallocate_inline(call.right.decoded.memory);
  deallocate_inline(call.mask.memory);
  return output.commit_output(status, out);
}

}  // namespace tamis::arrow
