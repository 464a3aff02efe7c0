#include "bench/harness/case_runner.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <ctime>
#include <thread>

#include "tests/harness/variants.h"

namespace bench {
namespace {

struct IsaRequirement {
  const char* disabled_features;
  const char* count_variants[2];  // On a CPU with the level, count's variant starts with either.
};

// Indexed by IsaLevel.
constexpr IsaRequirement kIsaRequirements[] = {
    {"", {"", ""}},         {"", {"avx512", "avx512"}},        {"avx512", {"avx2", "avx2"}},
    {"", {"avx2", "avx2"}}, {"avx512,pext", {"avx2", "avx2"}}, {"avx2,sve", {"sse4", "neon"}},
    {"all", {"", ""}}};

int64_t read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

}  // namespace

std::optional<std::string> select_isa_level(const Registry& registry, IsaLevel level,
                                            const std::string& variant_table) {
  const IsaRequirement& requirement = kIsaRequirements[level];
  for (const auto& disable : registry.disable_functions) disable(requirement.disabled_features);
  using tamis::harness::parse_variant;
  const std::string description = tamis::harness::get_description();
  for (const char* prefix : requirement.count_variants) {
    if (parse_variant(description, "count").starts_with(prefix))
      return parse_variant(description, variant_table);
  }
  return std::nullopt;
}

CaseRunner::CaseRunner(const Registry& registry, const Benchmark& benchmark,
                       const Case& benchmark_case, uint64_t seed, std::vector<int> thread_counts)
    : registry_(registry), benchmark_(benchmark), thread_counts_(std::move(thread_counts)) {
  for (int thread = 0; thread < std::ranges::max(thread_counts_); ++thread)
    workloads_.emplace_back(benchmark_case, seed, thread);

  for (const Implementation& implementation : registry.implementations) {
    if (implementation.operation != benchmark.operation) continue;
    for (const Target& target : benchmark.targets) {
      if (implementation.role != Role::kCandidate) {
        if (std::ranges::contains(target.baselines, implementation.name))
          add_entry(implementation, registry.builds.front(), target.level);
      } else if (std::ranges::contains(benchmark.interfaces, implementation.name)) {
        for (const Build& build : registry.builds) add_entry(implementation, build, target.level);
      }
    }
  }
}

void CaseRunner::add_entry(const Implementation& implementation, const Build& build,
                           IsaLevel level) {
  // The first build names the variant, so that all builds have the same entries.
  registry_.builds.front().activate();
  const auto variant = select_isa_level(registry_, level, benchmark_.variant_table);
  Entry entry{implementation.name + "/", &build, level, {}};
  if (implementation.role == Role::kCandidate) {
    if (!variant) return;
    entry.name = build.name + " " + entry.name + *variant;
  }
  if (std::ranges::contains(entries_, entry.name, &Entry::name)) return;

  build.activate();
  for (CheckedWorkload& workload : workloads_) {
    select_isa_level(registry_, level, benchmark_.variant_table);
    if (!entry.runners.emplace_back(workload.prepare_runner(implementation, entry.name))) return;
  }
  entries_.push_back(std::move(entry));
}

// Returns the nanoseconds from when all threads are ready until the last one finishes.
double CaseRunner::take_sample(Entry& entry, int thread_count) const {
  entry.build->activate();
  select_isa_level(registry_, entry.level, benchmark_.variant_table);
  // A thread's own clock stops while it is preempted, but it does not include other threads' work.
  const bool is_single_thread = thread_count == 1 && workloads_.front().query_thread_count == 0;
  const clockid_t clock = is_single_thread ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
  std::atomic<int> ready_count = 0;
  std::vector<int64_t> times(2 * thread_count);
  const auto run = [&](int thread) {
    ++ready_count;
    while (ready_count < thread_count) std::this_thread::yield();
    times[2 * thread] = read_clock(clock);
    for (uint64_t i = 0; i < repeat_count_; ++i) entry.runners[thread](Mode::kTime);
    times[2 * thread + 1] = read_clock(clock);
  };
  {
    std::vector<std::jthread> threads;
    for (int thread = 1; thread < thread_count; ++thread) threads.emplace_back(run, thread);
    run(0);
  }
  return std::ranges::max(times) - std::ranges::min(times);
}

// The heap retains its pages, but grows while small blocks still split the large free ones. The
// implementation that is running then takes the page faults, so its sample is repeated.
double CaseRunner::take_steady_sample(Entry& entry, int thread_count) const {
  constexpr int kMaxAttemptCount = 8;
  for (int attempt = 1;; ++attempt) {
    const void* heap_end = sbrk(0);
    const double ns = take_sample(entry, thread_count);
    if (sbrk(0) <= heap_end || attempt == kMaxAttemptCount) return ns;
  }
}

void CaseRunner::calibrate(double seconds) {
  if (seconds == 0) return;
  double round_ns = 1;
  for (Entry& entry : entries_) round_ns += take_steady_sample(entry, 1);
  repeat_count_ = static_cast<uint64_t>(std::ceil(seconds * 1e9 / round_ns));
}

void CaseRunner::run_round() {
  // Moves the outputs that implementations allocate: their offset in a page affects the time.
  const std::vector<uint8_t> spacer(4096 + 64 * (round_index_++ * 29 % 64));
  asm volatile("" : : "r"(spacer.data()) : "memory");
  for (const int thread_count : thread_counts_) {
    for (Entry& entry : entries_) {
      const double ns =
          take_steady_sample(entry, thread_count) / static_cast<double>(repeat_count_);
      const std::string key = entry.name + "/" + std::to_string(thread_count);
      double& best = best_ns_.try_emplace(key, ns).first->second;
      best = std::min(best, ns);
    }
  }
}

double CaseRunner::get_rows_per_unit() const {
  const Workload& workload = workloads_.front();
  if (benchmark_.unit.row_count != 0) return benchmark_.unit.row_count;
  return static_cast<double>(workload.row_count) / std::max<uint64_t>(workload.batches.size(), 1);
}

std::map<std::string, double> CaseRunner::get_times() const {
  std::map<std::string, double> times = best_ns_;
  for (auto& [key, ns] : times) ns *= get_rows_per_unit() / workloads_.front().row_count;
  return times;
}

}  // namespace bench
