#include "kernels/compare/refine.h"

#include <algorithm>
#include <cstring>

#include "kernels/base/float_environment.h"
#include "kernels/compare/gather.h"
#include "kernels/compress/api.h"

namespace tamis::compare {
namespace {

bool is_read_in_place(const Term& term, const Source* source) {
  return source == nullptr || (source->is_flat_column() && term.kind != ElementKind::kBits);
}

// Tests the rows of one ElementBuffer. Bit i of each bitmap is for row i of `rows`.
[[gnu::noinline]] void test_row_list(const Term& term, const RowList& rows,
                                     const uint8_t* selection, uint8_t* out, uint8_t* ties) {
  ElementBuffer buffers[2];
  gather_elements(term, *term.left, rows, buffers[0]);
  const uint8_t* right = term.constant_data;
  if (term.right != nullptr) {
    gather_elements(term, *term.right, rows, buffers[1]);
    right = buffers[1].data;
  }
  Constants constants = term.constants;
  constants.ties = ties;
  term.loop(constants, buffers[0].data, right, get_word_count(rows.length), selection, out);
}

// Tests every row from `row` on, through buffers.
[[gnu::noinline]] void refine_buffered(const Term& term, Block block, uint64_t row,
                                       const uint8_t* selection, uint8_t* out) {
  const uint64_t capacity = ElementBuffer::get_capacity(term.width);
  TAMIS_ROLLED
  for (; row < block.length; row += capacity) {
    const RowList rows{block.first_row + row, nullptr, std::min(capacity, block.length - row)};
    uint8_t* ties = term.kind == ElementKind::kKeys ? term.constants.ties + row / 8 : nullptr;
    test_row_list(term, rows, selection + row / 8, out + row / 8, ties);
  }
}

[[gnu::noinline]] void refine_booleans(const Term& term, Block block, const uint8_t* selection,
                                       uint8_t* out) {
  WordBuffer buffers[2];
  const auto load_source = [&](const Source& source, WordBuffer& buffer) {
    return load_words(advance_bitmap(get_boolean_bits(*source.values), block.first_row),
                      block.length, buffer);
  };
  term.loop(term.constants, load_source(*term.left, buffers[0]),
            term.right == nullptr ? term.constant_data : load_source(*term.right, buffers[1]),
            block.get_word_count(), selection, out);
}

// Sets bit offsets[i] of `out` for each set bit i of `results`.
void scatter_results(const uint8_t* results, const uint16_t* offsets, uint64_t length,
                     uint8_t* out) {
  TAMIS_ROLLED
  for (uint64_t first = 0; first < length; first += 64) {
    uint64_t word =
        load<uint64_t>(results, first / 64) & make_low_mask(std::min<uint64_t>(64, length - first));
    TAMIS_ROLLED
    for (; word != 0; word &= word - 1) {
      const uint64_t offset = offsets[first + count_trailing_zeros(word)];
      out[offset / 8] |= static_cast<uint8_t>(1U << offset % 8);
    }
  }
}

// Requests the cache lines of all listed rows at once. Prefetches retire without waiting, so the
// misses overlap each other and the work on earlier rows.
void prefetch_rows(const Term& term, const Source* source, const RowList& rows) {
  if (source == nullptr || !is_read_in_place(term, source)) return;
  const auto address = reinterpret_cast<uintptr_t>(get_elements(term, *source, rows.first_row));
  TAMIS_UNROLL_BY(4)
  for (uint64_t i = 0; i < rows.length; ++i) prefetch(address + rows.offsets[i] * term.width);
}

// Lists the selected rows, and reads only those.
[[gnu::noinline]] void refine_sparse(const Term& term, Block block, const uint8_t* selection,
                                     uint8_t* out) {
  constexpr uint64_t kPartLength = kBlockLength / 2;  // To halve the stack of `offsets`.
  const uint64_t capacity = ElementBuffer::get_capacity(term.width);
  uint16_t offsets[kPartLength];
  TAMIS_ROLLED
  for (uint64_t row = 0; row < block.length; row += kPartLength) {
    const uint64_t length = std::min(kPartLength, block.length - row);
    uint64_t selected_count = 0;
    tamis_mask_to_rows({{selection, row}, {}}, length, row, TAMIS_UINT16, offsets, kPartLength,
                       &selected_count, nullptr);
    for (const Source* source : {term.left, term.right})
      prefetch_rows(term, source, {block.first_row, offsets, selected_count});
    std::memset(out + row / 8, 0, 8 * get_word_count(length));
    if (term.kind == ElementKind::kKeys)
      std::memset(term.constants.ties + row / 8, 0, 8 * get_word_count(length));
    TAMIS_ROLLED
    for (uint64_t first = 0; first < selected_count; first += capacity) {
      const RowList rows{block.first_row, offsets + first,
                         std::min(capacity, selected_count - first)};
      uint8_t results[ElementBuffer::kMaxLength / 8];
      uint8_t ties[ElementBuffer::kMaxLength / 8];
      test_row_list(term, rows, kSetWords.data(), results, ties);
      scatter_results(results, rows.offsets, rows.length, out);
      if (term.kind == ElementKind::kKeys)
        scatter_results(ties, rows.offsets, rows.length, term.constants.ties);
    }
  }
}

// The limits are where both methods take the same time in cache on Zen 3. Out of cache, gathering
// gains more.
[[gnu::noinline]] bool is_sparse(const FunctionTable& functions, const Term& term, bool is_in_place,
                                 Block block, const uint8_t* selection) {
  const DensitySample sample = functions.sample_density(selection, block.length / 64);
  if (is_in_place) {
    const uint64_t max_rows_per_word = term.width >= 16 ? 16 : 3 * term.width / 4 - 1;
    return sample.set_bit_count <= sample.nonzero_word_count * max_rows_per_word;
  }
  // Buffers are filled even for the words that select no row.
  constexpr uint64_t kMaxGatheredRowsPerWord = 28;
  return sample.set_bit_count <= sample.word_count * kMaxGatheredRowsPerWord;
}

}  // namespace

void refine_elements(const FunctionTable& functions, const Term& term, Block block,
                     const uint8_t* selection, uint8_t* out) {
  const DefaultFloatScope float_scope(term.kind == ElementKind::kFloats);
  const bool is_in_place = is_read_in_place(term, term.left) && is_read_in_place(term, term.right);
  if (!is_in_place) {
    const Source& right = term.right == nullptr ? *term.left : *term.right;
    if (term.kind == ElementKind::kBits && term.left->is_flat_column() && right.is_flat_column()) {
      refine_booleans(term, block, selection, out);
      return;
    }
    // An empty dictionary has no entry to substitute for the unselected rows.
    if (term.left->values->length == 0 || right.values->length == 0)
      return refine_sparse(term, block, selection, out);
  }
  if (block.length < 64) return refine_buffered(term, block, 0, selection, out);
  if (selection != kSetWords.data() && (term.width >= 4 || !is_in_place) &&
      is_sparse(functions, term, is_in_place, block, selection))
    return refine_sparse(term, block, selection, out);
  if (!is_in_place) return refine_buffered(term, block, 0, selection, out);
  run_in_place(term, block, selection, out);
  if (block.length % 64 != 0)
    refine_buffered(term, block, block.length - block.length % 64, selection, out);
}

}  // namespace tamis::compare
