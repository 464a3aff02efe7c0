// Translates the derived columns and the aggregates of a slice into a SumProgram.

#include "kernels/aggregates/program.h"
#include "kernels/arithmetic/magnitude.h"
#include "kernels/arrow/aggregates.h"
#include "kernels/arrow/group_by.h"

namespace tamis::arrow {
namespace {

using aggregates::Instruction;
using aggregates::SumProgram;

// Saturates above INT64_MAX, which no value of a program may exceed.
uint64_t get_power_of_ten(int32_t exponent) {
  const auto index = static_cast<size_t>(exponent);
  return index <= 18 ? static_cast<uint64_t>(arithmetic::kPowersOfTen[index].low)
                     : uint64_t{1} << 63;
}

// No result of this magnitude or less overflows or wraps, in a signed type.
uint64_t get_result_limit(const tamis_arithmetic& arithmetic) {
  const tamis_number_type& type = arithmetic.result;
  if (is_integer(type.type)) return get_max_value(type.type);
  if ((arithmetic.flags & TAMIS_ARITHMETIC_IGNORE_PRECISION) == 0)
    return get_power_of_ten(type.precision) - 1;
  return type.type == TAMIS_DECIMAL32 ? INT32_MAX : INT64_MAX;
}

// Returns false if `scalar` is null, or does not fit an int64_t.
bool try_read_scalar(const tamis_array& scalar, uint64_t& value) {
  const tamis_type type = scalar.type;
  if (scalar.validity.data != nullptr) return false;
  if (type == TAMIS_DECIMAL128) {
    value = load<uint64_t>(scalar.data);
    return load<Int128>(scalar.data) == static_cast<int64_t>(value);
  }
  if (is_decimal(type)) {
    value = load_index(type == TAMIS_DECIMAL32 ? TAMIS_INT32 : TAMIS_INT64, scalar.data, 0);
    return true;
  }
  if (!is_integer(type)) return false;
  value = load_index(type, scalar.data, 0);
  return type != TAMIS_UINT64 || value <= INT64_MAX;
}

// Sets `column` to a step's, which follows the last conjunct or has been computed by then.
bool try_add_step(SumProgram& program, const Step& step, bool reads_values,
                  SumProgram::Column& column) {
  if (step.key.opcode == Step::kConstant) {
    uint64_t value = 0;
    if (!try_read_scalar(step.array, value)) return false;
    column = program.add_constant(value);
  } else {
    column = step.stage == Step::kResultStage ? step.program_column
                                              : program.add_array(step.array, reads_values);
  }
  return program.is_runnable();
}

bool try_add_arithmetic(SumProgram& program, Step& step) {
  const tamis_arithmetic& arithmetic = step.arithmetic;
  if (step.key.opcode != Step::kArithmetic ||
      !(is_signed_integer(arithmetic.result.type) || is_decimal(arithmetic.result.type)))
    return false;
  const bool is_product = arithmetic.op == TAMIS_MULTIPLY;
  SumProgram::Column operands[2];
  TAMIS_ROLLED
  for (uint64_t i = 0; i < 2; ++i) {
    if (!try_add_step(program, *step.key.operands[i], true, operands[i])) return false;
    const int32_t exponent =
        arithmetic.result.scale - (i == 0 ? arithmetic.left : arithmetic.right).scale;
    if (is_product || exponent == 0) continue;
    operands[i] =
        program.add_operation(Instruction::kMultiply, operands[i],
                              program.add_constant(get_power_of_ten(exponent)), INT64_MAX);
  }
  if (arithmetic.op == TAMIS_SUBTRACT) operands[1] = program.negate_column(operands[1]);
  step.program_column =
      program.add_operation(is_product ? Instruction::kMultiply : Instruction::kAdd, operands[0],
                            operands[1], get_result_limit(arithmetic));
  return true;
}

}  // namespace

bool try_build_program(const tamis_arrow_group_by& group_by, SumProgram& program) {
  const Plan& plan = *group_by.plan;
  for (const KeyColumn& key : group_by.keys) {
    if (key.child_index >= group_by.child_count) return false;
  }
  for (Step* step = plan.first_result_step; step != nullptr; step = step->next) {
    if (!try_add_arithmetic(program, *step)) return false;
  }
  const tamis_arrow_aggregates& aggregates = *group_by.aggregates;
  for (aggregates::Field& field : aggregates.raw->fields) {
    const bool reads_values = field.kind != aggregates::Field::kCount;
    SumProgram::Column column = SumProgram::kZeroColumn;  // For a count of rows.
    if (field.column < group_by.child_count) {
      column = program.add_array(aggregates.arrays[field.column], reads_values);
    } else if (field.column < aggregates.columns.size() &&
               !try_add_step(program, plan.get_step(field.column), reads_values, column)) {
      return false;
    }
    program.add_field(field, column);
    if (!program.is_runnable()) return false;
  }
  return true;
}

}  // namespace tamis::arrow
