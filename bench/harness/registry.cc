#include "bench/harness/registry.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace bench {
namespace {

constinit std::vector<void (*)(Registry&)> registrations[2];

}  // namespace

CheckedWorkload::CheckedWorkload(const Case& benchmark_case, uint64_t seed, int thread_index)
    : Workload((seed ^ std::hash<std::string>{}(benchmark_case.name)) + thread_index) {
  benchmark_case.generate(*this);
}

Runner CheckedWorkload::prepare_runner(const Implementation& implementation,
                                       const std::string& name) {
  Runner runner = implementation.prepare(*this);
  if (!runner) return runner;
  poison_outputs();
  const uint64_t digest = runner(Mode::kCheck);
  if (implementation.role == Role::kBound) return runner;
  if (!expected_digest_) {
    expected_digest_ = digest;
    expected_name_ = name;
  }
  if (digest != expected_digest_)
    throw std::runtime_error("results differ: " + expected_name_ + " and " + name);
  return runner;
}

void Registry::add_benchmark(Benchmark benchmark) { benchmarks.push_back(std::move(benchmark)); }

void Registry::add_candidate(const char* operation, const char* interface, Prepare prepare) {
  add_baseline(operation, interface, std::move(prepare), Role::kCandidate);
}

void Registry::add_baseline(const char* operation, const char* name, Prepare prepare, Role role) {
  implementations.push_back({role, operation, name, std::move(prepare)});
}

void Registry::add_breadth(const char* operation, const char* variant_table, double bytes_per_row,
                           const std::function<void(Workload&, uint64_t, uint64_t)>& generate) {
  std::vector<Case> cases;
  for (const auto& [name, row_count] : {std::pair{"64 rows", 64},
                                        {"8K rows", 8192},
                                        {"1M rows", 1 << 20},
                                        {"10M rows", 10 << 20}}) {
    // Enough batches that the branch predictor cannot learn them.
    const uint64_t batch_count = std::clamp<uint64_t>((1 << 17) / row_count, 1, 256);
    cases.push_back(
        {name, [=](Workload& workload) { generate(workload, row_count, batch_count); }});
  }
  // The target has no limit. It selects a baseline that has the name of the operation, if any.
  add_benchmark({kBreadth,
                 operation,
                 operation,
                 variant_table,
                 kPerCall,
                 cases,
                 {{{operation}}},
                 {kC, kSpans, kArrow, kRust, kRustArrow},
                 bytes_per_row});
}

Registration::Registration(void (*add)(Registry&), Order order) noexcept {
  registrations[order].push_back(add);
}

void fill_registry(Registry& registry) {
  for (const auto& functions : registrations) {
    for (const auto add : functions) add(registry);
  }
}

std::string get_environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) throw std::runtime_error(std::string(name) + " is not set");
  return value;
}

std::string install_dependency(const std::string& name) {
  static std::map<std::string, std::string> directories;  // Empty after a failure.
  const auto [entry, is_new] = directories.try_emplace(name);
  if (is_new) {
    const std::string command = "\"$BUILD_WORKSPACE_DIRECTORY/tools/setup/install\" " + name;
    // NOLINTNEXTLINE(bugprone-command-processor): `name` is a literal of this program.
    if (FILE* pipe = popen(command.c_str(), "r")) {
      char line[4096] = "";
      const bool has_line = std::fscanf(pipe, "%4095[^\n]", line) == 1;
      if (pclose(pipe) == 0 && has_line) entry->second = line;
    }
  }
  if (entry->second.empty()) throw std::runtime_error("tools/setup/install " + name + " failed");
  return entry->second;
}

}  // namespace bench
