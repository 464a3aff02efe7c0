// The results of a tamis_aggregates, as Arrow columns.
#pragma once

#include <cstdint>

#include "kernels/aggregates/api.h"
#include "kernels/arrow/api.h"

namespace tamis::arrow {

// A schema for copy_schema. It borrows from `values`, the schema of the aggregate's values, and
// points into itself.
struct ResultSchema {
  ResultSchema(tamis_aggregate_function function, const tamis_value_type& type,
               const ArrowSchema& values, const char* name);
  ResultSchema(const ResultSchema&) = delete;
  ResultSchema& operator=(const ResultSchema&) = delete;

  ArrowSchema schema{};
  char decimal_format[sizeof "d:76,-2147483648,256"];
};

// The groups exist. After a failure, the caller releases `out` if that has been created.
tamis_status create_result_array(const tamis_aggregates* aggregates, uint64_t index,
                                 uint64_t first_group, uint64_t group_count,
                                 const tamis_allocator& allocator, ArrowArray* out,
                                 tamis_error* error);

}  // namespace tamis::arrow
