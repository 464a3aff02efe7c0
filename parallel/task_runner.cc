#include "parallel/task_runner.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#ifdef __linux__
#include <sched.h>
#endif

namespace tamis::parallel {
namespace {

using Clock = std::chrono::steady_clock;

// Starting and joining a thread takes about as long as the cheapest operation on this many rows.
constexpr uint64_t kMinRowsPerThread = 65536;
constexpr std::chrono::milliseconds kPollInterval{50};
// About the time of a pipeline's window, so that the thread with the shorter stage does not block.
constexpr std::chrono::milliseconds kSpinTimeout{2};

void spin_until(const auto& predicate) {
  if (predicate()) return;
  const Clock::time_point deadline = Clock::now() + kSpinTimeout;
  while (!predicate() && Clock::now() < deadline) std::this_thread::yield();
}

uint32_t choose_thread_count(uint32_t requested_count, uint64_t row_count) {
  const uint64_t limit = std::min<uint64_t>(row_count / kMinRowsPerThread, kMaxThreadCount);
  if (limit <= 1) return 1;
  return std::min(static_cast<uint32_t>(limit),
                  requested_count == 0 ? get_default_thread_count() : requested_count);
}

}  // namespace

uint32_t get_default_thread_count() {
  uint32_t count = 0;
#ifdef __linux__
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0)
    count = static_cast<uint32_t>(CPU_COUNT(&cpus));
#endif
  if (count == 0) count = std::thread::hardware_concurrency();
  return std::clamp<uint32_t>(count, 1, kMaxThreadCount);
}

class TaskRunner::State {
 public:
  State(uint32_t thread_count, std::function<void()> poll)
      : thread_count(thread_count), poll_(std::move(poll)) {}

  ~State() {
    {
      const std::scoped_lock lock(mutex_);
      is_stopping_ = true;
      ++run_number_;
    }
    run_started_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  // The calling thread starts with the task `caller_index`.
  void run_in_parallel(uint64_t task_count, uint64_t caller_index, const Task& task) {
    start_threads(std::min<uint64_t>(task_count, thread_count) - 1);
    {
      const std::scoped_lock lock(mutex_);
      task_ = &task;
      caller_index_ = caller_index;
      claimed_count_ = 0;
      end_index_ = task_count;
      ++run_number_;
    }
    run_started_.notify_all();
    run_task(caller_index, 0);
    do {
      poll_or_cancel();
    } while (try_run_task(0));

    // A thread that wakes after this finds no task, so the run does not wait for it.
    const auto is_idle = [&] { return active_count_ == 0; };
    spin_until(is_idle);
    std::unique_lock lock(mutex_);
    while (!worker_finished_.wait_for(lock, kPollInterval, is_idle)) {
      lock.unlock();
      poll_or_cancel();
      lock.lock();
    }
    task_ = nullptr;
    const std::exception_ptr task_error = std::exchange(task_error_, nullptr);
    if (poll_error_) std::rethrow_exception(std::exchange(poll_error_, nullptr));
    if (task_error) std::rethrow_exception(task_error);
  }

  void poll_if_due() {
    if (!poll_ || Clock::now() < last_poll_time_ + kPollInterval) return;
    poll_();
    last_poll_time_ = Clock::now();
  }

  const uint32_t thread_count;
  uint64_t deferred_count = 0;
  Task deferred_task;

 private:
  void start_threads(uint64_t count) {
    try {
      while (can_start_threads_ && threads_.size() < count)
        threads_.emplace_back(&State::run_worker, this, static_cast<uint32_t>(threads_.size() + 1));
    } catch (const std::system_error&) {
      can_start_threads_ = false;
    }
  }

  void run_worker(uint32_t worker) {
    for (uint64_t last_run_number = 0;;) {
      const auto has_new_run = [&] { return run_number_ != last_run_number; };
      spin_until(has_new_run);
      std::unique_lock lock(mutex_);
      run_started_.wait(lock, has_new_run);
      if (is_stopping_) return;
      last_run_number = run_number_;
      if (task_ == nullptr) continue;
      ++active_count_;
      lock.unlock();
      while (try_run_task(worker)) {
      }
      lock.lock();
      if (--active_count_ == 0) worker_finished_.notify_one();
    }
  }

  // Returns false if no task remains. All tasks below a failing one still run.
  bool try_run_task(uint32_t worker) {
    const uint64_t rank = claimed_count_++;
    const uint64_t index = rank < caller_index_ ? rank : rank + 1;
    if (index >= end_index_) return false;
    run_task(index, worker);
    return true;
  }

  void run_task(uint64_t index, uint32_t worker) {
    try {
      (*task_)(index, worker);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (index >= end_index_) return;
      task_error_ = std::current_exception();
      end_index_ = index;
    }
  }

  void poll_or_cancel() {
    try {
      if (!poll_error_) poll_if_due();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      end_index_ = 0;
      poll_error_ = std::current_exception();
    }
  }

  // Only the calling thread uses these.
  std::function<void()> poll_;
  Clock::time_point last_poll_time_ = Clock::now();
  std::exception_ptr poll_error_;
  std::vector<std::thread> threads_;
  bool can_start_threads_ = true;

  std::atomic<uint64_t> claimed_count_ = 0;

  // These change only under the mutex. The atomic ones are also read without it.
  std::mutex mutex_;
  std::condition_variable run_started_;
  std::condition_variable worker_finished_;
  std::atomic<uint64_t> run_number_ = 0;
  std::atomic<uint32_t> active_count_ = 0;
  std::atomic<uint64_t> end_index_ = 0;  // The task count, or the lowest index that has failed.
  const Task* task_ = nullptr;
  uint64_t caller_index_ = 0;
  std::exception_ptr task_error_;
  bool is_stopping_ = false;
};

TaskRunner::TaskRunner(Execution execution, uint64_t row_count)
    : state_(std::make_unique<State>(choose_thread_count(execution.thread_count, row_count),
                                     std::move(execution.poll))) {}

TaskRunner::~TaskRunner() = default;

uint32_t TaskRunner::get_thread_count() const { return state_->thread_count; }

void TaskRunner::run_tasks(uint64_t task_count, const Task& task) {
  // The deferred tasks have the lowest indices, since they are earlier on one thread.
  const uint64_t deferred_count = std::exchange(state_->deferred_count, 0);
  const Task deferred_task = std::move(state_->deferred_task);
  const auto run_task = [&](uint64_t index, uint32_t worker) {
    index < deferred_count ? deferred_task(index, worker) : task(index - deferred_count, worker);
  };
  const uint64_t total_count = deferred_count + task_count;
  if (total_count > 1 && state_->thread_count > 1)
    return state_->run_in_parallel(total_count, task_count == 0 ? 0 : deferred_count, run_task);
  for (uint64_t index = 0; index < total_count; ++index) {
    run_task(index, 0);
    state_->poll_if_due();
  }
}

void TaskRunner::defer_tasks(uint64_t task_count, Task task) {
  if (state_->thread_count == 1) return run_tasks(task_count, task);
  run_deferred_tasks();
  state_->deferred_task = std::move(task);
  state_->deferred_count = task_count;
}

void TaskRunner::poll_if_due() { state_->poll_if_due(); }

}  // namespace tamis::parallel
