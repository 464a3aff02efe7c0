// tamis inside Acero, Arrow's query engine. This directory needs only tamis.h and Arrow C++.
#pragma once

#include <arrow/status.h>

namespace tamis_acero {

// A node that takes FilterNodeOptions, as a replacement for "filter".
inline constexpr const char* kFilterNode = "tamis_filter";

// A replacement for "hash_sum". It takes no options: nulls are skipped, and a group with
// no value is null. Unlike "hash_sum", it fails if a total overflows.
inline constexpr const char* kSumFunction = "hash_tamis_sum";

// Call each once, to add it to Arrow's default registries.
arrow::Status register_filter_node();
arrow::Status register_sum_function();

}  // namespace tamis_acero
