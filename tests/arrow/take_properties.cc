#include "tests/arrow/take_properties.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "tests/arrow/borrowed_column.h"
#include "tests/arrow/checked_call.h"
#include "tests/arrow/corruption.h"
#include "tests/arrow/reading.h"

namespace tamis::arrow_test {
namespace {

struct TakeCall : Call {
  explicit TakeCall(InputSource& source)
      : Call(source, 0),
        hands_over(source.generate_one_in(3)),
        take_options{sizeof take_options, hands_over ? TAMIS_TAKE_HAND_OVER : 0U,
                     *get_allocator()} {}

  tamis_status run_take(tamis_column values, tamis_column indices) {
    return tamis_arrow_take(values, indices, &take_options, out(), &error);
  }

  // Repeated rows can overflow 16-bit run ends, and nested dictionaries 8-bit indices.
  bool has_result(tamis_status status) const {
    if (is_out_of_memory(status)) return false;
    const std::string message = error.message;
    if (status == TAMIS_OVERFLOW && (message.contains("TAMIS_INT16") || message.contains("INT8")))
      return false;
    require(status == TAMIS_OK, message);
    return true;
  }

  void check_rows(const std::vector<std::string>& rows, tamis_column indices) {
    check_array(out(), hands_over);
    const std::vector<std::string> actual = row_texts(out());
    require(std::ssize(actual) == indices.array->length, "the output has the wrong length");
    for (int64_t i = 0; i < indices.array->length; ++i) {
      // The text of a union's null starts with its type id.
      require(is_valid(indices, i) ? actual[i] == rows[static_cast<size_t>(integer_at(indices, i))]
                                   : actual[i].ends_with("null"),
              "wrong row " + std::to_string(i) + " in " + schema_text(schema));
    }
  }

  bool hands_over;
  tamis_take_options take_options;
};

TreePtr generate_indices(InputSource& source, uint64_t row_count) {
  const uint64_t length = row_count == 0 ? 0 : std::min(random_row_count(source), 3 * row_count);
  return random_indices(source, length, row_count);
}

// A copy of `length` rows in its own memory, or a slice that borrows `values`.
ArrowArray make_chunk(InputSource& source, Tree& values, int64_t first_row, int64_t length) {
  ArrowArray chunk = values.array;
  if (source.generate_one_in(2)) {
    std::vector<int64_t> rows(length);
    std::iota(rows.begin(), rows.end(), first_row);
    ArrowSchema schema;
    tamis_error error;
    const tamis_status status =
        tamis_arrow_take(values, BorrowedColumn("l", length, {nullptr, rows.data()}), nullptr,
                         {&schema, &chunk}, &error);
    require(status == TAMIS_OK, status == TAMIS_OK ? "" : error.message);
    schema.release(&schema);
    return chunk;
  }
  chunk.offset += first_row;
  chunk.length = length;
  chunk.null_count = chunk.null_count == 0 ? 0 : -1;
  chunk.release = [](ArrowArray* array) { array->release = nullptr; };
  return chunk;
}

}  // namespace

void check_random_take(InputSource& source) {
  const uint64_t row_count = random_row_count(source);
  const TreePtr indices = generate_indices(source, row_count);
  TakeCall call(source);
  const TreePtr values = random_tree(source, row_count);
  const std::vector<std::string> rows = row_texts(*values);

  const tamis_status status = call.run_take(*values, *indices);
  require((values->array.release == nullptr) == (call.hands_over && status == TAMIS_OK),
          "the input has the wrong owner");
  require(status == TAMIS_OK || values->releases == 0, "a failure released the input");
  if (!call.has_result(status)) return;
  if (!call.hands_over) values->array.release(&values->array);
  require(schema_text(call.schema) == schema_text(values->schema), "the schema changed");
  call.check_rows(rows, *indices);
  call.release();
  require(values->releases == 1 && indices->releases == 0,
          "an input was not released exactly once");
}

void check_random_chunked_take(InputSource& source) {
  const uint64_t row_count = source.generate_one_in(8) ? 0 : random_row_count(source);
  const TreePtr indices = generate_indices(source, row_count);
  TakeCall call(source);
  const TreePtr values = random_tree(source, row_count);
  std::vector<ArrowArray> chunks(source.generate_between(row_count == 0 ? 0 : 1, 5));
  uint64_t first_row = 0;
  for (ArrowArray& chunk : chunks) {
    const uint64_t rest = row_count - first_row;
    const uint64_t length = &chunk == &chunks.back() ? rest : source.generate_size(rest);
    chunk =
        make_chunk(source, *values, static_cast<int64_t>(first_row), static_cast<int64_t>(length));
    first_row += length;
  }

  const tamis_status status =
      tamis_arrow_take_chunked(&values->schema, chunks.data(), chunks.size(), *indices,
                               &call.take_options, call.out(), &call.error);
  for (ArrowArray& chunk : chunks) {
    require((chunk.release == nullptr) == (call.hands_over && status == TAMIS_OK),
            "a chunk has the wrong owner");
    if (chunk.release != nullptr) chunk.release(&chunk);
  }
  // Copies of an ordered dictionary of nested values cannot be compared.
  if (status == TAMIS_UNSUPPORTED && std::string(call.error.message).contains("ordered")) return;
  if (!call.has_result(status)) return;
  call.check_rows(row_texts(*values), *indices);
  call.release();
}

bool check_corrupt_take(InputSource& source) {
  const uint64_t row_count = random_row_count(source);
  const TreePtr indices = generate_indices(source, row_count);
  TakeCall call(source);
  const TreePtr values = random_tree(source, row_count, {.corrupts_rows = true});
  const tamis_status status = call.run_take(*values, *indices);
  if (status == TAMIS_INVALID) {
    call.is_out_of_memory(status);
    require(std::string(call.error.message).starts_with("values: "), call.error.message);
    return true;
  }
  if (!call.has_result(status)) return false;
  // A shared dictionary is not validated. Reading any other output must stay within its buffers.
  if (!call.hands_over) {
    check_array(call.out(), false);
    row_texts(call.out());
  }
  call.release();
  return false;
}

void check_invalid_take(InputSource& source) {
  const uint64_t row_count = random_row_count(source);
  const TreePtr indices = generate_indices(source, row_count);
  const TreePtr values = random_tree(source, row_count);
  corrupt_structure(source, *values);
  TakeCall call(source);
  const tamis_status status = call.run_take(*values, *indices);
  require(!call.is_out_of_memory(status) && status == TAMIS_INVALID,
          "an invalid structure is accepted");
  require(values->releases == 0, "a failure released the input");
}

}  // namespace tamis::arrow_test
