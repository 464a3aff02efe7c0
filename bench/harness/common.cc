// The cases of //bench:breadth that belong to no kernel: memory bandwidth, and dispatch.

#include <cstring>

#include "bench/harness/inputs.h"

namespace bench {
namespace {

// `first` is 8 bytes per row, none of which is 0.
void generate_memory(Workload& workload, uint64_t batch_rows, uint64_t batch_count) {
  auto* bytes =
      static_cast<uint8_t*>(std::memset(workload.allocate(8 * batch_rows), 1, 8 * batch_rows));
  const Column bitmap{"b", 64 * batch_rows, bytes};
  workload.batches.assign(batch_count, {bitmap, bitmap});
  workload.row_count = batch_rows * batch_count;
}

// Searches for a byte that is absent, which the C library does as fast as memory delivers.
Runner prepare_read(Workload& workload) {
  return make_runner(workload, get_bitmaps, [](const BitmapPair& in) {
    return std::memchr(in.first.data + in.first.offset / 8, 0, in.length / 8) != nullptr;
  });
}

Runner prepare_copy(Workload& workload) {
  uint8_t* out = workload.get_output(Workload::kValues, workload.batches[0].first.length / 8);
  return make_runner(workload, get_bitmaps, [=](const BitmapPair& in) {
    return std::memcpy(out, in.first.data, in.length / 8) != nullptr;
  });
}

const Registration kRegistration([](Registry& registry) {
  registry.add_baseline("count", "bare read", prepare_read, Role::kBound);
  registry.add_baseline("bare read", "bare read", prepare_read, Role::kBound);
  registry.add_baseline("bare copy", "bare copy", prepare_copy, Role::kBound);
  registry.add_breadth("bare read", "count", 8, generate_memory);
  registry.add_breadth("bare copy", "count", 16, generate_memory);

  registry.add_candidate("describe", kC, [](Workload& workload) {
    char* line = workload.get_output<char>(Workload::kValues, 512);
    return make_runner(workload, [=](const Batch&) { return tamis_describe(line, 512) != 0; });
  });
  registry.add_candidate("disable", kC, [](Workload& workload) {
    return make_runner(workload, [](const Batch&) { return tamis_disable("", nullptr); });
  });
  registry.add_breadth("describe", "count", 0, generate_memory);
  registry.add_breadth("disable", "count", 0, generate_memory);
});

}  // namespace
}  // namespace bench
