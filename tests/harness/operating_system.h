// The system calls of the harness. operating_system_posix.cc and _windows.cc define them.
#pragma once

#include <cstdint>
#include <functional>

namespace tamis::harness {

uint64_t get_page_size();

// Returns `size` bytes of zeroed pages between two inaccessible pages, or throws. A page uses no
// memory until it is accessed.
uint8_t* map_guarded_pages(uint64_t size);
void unmap_guarded_pages(uint8_t* begin, uint64_t size);

// Makes the pages that overlap [begin, begin + size) readable and writable, or inaccessible.
// Returns false on failure.
bool set_page_access(uint8_t* begin, uint64_t size, bool is_accessible);

// Runs `call`. An access to an inaccessible page calls `handler`, and is repeated if that returns
// true. Otherwise it is fatal.
void run_with_fault_handler(bool (*handler)(uint8_t* address), const std::function<void()>& call);

// Makes a fatal fault call `report` with its signal number or exception code.
void set_crash_reporter(void (*report)(uint32_t code));

// Runs `call` on a new thread, and returns the bytes of stack that it wrote to.
uint64_t measure_stack_usage(void (*call)());

}  // namespace tamis::harness
