#include "parallel/task_runner.h"

#include <gtest/gtest.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <latch>
#include <thread>
#include <vector>

#include "parallel/allocator.h"
#include "tests/parallel/expect_error.h"

namespace tamis::parallel_test {
namespace {

using parallel::Error;
using parallel::TaskRunner;

constexpr uint64_t kManyRows = uint64_t{1} << 40;

// Deadlocks unless all threads run at once.
void run_simultaneous_tasks(uint32_t thread_count) {
  std::latch all_started(thread_count);
  TaskRunner({thread_count, {}}, kManyRows).run_tasks(thread_count, [&](uint64_t, uint32_t) {
    all_started.arrive_and_wait();
  });
}

TEST(TaskRunner, RunsEachTaskOnceAndInOrderOnEachWorker) {
  for (const uint32_t thread_count : {1U, 2U, 7U}) {
    TaskRunner runner({thread_count, {}}, kManyRows);
    for (uint64_t task_count = 0; task_count < 100; ++task_count) {
      std::vector<std::vector<uint64_t>> worker_tasks(thread_count);
      runner.run_tasks(task_count, [&](uint64_t index, uint32_t worker) {
        worker_tasks.at(worker).push_back(index);
      });
      std::vector<int> call_counts(task_count);
      for (const std::vector<uint64_t>& tasks : worker_tasks) {
        EXPECT_TRUE(std::ranges::is_sorted(tasks));
        for (const uint64_t index : tasks) ++call_counts.at(index);
      }
      EXPECT_EQ(call_counts, std::vector<int>(task_count, 1));
    }
  }
}

TEST(TaskRunner, RunsDeferredTasksBesideThoseOfTheNextRun) {
  TaskRunner runner({2, {}}, kManyRows);
  std::latch both_started(2);
  std::atomic<int> call_count = 0;
  const auto task = [&](uint64_t index, uint32_t) {
    EXPECT_EQ(index, 0);
    both_started.arrive_and_wait();
    ++call_count;
  };
  runner.defer_tasks(1, task);
  runner.run_tasks(1, [&](uint64_t index, uint32_t worker) {
    EXPECT_EQ(worker, 0);
    task(index, worker);
  });
  runner.run_deferred_tasks();
  EXPECT_EQ(call_count, 2);
}

TEST(TaskRunner, LimitsThreadsByRowsAndAffinity) {
  EXPECT_EQ(TaskRunner({8, {}}, 131071).get_thread_count(), 1);
  EXPECT_EQ(TaskRunner({8, {}}, 131072).get_thread_count(), 2);
  EXPECT_EQ(TaskRunner({UINT32_MAX, {}}, kManyRows).get_thread_count(), parallel::kMaxThreadCount);
  std::thread([] {
    cpu_set_t one_cpu{};
    CPU_SET(sched_getcpu(), &one_cpu);
    ASSERT_EQ(sched_setaffinity(0, sizeof one_cpu, &one_cpu), 0);
    EXPECT_EQ(TaskRunner({}, kManyRows).get_thread_count(), 1);
  }).join();
}

TEST(TaskRunner, ReportsTheLowestFailureEvenIfItIsTheLast) {
  TaskRunner runner({2, {}}, kManyRows);
  std::latch second_failed(1);
  std::atomic<uint64_t> started_count = 0;
  const uint64_t index = expect_error(TAMIS_INVALID, "task", [&] {
    runner.run_tasks(100, [&](uint64_t task, uint32_t) {
      ++started_count;
      if (task == 0) second_failed.wait();
      if (task == 1) second_failed.count_down();
      throw Error(TAMIS_INVALID, "task", task);
    });
  });
  EXPECT_EQ(index, 0);
  EXPECT_EQ(started_count, 2);
  runner.run_tasks(3, [&](uint64_t, uint32_t) { ++started_count; });
  EXPECT_EQ(started_count, 5);
}

TEST(TaskRunner, ReportsTheFailureOfADeferredTaskFirst) {
  TaskRunner runner({2, {}}, kManyRows);
  std::latch later_failed(1);
  runner.defer_tasks(3, [&](uint64_t task, uint32_t) {
    later_failed.wait();
    if (task == 2) throw Error(TAMIS_INVALID, "deferred", task);
  });
  const uint64_t index = expect_error(TAMIS_INVALID, "deferred", [&] {
    runner.run_tasks(1, [&](uint64_t task, uint32_t) {
      later_failed.count_down();
      throw Error(TAMIS_OVERFLOW, "later", task);
    });
  });
  EXPECT_EQ(index, 2);
}

TEST(TaskRunner, PollsOnTheCallingThreadAndCancels) {
  const std::thread::id caller = std::this_thread::get_id();
  const auto poll = [&] {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    throw Error(TAMIS_INVALID, "cancelled");
  };
  for (const uint32_t thread_count : {1U, 3U}) {
    expect_error(TAMIS_INVALID, "cancelled", [&] {
      TaskRunner({thread_count, poll}, kManyRows).run_tasks(kManyRows, [](uint64_t, uint32_t) {});
    });
  }
}

TEST(TaskRunner, PollsWhileItWaitsForAnotherThread) {
  std::latch both_started(2);
  std::atomic_flag has_polled;
  const auto poll = [&] {
    has_polled.test_and_set();
    has_polled.notify_all();
  };
  TaskRunner({2, poll}, kManyRows).run_tasks(2, [&](uint64_t, uint32_t worker) {
    both_started.arrive_and_wait();
    if (worker != 0) has_polled.wait(false);
  });
  EXPECT_TRUE(has_polled.test());
}

TEST(TaskRunner, StartsThreadsInAForkedChild) {
  run_simultaneous_tasks(4);
  const pid_t child = fork();
  if (child == 0) {
    run_simultaneous_tasks(4);
    _exit(42);
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(WEXITSTATUS(status), 42);
}

TEST(Allocator, GivesWholeBlocksOfEverySize) {
  for (size_t size = 1; size < 20'000'000; size = 3 * size / 2 + 1) {
    parallel::Buffer<uint8_t> first(size);
    parallel::Buffer<uint8_t> second(size);
    std::memset(first.data(), 1, size);
    std::memset(second.data(), 2, size);
    EXPECT_EQ(first.front() + first.back(), 2) << size;
  }
  EXPECT_EQ(parallel::allocate_block(SIZE_MAX), nullptr);
  EXPECT_EQ(parallel::allocate_block(PTRDIFF_MAX), nullptr);
}

}  // namespace
}  // namespace tamis::parallel_test
