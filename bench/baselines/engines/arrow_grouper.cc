// The Grouper behind Acero's group-by.

#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/compute/exec.h>
#include <arrow/compute/row/grouper.h>
#include <arrow/record_batch.h>
#include <arrow/util/logging.h>

#include "bench/harness/keys.h"

namespace bench {
namespace {

Runner prepare_grouper(Workload& workload) {
  std::vector<arrow::compute::ExecBatch> batches;
  for (const Batch& batch : workload.batches) {
    const tamis_column column = workload.export_column(batch.first);
    batches.emplace_back(*arrow::ImportRecordBatch(column.array, column.schema).ValueOrDie());
  }
  const std::vector<arrow::TypeHolder> types = batches[0].GetTypes();
  if (!arrow::compute::Grouper::Make(types).ok()) return nullptr;
  return make_grouping_runner([batches, types](std::vector<uint32_t>* all_ids) {
    const auto grouper = arrow::compute::Grouper::Make(types).ValueOrDie();
    for (const arrow::compute::ExecBatch& batch : batches) {
      const arrow::Datum result = grouper->Consume(arrow::compute::ExecSpan(batch)).ValueOrDie();
      const auto* ids = result.array()->GetValues<uint32_t>(1);
      if (all_ids != nullptr) all_ids->insert(all_ids->end(), ids, ids + batch.length);
    }
    ARROW_CHECK_OK(grouper->GetUniques().status());
  });
}

const Registration kRegistration([](Registry& registry) {
  registry.add_baseline("keys to ids", "Arrow C++", prepare_grouper);
});

}  // namespace
}  // namespace bench
