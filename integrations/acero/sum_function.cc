// Acero gives each thread a state of its own, hashes the keys into ids, and merges the states at
// the end. Each of those steps is one call of Sums.

#include <arrow/array/util.h>
#include <arrow/compute/api.h>

#include <memory>
#include <utility>
#include <vector>

#include "integrations/acero/sums.h"
#include "integrations/acero/tamis_acero.h"

namespace tamis_acero {
namespace {

namespace compute = arrow::compute;
using arrow::Status;
using compute::KernelContext;

struct State : compute::KernelState {
  explicit State(arrow::MemoryPool* pool) : sums(pool) {}
  Sums sums;
};

Sums& get_sums(compute::KernelState* state) { return static_cast<State*>(state)->sums; }

arrow::Result<std::unique_ptr<compute::KernelState>> initialize_state(
    KernelContext* context, const compute::KernelInitArgs& args) {
  if (args.options != nullptr)
    return Status::Invalid(kSumFunction, " takes no options, got ", args.options->type_name());
  auto state = std::make_unique<State>(context->memory_pool());
  ARROW_RETURN_NOT_OK(state->sums.add_column(*args.inputs[0]));
  return state;
}

Status resize(KernelContext* context, int64_t group_count) {
  return get_sums(context->state()).grow(group_count);
}

Status consume(KernelContext* context, const compute::ExecSpan& batch) {
  arrow::ArraySpan values = batch[0].array;
  std::shared_ptr<arrow::Array> repeated;
  if (batch[0].is_scalar()) {
    ARROW_ASSIGN_OR_RAISE(repeated, arrow::MakeArrayFromScalar(*batch[0].scalar, batch.length,
                                                               context->memory_pool()));
    values = *repeated->data();
  }
  return get_sums(context->state()).update({&values, 1}, batch[1].array);
}

Status merge(KernelContext* context, compute::KernelState&& other,
             const arrow::ArrayData& mapping) {
  return get_sums(context->state()).merge(get_sums(&other), mapping);
}

Status finalize(KernelContext* context, arrow::Datum* out) {
  return get_sums(context->state()).finish_totals(0).Value(out);
}

arrow::Result<arrow::TypeHolder> get_output_type(KernelContext*,
                                                 const std::vector<arrow::TypeHolder>& inputs) {
  return get_total_type(*inputs[0]);
}

}  // namespace

Status register_sum_function() {
  auto function = std::make_shared<compute::HashAggregateFunction>(
      kSumFunction, compute::Arity::Binary(),
      compute::FunctionDoc("Sum the values of each group with tamis",
                           "Nulls are skipped. An overflow is an error.", {"array", "group_ids"}));
  const auto signature = compute::KernelSignature::Make(
      {compute::InputType::Any(), arrow::uint32()}, compute::OutputType(get_output_type));
  ARROW_RETURN_NOT_OK(function->AddKernel(
      {signature, initialize_state, resize, consume, merge, finalize, /*ordered=*/false}));
  return compute::GetFunctionRegistry()->AddFunction(std::move(function));
}

}  // namespace tamis_acero
