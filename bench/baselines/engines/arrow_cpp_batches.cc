// Arrow C++ on record batches. `first` is a struct of the columns, and `second` the mask.

#include <arrow/array/array_base.h>
#include <arrow/c/bridge.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/initialize.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>
#include <arrow/util/logging.h>

#include "bench/harness/inputs.h"

namespace bench {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

struct MaskedBatch {
  arrow::Datum batch;
  arrow::Datum mask;
};

std::vector<MaskedBatch> import_batches(Workload& workload) {
  ARROW_CHECK_OK(arrow::compute::Initialize());
  std::vector<MaskedBatch> inputs;
  for (const Batch& batch : workload.batches) {
    const tamis_column columns = workload.export_column(batch.first);
    const tamis_column mask = workload.export_column(batch.second);
    inputs.push_back({arrow::ImportRecordBatch(columns.array, columns.schema).ValueOrDie(),
                      arrow::ImportArray(mask.array, mask.schema).ValueOrDie()});
  }
  return inputs;
}

BatchPtr filter_batch(const MaskedBatch& in) {
  return arrow::compute::Filter(in.batch, in.mask).ValueOrDie().record_batch();
}

ArrowColumn export_batch(const BatchPtr& batch) {
  return ArrowColumn([&](tamis_column out) {
    ARROW_CHECK_OK(arrow::ExportRecordBatch(*batch, out.array, out.schema));
  });
}

Runner prepare_filter(Workload& workload) {
  return make_runner(workload, import_batches(workload), [](const MaskedBatch& in) {
    return [batch = filter_batch(in)] { return export_batch(batch); };
  });
}

// It has no coalescer, so its users concatenate slices of filtered batches.
Runner prepare_coalesce(Workload& workload) {
  return [&workload, inputs = import_batches(workload)](Mode mode) {
    uint64_t digest = 0;
    arrow::RecordBatchVector parts;
    int64_t free_count = kBatchRows;
    const auto complete_batch = [&] {
      const BatchPtr batch = arrow::ConcatenateRecordBatches(parts).ValueOrDie();
      if (mode == Mode::kCheck)
        digest = combine_digests(digest, workload.compute_digest(export_batch(batch)));
      parts.clear();
      free_count = kBatchRows;
    };
    for (const MaskedBatch& in : inputs) {
      BatchPtr rest = filter_batch(in);
      while (rest->num_rows() >= free_count) {
        parts.push_back(rest->Slice(0, free_count));
        rest = rest->Slice(free_count);
        complete_batch();
      }
      free_count -= rest->num_rows();
      if (rest->num_rows() != 0) parts.push_back(rest);
    }
    if (!parts.empty()) complete_batch();
    return digest;
  };
}

const Registration kRegistration([](Registry& registry) {
  registry.add_baseline("filter struct", "Arrow C++", prepare_filter);
  registry.add_baseline("coalesce struct", "Arrow C++", prepare_coalesce);
});

}  // namespace
}  // namespace bench
