// Maps dictionary indices to the bits of their entries.
#include <algorithm>
#include <cstring>

#include "kernels/compare/term.h"

namespace tamis::compare {
namespace {

// The entries start at bit `second` of `right`, and `first` is the last one. Clamping to it keeps
// the indices of unselected rows in range.
template <class Index>
void look_up_entries(const Constants& constants, const uint8_t* left, const uint8_t* right,
                     uint64_t word_count, const uint8_t* selection, uint8_t* out) {
  const auto max_index = static_cast<uint64_t>(constants.first);
  const auto offset = static_cast<uint64_t>(constants.second);
  TAMIS_ROLLED
  for (uint64_t i = 0; i < word_count; ++i) {
    const auto selected = load<uint64_t>(selection, i);
    uint64_t word = 0;
    if (selected != 0) {
      TAMIS_UNROLL_BY(4)
      for (uint64_t bit = 64; bit-- > 0;) {
        const uint64_t index = std::min<uint64_t>(load<Index>(left, 64 * i + bit), max_index);
        word += word + uint64_t{get_bit(right, offset + index)};
      }
    }
    store(out, i, word & selected);
  }
}

// The entries that differ from the first, if they are consecutive.
bool try_find_single_run(tamis_bits entries, uint64_t entry_count, uint64_t (&edges)[2]) {
  edges[0] = edges[1] = entry_count;
  uint64_t edge_count = 0;
  uint64_t previous_bit = is_set(entries, 0) ? 1 : 0;
  TAMIS_ROLLED
  for (uint64_t first = 0; first < entry_count; first += 64) {
    const uint64_t count = std::min<uint64_t>(64, entry_count - first);
    const uint64_t word = read_bits(advance_bitmap(entries, first), count);
    TAMIS_ROLLED
    for (uint64_t changes = (word ^ (word << 1 | previous_bit)) & make_low_mask(count);
         changes != 0; changes &= changes - 1) {
      if (edge_count == 2) return false;
      edges[edge_count++] = first + count_trailing_zeros(changes);
    }
    previous_bit = word >> 63;
  }
  return true;
}

}  // namespace

void plan_lookup(const FunctionTable& functions, const Source& indices, tamis_bits entries,
                 uint64_t entry_count, bool may_scan_entries, Term& term) {
  if (entry_count == 0) return plan_index_range(functions, indices, 0, 0, term);
  // As after a test for equality, or any comparison of a sorted dictionary.
  if (uint64_t edges[2]; may_scan_entries && try_find_single_run(entries, entry_count, edges)) {
    plan_index_range(functions, indices, edges[0], edges[1], term);
    if (is_set(entries, 0)) negate_term(term);
    return;
  }
  init_term(indices, get_byte_width(indices.values->type), term);
  if (entry_count <= functions.max_small_lookup_length && term.width <= 4) {
    std::memset(term.small_table, 0, sizeof term.small_table);
    copy_bits(entries, entry_count, {term.small_table, 0});
    term.constant_data = term.small_table;
    term.loop = get_loop(functions, kSmallLookup, term.width);
    return;
  }
  if (functions.max_small_lookup_length != 0 && (term.width == 2 || term.width == 4) &&
      entry_count <= INT32_MAX) {
    term.loop = get_loop(functions, kLargeLookup, term.width);
    term.constant_data = entries.data + entries.offset / 8;
    term.constants.first = (entries.offset % 8 + entry_count + 7) / 8 - sizeof(uint32_t);
    term.constants.second = entries.offset % 8;
    return;
  }
  static constexpr Loop kLoops[] = {look_up_entries<uint8_t>, look_up_entries<uint16_t>,
                                    look_up_entries<uint32_t>, look_up_entries<uint64_t>};
  term.loop = kLoops[count_trailing_zeros(term.width)];
  term.constant_data = entries.data;
  term.constants.first = entry_count - 1;
  term.constants.second = entries.offset;
}

}  // namespace tamis::compare
