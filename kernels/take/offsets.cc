// The entry points for strings and lists, whose rows are ranges of items.

#include <algorithm>
#include <cstring>
#include <iterator>

#include "kernels/take/arguments.h"
#include "kernels/take/gather.h"

namespace tamis::take {
namespace {

constexpr TypeSet kOffsetTypes = {make_type_range(TAMIS_INT32, TAMIS_INT64),
                                  "TAMIS_INT32 or TAMIS_INT64"};

struct RangeColumn {
  uint64_t get_item_count(uint64_t chunk) const {
    return child_lengths == nullptr ? offsets[chunk].byte_count : child_lengths[chunk];
  }

  const tamis_array* offsets;
  const tamis_array* sizes;       // NULL except for list views
  const uint64_t* child_lengths;  // NULL for strings
  uint64_t offset_width;
};

struct RangeOutput {
  uint8_t* offsets;
  uint8_t* starts;
  uint64_t item_count;
};

// A negative offset or size gives a pair that is out of range.
template <class Offset>
void gather_list_view_pairs(const RangeColumn& column, const IndexBlock& block, uint8_t* pairs) {
  TAMIS_ROLLED
  for (uint64_t i = 0; i < block.length; ++i) {
    const auto [chunk, row] = block.get_location(i);
    const auto begin = load<Offset>(column.offsets[chunk].data, row);
    store(pairs, 2 * i, begin);
    store<Offset>(pairs, 2 * i + 1, begin + load<Offset>(column.sizes[chunk].data, row));
  }
}

// Appends the ranges in `pairs` to `output`. Returns the number before the first that is out of
// range or overflows.
template <class Offset, bool kIsChunked, bool kHasNulls>
[[gnu::noinline]] uint64_t append_ranges(RangeColumn column, IndexBlock block, const uint8_t* pairs,
                                         tamis_bits validity, RangeOutput& output) {
  constexpr uint64_t kMaxOffset = std::numeric_limits<std::make_signed_t<Offset>>::max();
  uint8_t* offsets = output.offsets + (block.position + 1) * sizeof(Offset);
  uint8_t* starts = output.starts + block.position * sizeof(uint64_t);
  uint64_t total = output.item_count;
  uint64_t limit = std::min(column.get_item_count(block.chunk), kMaxOffset);
  uint64_t i = 0;
  while (i < block.length) {
    const uint64_t count = kHasNulls ? std::min<uint64_t>(64, block.length - i) : block.length;
    uint64_t bits =
        kHasNulls ? read_bits_or_set(advance_bitmap(validity, block.position + i), count) : 0;
    TAMIS_ROLLED
    for (const uint64_t end_index = i + count; i < end_index; ++i, bits >>= 1) {
      const uint64_t mask = kHasNulls ? -(bits & 1) : kAllSet;
      const uint64_t begin = load<Offset>(pairs, 2 * i) & mask;
      const uint64_t end = load<Offset>(pairs, 2 * i + 1) & mask;
      const uint64_t chunk = kIsChunked ? load<uint64_t>(block.data, i) >> kRowBits : block.chunk;
      if constexpr (kIsChunked) limit = std::min(column.get_item_count(chunk), kMaxOffset);
      total += end - begin;
      if (begin > end || end > limit || total > kMaxOffset) [[unlikely]] {
        return i;
      }
      store(offsets, i, static_cast<Offset>(total));
      store(starts, i, make_location(chunk, begin));
    }
  }
  output.item_count = total;
  return i;
}

TAMIS_COLD tamis_status reject_range(const RangeColumn& column, const IndexBlock& block, uint64_t i,
                                     const uint8_t* pairs, tamis_error* error) {
  const tamis_type type = column.offset_width == 4 ? TAMIS_INT32 : TAMIS_INT64;
  const uint64_t begin = load_index(type, pairs, 2 * i);
  const uint64_t end = load_index(type, pairs, 2 * i + 1);
  const auto [chunk, row] = block.get_location(i);
  const uint64_t position = block.position + i;
  const char* unit = column.child_lengths == nullptr ? "bytes" : "items";
  if (begin <= end && end <= std::min(column.get_item_count(chunk), get_max_value(type))) {
    return fail_at(error, TAMIS_OVERFLOW, position,
                   "the %s up to the index at position %" PRIu64 " overflow offsets of type %s",
                   unit, position, get_type_name(type).text);
  }
  return fail_at(error, TAMIS_INVALID, position,
                 "row %" PRIu64 " of chunk %" PRIu64 " has offsets %" PRId64 " to %" PRId64
                 ", which are not a range within %" PRIu64 " %s",
                 row, chunk, static_cast<int64_t>(begin), static_cast<int64_t>(end),
                 column.get_item_count(chunk), unit);
}

template <class Offset>
tamis_status write_offsets(const RangeColumn& column, const tamis_indices& indices,
                           tamis_bits validity, RangeOutput& output, tamis_error* error) {
  constexpr decltype(&append_ranges<Offset, false, false>) kLoops[2][2] = {
      {append_ranges<Offset, false, false>, append_ranges<Offset, false, true>},
      {append_ranges<Offset, true, false>, append_ranges<Offset, true, true>}};
  store<Offset>(output.offsets, 0, 0);
  BlockReader reader(indices);
  for (IndexBlock block; reader.read_block(block);) {
    alignas(kCacheLine) uint8_t pairs[kBlockLength * 2 * sizeof(Offset)];
    if (column.sizes == nullptr) {
      gather_block(column.offsets, {2 * sizeof(Offset), sizeof(Offset)}, block,
                   std::end(pairs) - 8 * kBlockLength, pairs);
    } else {
      gather_list_view_pairs<Offset>(column, block, pairs);
    }
    const auto append =
        kLoops[block.kind == IndexKind::kLocations ? 1 : 0][validity.data == nullptr ? 0 : 1];
    const uint64_t count = append(column, block, pairs, validity, output);
    if (count != block.length) return reject_range(column, block, count, pairs, error);
  }
  return TAMIS_OK;
}

// Completes `items`, which has no indices yet, and copies it to `result` on success.
tamis_status take_ranges(const RangeColumn& column, const tamis_indices& indices,
                         tamis_bits validity, void* out_offsets, void* scratch,
                         tamis_indices& items, tamis_indices* result, tamis_error* error) {
  if (out_offsets == nullptr) return fail_null(error, "out_offsets");
  if (is_all_null(indices)) {
    std::memset(out_offsets, 0, (indices.length + 1) * column.offset_width);
  } else {
    RangeOutput output = {static_cast<uint8_t*>(out_offsets), static_cast<uint8_t*>(scratch), 0};
    const auto write = column.offset_width == 4 ? write_offsets<uint32_t> : write_offsets<uint64_t>;
    if (const tamis_status status =
            write(column, indices, get_row_validity(validity, indices), output, error)) {
      return status;
    }
    items.length = output.item_count;
    items.range_offsets = out_offsets;
    items.range_count = indices.length;
    items.range_offset_width = static_cast<uint8_t>(column.offset_width);
  }
  *result = items;
  return TAMIS_OK;
}

tamis_status take_lists(const tamis_array* offsets, const tamis_array* sizes,
                        const uint64_t* child_lengths, const tamis_indices* indices,
                        tamis_bits validity, void* out_offsets, void* scratch, tamis_indices* child,
                        tamis_error* error) {
  tamis_indices items;
  tamis_status status = check_chunks(offsets, "offsets", kOffsetTypes, indices, error);
  if (status == TAMIS_OK)
    status = init_child_indices(child_lengths, *indices, scratch, child, &items, error);
  if (status != TAMIS_OK) return status;
  return take_ranges({offsets, sizes, child_lengths, get_byte_width(offsets->type)}, *indices,
                     validity, out_offsets, scratch, items, child, error);
}

template <class Offset>
void write_sizes(const void* offsets, uint64_t length, void* out) {
  TAMIS_ROLLED
  for (uint64_t i = 0; i < length; ++i)
    store<Offset>(out, i, load<Offset>(offsets, i + 1) - load<Offset>(offsets, i));
}

}  // namespace

extern "C" tamis_status tamis_take_string_offsets(const tamis_array* chunks,
                                                  const tamis_indices* indices, tamis_bits validity,
                                                  void* out_offsets, void* scratch,
                                                  tamis_indices* bytes, tamis_error* error) {
  static constexpr TypeSet kTypes = {make_type_range(TAMIS_BINARY, TAMIS_LARGE_BINARY),
                                     "TAMIS_BINARY or TAMIS_LARGE_BINARY"};
  if (const tamis_status status = check_chunks(chunks, "chunks", kTypes, indices, error))
    return status;
  if (scratch == nullptr) return fail_null(error, "scratch");
  if (bytes == nullptr) return fail_null(error, "bytes");
  tamis_indices items = {};
  items.chunk_count = indices->chunk_count;
  items.data = scratch;
  items.type = TAMIS_UINT64;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < items.chunk_count; ++i) {
    if (items.chunk_count != 1 && chunks[i].byte_count > kMaxChunkLength) {
      return fail(error, TAMIS_UNSUPPORTED,
                  "chunks[%" PRIu64 "].byte_count (%" PRIu64 ") exceeds %" PRIu64, i,
                  chunks[i].byte_count, kMaxChunkLength);
    }
    items.row_count += chunks[i].byte_count;
  }
  return take_ranges({chunks, nullptr, nullptr, get_element_width(*chunks)}, *indices, validity,
                     out_offsets, scratch, items, bytes, error);
}

