#include "tests/arrow/calls.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>

#include "tests/arrow/heap.h"

namespace tamis::arrow_test {
namespace {

template <class T>
using BytesOf = std::array<uint8_t, sizeof(T)>;

template <class T>
T poisoned() {
  BytesOf<T> bytes;
  bytes.fill(0x5A);
  return std::bit_cast<T>(bytes);
}

template <class T>
bool is_poisoned(const T& value) {
  return std::bit_cast<BytesOf<T>>(value) == std::bit_cast<BytesOf<T>>(poisoned<T>());
}

bool bit_of(const void* bitmap, uint64_t index) {
  return ((static_cast<const uint8_t*>(bitmap)[index / 8] >> index % 8) & 1) != 0;
}

void expect_aligned_and_padded(const void* buffer, uint64_t used_bits) {
  EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer) % 64, 0U);
  for (uint64_t bit = used_bits; bit % 512 != 0; ++bit) ASSERT_FALSE(bit_of(buffer, bit));
}

void read_schema(const ArrowSchema& schema, Outcome& outcome) {
  outcome.format = schema.format;
  if (schema.name != nullptr) outcome.name = schema.name;
  outcome.has_metadata = schema.metadata != nullptr;
  outcome.flags = schema.flags;
}

Cell read_cell(const ArrowArray& array, bool is_boolean, uint64_t width, uint64_t row) {
  if (array.buffers[0] != nullptr && !bit_of(array.buffers[0], row)) return kNull;
  if (is_boolean) return cell(bit_of(array.buffers[1], row));
  return std::string(static_cast<const char*>(array.buffers[1]) + row * width, width);
}

void read_array(const ArrowArray& array, Outcome& outcome) {
  ASSERT_EQ(array.offset, 0);
  ASSERT_NE(array.buffers[1], nullptr);
  const bool is_boolean = outcome.format == "b";
  const uint64_t width = value_width(outcome.format);
  for (int64_t row = 0; row < array.length; ++row) {
    outcome.rows.push_back(read_cell(array, is_boolean, width, row));
  }
  EXPECT_EQ(array.null_count, std::count(outcome.rows.begin(), outcome.rows.end(), kNull));
  EXPECT_EQ(array.buffers[0] == nullptr, array.null_count == 0);
  if (array.buffers[0] != nullptr) expect_aligned_and_padded(array.buffers[0], array.length);
  expect_aligned_and_padded(array.buffers[1], array.length * (is_boolean ? 1 : 8 * width));
}

// The specification lets a consumer move a struct, and release the two in any order.
template <class Struct>
void move_and_release(Struct& exported) {
  Struct moved = exported;
  exported = poisoned<Struct>();
  moved.release(&moved);
  EXPECT_EQ(moved.release, nullptr);
}

Outcome observe(CallOptions call,
                const std::function<tamis_status(tamis_column, tamis_error*)>& f) {
  auto schema = poisoned<ArrowSchema>();
  auto array = poisoned<ArrowArray>();
  Outcome outcome;
  outcome.error = poisoned<tamis_error>();
  const HeapWatch heap(call.failing_allocation);
  outcome.status = f({&schema, &array}, &outcome.error);
  outcome.allocations = heap.requests;
  if (outcome.status == TAMIS_OK) {
    EXPECT_TRUE(is_poisoned(outcome.error));
    outcome.texts = row_texts({&schema, &array});
    read_schema(schema, outcome);
    move_and_release(schema);
    if (array.n_buffers == 2 && array.n_children == 0 && array.dictionary == nullptr) {
      read_array(array, outcome);
    }
    move_and_release(array);
  } else {
    EXPECT_TRUE(is_poisoned(schema) && is_poisoned(array));
  }
  EXPECT_EQ(heap.live_blocks, 0);
  return outcome;
}

}  // namespace

Outcome true_count(tamis_column mask) {
  Outcome outcome;
  outcome.count = poisoned<uint64_t>();
  outcome.error = poisoned<tamis_error>();
  const HeapWatch heap(-1);
  outcome.status = tamis_arrow_true_count(mask, &outcome.count, &outcome.error);
  EXPECT_EQ(heap.requests, 0);
  EXPECT_EQ(is_poisoned(outcome.error), outcome.status == TAMIS_OK);
  EXPECT_EQ(is_poisoned(outcome.count), outcome.status != TAMIS_OK);
  return outcome;
}

Outcome filter(tamis_column values, tamis_column mask, CallOptions call) {
  return observe(call, [&](tamis_column out, tamis_error* error) {
    return tamis_arrow_filter(values, mask, call.options, out, error);
  });
}

Outcome grouped_sum(tamis_column values, tamis_column groups, uint64_t group_count,
                    CallOptions call) {
  return observe(call, [&](tamis_column out, tamis_error* error) {
    return tamis_arrow_grouped_sum(values, groups, group_count, call.options, out, error);
  });
}

testing::AssertionResult gives(const Outcome& outcome, const Cells& rows) {
  if (outcome.status != TAMIS_OK) return testing::AssertionFailure() << outcome.error.message;
  if (outcome.rows == rows) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << testing::PrintToString(outcome.rows) << " is not " << testing::PrintToString(rows);
}

testing::AssertionResult fails(const Outcome& outcome, tamis_status status,
                               const std::string& message_part) {
  if (outcome.status == TAMIS_OK) return testing::AssertionFailure() << "the call succeeded";
  const std::string message = outcome.error.message;
  if (outcome.status == status && message.contains(message_part)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "status " << outcome.status << ": " << message;
}

}  // namespace tamis::arrow_test
