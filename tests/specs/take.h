// Each function compares every variant with the reference on one input, and generates the rest of
// the arguments itself.
#pragma once

#include <functional>
#include <vector>

#include "reference/take.h"
#include "tests/harness/inputs.h"
#include "tests/harness/spec.h"

namespace tamis::specs {

using namespace harness;

// The same indices, as the kernel and the reference have resolved them.
struct TakeIndices {
  uint64_t get_length() const { return expected.size(); }

  const tamis_indices& actual;
  reference::Indices expected;
  reference::Lengths chunk_lengths;
  uint64_t depth;  // The number of parents.
};

using ColumnCheck = std::function<void(InputSource&, const TakeIndices&)>;

// tamis_indices_init or tamis_indices_init_chunked. Calls `check_column` unless they must fail.
void check_indices(InputSource& source, const Integers& values, const Bitmap& validity,
                   const std::vector<uint64_t>& chunk_lengths, const ColumnCheck& check_column);

// Each takes a generated column of one layout, and then a generated child.
void check_take_values(InputSource& source, const TakeIndices& indices, uint64_t width);
void check_take_bits(InputSource& source, const TakeIndices& indices);
void check_take_validity(InputSource& source, const TakeIndices& indices);
void check_take_strings(InputSource& source, const TakeIndices& indices, uint64_t max_size);
void check_take_any_layout(InputSource& source, const TakeIndices& indices);

extern const Spec& kTakeSpec;

}  // namespace tamis::specs
