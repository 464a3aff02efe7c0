// A batch is passed to tamis and back through the C Data Interface, which copies no buffer.

#include <arrow/acero/exec_plan.h>
#include <arrow/acero/map_node.h>
#include <arrow/acero/options.h>
#include <arrow/acero/query_context.h>
#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>

#include <utility>
#include <vector>

#include "integrations/acero/status.h"
#include "integrations/acero/tamis_acero.h"
#include "kernels/tamis.h"

namespace tamis_acero {
namespace {

namespace acero = arrow::acero;
namespace compute = arrow::compute;

// Releases each struct that has not been moved out.
struct Column {
  Column() = default;
  Column(const Column&) = delete;
  Column& operator=(const Column&) = delete;
  ~Column() {
    if (array.release != nullptr) array.release(&array);
    if (schema.release != nullptr) schema.release(&schema);
  }

  operator tamis_column() { return {&schema, &array}; }

  ArrowSchema schema{};
  ArrowArray array{};
};

tamis_allocator make_allocator(arrow::MemoryPool* pool) {
  const auto allocate = [](void* context, size_t size) -> void* {
    uint8_t* block = nullptr;
    return static_cast<arrow::MemoryPool*>(context)->Allocate(size, &block).ok() ? block : nullptr;
  };
  const auto deallocate = [](void* context, void* block, size_t size) {
    static_cast<arrow::MemoryPool*>(context)->Free(static_cast<uint8_t*>(block), size);
  };
  return {allocate, deallocate, pool};
}

// Returns the rows of `batch` where `mask` is true, allocated from `pool`.
arrow::Result<std::shared_ptr<arrow::RecordBatch>> filter_batch(const arrow::RecordBatch& batch,
                                                                const arrow::Array& mask,
                                                                arrow::MemoryPool* pool) {
  Column values;
  Column selection;
  Column out;
  ARROW_RETURN_NOT_OK(arrow::ExportRecordBatch(batch, &values.array, &values.schema));
  ARROW_RETURN_NOT_OK(arrow::ExportArray(mask, &selection.array, &selection.schema));
  const tamis_options options = {sizeof options, TAMIS_FILTER_HAND_OVER, make_allocator(pool), {}};
  tamis_error error;
  ARROW_RETURN_NOT_OK(
      convert_status(tamis_arrow_filter(values, selection, &options, out, &error), error));
  return arrow::ImportRecordBatch(&out.array, batch.schema());
}

class FilterNode : public acero::MapNode {
 public:
  FilterNode(acero::ExecPlan* plan, acero::ExecNode* input, compute::Expression condition)
      : MapNode(plan, {input}, input->output_schema()), condition_(std::move(condition)) {}

  const char* kind_name() const override { return "TamisFilterNode"; }

 protected:
  arrow::Result<compute::ExecBatch> ProcessBatch(compute::ExecBatch input) override {
    compute::ExecContext* context = plan()->query_context()->exec_context();
    arrow::MemoryPool* pool = context->memory_pool();
    ARROW_ASSIGN_OR_RAISE(const auto condition, SimplifyWithGuarantee(condition_, input.guarantee));
    ARROW_ASSIGN_OR_RAISE(const auto mask, ExecuteScalarExpression(condition, input, context));
    if (mask.is_scalar()) {
      const auto& selects_all = mask.scalar_as<arrow::BooleanScalar>();
      return selects_all.is_valid && selects_all.value ? input : input.Slice(0, 0);
    }
    ARROW_ASSIGN_OR_RAISE(const auto batch, input.ToRecordBatch(output_schema(), pool));
    ARROW_ASSIGN_OR_RAISE(const auto filtered, filter_batch(*batch, *mask.make_array(), pool));
    return compute::ExecBatch(*filtered);
  }

 private:
  compute::Expression condition_;
};

arrow::Result<acero::ExecNode*> make_filter_node(acero::ExecPlan* plan,
                                                 const std::vector<acero::ExecNode*>& inputs,
                                                 const acero::ExecNodeOptions& options) {
  const auto* filter = dynamic_cast<const acero::FilterNodeOptions*>(&options);
  if (inputs.size() != 1 || filter == nullptr) {
    return arrow::Status::Invalid(kFilterNode, " requires FilterNodeOptions and 1 input, got ",
                                  inputs.size(), filter == nullptr ? " and other options" : "");
  }
  ARROW_ASSIGN_OR_RAISE(compute::Expression condition,
                        filter->filter_expression.Bind(*inputs[0]->output_schema(),
                                                       plan->query_context()->exec_context()));
  if (condition.type()->id() != arrow::Type::BOOL) {
    return arrow::Status::TypeError("filter_expression ", condition.ToString(),
                                    " must be boolean, got ", *condition.type());
  }
  return plan->EmplaceNode<FilterNode>(plan, inputs[0], std::move(condition));
}

}  // namespace

arrow::Status register_filter_node() {
  return acero::default_exec_factory_registry()->AddFactory(kFilterNode, make_filter_node);
}

}  // namespace tamis_acero
