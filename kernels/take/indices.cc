#include "kernels/take/indices.h"

#include <algorithm>

#include "kernels/base/error.h"
#include "kernels/count/api.h"

namespace tamis::take {
namespace {

// Returns the position of the first index that is out of range and not null, or indices.length.
// `index_limit` is the lowest such index, as an unsigned integer of the indices' width.
[[gnu::noinline]] uint64_t find_out_of_range(const tamis_indices& indices, uint64_t index_limit) {
  if (is_all_null(indices)) return indices.length;
  BlockReader reader(indices);
  for (IndexBlock block; reader.read_block(block);) {
    if (index_limit != 0 &&
        get_functions().is_in_range(block.data, block.get_width(), block.length, index_limit - 1)) {
      continue;
    }
    TAMIS_ROLLED
    for (uint64_t i = 0; i < block.length; ++i) {
      if (block[i] >= index_limit && is_set(indices.validity, block.position + i))
        return block.position + i;
    }
  }
  return indices.length;
}

}  // namespace

tamis_status init_wide_indices(const uint64_t* chunk_lengths, const char* name,
                               uint64_t chunk_count, const void* data, tamis_indices* indices,
                               tamis_error* error) {
  if (chunk_lengths == nullptr) return fail_null(error, name);
  const uint64_t max_length = chunk_count == 1 ? INT64_MAX : kMaxChunkLength;
  uint64_t row_count = 0;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < chunk_count; ++i) {
    if (chunk_lengths[i] > max_length) {
      return fail(error, TAMIS_UNSUPPORTED, "%s[%" PRIu64 "] (%" PRIu64 ") exceeds %" PRIu64, name,
                  i, chunk_lengths[i], max_length);
    }
    row_count += chunk_lengths[i];
  }
  *indices = {};
  indices->chunk_count = chunk_count;
  indices->row_count = row_count;
  indices->chunk_lengths = chunk_lengths;
  indices->data = data;
  indices->type = TAMIS_UINT64;
  return TAMIS_OK;
}

[[gnu::noinline]] bool BlockReader::read_block(IndexBlock& block) {
  if (!read_unmapped_block(block)) return false;
  if (block.chunk != kUnknownChunk) return true;
  get_functions().map_locations(get_chunk_map(indices_), block, buffer_);
  block.data = buffer_;
  block.chunk = 0;
  block.kind = IndexKind::kLocations;
  return true;
}

[[gnu::noinline]] bool BlockReader::read_unmapped_block(IndexBlock& block) {
  const uint64_t remaining_length = indices_.length - position_;
  if (remaining_length == 0) return false;
  const uint64_t width = get_byte_width(indices_.type);
  block = make_block(indices_, position_, std::min(remaining_length, kBlockLength));
  if (is_all_null(indices_)) {
    block.data = nullptr;
  } else if (indices_.range_count != 0) {
    expand_ranges(block.length);
    block.data = buffer_;
  } else if (!is_direct(indices_)) {
    const tamis_bits validity = indices_.needs_masking ? indices_.validity : tamis_bits{};
    get_functions().load_indices(block.data + position_ * width, width,
                                 advance_bitmap(validity, position_), block.length,
                                 get_row_buffer(block));
    block.data = get_row_buffer(block);
  } else {
    block.data += position_ * width;
    if (indices_.chunk_count == 1) block.length = std::min(remaining_length, max_direct_length_);
  }
  if (has_chunk_map(indices_)) find_common_chunk(block);
  position_ += block.length;
  return true;
}

// Sorted indices mostly fill a block with the rows of one chunk, whose loops are the fastest.
void BlockReader::find_common_chunk(IndexBlock& block) {
  constexpr uint64_t kMinLength = 64;
  block.chunk = kUnknownChunk;
  if (block.length < kMinLength) return;
  const ChunkMap map = get_chunk_map(indices_);
  const uint64_t ordinal = map.find_ordinal(block[0]);
  const uint64_t first_row = load<uint64_t>(map.first_rows, ordinal);
  const uint64_t row_count = load<uint64_t>(map.first_rows, ordinal + 1) - first_row;
  bool has_other_chunk = false;
  TAMIS_ROLLED
  for (uint64_t i = 1; i <= 8; ++i)
    has_other_chunk |= block[(block.length - 1) * i / 8] - first_row >= row_count;
  if (has_other_chunk) return;

  const FunctionTable& functions = get_functions();
  const uint64_t width = block.get_width();
  uint8_t* rows = get_row_buffer(block);
  functions.add_to_rows(block, -first_row, rows);
  block.data = rows;
  // A 32-bit row of an earlier chunk has wrapped around to at least 2^32 - first_row.
  const uint64_t max_row = std::min(row_count - 1, make_low_mask(8 * width) - first_row);
  if (!functions.is_in_range(rows, width, block.length, max_row))
    return functions.add_to_rows(block, first_row, rows);
  block.chunk = (load<uint64_t>(map.location_addends, ordinal) + first_row) >> kRowBits;
  block.row_count = row_count;
}