extern "C" tamis_status tamis_take_lists(const tamis_array* offsets, const uint64_t* child_lengths,
                                         const tamis_indices* indices, tamis_bits validity,
                                         void* out_offsets, void* scratch, tamis_indices* child,
                                         tamis_error* error) {
  return take_lists(offsets, nullptr, child_lengths, indices, validity, out_offsets, scratch, child,
                    error);
}

extern "C" tamis_status tamis_take_list_views(const tamis_array* offsets, const tamis_array* sizes,
                                              const uint64_t* child_lengths,
                                              const tamis_indices* indices, tamis_bits validity,
                                              void* out_offsets, void* out_sizes, void* scratch,
                                              tamis_indices* child, tamis_error* error) {
  if (const tamis_status status = check_chunks(sizes, "sizes", kOffsetTypes, indices, error))
    return status;
  if (offsets == nullptr) return fail_null(error, "offsets");
  if (offsets->type != sizes->type) {
    return fail(error, TAMIS_INVALID, "offsets[0].type (%s) must equal sizes[0].type (%s)",
                get_type_name(offsets->type).text, get_type_name(sizes->type).text);
  }
  const uint64_t length = indices->length;  // `child` may be `indices`.
  if (out_sizes == nullptr && length != 0) return fail_null(error, "out_sizes");
  if (const tamis_status status = take_lists(offsets, sizes, child_lengths, indices, validity,
                                             out_offsets, scratch, child, error)) {
    return status;
  }
  (sizes->type == TAMIS_INT32 ? write_sizes<uint32_t> : write_sizes<uint64_t>)(out_offsets, length,
                                                                               out_sizes);
  return TAMIS_OK;
}

