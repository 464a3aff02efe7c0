// Takes from arrays of Arrow C++. Each function throws if it fails.
#pragma once

#include <arrow/array/builder_primitive.h>

#include <cstdint>
#include <vector>

#include "tests/arrow/arrow_cpp.h"
#include "tests/harness/input_source.h"

namespace tamis::arrow_test {

// -1 is a null index.
inline std::vector<int64_t> generate_rows(harness::Random& random, int64_t length,
                                          int64_t row_count) {
  std::vector<int64_t> rows(length);
  for (int64_t& row : rows) row = static_cast<int64_t>(random.generate_index(row_count + 1)) - 1;
  return rows;
}

inline ArrayPtr make_indices(const std::vector<int64_t>& rows) {
  arrow::Int64Builder builder;
  for (const int64_t row : rows) require_ok(row < 0 ? builder.AppendNull() : builder.Append(row));
  return get_value(builder.Finish());
}

inline ArrayPtr take_chunks(const arrow::ArrayVector& chunks, const arrow::Array& indices,
                            uint32_t flags) {
  Exported first(*chunks.at(0));
  std::vector<ArrowArray> arrays(chunks.size());
  for (size_t i = 0; i < chunks.size(); ++i) require_ok(arrow::ExportArray(*chunks[i], &arrays[i]));
  Exported out;
  const tamis_take_options options = {.size = sizeof options, .flags = flags};
  tamis_error error;
  const tamis_status status = tamis_arrow_take_chunked(&first.schema, arrays.data(), arrays.size(),
                                                       Exported(indices), &options, out, &error);
  for (ArrowArray& array : arrays) {
    if (array.release != nullptr) array.release(&array);
  }
  if (status != TAMIS_OK) throw std::runtime_error(error.message);
  return import_column(out);
}

}  // namespace tamis::arrow_test
