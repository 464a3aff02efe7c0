// Strings are compared whole. A cheaper pass first decides the rows that it can: by the lengths of
// offsets, for equality, or by the inline bytes of views.
#include <algorithm>
#include <cstring>

#include "kernels/compare/refine.h"
#include "kernels/compare/string_reader.h"
#include "kernels/simd/portable.h"

namespace tamis::compare {
namespace {

bool has_offsets_to_match(const Term& term) {
  const tamis_type type = term.left->values->type;
  return term.is_equality && has_offsets(type) &&
         (term.right == nullptr || term.right->values->type == type);
}

bool has_keys(const Term& term) {
  return term.left->values->type == TAMIS_BINARY_VIEW &&
         (term.right == nullptr || term.right->values->type == TAMIS_BINARY_VIEW);
}

bool has_flat_columns(const Term& term) {
  return term.left->is_flat_column() && (term.right == nullptr || term.right->is_flat_column());
}

// Keeps the rows of a last partial word.
void match_lengths(const FunctionTable& functions, const Term& term, Block block,
                   const uint8_t* selection, uint8_t* out) {
  const uint64_t width = get_element_width(*term.left->values);
  const auto get_offsets = [&](const Source& source) {
    return static_cast<const uint8_t*>(source.values->data) + block.first_row * width;
  };
  const bool is_scalar = term.right == nullptr;
  Constants constants{};
  if (is_scalar) constants.first = term.scalar_string.size;
  const uint64_t word_count = block.length / 64;
  get_loop(functions, is_scalar ? kLengthEqualScalar : kLengthEqual, width)(
      constants, get_offsets(*term.left), is_scalar ? nullptr : get_offsets(*term.right),
      word_count, selection, out);
  if (block.length % 64 != 0) store(out, word_count, load<uint64_t>(selection, word_count));
}

// Writes the rows that their keys make true, and those that need the whole strings.
void test_keys(const FunctionTable& functions, Term term, Block block, const uint8_t* selection,
               uint8_t* out, uint8_t* ties) {
  term.kind = ElementKind::kKeys;
  term.width = sizeof(StringView);
  term.constants.ties = ties;
  Test test = term.is_equality ? kKeyEqual : kKeyGreater;
  if (term.right == nullptr) {
    test = term.is_equality ? kKeyEqualScalar : kKeyGreaterScalar;
    const auto [data, size] = term.scalar_string;
    auto* key = reinterpret_cast<uint8_t*>(&term.constants.first);
    store(key, 0, static_cast<uint32_t>(std::min<uint64_t>(size, INT32_MAX)));
    if (size != 0) {
      std::memcpy(key + sizeof(uint32_t), data,
                  std::min<uint64_t>(size, StringView::kMaxInlineLength));
    }
  }
  term.loop = get_loop(functions, test, term.width);
  refine_elements(functions, term, block, selection, out);
}

// Whether keys decide none of many rows at the start of a long block, as for a common prefix.
bool are_first_keys_tied(const FunctionTable& functions, const Term& term, Block block,
                         const uint8_t* selection) {
  constexpr uint64_t kMinBlockLength = 1024;
  if (block.length < kMinBlockLength || simd::portable::popcount(load<uint64_t>(selection)) < 32)
    return false;
  uint8_t results[8];
  uint8_t ties[8];
  test_keys(functions, term, {block.first_row, 64}, selection, results, ties);
  return load<uint64_t>(ties) == load<uint64_t>(selection);
}

bool has_32_bit_positions(const Source* source) {
  return source == nullptr || source->indices == nullptr || source->values->length <= UINT32_MAX;
}

// Compares the whole strings of a block. It ignores the term's inversion.
class WholeStringTest {
 public:
  WholeStringTest(const FunctionTable& functions, const Term& term, tamis_error* error)
      : left_(term.left, term.scalar_string),
        right_(term.right, term.scalar_string),
        functions_(functions),
        term_(term),
        error_(error),
        orders_{term.constants.accepts_equal ? -1 : 0, term.is_equality ? 0 : INT32_MAX},
        can_locate_(has_32_bit_positions(term.left) && has_32_bit_positions(term.right)) {}

  // Writes `selection` AND the test. `out` may be `selection`.
  [[gnu::noinline]] tamis_status test_block(Block block, const uint8_t* selection, uint8_t* out) {
    // A batch costs as much as about this many rows, so sparser words share one.
    constexpr uint64_t kMaxListedRowCount = 12;
    const bool matches_sizes = can_locate_ && term_.right != nullptr &&
                               has_offsets_to_match(term_) && !has_flat_columns(term_);
    uint32_t offsets[64];
    RowBatch list{block.first_row, offsets, 0};
    TAMIS_ROLLED
    for (uint64_t offset = 0; offset < block.length; offset += 64) {
      uint64_t rows = load<uint64_t>(selection + offset / 8);
      store(out + offset / 8, 0, uint64_t{0});
      if (rows == 0) continue;
      const RowBatch word{block.first_row + offset, nullptr,
                          std::min<uint64_t>(64, block.length - offset)};
      rows &= make_low_mask(word.length);
      if (matches_sizes) {
        seek_rows(word);
        rows = left_.match_sizes(right_, rows);
      }
      if (simd::portable::popcount(rows) > kMaxListedRowCount) {
        if (const tamis_status status = test_batch(word, rows)) return status;
        store(out + offset / 8, 0, rows);
        continue;
      }
      TAMIS_ROLLED
      for (; rows != 0; rows &= rows - 1)
        offsets[list.length++] = static_cast<uint32_t>(offset + count_trailing_zeros(rows));
      if (list.length + kMaxListedRowCount > std::size(offsets)) {
        if (const tamis_status status = test_list(list, out)) return status;
        list.length = 0;
      }
    }
    return list.length == 0 ? TAMIS_OK : test_list(list, out);
  }

