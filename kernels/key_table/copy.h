// Copies keys between tables, which is also how a table is compacted or has a column interned.
#pragma once

#include "kernels/key_table/table.h"

namespace tamis::key_table {

// Inserts the groups of `source` in order, or none. `mapping` may be null. A column that is
// interned in `source` must be in `target` too, unless it holds no strings.
tamis_status insert_groups(Table& target, const Table& source, void* mapping, tamis_error* error);

// Drops the emitted keys, and interns each column that has needs_interning.
tamis_status rebuild_table(Table& table, tamis_error* error);

}  // namespace tamis::key_table
