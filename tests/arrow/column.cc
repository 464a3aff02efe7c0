#include "tests/arrow/column.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace tamis::arrow_test {
namespace {

template <class Struct>
void must_not_release(Struct*) {
  ADD_FAILURE() << "an input is only borrowed";
}

}  // namespace

Storage random_storage(Random& random) {
  return {.offset = chance(random, 2) ? 0 : random.generate_index(140),
          .counts_nulls = chance(random, 4),
          .always_validity = chance(random, 4),
          .slack = chance(random, 6) ? 0 : random.generate_index(16),
          .fill_value = static_cast<uint8_t>(chance(random, 6) ? 0xFF : random.generate_word())};
}

size_t random_length(Random& random) {
  constexpr size_t kLimits[] = {1, 3, 10, 70, 70, 200, 200, 2200};
  const size_t limit = kLimits[random.generate_index(std::size(kLimits))];
  return random.generate_index(limit);
}

Cells with_random_nulls(Random& random, Cells cells) {
  const uint64_t eighths = chance(random, 3) ? 0 : random.generate_index(9);
  for (Cell& cell : cells) {
    if (chance(random, eighths)) cell = kNull;
  }
  return cells;
}

Column::Column(std::string format, const Cells& rows, const Storage& storage)
    : format_(std::move(format)) {
  std::vector<bool> valid;
  std::vector<bool> bits;
  for (const Cell& row : rows) {
    valid.push_back(row.has_value());
    bits.push_back(row ? row == cell(true) : storage.fill_value % 2 != 0);
  }
  describe(valid, storage);
  buffers_[1] =
      format_ == "b" ? new_bitmap(bits, storage) : new_values(rows, value_width(format_), storage);
}

Column::Column(std::string format, const std::vector<int64_t>& offsets,
               const std::vector<bool>& valid, Column& items, const Storage& storage)
    : format_(std::move(format)), child_(items) {
  describe(valid, storage);
  schema.n_children = array.n_children = 1;
  schema.children = &child_.schema;
  array.children = &child_.array;
  const uint64_t width = format_ == "+l" ? 4 : 8;
  Cells offset_cells;
  for (const int64_t offset : offsets) offset_cells.push_back(cell(offset, width));
  // Some producers give an empty list no offsets at all.
  if (!valid.empty()) buffers_[1] = new_values(offset_cells, width, storage);
}

void Column::describe(const std::vector<bool>& valid, const Storage& storage) {
  const int64_t nulls = std::count(valid.begin(), valid.end(), false);
  schema.format = format_.c_str();
  schema.flags = ARROW_FLAG_NULLABLE;
  schema.release = must_not_release<ArrowSchema>;
  array.length = static_cast<int64_t>(valid.size());
  array.null_count = storage.counts_nulls ? nulls : -1;
  array.offset = static_cast<int64_t>(storage.offset);
  array.n_buffers = 2;
  array.buffers = buffers_;
  array.release = must_not_release<ArrowArray>;
  if (nulls != 0 || storage.always_validity) buffers_[0] = new_bitmap(valid, storage);
}

// Only the pages of the slice are touched, so that a huge offset costs nothing.
uint8_t* Column::new_buffer(uint64_t size, uint64_t slice_size, const Storage& storage) {
  const harness::GuardedPages& pages =
      *mappings_.emplace_back(std::make_unique<harness::GuardedPages>(size + storage.slack + 1));
  // At least one byte before the slice has the fill value too.
  uint8_t* accessible =
      pages.protect_range(pages.begin(), pages.end() - storage.slack - slice_size - 1);
  std::fill(accessible, pages.end(), storage.fill_value);
  return pages.end() - storage.slack - size;
}

const uint8_t* Column::new_bitmap(const std::vector<bool>& bits, const Storage& storage) {
  if (bits.empty()) return nullptr;
  const uint64_t size = (storage.offset + bits.size() + 7) / 8;
  uint8_t* bytes = new_buffer(size, size - storage.offset / 8, storage);
  for (uint64_t i = 0; i < bits.size(); ++i) {
    const uint64_t at = storage.offset + i;
    bytes[at / 8] = (bytes[at / 8] & ~(1 << at % 8)) | (bits[i] ? 1 << at % 8 : 0);
  }
  return bytes;
}

const uint8_t* Column::new_values(const Cells& rows, uint64_t width, const Storage& storage) {
  if (rows.empty() || width == 0) return nullptr;
  uint8_t* bytes = new_buffer((storage.offset + rows.size()) * width, rows.size() * width, storage);
  uint8_t* next = bytes + storage.offset * width;
  for (const Cell& row : rows) {
    if (row && row->size() != width) throw std::logic_error("a cell does not fit " + format_);
    if (row) std::memcpy(next, row->data(), width);
    next += width;
  }
  return bytes;
}

}  // namespace tamis::arrow_test
