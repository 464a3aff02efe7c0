// The one timing method: interleaved rounds on shared inputs, after checking the results.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bench/harness/registry.h"

namespace bench {

inline constexpr const char* kIsaLevelNames[] = {
    "best", "avx512", "avx2", "avx2_at_best", "avx2_no_pext", "128_bit", "portable"};

// Restricts dispatch to `level`. Returns the variant that `variant_table` then selects, or nothing
// if this CPU lacks the level.
std::optional<std::string> select_isa_level(const Registry& registry, IsaLevel level,
                                            const std::string& variant_table);

class CaseRunner {
 public:
  // Generates a workload for each thread, prepares the baselines and ISA levels that the targets of
  // `benchmark` name, and throws unless all results are equal.
  CaseRunner(const Registry& registry, const Benchmark& benchmark, const Case& benchmark_case,
             uint64_t seed, std::vector<int> thread_counts);

  // Sets how many times each sample runs its implementation, so that a round lasts `seconds`.
  void calibrate(double seconds);

  // Takes one sample of each implementation at each thread count.
  void run_round();

  // Returns the nanoseconds per unit of each best sample, by "IMPLEMENTATION/VARIANT/THREADS".
  std::map<std::string, double> get_times() const;

  double get_rows_per_unit() const;

 private:
  struct Entry {
    std::string name;
    const Build* build;
    IsaLevel level;
    std::vector<Runner> runners;  // One for each workload.
  };

  void add_entry(const Implementation& implementation, const Build& build, IsaLevel level);
  double take_sample(Entry& entry, int thread_count) const;
  double take_steady_sample(Entry& entry, int thread_count) const;

  const Registry& registry_;
  const Benchmark& benchmark_;
  std::vector<int> thread_counts_;
  std::deque<CheckedWorkload> workloads_;
  std::vector<Entry> entries_;
  uint64_t repeat_count_ = 1;
  uint64_t round_index_ = 0;
  std::map<std::string, double> best_ns_;
};

}  // namespace bench
