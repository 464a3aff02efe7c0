#include "tests/harness/operating_system.h"

#ifdef _WIN32
#include <windows.h>

#include <algorithm>
#include <set>
#include <system_error>

namespace tamis::harness {
namespace {

// Windows does not overcommit, so a mapping of this size or more is committed as it is accessed.
constexpr uint64_t kMinLazySize = uint64_t{1} << 30;
constexpr uint64_t kCommitSize = 1 << 20;

void check_success(bool is_successful, const char* function) {
  if (!is_successful) throw std::system_error(GetLastError(), std::system_category(), function);
}

// Returns NULL for an exception other than an access violation.
uint8_t* get_fault_address(const EXCEPTION_POINTERS* exception) {
  const EXCEPTION_RECORD& record = *exception->ExceptionRecord;
  if (record.ExceptionCode != EXCEPTION_ACCESS_VIOLATION) return nullptr;
  return reinterpret_cast<uint8_t*>(record.ExceptionInformation[1]);
}

std::set<void*>& get_lazy_mappings();

// Guard pages are committed already, so their faults remain fatal.
LONG commit_lazy_pages(EXCEPTION_POINTERS* exception) {
  MEMORY_BASIC_INFORMATION region{};
  VirtualQuery(get_fault_address(exception), &region, sizeof region);
  const bool is_committed =
      region.State == MEM_RESERVE && get_lazy_mappings().contains(region.AllocationBase) &&
      VirtualAlloc(region.BaseAddress, std::min(region.RegionSize, kCommitSize), MEM_COMMIT,
                   PAGE_READWRITE) != nullptr;
  return is_committed ? EXCEPTION_CONTINUE_EXECUTION : EXCEPTION_CONTINUE_SEARCH;
}

std::set<void*>& get_lazy_mappings() {
  static auto& mappings = *new std::set<void*>;  // It outlives the static pools of mappings.
  [[maybe_unused]] static void* const kHandle =
      AddVectoredExceptionHandler(TRUE, commit_lazy_pages);
  return mappings;
}

}  // namespace

uint64_t get_page_size() { return 4096; }

uint8_t* map_guarded_pages(uint64_t size) {
  void* mapping = VirtualAlloc(nullptr, size + 2 * get_page_size(), MEM_RESERVE, PAGE_NOACCESS);
  check_success(mapping != nullptr, "VirtualAlloc");
  uint8_t* begin = static_cast<uint8_t*>(mapping) + get_page_size();
  for (uint8_t* guard_page : {begin - get_page_size(), begin + size}) {
    check_success(VirtualAlloc(guard_page, 1, MEM_COMMIT, PAGE_NOACCESS), "VirtualAlloc");
  }
  if (size >= kMinLazySize) {
    get_lazy_mappings().insert(mapping);
  } else {
    check_success(VirtualAlloc(begin, size, MEM_COMMIT, PAGE_READWRITE), "VirtualAlloc");
  }
  return begin;
}

void unmap_guarded_pages(uint8_t* begin, uint64_t /*size*/) {
  get_lazy_mappings().erase(begin - get_page_size());
  VirtualFree(begin - get_page_size(), 0, MEM_RELEASE);
}

bool set_page_access(uint8_t* begin, uint64_t size, bool is_accessible) {
  DWORD previous = 0;
  return VirtualProtect(begin, size, is_accessible ? PAGE_READWRITE : PAGE_NOACCESS, &previous);
}

void run_with_fault_handler(bool (*handler)(uint8_t* address), const std::function<void()>& call) {
  static bool (*current_handler)(uint8_t*);
  current_handler = handler;
  void* handle = AddVectoredExceptionHandler(FALSE, [](EXCEPTION_POINTERS* exception) -> LONG {
    uint8_t* address = get_fault_address(exception);
    return address != nullptr && current_handler(address) ? EXCEPTION_CONTINUE_EXECUTION
                                                          : EXCEPTION_CONTINUE_SEARCH;
  });
  call();
  RemoveVectoredExceptionHandler(handle);
}

void set_crash_reporter(void (*report)(uint32_t code)) {
  static void (*current_report)(uint32_t);
  current_report = report;
  SetUnhandledExceptionFilter([](EXCEPTION_POINTERS* exception) -> LONG {
    current_report(exception->ExceptionRecord->ExceptionCode);
    return EXCEPTION_EXECUTE_HANDLER;  // Exits with the code, and starts no debugger.
  });
}

uint64_t measure_stack_usage(void (*call)()) {
  const auto run_thread = [](void* function) -> DWORD {
    auto* top = static_cast<uint8_t*>(__builtin_frame_address(0));
    reinterpret_cast<void (*)()>(function)();
    auto* limit = static_cast<uint8_t*>(reinterpret_cast<NT_TIB*>(NtCurrentTeb())->StackLimit);
    return top - std::find_if(limit, top, [](uint8_t byte) { return byte != 0; });
  };
  HANDLE thread = CreateThread(nullptr, 0, run_thread, reinterpret_cast<void*>(call), 0, nullptr);
  check_success(thread != nullptr, "CreateThread");
  WaitForSingleObject(thread, INFINITE);
  DWORD used_size = 0;
  check_success(GetExitCodeThread(thread, &used_size), "GetExitCodeThread");
  CloseHandle(thread);
  return used_size;
}

}  // namespace tamis::harness
#endif
