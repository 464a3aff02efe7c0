#pragma once

namespace tamis::arrow_test {

// While one exists, it sees every malloc and free of the code that is linked statically.
struct HeapWatch {
  // The allocation numbered `failing`, from 0, returns null.
  explicit HeapWatch(int failing);
  ~HeapWatch();
  HeapWatch(const HeapWatch&) = delete;
  HeapWatch& operator=(const HeapWatch&) = delete;

  int failing;
  int requests = 0;
  int live_blocks = 0;
};

}  // namespace tamis::arrow_test
