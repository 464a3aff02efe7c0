// Converts stored keys to columns.
#pragma once

#include "kernels/key_table/table.h"

namespace tamis::key_table {

// The range and the types of `outputs` have been checked. Without `is_writing`, only counts are
// set.
tamis_status output_keys(const Table& table, uint64_t first_group, uint64_t group_count,
                         tamis_key_output* outputs, bool is_writing, tamis_error* error);

}  // namespace tamis::key_table
