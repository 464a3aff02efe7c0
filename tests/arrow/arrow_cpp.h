// Moves columns between Arrow C++ and the C Data Interface. Each function throws if it fails.
#pragma once

#include <arrow/array/array_base.h>
#include <arrow/c/bridge.h>

#include <memory>
#include <stdexcept>

#include "kernels/tamis.h"

namespace tamis::arrow_test {

using ArrayPtr = std::shared_ptr<arrow::Array>;

inline void require_ok(const arrow::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <class T>
T get_value(arrow::Result<T> result) {
  require_ok(result.status());
  return result.MoveValueUnsafe();
}

// The two structs, from Arrow C++ or on their way to it.
struct Exported {
  Exported() = default;
  explicit Exported(const arrow::Array& from) {
    require_ok(arrow::ExportArray(from, &array, &schema));
  }
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;
  ~Exported() {
    if (array.release != nullptr) array.release(&array);
    if (schema.release != nullptr) schema.release(&schema);
  }
  operator tamis_column() { return {&schema, &array}; }

  ArrowSchema schema{};
  ArrowArray array{};
};

// Does not validate the column.
inline ArrayPtr import_column(tamis_column column) {
  return get_value(arrow::ImportArray(column.array, column.schema));
}

inline ArrayPtr filter_array(const arrow::Array& values, const arrow::Array& mask, uint32_t flags) {
  Exported out;
  const tamis_options options = {.size = sizeof options, .flags = flags};
  tamis_error error;
  if (tamis_arrow_filter(Exported(values), Exported(mask), &options, out, &error) != TAMIS_OK) {
    throw std::runtime_error(error.message);
  }
  return import_column(out);
}

}  // namespace tamis::arrow_test
