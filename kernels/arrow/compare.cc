// Comparisons of Arrow columns: checks that the types agree, and decodes the operands and the mask.

#include "kernels/arrow/compare_output.h"
#include "kernels/arrow/error_context.h"
#include "kernels/arrow/key_columns.h"
#include "kernels/arrow/mask.h"
#include "kernels/arrow/number_type.h"
#include "kernels/arrow/options.h"
#include "kernels/arrow/validation.h"
#include "kernels/base/array.h"
#include "kernels/compare/comparison.h"
#include "kernels/count/api.h"

namespace tamis::arrow {
namespace {

constexpr const char* kOperandNames[] = {"left", "right", "upper"};

struct ComparedColumn {
  uint64_t length;
  ValueType type;
  KeyColumn key;  // Owns what decoding allocates.
};

// `predicate` points into it.
struct CompareCall {
  tamis_compare_options options;
  tamis_predicate predicate;
  ComparedColumn operands[3];
  DecodedMask mask;
  uint64_t length;
  bool is_nullable;
};

// Min accepts the types that have an order. Of those, the raw kernel would order unsigned 128-bit
// integers as bytes, from the least significant.
tamis_status read_ordered_type(const ArrowSchema* schema, ValueType* type, tamis_error* error) {
  const tamis_status status = read_value_type(schema, TAMIS_AGGREGATE_MIN, type, error);
  if (status != TAMIS_OK || type->format.kind != Kind::kUint128) return status;
  return fail(error, TAMIS_UNSUPPORTED,
              "unsigned 128-bit integers (format \"%s\") can only be tested for equality",
              type->schema->format);
}

tamis_status read_compared_type(const ArrowSchema* schema, tamis_comparison comparison,
                                ValueType* type, tamis_error* error) {
  const bool is_null_test = compare::is_null_test(comparison);
  if (!is_null_test && !compare::is_equality(comparison) && !compare::is_in_list(comparison))
    return read_ordered_type(schema, type, error);
  // Count accepts the types that have nulls.
  const tamis_status status = read_value_type(schema, TAMIS_AGGREGATE_COUNT, type, error);
  if (status != TAMIS_OK || is_null_test) return status;
  const InputColumn values{type->schema, nullptr, type->format, 0, 0};
  if (!is_flat_format(type->format))
    return reject_format(values, TAMIS_UNSUPPORTED, "a type without children", error);
  validate_extension(values, nullptr, &type->is_bool8);  // Any other is equal if its storage is.
  return TAMIS_OK;
}

// The common case has a shortcut: an ordered type that is stored as numbers.
TAMIS_INLINE bool try_read_ordered_numbers(tamis_column source, ValueType& type,
                                           tamis_array& array) {
  InputColumn column;
  if (!try_read_numbers(source, column, array)) return false;
  type.schema = source.schema;
  type.format = column.format;
  return true;
}

tamis_status read_compared_operand(tamis_column source, const CompareCall& call,
                                   ComparedColumn& operand, tamis_array* array,
                                   tamis_error* error) {
  if (try_read_ordered_numbers(source, operand.type, *array)) return TAMIS_OK;
  InputColumn column;
  if (const tamis_status status = read_any_column(source, &column, error)) return status;
  if (const tamis_status status =
          read_compared_type(source.schema, call.predicate.comparison, &operand.type, error))
    return status;
  if (operand.type.is_bool8) operand.type.format = parse_format("b");
  operand.key.format = operand.type.format;
  if (const tamis_status status =
          decode_keys(column, call.options.allocator, operand.key, array, error))
    return status;
  if (operand.type.format.kind == Kind::kInt128)
    (array->dictionary == nullptr ? *array : operand.key.decoded.dictionary).type =
        TAMIS_DECIMAL128;
  return TAMIS_OK;
}

TAMIS_INLINE bool are_comparable(const ValueType& a, const ValueType& b) {
  const Format& x = a.format;
  const Format& y = b.format;
  if (is_string(x.type) && is_string(y.type)) return true;
  if (x.kind != y.kind || x.type != y.type || x.width != y.width || x.scale != y.scale)
    return false;
  if (x.kind < Kind::kDate || x.kind > Kind::kDuration) return true;
  // The third character is the unit. Instants have a time zone, and local times have none.
  const char* first = a.schema->format;
  const char* second = b.schema->format;
  return first[2] == second[2] &&
         (x.kind != Kind::kTimestamp || (first[4] == '\0') == (second[4] == '\0'));
}

// Checks the lengths and the types of the operands against each other.
tamis_status check_operands(const tamis_arrow_operand* sources, uint64_t operand_count,
                            CompareCall* call, tamis_error* error) {
  const ComparedColumn* first_column = nullptr;
  const ComparedColumn* first_typed = nullptr;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < operand_count; ++i) {
    const ComparedColumn& operand = call->operands[i];
    if (operand.type.format.kind != Kind::kNull) {
      if (first_typed != nullptr && !are_comparable(first_typed->type, operand.type)) {
        return fail(error, TAMIS_INVALID,
                    R"(%s (format "%s") must have the type of the other operands (format "%s"))",
                    kOperandNames[i], operand.type.schema->format,
                    first_typed->type.schema->format);
      }
      first_typed = &operand;
    }
    if (sources[i].is_scalar || (i == 1 && compare::is_in_list(call->predicate.comparison)))
      continue;
    if (first_column != nullptr && operand.length != first_column->length) {
      return fail(error, TAMIS_INVALID,
                  "%s.array.length (%" PRIu64 ") must equal that of the other columns (%" PRIu64
                  ")",
                  kOperandNames[i], operand.length, first_column->length);
    }
    first_column = &operand;
  }
  call->length = first_column == nullptr ? 1 : first_column->length;
  return TAMIS_OK;
}

tamis_status read_compare_call(const tamis_arrow_operand* sources, uint64_t operand_count,
                               CompareCall* call, tamis_error* error) {
  tamis_predicate& predicate = call->predicate;
  tamis_operand* raw_operands[] = {&predicate.left, &predicate.right, &predicate.upper};
  call->is_nullable = false;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < operand_count; ++i) {
    tamis_array& array = raw_operands[i]->array;
    raw_operands[i]->is_scalar = sources[i].is_scalar;
    ComparedColumn& operand = call->operands[i];
    if (const tamis_status status =
            read_compared_operand(sources[i].column, *call, operand, &array, error))
      return add_error_context(kOperandNames[i], status, error);
    operand.length = array.length;
    call->is_nullable |=
        array.validity.data != nullptr || get_value_type(array) == TAMIS_NULL ||
        (array.dictionary != nullptr && array.dictionary->validity.data != nullptr);
  }
  if (const tamis_status status = check_operands(sources, operand_count, call, error))
    return status;
  const tamis_column mask = call->options.mask;
  if (mask.schema == nullptr && mask.array == nullptr) return TAMIS_OK;
  const InputColumn rows{nullptr, nullptr, {}, 0, call->length};
  const tamis_status status =
      read_row_mask(mask, rows, call->options.allocator, &call->mask, error);
  return status == TAMIS_OK ? status : add_error_context("options.mask", status, error);
}

