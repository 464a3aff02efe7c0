#include "tests/arrow/checked_call.h"

#include "tests/arrow/reading.h"

namespace tamis::arrow_test {
namespace {

bool has_offsets(const std::string& format) {
  return format.find_first_of("uUzZ") == 0 || format == "+l" || format == "+L" || format == "+m";
}

// An output that shares nothing is also as tight as it can be.
void check_owned_array(tamis_column column) {
  const ArrowArray& array = *column.array;
  const std::string format = column.schema->format;
  require(array.offset == 0, "an output is a slice");
  for (int64_t i = 0; i < array.n_buffers; ++i) {
    require(i == 0 || array.buffers[i] != nullptr, "a buffer is null");
    require(reinterpret_cast<uintptr_t>(array.buffers[i]) % 64 == 0, "a buffer is not aligned");
  }
  int64_t child_length = array.length;
  if (format.starts_with("+w:")) child_length *= std::stoi(format.substr(3));
  if (has_offsets(format)) {
    require(offset_at(column, 0) == 0, "offsets do not start at 0");
    for (int64_t row = 0; row < array.length; ++row) {
      require(offset_at(column, row) <= offset_at(column, row + 1), "offsets decrease");
    }
    child_length = offset_at(column, array.length);
  }
  if (format.starts_with("+v")) return;
  if (format.starts_with("+ud")) {
    for (int64_t i = 0; i < array.n_children; ++i) child_length -= array.children[i]->length;
    require(child_length == 0, "the children of a dense union have unused rows");
    return;
  }
  if (format == "+r") {
    Int128 previous_end = 0;
    child_length = array.children[0]->length;
    for (int64_t run = 0; run < child_length; ++run) {
      const Int128 end = integer_at(child_of(column, 0), run);
      require(std::exchange(previous_end, end) < end, "run ends do not ascend");
    }
    require(previous_end == array.length, "the last run end is not the length");
  }
  for (int64_t i = 0; i < array.n_children; ++i) {
    require(array.children[i]->length == child_length, "a child has the wrong length");
  }
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): columns are trees
void check_array(tamis_column column, bool may_share) {
  const ArrowArray& array = *column.array;
  int64_t nulls = 0;
  for (int64_t row = 0; row < array.length; ++row) nulls += is_valid(column, row) ? 0 : 1;
  require(array.null_count == nulls, "a wrong null count");
  require(nulls != 0 || !has_validity_buffer(column) || array.buffers[0] == nullptr,
          "needless validity");
  require(array.n_children == column.schema->n_children, "the children disagree");
  if (!may_share) check_owned_array(column);
  for (int64_t i = 0; i < array.n_children; ++i) check_array(child_of(column, i), may_share);
  if (array.dictionary != nullptr) {
    check_array({column.schema->dictionary, array.dictionary}, may_share);
  }
}

}  // namespace tamis::arrow_test
