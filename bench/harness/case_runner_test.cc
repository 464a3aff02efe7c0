#include "bench/harness/case_runner.h"

#include <gtest/gtest.h>
#include <unistd.h>

namespace bench {
namespace {

class CaseRunnerTest : public testing::Test {
 protected:
  // Each run writes `value` to the shared output, unless it is 0, and logs the initial of `name`.
  void add_implementation(Role role, const char* name, uint8_t value) {
    registry.add_baseline(
        "operation", name,
        [=, this](Workload& workload) {
          uint8_t* out = workload.get_output(Workload::kValues, 1);
          return make_single_runner(workload, [=, this] {
            calls += name[0];
            if (value != 0) *out = value;
            return Column{"C", 1, out};
          });
        },
        role);
  }

  CaseRunner make_case_runner() {
    return {
        registry, benchmark, {"case", [](Workload& workload) { workload.row_count = 1; }}, 1, {1}};
  }

  Registry registry;
  Benchmark benchmark{
      kLoops, "benchmark", "operation", "count", kPerRow, {}, {{{"loop"}, kPortable}}};
  std::string calls;
};

TEST_F(CaseRunnerTest, ChecksAndThenInterleavesTheImplementationsThatTargetsName) {
  add_implementation(Role::kBaseline, "loop", 7);
  add_implementation(Role::kBaseline, "unused", 7);
  add_implementation(Role::kCandidate, kC, 7);
  CaseRunner runner = make_case_runner();
  EXPECT_EQ(calls, "lC");
  runner.run_round();
  runner.run_round();
  EXPECT_EQ(calls, "lClClC");
  EXPECT_EQ(runner.get_times().size(), 2);
  EXPECT_TRUE(runner.get_times().contains("tamis C/portable/1"));
}

TEST_F(CaseRunnerTest, RepeatsASampleDuringWhichTheHeapGrows) {
  registry.add_baseline("operation", "loop", [this](Workload& workload) {
    return make_single_runner(workload, [this] {
      calls += 'l';
      if (calls.size() == 2) sbrk(4096);
      return uint64_t{0};
    });
  });
  make_case_runner().run_round();
  EXPECT_EQ(calls, "lll");
}

TEST_F(CaseRunnerTest, RejectsADifferentResult) {
  add_implementation(Role::kBaseline, "loop", 7);
  add_implementation(Role::kCandidate, kC, 8);
  EXPECT_THROW(make_case_runner(), std::runtime_error);
}

TEST_F(CaseRunnerTest, RejectsTheOutputOfThePreviousImplementation) {
  add_implementation(Role::kBaseline, "loop", 7);
  add_implementation(Role::kCandidate, kC, 0);
  EXPECT_THROW(make_case_runner(), std::runtime_error);
}

TEST_F(CaseRunnerTest, RunsTheCandidateInEachBuild) {
  int build = 0;
  registry.builds = {{"tamis", [&] { build = 1; }}, {"old", [&] { build = 2; }}};
  registry.add_candidate("operation", kC, [&](Workload& workload) {
    return make_single_runner(workload, [&] { return (calls += std::to_string(build)).empty(); });
  });
  make_case_runner().run_round();
  EXPECT_EQ(calls, "1212");
}

}  // namespace
}  // namespace bench
