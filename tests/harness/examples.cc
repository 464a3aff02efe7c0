#include "tests/harness/examples.h"

#include "tests/harness/operating_system.h"

namespace tamis::harness {

uint64_t count_touched_pages(const GuardedBytes& memory, const std::function<void()>& call) {
  static volatile uint64_t page_count;
  static const GuardedBytes* watched;
  const auto set_access = [&](bool is_accessible) {
    if (!set_page_access(memory.data(), memory.size(), is_accessible)) {
      throw_failure("set_page_access failed");
    }
  };
  const auto unprotect_page = [](uint8_t* address) {
    page_count = page_count + 1;
    return address >= watched->data() && address < watched->data() + watched->size() &&
           set_page_access(address, 1, true);
  };
  page_count = 0;
  watched = &memory;
  set_access(false);
  run_with_fault_handler(unprotect_page, call);
  set_access(true);
  return page_count;
}

}  // namespace tamis::harness
