#include "kernels/compress/nested_child.h"

#include <algorithm>
#include <cstring>

namespace tamis::compress {
namespace {

// With this limit, a mask takes no more memory than the ranges that it replaces.
constexpr uint64_t kMaxMaskBitsPerRange = 8 * sizeof(tamis_range);

// Measured on lists of 4 items: ranges win by up to 1.9x from a mean gap of 16 unselected rows, and
// a mask by up to 1.15x below 8.
constexpr uint64_t kMaxMeanGap = 12;

// Toggles a bit at both ends of each range and then fills between them with a prefix XOR, so that
// no branch depends on the length of a range.
void write_range_mask(const tamis_range* begin, const tamis_range* end, tamis_range bounds,
                      uint64_t* words) {
  const uint64_t word_count = (bounds.end - bounds.begin) / 64 + 1;
  std::memset(words, 0, 8 * word_count);
  // The bits ascend, so the current word stays in a register, and no load waits for a store.
  uint64_t current_index = 0;
  uint64_t current_word = 0;
  const auto toggle_bit = [&](uint64_t bit) {
    current_word = select<uint64_t>(bit / 64 == current_index, current_word, 0) ^ uint64_t { 1 }
                                                                                      << bit % 64;
    current_index = bit / 64;
    words[current_index] = current_word;
  };
  TAMIS_ROLLED
  for (const tamis_range* range = begin; range != end; ++range) {
    toggle_bit(range->begin - bounds.begin);
    toggle_bit(range->end - bounds.begin);
  }
  uint64_t carry = 0;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < word_count; ++i) {
    uint64_t word = words[i];
    TAMIS_UNROLL
    for (int shift = 1; shift < 64; shift *= 2) word ^= word << shift;
    words[i] = word ^ carry;
    carry ^= -(word >> 63);
  }
}

}  // namespace

void ChildBuilder::write_selection(tamis_range* begin, tamis_range* end, bool is_ascending,
                                   uint64_t child_length, uint64_t row_count,
                                   tamis_selection* child) {
  if (row_count == 0) {
    *child = select_no_rows(child_length);
    return;
  }
  while (begin->begin == begin->end) ++begin;
  while (end[-1].begin == end[-1].end) --end;
  const auto range_count = static_cast<uint64_t>(end - begin);
  const tamis_range bounds =
      is_ascending ? tamis_range{begin->begin, end[-1].end} : tamis_range{0, child_length};
  const uint64_t extent = bounds.end - bounds.begin;
  if (is_ascending && extent == row_count) {
    *child = make_contiguous_selection(child_length, bounds.begin, row_count);
  } else if (!is_ascending || extent / kMaxMaskBitsPerRange >= range_count ||
             (extent - row_count) / kMaxMeanGap >= range_count) {
    *child = make_range_selection(begin, range_count, bounds, child_length, row_count);
  } else {
    auto* words = reinterpret_cast<uint64_t*>(end);
    write_range_mask(begin, end, bounds, words);
    // The offset wraps around, so that the first bit is that of the first row of the bounds.
    const tamis_bits bits = {reinterpret_cast<const uint8_t*>(words), -bounds.begin};
    *child = make_mask_selection({bits, {}}, bounds, child_length, row_count);
    child->max_range_count = range_count;
  }
}

tamis_status fail_offset_overflow(tamis_error* error, const char* name, tamis_type type) {
  return fail(error, TAMIS_OVERFLOW, "the output's %s exceed the maximum of %s (%" PRIu64 ")", name,
              get_type_name(type).text, get_max_value(type));
}

extern "C" uint64_t tamis_select_get_row_scratch_size(uint64_t selected_count) {
  constexpr uint64_t kRowSize = sizeof(tamis_range) + kMaxMaskBitsPerRange / 8;
  // Two more cover the builder's initial range and the alignment. No allocation has 2^62 bytes.
  return (std::min(selected_count, uint64_t{1} << 57) + 2) * kRowSize;
}

extern "C" uint64_t tamis_select_get_run_scratch_size(const tamis_selection* selection) {
  return tamis_select_get_row_scratch_size(get_max_range_count(*selection));
}

}  // namespace tamis::compress
