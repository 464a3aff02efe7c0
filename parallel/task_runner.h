// Runs numbered tasks on several threads.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace tamis::parallel {

inline constexpr uint32_t kMaxThreadCount = 1024;

// The number of CPUs in the calling thread's affinity mask, from 1 to kMaxThreadCount.
uint32_t get_default_thread_count();

struct Execution {
  // The maximum, which includes the calling thread. 0 means get_default_thread_count(), and a value
  // above kMaxThreadCount means that.
  uint32_t thread_count = 0;
  // May be empty. The calling thread calls it between tasks, about every 50 ms, so a short call
  // never does. It cancels the operation by throwing, and its exception reaches the caller.
  std::function<void()> poll;
};

// Create one for each operation. Threads start when a run first needs them and are joined by the
// destructor, so none exists between operations, and a forked child needs no handler. If the system
// refuses a thread, the others do its work.
class TaskRunner {
 public:
  // `worker` is less than get_thread_count(), and 0 for the calling thread.
  using Task = std::function<void(uint64_t index, uint32_t worker)>;

  // Uses at most one thread for every 65,536 of the operation's `row_count` rows.
  TaskRunner(Execution execution, uint64_t row_count);
  TaskRunner(const TaskRunner&) = delete;
  TaskRunner& operator=(const TaskRunner&) = delete;
  ~TaskRunner();

  uint32_t get_thread_count() const;

  // Calls `task` once for each index below `task_count`, starting them in increasing order, and
  // returns when none is running. After an exception no later task starts. It rethrows that of
  // Execution::poll, or else that of the lowest index, whatever the timing. It is not reentrant.
  // The calling thread runs task 0, so data that only those tasks use stays in its cache.
  void run_tasks(uint64_t task_count, const Task& task);

  // Runs earlier deferred tasks, and adds these to the next run, whose exceptions rank after
  // theirs. A runner with one thread runs them at once.
  void defer_tasks(uint64_t task_count, Task task);
  void run_deferred_tasks() { run_tasks(0, {}); }

  // Calls Execution::poll if it is due, for a calling thread that works between runs.
  void poll_if_due();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tamis::parallel
