// Converts the columns of a block to packed keys.
#pragma once

#include "kernels/key_table/lanes.h"

namespace tamis::key_table {

// Fills call.get_block_words(). An insertion changes the layout until the keys fit. A lookup
// instead removes from `rows`, which starts as block.selected, the rows that no stored key can
// equal.
tamis_status encode_block(const Call& call, const tamis_array* arrays, const Block& block,
                          RowSet& rows);

}  // namespace tamis::key_table
