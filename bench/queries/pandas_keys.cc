// pandas.factorize, in a child process that runs pandas_keys.py.

#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/logging.h>
#include <sys/mman.h>

#include "bench/queries/child_process.h"

namespace bench {
namespace {

// The batches are slices of one array for each column, which is written once.
std::shared_ptr<arrow::RecordBatch> import_all_rows(Workload& workload) {
  Column keys = workload.batches[0].first;
  auto* columns = workload.store(std::vector(keys.child, keys.child + keys.field_count));
  for (Column& column : *columns) column.length = workload.row_count;
  keys.length = workload.row_count;
  keys.child = columns->data();
  const tamis_column column = workload.export_column(keys);
  return arrow::ImportRecordBatch(column.array, column.schema).ValueOrDie();
}

Runner start_pandas(Registry& registry, Workload& workload) {
  // With 10M keys it takes over twice as long as DataFusion, and would double the scoreboard's
  // time.
  if (workload.row_count > 5'000'000) return nullptr;
  const int descriptor = memfd_create("keys", 0);  // The child inherits it.
  const auto file = arrow::io::FileOutputStream::Open(descriptor).ValueOrDie();
  ARROW_CHECK_OK(arrow::ipc::WriteRecordBatchStream(
      {import_all_rows(workload)}, arrow::ipc::IpcWriteOptions::Defaults(), file.get()));
  const auto process = std::make_shared<ChildProcess>(
      Names{install_dependency("python") + "/bin/python3", "-I", "bench/queries/pandas_keys.py",
            install_dependency("pandas"), "/dev/fd/" + std::to_string(descriptor)});
  registry.versions["pandas"] = process->receive_message();
  workload.query_thread_count = 1;  // Selects the wall clock, for every implementation.
  return [process](Mode mode) -> uint64_t {
    return std::stoull(process->request_message(mode == Mode::kCheck ? "check" : "time"));
  };
}

const Registration kRegistration([](Registry& registry) {
  registry.add_baseline("keys to ids", "pandas", [&registry](Workload& workload) {
    return start_pandas(registry, workload);
  });
});

}  // namespace
}  // namespace bench
