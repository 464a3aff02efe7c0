// Chooses the fields of a packed key, and repacks the stored keys when they change.
#pragma once

#include "kernels/key_table/table.h"

namespace tamis::key_table {

// Returns a field that represents the lanes of `rows`, and those of the stored keys.
Field widen_field(const Table& table, const Field& field, Lanes lanes, const RowSet& rows);

// Replaces each column's fields by its new_fields. After a failure it is the other way round.
tamis_status change_layout(const Call& call);

// Returns which of `count` stored keys are not null in `column`. `lanes` is overwritten.
RowSet unpack_validity(const FunctionTable& functions, const Column& column, const uint64_t* keys,
                       uint64_t word_count, uint64_t count, uint64_t* lanes);

}  // namespace tamis::key_table