tamis_status compute_mask(CompareCall* call, PendingMask* output, tamis_error* error) {
  const tamis_allocator& allocator = call->options.allocator;
  if (const tamis_status status =
          output->allocate_buffers(allocator, call->length, call->is_nullable, error))
    return status;
  const tamis_mutable_mask out = output->get_mask();
  if (const uint64_t size = tamis_compare_scratch_size(&call->predicate); size != 0) {
    call->predicate.scratch = allocate(allocator, size, "the results of the entries", error);
    if (call->predicate.scratch == nullptr) return TAMIS_NO_MEMORY;
  }
  tamis_bits selection = call->mask.rows.bits;
  if (call->mask.rows.validity.data != nullptr) {
    tamis_and(selection, call->mask.rows.validity, call->length, out.bits);
    selection = {out.bits.data, 0};
  }
  return tamis_compare(&call->predicate, 0, call->length, selection, out, error);
}

[[gnu::noinline]] tamis_status compare_any_columns(tamis_comparison comparison,
                                                   const tamis_arrow_operand* operands,
                                                   const tamis_compare_options& options,
                                                   tamis_column out, tamis_error* error) {
  const uint64_t operand_count = compare::get_operand_count(comparison);
  CompareCall call;
  call.options = options;
  call.predicate.comparison = comparison;
  call.predicate.flags = options.flags;
  call.predicate.scratch = nullptr;
  call.mask = {};
  for (ComparedColumn& operand : call.operands)
    operand.key.decoded.memory = operand.key.boolean_memory = nullptr;
  PendingMask output;
  tamis_status status = read_compare_call(operands, operand_count, &call, error);
  if (status == TAMIS_OK) status = compute_mask(&call, &output, error);
  for (uint64_t i = 0; i < operand_count; ++i) release_decoded_keys(call.operands[i].key);
  deallocate(call.mask.memory);
  deallocate(call.predicate.scratch);
  return output.commit_output(status, out);
}

