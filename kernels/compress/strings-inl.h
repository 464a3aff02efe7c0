// Measures and compresses strings.
#ifndef TAMIS_COMPRESS_STRINGS_INL_H
#define TAMIS_COMPRESS_STRINGS_INL_H

#include <algorithm>
#include <concepts>
#include <cstring>

#include "kernels/compress/block-inl.h"
#include "kernels/compress/cursors.h"
#include "kernels/compress/permute-inl.h"
#include "kernels/compress/selection-inl.h"
#include "kernels/compress/variants.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(compress)

// Sums the sizes of the strings that a mask selects, and requests validation if any offset
// decreases.
template <RowPermuter Permuter, std::unsigned_integral Offset>
class StringMeasurer {
 public:
  TAMIS_INLINE explicit StringMeasurer(const StringArguments& arguments) : arguments_(arguments) {}

  // Unless an offset decreases, the total cannot overflow an Offset.
  TAMIS_INLINE StringResult measure_all() {
    SelectionVector selection;
    const tamis_mask mask = get_bounded_mask(arguments_.selection);
    const uint64_t length = get_extent(arguments_.selection);
    TAMIS_ROLLED
    for (uint64_t row = 0; row < length; row += get_block_row_count(length - row)) {
      const Block masks(mask, row, length - row);
      uint64_t nonzero_word_mask = masks.compute_nonzero_word_mask();
      if (nonzero_word_mask == 0) continue;
      const uint8_t* offsets =
          arguments_.offsets + (arguments_.selection.bounds.begin + row) * sizeof(Offset);
      const uint64_t sampled_count = masks.sample_words(nonzero_word_mask).selected_count;
      // Fewer than one selected row per vector of offsets, since the sample has 256 rows.
      if (sampled_count < 256 * sizeof(Offset) / kBytes || masks.row_count() < 64) {
        const uint64_t count =
            select_rows<Permuter>(masks, nonzero_word_mask, sampled_count, selection);
        TAMIS_ROLLED
        for (uint64_t i = 0; i < count; ++i)
          byte_count_ += measure_rows(offsets, selection.indices[i], 1);
        continue;
      }
      TAMIS_ROLLED
      for (; nonzero_word_mask != 0; nonzero_word_mask &= nonzero_word_mask - 1) {
        add_word(offsets + 64 * count_trailing_zeros(nonzero_word_mask) * sizeof(Offset),
                 masks[count_trailing_zeros(nonzero_word_mask)]);
      }
    }
    return {byte_count_ + sum_lanes(sizes_),
            has_decrease_ || any_set(decreases_) || last_offset_ > arguments_.data_size};
  }

 private:
  // Returns the total size of consecutive rows, and checks their outer offsets.
  TAMIS_INLINE uint64_t measure_rows(const uint8_t* offsets, uint64_t first_row,
                                     uint64_t row_count) {
    const uint64_t begin = load<Offset>(offsets, first_row);
    has_decrease_ |= begin < last_offset_;
    last_offset_ = load<Offset>(offsets, first_row + row_count);
    has_decrease_ |= last_offset_ < begin;
    return last_offset_ - begin;
  }

  TAMIS_INLINE void add_word(const uint8_t* offsets, uint64_t mask_word) {
    measure_rows(offsets, 0, 64);
    TAMIS_ROLLED
    for (size_t i = 0; i < 64; i += kBytes / sizeof(Offset)) {
      const auto begins = load_vector<Vector<Offset>>(offsets + i * sizeof(Offset));
      const auto ends = load_vector<Vector<Offset>>(offsets + (i + 1) * sizeof(Offset));
      decreases_ |= as<U64Vector>(ends < begins);
      sizes_ += blend<Offset>(mask_word >> i, ends - begins, Vector<Offset>{});
    }
  }

  const StringArguments& arguments_;
  uint64_t last_offset_ = 0;
  uint64_t byte_count_ = 0;
  bool has_decrease_ = false;
  Vector<Offset> sizes_{};
  U64Vector decreases_{};
};

// The same for the rows of a cursor, which may repeat.
template <std::unsigned_integral Offset, class Cursor>
TAMIS_INLINE StringResult measure_cursor(const StringArguments& arguments, Cursor cursor) {
  constexpr uint64_t kLanes = kBytes / sizeof(Offset);
  const uint8_t* offsets = arguments.offsets;
  const uint64_t length = arguments.selection.length;
  uint64_t byte_count = 0;
  uint64_t max_offset = 0;
  uint64_t size_bits = 0;  // The top bit is set by a decrease, or before the total overflows.
  U64Vector decreases{};
  TAMIS_ROLLED
  while (cursor.has_next()) {
    auto [row, end_row] = cursor.next();
    const uint64_t begin = load<Offset>(offsets, row);
    const uint64_t end = load<Offset>(offsets, end_row);
    byte_count += end - begin;
    size_bits |=
        (end - begin) | (sizeof(Offset) == 8 || !Cursor::kAscending ? byte_count | begin : 0);
    max_offset = std::max(max_offset, end);
    if constexpr (!Cursor::kSingleRows) {
      TAMIS_ROLLED
      for (; row < end_row && row + kLanes <= length; row += kLanes) {
        decreases |=
            as<U64Vector>(load_vector<Vector<Offset>>(offsets + (row + 1) * sizeof(Offset)) <
                          load_vector<Vector<Offset>>(offsets + row * sizeof(Offset)));
      }
      TAMIS_ROLLED
      for (; row < end_row; ++row)
        size_bits |= load<Offset>(offsets, row + 1) < load<Offset>(offsets, row) ? kAllSet : 0;
    }
  }
  return {byte_count, size_bits >> 63 != 0 || any_set(decreases) ||
                          max_offset > arguments.data_size ||
                          byte_count > arguments.max_byte_count};
}