 private:
  TAMIS_INLINE void seek_rows(const RowBatch& batch) {
    left_.seek_rows(batch);
    right_.seek_rows(batch);
  }

  // Sets bit list.offsets[i] of `out` for each true row.
  [[gnu::noinline]] tamis_status test_list(RowBatch list, uint8_t* out) {
    uint64_t rows = make_low_mask(list.length);
    if (const tamis_status status = test_batch(list, rows)) return status;
    TAMIS_ROLLED
    for (; rows != 0; rows &= rows - 1) {
      const uint32_t offset = list.offsets[count_trailing_zeros(rows)];
      out[offset / 8] |= static_cast<uint8_t>(1U << offset % 8);
    }
    return TAMIS_OK;
  }

  // Clears the false ones of `rows`, which is not 0.
  [[gnu::noinline]] tamis_status test_batch(const RowBatch& batch, uint64_t& rows) {
    uint64_t other_rows = rows;
    if (can_locate_) {
      seek_rows(batch);
      other_rows = left_.locate_strings(functions_, rows) | right_.locate_strings(functions_, rows);
    }
    rows = functions_.compare_strings(left_.get_spans(), right_.get_spans(), orders_,
                                      rows & ~other_rows);
    TAMIS_ROLLED
    for (; other_rows != 0; other_rows &= other_rows - 1) {
      const uint64_t index = count_trailing_zeros(other_rows);
      int order = 0;
      if (const tamis_status status = compare_row(batch.get_row(index), order)) return status;
      rows |= uint64_t{order > orders_.low && order <= orders_.high} << index;
    }
    return TAMIS_OK;
  }

  // For a row that a reader cannot locate.
  [[gnu::noinline]] tamis_status compare_row(uint64_t row, int& order) const {
    StringSpan strings[2];
    TAMIS_UNROLL_BY(1)
    for (size_t i = 0; i < 2; ++i) {
      const Source* source = i == 0 ? term_.left : term_.right;
      if (source == nullptr) {
        strings[i] = term_.scalar_string;
      } else if (!try_load_bytes(*source->values, source->get_position(row), strings[i])) {
        return fail_source_string(error_, *source, row);
      }
    }
    const auto [x, y] = strings;
    const uint64_t size = std::min(x.size, y.size);
    order = size == 0 ? 0 : std::memcmp(x.data, y.data, size);
    if (order == 0) order = int{x.size > y.size} - int{x.size < y.size};
    return TAMIS_OK;
  }

  StringReader left_;
  StringReader right_;
  const FunctionTable& functions_;
  const Term& term_;
  tamis_error* error_;
  OrderRange orders_;
  bool can_locate_;
};

// A function of its own, so that the readers are not on the stack during the other passes.
[[gnu::noinline]] tamis_status test_whole_strings(const FunctionTable& functions, const Term& term,
                                                  Block block, const uint8_t* selection,
                                                  uint8_t* out, tamis_error* error) {
  return WholeStringTest(functions, term, error).test_block(block, selection, out);
}

// Compares the whole strings of the rows that a cheaper pass, if any, leaves undecided.
tamis_status test_in_two_passes(const FunctionTable& functions, const Term& term, Block block,
                                const uint8_t* selection, uint8_t* out, tamis_error* error) {
  WordBuffer key_results;
  const uint8_t* undecided_rows = out;
  if (has_keys(term)) {
    test_keys(functions, term, block, selection, key_results.data, out);
  } else if (has_offsets_to_match(term) && has_flat_columns(term)) {
    match_lengths(functions, term, block, selection, out);
  } else {
    undecided_rows = selection;
  }
  if (const tamis_status status =
          test_whole_strings(functions, term, block, undecided_rows, out, error))
    return status;
  if (has_keys(term)) functions.and_words(kOr, out, key_results.data, block.get_word_count(), out);
  return TAMIS_OK;
}

}  // namespace

tamis_status refine_strings(const FunctionTable& functions, const Term& term, Block block,
                            const uint8_t* selection, uint8_t* out, tamis_error* error) {
  WordBuffer results;
  // An invalid view is no error if its key decides the row, so a failure repeats the block.
  if (!has_keys(term) || !are_first_keys_tied(functions, term, block, selection) ||
      test_whole_strings(functions, term, block, selection, results.data, nullptr) != TAMIS_OK) {
    if (const tamis_status status =
            test_in_two_passes(functions, term, block, selection, results.data, error))
      return status;
  }
  functions.and_words(term.constants.inversion == 0 ? kAnd : kAndNot, selection, results.data,
                      block.get_word_count(), out);
  return TAMIS_OK;
}

}  // namespace tamis::compare
