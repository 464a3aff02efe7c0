// Loads the libraries of rust/, whose task/lib.rs declares the other side of this interface. Each
// is built and loaded when a case first needs it.

#include <dlfcn.h>

#include <fstream>
#include <set>
#include <stdexcept>

#include "bench/harness/registry.h"

namespace bench {
namespace {

struct Task;

struct Request {
  const char* operation;
  const tamis_column* columns;  // Two for each batch.
  size_t batch_count;
  size_t group_count;
};

struct Digest {
  void add(uint64_t next) { value = combine_digests(value, next); }

  const Workload& workload;
  uint64_t value = 0;
};

struct Sink {
  Digest* context;
  void (*add_number)(Digest*, uint64_t) = [](Digest* digest, uint64_t number) {
    digest->add(number);
  };
  void (*add_column)(Digest*, tamis_column) = [](Digest* digest, tamis_column column) {
    digest->add(digest->workload.compute_digest(*column.schema, *column.array));
  };
};

struct Library {
  Role role;
  const char* name;
  const char* dependency;  // For tools/setup/install.
  const char* file;
  const char* operation_prefix = "";
};

constexpr Library kLibraries[] = {
    {Role::kBaseline, "arrow-rs", "rust_baselines", "arrow_rs.so"},
    {Role::kBaseline, "arrow-rs native", "rust_baselines", "arrow_rs_native.so"},
    {Role::kBaseline, "Polars", "rust_baselines", "polars.so"},
    {Role::kBaseline, "DataFusion", "rust_baselines", "datafusion.so"},
    {Role::kCandidate, kRust, "rust_candidate", "libtamis_candidate.so"},
    {Role::kCandidate, kRustArrow, "rust_candidate", "libtamis_candidate.so", "arrow "}};

template <class Signature>
Signature* get_function(void* handle, const char* name) {
  return reinterpret_cast<Signature*>(dlsym(handle, name));
}

void* load_library(Registry& registry, const Library& library) {
  const std::string directory = install_dependency(library.dependency) + "/";
  // RTLD_LOCAL, because all of them export the same names.
  void* handle = dlopen((directory + library.file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  static std::set<void*> loaded_handles;
  if (!loaded_handles.insert(handle).second) return handle;
  std::ifstream versions(directory + "versions");
  for (std::string name; versions >> name;) versions >> registry.versions[name];
  if (auto* disable = get_function<void(const char*)>(handle, "disable_features"))
    registry.disable_functions.emplace_back(disable);
  return handle;
}

Runner prepare_task(Workload& workload, void* handle, const std::string& operation) {
  std::vector<tamis_column> columns;
  for (const Batch& batch : workload.batches)
    columns.insert(columns.end(),
                   {workload.export_column(batch.first), workload.export_column(batch.second)});
  const Request request{operation.c_str(), columns.data(), workload.batches.size(),
                        workload.group_count};
  std::unique_ptr<Task, void (*)(Task*)> task(
      get_function<Task*(const Request*)>(handle, "prepare_task")(&request),
      get_function<void(Task*)>(handle, "drop_task"));
  if (task == nullptr) return nullptr;
  return [&workload, task = std::move(task),
          run = get_function<void(Task*, Sink*)>(handle, "run_task")](Mode mode) {
    Digest digest{workload};
    Sink sink{&digest};
    run(task.get(), mode == Mode::kCheck ? &sink : nullptr);
    return digest.value;
  };
}

// Each library is asked for every operation, and declines those that it lacks.
void add_libraries(Registry& registry) {
  std::set<std::string> operations;
  for (const Benchmark& benchmark : registry.benchmarks) operations.insert(benchmark.operation);
  for (const std::string& operation : operations) {
    for (const Library& library : kLibraries) {
      registry.implementations.push_back({library.role, operation, library.name,
                                          [&registry, &library, operation](Workload& workload) {
                                            return prepare_task(
                                                workload, load_library(registry, library),
                                                library.operation_prefix + operation);
                                          }});
    }
  }
}

const Registration kRegistration(add_libraries, Registration::kLate);

}  // namespace
}  // namespace bench
