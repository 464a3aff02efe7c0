// Input columns, built by hand so that a test controls every field of the C structs.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/tamis.h"
#include "tests/arrow/reading.h"
#include "tests/harness/buffer.h"
#include "tests/harness/input_source.h"

namespace tamis::arrow_test {

// A value's bytes, or null. A boolean is one byte, 0 or 1.
using Cell = std::optional<std::string>;
using Cells = std::vector<Cell>;

inline constexpr std::nullopt_t kNull = std::nullopt;

template <class T>
Cell cell(T value, size_t width = sizeof(T)) {
  return std::string(reinterpret_cast<const char*>(&value), width);
}

template <class T>
Cells cells(std::initializer_list<std::optional<T>> values) {
  Cells result;
  for (const std::optional<T>& value : values) result.push_back(value ? cell(*value) : kNull);
  return result;
}

// Choices of a producer that must not change a result.
struct Storage {
  uint64_t offset = 0;
  bool counts_nulls = true;      // or gives a null_count of -1
  bool always_validity = false;  // even with no nulls
  uint64_t slack = 0;            // bytes between a buffer and the unreadable page after it
  uint8_t fill_value = 0xFF;     // under nulls, and on both sides of the slice
};

using harness::Random;

Storage random_storage(Random& random);

// Mostly short, but sometimes longer than any kernel's block.
size_t random_length(Random& random);

// A chance out of 8, from never to always.
inline bool chance(Random& random, uint64_t eighths) { return random.generate_index(8) < eighths; }

// Makes none, some or all of `cells` null.
Cells with_random_nulls(Random& random, Cells cells);

// Each buffer ends at an unreadable page, and is null if it would be empty.
class Column {
 public:
  // A boolean or fixed-width column.
  Column(std::string format, const Cells& rows, const Storage& storage = {});

  // A list or large list: `items` is the child, and `offsets` has one more entry than `valid`.
  Column(std::string format, const std::vector<int64_t>& offsets, const std::vector<bool>& valid,
         Column& items, const Storage& storage = {});

  Column(const Column&) = delete;
  Column& operator=(const Column&) = delete;

  operator tamis_column() { return {&schema, &array}; }

  ArrowSchema schema{};
  ArrowArray array{};

 private:
  void describe(const std::vector<bool>& valid, const Storage& storage);
  uint8_t* new_buffer(uint64_t size, uint64_t slice_size, const Storage& storage);
  const uint8_t* new_bitmap(const std::vector<bool>& bits, const Storage& storage);
  const uint8_t* new_values(const Cells& rows, uint64_t width, const Storage& storage);

  std::string format_;
  const void* buffers_[2] = {};
  tamis_column child_ = {};
  std::vector<std::unique_ptr<harness::GuardedPages>> mappings_;
};

}  // namespace tamis::arrow_test
