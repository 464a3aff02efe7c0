// Applies a term to the selected rows of a block.
#pragma once

#include <cstdint>

#include "kernels/compare/block.h"
#include "kernels/compare/gather.h"
#include "kernels/compare/term.h"

namespace tamis::compare {

// Both write `selection` AND the term. No selected row is null or has an index out of range. `out`
// may be `selection`.

// The limit of refine_elements for values, which lists rows as 16-bit offsets.
inline constexpr uint64_t kMaxBlockLength = 65536;

// One pass of the term's loop: in place, through buffers, or on a list of the selected rows.
void refine_elements(const FunctionTable& functions, const Term& term, Block block,
                     const uint8_t* selection, uint8_t* out);

// Runs the loop on the whole words of flat columns. The caller provides any DefaultFloatScope.
TAMIS_INLINE void run_in_place(const Term& term, Block block, const uint8_t* selection,
                               uint8_t* out) {
  const uint8_t* right =
      term.right == nullptr ? term.constant_data : get_elements(term, *term.right, block.first_row);
  term.loop(term.constants, get_elements(term, *term.left, block.first_row), right,
            block.length / 64, selection, out);
}

// For a term of kStrings.
tamis_status refine_strings(const FunctionTable& functions, const Term& term, Block block,
                            const uint8_t* selection, uint8_t* out, tamis_error* error);

}  // namespace tamis::compare