// The commonest operands of the six comparisons: numbers, of which only the left column has nulls.
// Nothing is decoded for them, and the result has that column's validity.
TAMIS_INLINE bool try_read_plain_operands(const tamis_arrow_operand* operands,
                                          tamis_predicate& predicate) {
  ValueType left_type;
  ValueType right_type;
  tamis_array& left = predicate.left.array;
  tamis_array& right = predicate.right.array;
  predicate.left.is_scalar = false;
  predicate.right.is_scalar = operands[1].is_scalar;
  return !operands[0].is_scalar && try_read_ordered_numbers(operands[0].column, left_type, left) &&
         try_read_ordered_numbers(operands[1].column, right_type, right) &&
         are_comparable(left_type, right_type) && right.validity.data == nullptr &&
         (operands[1].is_scalar || right.length == left.length);
}

// Accepts no mask, or plain booleans if neither they nor `left` have nulls.
TAMIS_INLINE bool try_read_selection(tamis_column mask, const tamis_array& left,
                                     tamis_bits& selection) {
  if (mask.schema == nullptr && mask.array == nullptr) return true;
  InputColumn column;
  if (!try_read_plain_mask(mask, &column)) return false;
  selection = column.get_bits();
  return column.length == left.length && column.get_validity().data == nullptr &&
         left.validity.data == nullptr;
}

}  // namespace

extern "C" tamis_status tamis_arrow_compare(tamis_comparison comparison,
                                            const tamis_arrow_operand* operands,
                                            uint64_t operand_count,
                                            const tamis_compare_options* options, tamis_column out,
                                            tamis_error* error) {
  tamis_compare_options known_options;
  if (const tamis_status status = read_compare_options(options, &known_options, error))
    return status;
  if (const tamis_status status = validate_output(out, error)) return status;
  if (!compare::is_comparison(comparison)) return compare::fail_comparison(error, comparison);
  if (operand_count != compare::get_operand_count(comparison)) {
    return fail(error, TAMIS_INVALID,
                "operand_count (%" PRIu64 ") must be %" PRIu64 " for comparison %" PRId32,
                operand_count, compare::get_operand_count(comparison), comparison);
  }
  if (operands == nullptr) return fail_null(error, "operands");
  tamis_predicate predicate;
  const tamis_array& left = predicate.left.array;
  tamis_bits selection{};
  if (comparison > TAMIS_GREATER_EQUAL || !try_read_plain_operands(operands, predicate) ||
      !try_read_selection(known_options.mask, left, selection))
    return compare_any_columns(comparison, operands, known_options, out, error);

  predicate.comparison = comparison;
  predicate.flags = known_options.flags;
  predicate.scratch = nullptr;
  const int64_t null_count = operands[0].column.array->null_count;
  const bool is_nullable = left.validity.data != nullptr;
  PendingMask output;
  if (const tamis_status status =
          output.allocate_buffers(known_options.allocator, left.length, is_nullable, error))
    return status;
  const tamis_mutable_mask mask = output.get_mask();
  if (is_nullable) copy_bits(left.validity, left.length, mask.validity);
  return output.commit_output(
      tamis_compare(&predicate, 0, left.length, selection, {mask.bits, {}}, error), out,
      null_count);
}

}  // namespace tamis::arrow
