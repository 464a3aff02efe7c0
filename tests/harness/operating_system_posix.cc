#include "tests/harness/operating_system.h"

#ifndef _WIN32
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace tamis::harness {
namespace {

void check_error_number(int error_number, const char* function) {
  if (error_number != 0) throw std::system_error(error_number, std::generic_category(), function);
}

}  // namespace

uint64_t get_page_size() {
  static const auto kPageSize = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  return kPageSize;
}

uint8_t* map_guarded_pages(uint64_t size) {
  void* mapping = mmap(nullptr, size + 2 * get_page_size(), PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) check_error_number(errno, "mmap");
  uint8_t* begin = static_cast<uint8_t*>(mapping) + get_page_size();
  if (!set_page_access(begin, size, true)) check_error_number(errno, "mprotect");
  return begin;
}

void unmap_guarded_pages(uint8_t* begin, uint64_t size) {
  munmap(begin - get_page_size(), size + 2 * get_page_size());
}

bool set_page_access(uint8_t* begin, uint64_t size, bool is_accessible) {
  const uintptr_t page_offset = reinterpret_cast<uintptr_t>(begin) % get_page_size();
  const int protection = is_accessible ? PROT_READ | PROT_WRITE : PROT_NONE;
  return mprotect(begin - page_offset, size + page_offset, protection) == 0;
}

void run_with_fault_handler(bool (*handler)(uint8_t* address), const std::function<void()>& call) {
  static bool (*current_handler)(uint8_t*);
  static struct sigaction previous_action;
  current_handler = handler;
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t* info, void*) {
    if (current_handler(static_cast<uint8_t*>(info->si_addr))) return;
    sigaction(SIGSEGV, &previous_action, nullptr);
  };
  sigaction(SIGSEGV, &action, &previous_action);
  call();
  sigaction(SIGSEGV, &previous_action, nullptr);
}

void set_crash_reporter(void (*report)(uint32_t code)) {
  static void (*current_report)(uint32_t);
  static std::array<struct sigaction, NSIG> previous_actions;
  current_report = report;
  struct sigaction action{};
  action.sa_handler = [](int signal) {  // The fault then recurs, with the previous handler.
    sigaction(signal, &previous_actions[signal], nullptr);
    current_report(signal);
  };
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL}) {
    sigaction(signal, &action, &previous_actions[signal]);
  }
}

uint64_t measure_stack_usage(void (*call)()) {
  constexpr uint64_t kStackSize = 1 << 20;
  uint8_t* stack = map_guarded_pages(kStackSize);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  check_error_number(pthread_attr_setstack(&attributes, stack, kStackSize),
                     "pthread_attr_setstack");
  const auto run_thread = [](void* function) {
    reinterpret_cast<void (*)()>(function)();
    return __builtin_frame_address(0);
  };
  pthread_t thread{};
  void* top = nullptr;
  check_error_number(
      pthread_create(&thread, &attributes, run_thread, reinterpret_cast<void*>(call)),
      "pthread_create");
  check_error_number(pthread_join(thread, &top), "pthread_join");
  const uint8_t* lowest_written =
      std::find_if(stack, stack + kStackSize, [](uint8_t byte) { return byte != 0; });
  const uint64_t used_size = static_cast<uint8_t*>(top) - lowest_written;
  unmap_guarded_pages(stack, kStackSize);
  return used_size;
}

}  // namespace tamis::harness
#endif
