// KeyFunctions in general registers, for the keys that an ISA does not compare in vectors.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernels/grouped_min_max/variants.h"

namespace tamis::grouped_min_max::scalar {

template <class Key>
TAMIS_INLINE Range<Key> load_row(const void* values, uint64_t row, Biases biases) {
  if constexpr (std::is_same_v<Key, int64_t>) {
    return biases.make_range(load<uint64_t>(values, row));
  } else {
    const auto key = load<Key>(values, row);
    return {~key, key};
  }
}

// Both halves of the block advance together, so that sorted ids form two dependency chains. The
// middle row may be added twice, which changes nothing.
template <class Key>
void add_rows(grouping::Accumulators fields, grouping::RowBlock& block, const BlockValues& values) {
  const uint8_t* slots = block.load_slots();
  const auto add_row = [=](uint64_t row) {
    extend_field(fields.get_field(load<uint32_t>(slots, row)),
                 load_row<Key>(values.data, row, values.biases));
  };
  const uint64_t row_count = block.get_row_count();
  TAMIS_ROLLED
  for (uint64_t row = 0, second_row = row_count / 2; second_row < row_count; ++row, ++second_row) {
    add_row(row);
    add_row(second_row);
  }
}

template <class Key>
void add_runs(grouping::Accumulators fields, const grouping::Runs& runs, Biases biases) {
  const tamis_bits validity{reinterpret_cast<const uint8_t*>(runs.validity), 0};
  const void* values = runs.values;
  uint64_t row = 0;
  TAMIS_ROLLED
  for (uint64_t run = 0; run < runs.count; ++run) {
    auto range = load_range<Key>(fields.get_field(run));
    const uint64_t end = runs.ends[run];
    TAMIS_ROLLED
    for (; validity.data == nullptr && row < end; ++row)
      range = unite_ranges(range, load_row<Key>(values, row, biases));
    TAMIS_ROLLED
    while (row < end) {
      const uint64_t count = std::min<uint64_t>(64, end - row);
      TAMIS_ROLLED
      for (uint64_t bits = read_bits(advance_bitmap(validity, row), count); bits != 0;
           bits &= bits - 1)
        range =
            unite_ranges(range, load_row<Key>(values, row + count_trailing_zeros(bits), biases));
      row += count;
    }
    store_range(fields.get_field(run), range);
  }
}

template <class Key>
inline constexpr KeyFunctions kFunctions{add_rows<Key>, add_runs<Key>};

}  // namespace tamis::grouped_min_max::scalar