// A run of selected rows is contiguous in both the offsets and the data, so both are copied by
// runs.
template <RowPermuter Permuter, std::unsigned_integral Offset>
class StringCompressor {
 public:
  TAMIS_INLINE StringCompressor(const StringArguments& arguments, const StringOutput& out)
      : arguments_(arguments),
        out_(out),
        next_offset_(out.offsets),
        byte_count_(out.first_offset) {}

  TAMIS_INLINE StringResult compress_all() {
    const tamis_selection& selection = arguments_.selection;
    // Twice the mean size of a run covers most runs. A few rows are not worth the estimate.
    const uint64_t row_size = selection.count <= 16 ? 0 : 2 * estimate_row_size();
    bool is_in_bounds = false;
    if (selection.rows != nullptr) {
      is_in_bounds = copy_rows(0, RowCursor<uint32_t>(selection.rows, selection.count), row_size);
    } else if (has_ranges(selection)) {
      is_in_bounds =
          copy_rows(0, RangeCursor(selection), row_size * (selection.mean_range_length + 1));
    } else {
      is_in_bounds = copy_by_mask(row_size);
    }
    return {byte_count_ - out_.first_offset, !is_in_bounds || has_decrease_};
  }

 private:
  // Up to this many selected rows in a BlockSample, nearly every run is a single row.
  static constexpr uint64_t kMaxSparseSample = 40;
  // The bytes of offsets that rebase_offsets writes per iteration.
  static constexpr uint64_t kStride = std::max<uint64_t>(kBytes, 32);

  TAMIS_INLINE uint64_t estimate_row_size() const {
    const auto [begin, end] = arguments_.selection.bounds;
    const auto total_size = static_cast<Offset>(load<Offset>(arguments_.offsets, end) -
                                                load<Offset>(arguments_.offsets, begin));
    return std::min(kOverrunBytes, total_size / (end - begin) + 1);
  }

  [[gnu::noinline]] bool copy_by_mask(uint64_t row_size) {
    SelectionVector selection;
    const tamis_mask mask = get_bounded_mask(arguments_.selection);
    const uint64_t length = get_extent(arguments_.selection);
    TAMIS_ROLLED
    for (uint64_t row = 0; row < length; row += get_block_row_count(length - row)) {
      const Block masks(mask, row, length - row);
      const uint64_t nonzero_word_mask = masks.compute_nonzero_word_mask();
      if (nonzero_word_mask == 0) continue;
      const BlockSample sample = masks.sample_words(nonzero_word_mask);
      const uint64_t first_row = arguments_.selection.bounds.begin + row;
      const uint64_t run_size = 2 * row_size * sample.selected_count / (sample.edge_count + 1);
      if (sample.selected_count <= kMaxSparseSample) {
        const uint64_t count =
            select_rows<Permuter>(masks, nonzero_word_mask, sample.selected_count, selection);
        if (!copy_rows(first_row, RowCursor<uint16_t>(selection.indices, count), run_size))
          return false;
      } else {
        const uint64_t count = select_runs<Permuter>(masks, sample, selection);
        if (!copy_rows(first_row, EdgeCursor(selection.indices, count), run_size)) return false;
      }
    }
    return true;
  }