void BlockReader::expand_ranges(uint64_t length) {
  const tamis_indices indices = indices_;  // buffer_ cannot alias a local.
  const auto get_offset = [&](uint64_t range) {
    return indices.range_offsets == nullptr
               ? range * indices.range_length
               : load_index(indices.range_offset_width == 4 ? TAMIS_UINT32 : TAMIS_UINT64,
                            indices.range_offsets, range);
  };
  const uint64_t first_position = position_;
  uint64_t range = range_;
  uint64_t row = load<uint64_t>(indices.data, range) + first_position - get_offset(range);
  for (uint64_t begin = 0;; row = load<uint64_t>(indices.data, ++range)) {
    const uint64_t end = std::min(get_offset(range + 1) - first_position, length);
    // Most ranges are short, and need a single iteration. The next one overwrites the excess.
    TAMIS_ROLLED
    do {
      TAMIS_UNROLL
      for (uint64_t i = 0; i < kExpansionLength; ++i) store(buffer_, begin + i, row + i);
      row += kExpansionLength;
      begin += kExpansionLength;
    } while (begin < end);
    if (end == length) break;
    begin = end;
  }
  range_ = range;
}

extern "C" tamis_status tamis_indices_init(tamis_indices* indices, tamis_values values,
                                           uint64_t length, uint64_t row_count,
                                           tamis_error* error) {
  if (indices == nullptr) return fail_null(error, "indices");
  if (!is_integer(values.type)) return fail_not_integers(error, "values.type", values.type);
  if (values.data == nullptr && length != 0) return fail_null(error, "values.data");
  if (row_count > INT64_MAX)
    return fail(error, TAMIS_UNSUPPORTED, "row_count (%" PRIu64 ") exceeds 2^63 - 1", row_count);

  const uint64_t null_count =
      values.validity.data == nullptr ? 0 : length - tamis_count(values.validity, length);
  bool needs_masking = false;
  const auto make_indices = [&] {
    return tamis_indices{.length = length,
                         .null_count = null_count,
                         .validity = null_count == 0 ? tamis_bits{} : values.validity,
                         .chunk_count = 1,
                         .row_count = row_count,
                         .chunk_lengths = nullptr,
                         .data = values.data,
                         .range_offsets = nullptr,
                         .range_count = 0,
                         .range_length = 0,
                         .type = values.type,
                         .range_offset_width = 0,
                         .needs_masking = needs_masking};
  };
  // Most producers store 0 under a null, so validity is ignored at first.
  const uint64_t max_index = std::min(row_count - 1, get_max_value(values.type));
  if (length != 0 && (row_count == 0 || !get_functions().is_in_range(
                                            static_cast<const uint8_t*>(values.data),
                                            get_byte_width(values.type), length, max_index))) {
    needs_masking = null_count != 0;
    const uint64_t position = find_out_of_range(make_indices(), row_count == 0 ? 0 : max_index + 1);
    if (position != length) {
      const SignedIndex index =
          split_sign(values.type, load_index(values.type, values.data, position));
      return fail_at(error, TAMIS_OUT_OF_RANGE, position,
                     "the index at position %" PRIu64 " (%s%" PRIu64
                     ") is out of range for row_count (%" PRIu64 ")",
                     position, index.sign, index.magnitude, row_count);
    }
  }
  *indices = make_indices();
  return TAMIS_OK;
}

extern "C" tamis_status tamis_indices_fill_nulls(const tamis_indices* indices, void* scratch,
                                                 tamis_indices* out, tamis_error* error) {
  if (indices == nullptr) return fail_null(error, "indices");
  if (scratch == nullptr) return fail_null(error, "scratch");
  if (out == nullptr) return fail_null(error, "out");
  tamis_indices result = *indices;
  if (indices->null_count != 0) {
    if (indices->row_count == 0)
      return fail(error, TAMIS_OUT_OF_RANGE, "the column has no row to replace null indices with");
    const uint64_t first_chunk = find_first_chunk(*indices);
    BlockReader reader(*indices);
    for (IndexBlock block; reader.read_block(block);) {
      TAMIS_ROLLED
      for (uint64_t i = 0; i < block.length; ++i) {
        const auto [chunk, row] = get_filled_location(*indices, block, i, first_chunk);
        store(scratch, block.position + i, make_location(chunk, row));
      }
    }
    result.null_count = 0;
    result.validity = {};
    result.needs_masking = false;
    result.data = scratch;
    result.range_offsets = nullptr;
    result.type = TAMIS_UINT64;
  }
  *out = result;
  return TAMIS_OK;
}

}  // namespace tamis::take