extern "C" tamis_status tamis_take_fixed_size_lists(uint64_t list_size,
                                                    const uint64_t* child_lengths,
                                                    const tamis_indices* indices, void* scratch,
                                                    tamis_indices* child, tamis_error* error) {
  if (indices == nullptr) return fail_null(error, "indices");
  tamis_indices items;
  if (const tamis_status status =
          init_child_indices(child_lengths, *indices, scratch, child, &items, error)) {
    return status;
  }
  for (uint64_t i = 0; i < indices->chunk_count; ++i) {
    if (child_lengths[i] != Uint128{get_chunk_length(*indices, i)} * list_size) {
      return fail(error, TAMIS_INVALID,
                  "child_lengths[%" PRIu64 "] (%" PRIu64 ") must equal list_size (%" PRIu64
                  ") times the chunk's length (%" PRIu64 ")",
                  i, child_lengths[i], list_size, get_chunk_length(*indices, i));
    }
  }
  if (Uint128{indices->length} * list_size > INT64_MAX) {
    return fail_at(error, TAMIS_OVERFLOW, INT64_MAX / list_size,
                   "indices.length (%" PRIu64 ") times list_size (%" PRIu64 ") exceeds 2^63 - 1",
                   indices->length, list_size);
  }
  items.length = indices->length * list_size;
  if (is_all_null(*indices)) {
    items.null_count = items.length;
  } else {
    items.range_count = indices->length;
    items.range_length = list_size;
    const uint64_t first_chunk = find_first_chunk(*indices);
    BlockReader reader(*indices);
    for (IndexBlock block; reader.read_block(block);) {
      TAMIS_ROLLED
      for (uint64_t i = 0; i < block.length; ++i) {
        const auto [chunk, row] = get_filled_location(*indices, block, i, first_chunk);
        store(scratch, block.position + i, make_location(chunk, row * list_size));
      }
    }
  }
  *child = items;
  return TAMIS_OK;
}

}  // namespace tamis::take