  // Returns false at a range that is out of bounds or exceeds the capacity.
  template <class Cursor>
  [[gnu::noinline]] bool copy_rows(uint64_t first_row, Cursor cursor, uint64_t typical_size) {
    typical_size = std::min(typical_size, kOverrunBytes);
    const uint8_t* offsets = arguments_.offsets + first_row * sizeof(Offset);
    const uint8_t* data = arguments_.data;
    uint8_t* out_data = out_.data;
    uint8_t* to = next_offset_;
    uint64_t byte_count = byte_count_;
    U64Vector decreases{};
    // A copy that ends below these limits may overrun.
    const uint64_t input_limit = subtract_saturating(arguments_.data_size, kOverrunBytes);
    const uint64_t output_limit = subtract_saturating(out_.data_capacity, kOverrunBytes);
    const uint8_t* offsets_end = out_.offsets + arguments_.selection.count * sizeof(Offset);
    TAMIS_ROLLED
    while (cursor.has_next()) {
      const tamis_range rows = cursor.next();
      if (!Cursor::kAscending && rows.begin == rows.end) continue;
      const uint8_t* from = offsets + rows.begin * sizeof(Offset);
      const uint64_t offsets_size = (rows.end - rows.begin) * sizeof(Offset);
      const uint64_t begin = load<Offset>(from);
      const uint64_t end = load<Offset>(from + offsets_size);
      const uint64_t size = end - begin;
      if (end < begin) return false;
      if (end < input_limit && byte_count + size < output_limit) [[likely]] {
        copy_with_overrun(out_data + byte_count, data + begin, size, typical_size);
      } else if (end > arguments_.data_size || size > out_.data_capacity - byte_count) {
        return false;
      } else {
        copy_within_capacity(
            out_data + byte_count, data + begin, size,
            std::min(arguments_.data_size - begin, out_.data_capacity - byte_count));
      }

      const auto delta = static_cast<Offset>(begin - byte_count);
      // In an ascending selection, rows that follow in the output also follow in the input.
      if constexpr (Cursor::kSingleRows) {
        store(to, 0, static_cast<Offset>(byte_count + size));
      } else if (offsets_size + kStride <= static_cast<uint64_t>(offsets_end - to) &&
                 (Cursor::kAscending ||
                  rows.end + kStride / sizeof(Offset) <= arguments_.selection.length)) [[likely]] {
        decreases |= rebase_offsets(from, offsets_size, delta, to);
      } else {
        rebase_last_offsets(from, offsets_size, delta, to);
      }
      to += offsets_size;
      byte_count += size;
    }
    next_offset_ = to;
    byte_count_ = byte_count;
    has_decrease_ |= any_set(decreases);
    return true;
  }

  TAMIS_INLINE static uint64_t subtract_saturating(uint64_t a, uint64_t b) {
    return a - std::min(a, b);
  }

  // Subtracts `delta` from `size` bytes of end offsets. Returns the lanes in which they decrease.
  TAMIS_INLINE static U64Vector rebase_offsets(const uint8_t* from, uint64_t size, Offset delta,
                                               uint8_t* to) {
    U64Vector decreases{};
    uint64_t position = 0;
    TAMIS_ROLLED
    do {
      TAMIS_UNROLL
      for (size_t i = 0; i < kStride; i += kBytes, position += kBytes) {
        const auto ends = load_vector<Vector<Offset>>(from + position + sizeof(Offset));
        decreases |= as<U64Vector>(ends < load_vector<Vector<Offset>>(from + position));
        store_vector(to + position, ends - delta);
      }
    } while (position < size);
    return decreases;
  }

  // The same, without an overrun.
  [[gnu::noinline]] void rebase_last_offsets(const uint8_t* from, uint64_t size, Offset delta,
                                             uint8_t* to) {
    uint64_t position = size - size % kStride;
    if (position != 0) has_decrease_ |= any_set(rebase_offsets(from, position, delta, to));
    TAMIS_ROLLED
    for (; position < size; position += sizeof(Offset)) {
      has_decrease_ |= load<Offset>(from + position, 1) < load<Offset>(from + position);
      store<Offset>(to + position, 0, load<Offset>(from + position, 1) - delta);
    }
  }

  const StringArguments& arguments_;
  const StringOutput& out_;
  uint8_t* next_offset_;
  uint64_t byte_count_;
  bool has_decrease_ = false;
};

template <RowPermuter Permuter, std::unsigned_integral Offset>
TAMIS_INLINE StringResult measure_selection(const StringArguments& arguments) {
  const tamis_selection& selection = arguments.selection;
  // From one selected row in four, the mask's vectors are faster than row indices.
  if (selection.rows != nullptr && selection.count <= get_extent(selection) / 4 + 16)
    return measure_cursor<Offset>(arguments, RowCursor<uint32_t>(selection.rows, selection.count));
  if (has_ranges(selection)) return measure_cursor<Offset>(arguments, RangeCursor(selection));
  return StringMeasurer<Permuter, Offset>(arguments).measure_all();
}

template <RowPermuter Permuter>
StringResult measure_strings(const StringArguments& arguments) {
  return arguments.offset_width == 4 ? measure_selection<Permuter, uint32_t>(arguments)
                                     : measure_selection<Permuter, uint64_t>(arguments);
}

template <RowPermuter Permuter>
StringResult compress_strings(const StringArguments& arguments, const StringOutput& out) {
  return arguments.offset_width == 4
             ? StringCompressor<Permuter, uint32_t>(arguments, out).compress_all()
             : StringCompressor<Permuter, uint64_t>(arguments, out).compress_all();
}

template <RowPermuter Permuter>
consteval StringFunctionTable make_string_functions() {
  return {measure_strings<Permuter>, compress_strings<Permuter>};
}

TAMIS_END_ISA
#endif  // TAMIS_COMPRESS_STRINGS_INL_H
