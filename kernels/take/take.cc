// The entry points for columns with a fixed size for each row.

#include <algorithm>
#include <cstring>

#include "kernels/count/api.h"
#include "kernels/take/arguments.h"
#include "kernels/take/gather.h"
#include "kernels/take/null_rows.h"
#include "kernels/take/workspace.h"

namespace tamis::take {
namespace {

constexpr TypeSet kFixedWidthTypes = {
    make_type_range(TAMIS_INT8, TAMIS_FLOAT16) | 1U << TAMIS_FIXED_BINARY | 1U << TAMIS_BINARY_VIEW,
    "a fixed-width type or TAMIS_BINARY_VIEW"};

// Long enough to amortize the choice of a loop, and short enough to follow a change of pattern.
constexpr uint64_t kDirectBlockLength = 8 * kBlockLength;

// `indices` is a list of ranges.
void copy_ranges(ChunkField<const void*> items, ChunkField<uint64_t> item_counts, uint64_t width,
                 const tamis_indices& indices, uint8_t* out) {
  const IndexBlock starts = {static_cast<const uint8_t*>(indices.data), indices.range_count, 0,
                             indices.row_count, get_wide_kind(indices)};
  get_functions().copy_ranges({items, item_counts, width, starts, indices.range_offsets,
                               indices.range_offset_width, indices.range_length, out,
                               indices.length * width});
}

// `addends` is the result of write_address_addends, or NULL.
[[gnu::noinline]] void copy_value_blocks(const tamis_array* chunks, const tamis_indices& indices,
                                         uint32_t width, const uint8_t* addends, uint8_t* out) {
  BlockReader reader(indices, kDirectBlockLength);
  for (IndexBlock block;
       addends == nullptr ? reader.read_block(block) : reader.read_unmapped_block(block);
       out += block.length * width) {
    if (block.chunk == kUnknownChunk) {
      gather_mapped_values(get_chunk_map(indices), addends, width, block, reader.get_buffer(), out);
    } else if (has_gather_loop(width)) {
      gather_block(chunks, {width, width}, block, reader.get_buffer(), out);
    } else {
      const tamis_array& first = chunks[block.chunk];
      get_functions().copy_ranges(
          {{&first.data}, {&first.length}, width, block, nullptr, 0, 1, out, block.length * width});
    }
  }
}

// If every index is null, each byte is `fill_byte`.
[[gnu::noinline]] void copy_values(const tamis_array* chunks, const tamis_indices& indices,
                                   uint32_t width, int fill_byte, uint8_t* out) {
  if (is_all_null(indices)) {
    std::memset(out, fill_byte, indices.length * width);
    return;
  }
  if (indices.range_count != 0)
    return copy_ranges({&chunks->data}, {&chunks->length}, width, indices, out);
  const bool is_done = try_use_workspace(indices, [&](const ChunkMap& map) {
    if (should_concatenate(indices, map, Uint128{indices.row_count} * width)) {
      const tamis_array column = concatenate_values(chunks, indices, width, map.workspace);
      return copy_value_blocks(&column, remove_chunk_map(indices), width, nullptr, out);
    }
    const uint8_t* addends = has_gather_loop(width)
                                 ? write_address_addends(chunks, indices, width, map.workspace)
                                 : nullptr;
    copy_value_blocks(chunks, indices, width, addends, out);
  });
  if (!is_done) copy_value_blocks(chunks, indices, width, nullptr, out);
}

TAMIS_INLINE tamis_status take_values(const tamis_array* chunks, const char* name,
                                      const TypeSet& types, const tamis_indices* indices,
                                      int fill_byte, void* out, tamis_error* error) {
  if (const tamis_status status = check_chunks(chunks, name, types, indices, error)) return status;
  const auto width = static_cast<uint32_t>(get_element_width(*chunks));
  const uint64_t size = indices->length * width;
  if (size == 0) return TAMIS_OK;
  if (out == nullptr) return fail_null(error, "out");
  // An attempt to work in place is the likely mistake, and overwritten indices would be unchecked.
  if (out == indices->data) return fail_overlap(error, "out", "the indices");
  if (chunks->length != 0 && is_overlapping(out, size, chunks->data, chunks->length * width))
    return fail_overlap(error, "out", name);
  auto* bytes = static_cast<uint8_t*>(out);
  // One block needs no reader, which matters to short calls.
  if (indices->length <= kDirectBlockLength && indices->chunk_count == 1 && is_direct(*indices) &&
      has_gather_loop(width) && !is_all_null(*indices)) {
    get_functions().gather_values(static_cast<const uint8_t*>(chunks->data), {width, width},
                                  make_block(*indices, 0, indices->length), bytes);
  } else {
    copy_values(chunks, *indices, width, fill_byte, bytes);
  }
  return TAMIS_OK;
}

void clear_bits(tamis_mutable_bits out, uint64_t length) {
  TAMIS_ROLLED
  for (uint64_t i = 0; i < length; i += 64)
    write_bits(advance_bitmap(out, i), 0, std::min<uint64_t>(64, length - i));
}

// `table` is the result of write_bit_address_table, or has NULL addends.
[[gnu::noinline]] uint64_t copy_bit_blocks(ChunkBitmaps bitmaps, const tamis_indices& indices,
                                           BitAddressTable table, tamis_mutable_bits out) {
  uint64_t set_count = 0;
  BlockReader reader(indices);
  for (IndexBlock block;
       table.addends == nullptr ? reader.read_block(block) : reader.read_unmapped_block(block);) {
    uint8_t buffer[kBlockLength / 8];
    tamis_bits bits = {buffer, 0};
    if (block.chunk == kUnknownChunk) {
      get_functions().gather_mapped_bits(get_chunk_map(indices), table, block, reader.get_buffer(),
                                         buffer);
    } else if (block.kind == IndexKind::kLocations) {
      gather_located_bits(bitmaps, block, buffer);
    } else if (bitmaps[block.chunk].data == nullptr) {
      bits = {};
    } else {
      get_functions().gather_bits(bitmaps[block.chunk], block, buffer);
    }
    set_count += tamis_and(bits, advance_bitmap(indices.validity, block.position), block.length,
                           advance_bitmap(out, block.position));
  }
  return set_count;
}

// Writes the AND of each gathered bit and its index's validity. Returns the number of set bits.
[[gnu::noinline]] uint64_t copy_bitmaps(ChunkBitmaps bitmaps, const tamis_indices& indices,
                                        tamis_mutable_bits out) {
  if (is_all_null(indices)) {
    clear_bits(out, indices.length);
    return 0;
  }
  uint64_t set_count = 0;
  const bool is_done = try_use_workspace(indices, [&](const ChunkMap& map) {
    if (should_concatenate(indices, map, indices.row_count / 8 + 1)) {
      const tamis_bits bits = concatenate_bitmaps(bitmaps, indices, map.workspace);
      set_count = copy_bit_blocks(make_bitmaps(&bits.data, &bits.offset), remove_chunk_map(indices),
                                  {}, out);
    } else {
      set_count = copy_bit_blocks(bitmaps, indices,
                                  write_bit_address_table(bitmaps, indices, map.workspace), out);
    }
  });
  return is_done ? set_count : copy_bit_blocks(bitmaps, indices, {}, out);
}

bool has_validity(const tamis_array* chunks, uint64_t chunk_count) {
  TAMIS_ROLLED
  for (uint64_t i = 0; i < chunk_count; ++i) {
    if (chunks[i].validity.data != nullptr) return true;
  }
  return false;
}

// Checks the views of a block, which are in `out`, and rebases their buffer indices.
tamis_status rebase_views(const tamis_array* chunks, const IndexBlock& block,
                          const uint32_t* first_buffers, uint8_t* out, tamis_error* error) {
  const BlockPositions long_views(block.length, [&](uint64_t i) {
    return load<StringView>(out, i).length > StringView::kMaxInlineLength;
  });
  TAMIS_ROLLED
  for (const uint64_t i : long_views) {
    const auto view = load<StringView>(out, i);
    const auto [chunk, row] = block.get_location(i);
    if (StringSpan string; !try_load_string(chunks[chunk], row, string)) [[unlikely]] {
      return fail_at(
          error, TAMIS_INVALID, block.position + i,
          "the view of row %" PRIu64 " of chunk %" PRIu64 " (length %" PRId32 ", buffer %" PRId32
          ", offset %" PRId32 ") is outside its %" PRIu64 " data buffers",
          row, chunk, static_cast<int32_t>(view.length), static_cast<int32_t>(view.buffer_index),
          static_cast<int32_t>(view.offset), chunks[chunk].buffer_count);
    }
    store(out + i * sizeof view + offsetof(StringView, buffer_index), 0,
          view.buffer_index + first_buffers[chunk]);
  }
  return TAMIS_OK;
}

}  // namespace

extern "C" tamis_status tamis_take_validity(const tamis_array* chunks, const tamis_indices* indices,
                                            tamis_mutable_bits out, uint64_t* null_count,
                                            tamis_error* error) {
  if (const tamis_status status =
          check_chunks(chunks, "chunks", kAnyType, indices, error, /*reads_data=*/false)) {
    return status;
  }
  if (out.data == nullptr && indices->length != 0) return fail_null(error, "out.data");
  uint64_t valid_count = 0;
  if (chunks->type == TAMIS_NULL) {
    clear_bits(out, indices->length);
  } else if (is_all_null(*indices) || has_validity(chunks, indices->chunk_count)) {
    valid_count =
        copy_bitmaps(make_bitmaps(&chunks->validity.data, &chunks->validity.offset), *indices, out);
  } else {
    copy_bits(indices->validity, indices->length, out);
    valid_count = indices->length - indices->null_count;
  }
  if (null_count != nullptr) *null_count = indices->length - valid_count;
  return TAMIS_OK;
}

extern "C" tamis_status tamis_take_values(const tamis_array* chunks, const tamis_indices* indices,
                                          void* out, tamis_error* error) {
  return take_values(chunks, "chunks", kFixedWidthTypes, indices, 0, out, error);
}

extern "C" tamis_status tamis_take_bits(const tamis_array* chunks, const tamis_indices* indices,
                                        tamis_mutable_bits out, tamis_error* error) {
  constexpr TypeSet kTypes = {1U << TAMIS_BOOLEAN, "TAMIS_BOOLEAN"};
  if (const tamis_status status = check_chunks(chunks, "chunks", kTypes, indices, error))
    return status;
  if (out.data == nullptr && indices->length != 0) return fail_null(error, "out.data");
  copy_bitmaps(make_bitmaps(&chunks->data, &chunks->bit_offset), *indices, out);
  return TAMIS_OK;
}

extern "C" tamis_status tamis_take_views(const tamis_array* chunks, const tamis_indices* indices,
                                         tamis_bits validity, const uint32_t* first_buffers,
                                         void* out, tamis_error* error) {
  static constexpr TypeSet kTypes = {1U << TAMIS_BINARY_VIEW, "TAMIS_BINARY_VIEW"};
  if (first_buffers == nullptr) return fail_null(error, "first_buffers");
  if (const tamis_status status = take_values(chunks, "chunks", kTypes, indices, 0, out, error))
    return status;
  if (is_all_null(*indices)) return TAMIS_OK;
  for (uint64_t i = 0; i < indices->chunk_count; ++i) {
    tamis_array chunk = chunks[i];
    chunk.dictionary = nullptr;
    if (const tamis_status status = check_array(chunk, "chunks[i]", error)) return status;
    if (first_buffers[i] + chunk.buffer_count > uint64_t{1} << 31) {
      return fail(error, TAMIS_OVERFLOW,
                  "first_buffers[%" PRIu64 "] (%" PRIu32 ") + buffer_count (%" PRIu64
                  ") exceeds 2^31",
                  i, first_buffers[i], chunk.buffer_count);
    }
  }
  auto* views = static_cast<uint8_t*>(out);
  fill_null_rows(get_row_validity(validity, *indices), indices->length, StringView{}, views);
  BlockReader reader(*indices);
  for (IndexBlock block; reader.read_block(block); views += block.length * sizeof(StringView)) {
    if (const tamis_status status = rebase_views(chunks, block, first_buffers, views, error))
      return status;
  }
  return TAMIS_OK;
}

extern "C" tamis_status tamis_take_string_bytes(const tamis_array* chunks,
                                                const tamis_indices* bytes, void* out,
                                                tamis_error* error) {
  if (chunks == nullptr) return fail_null(error, "chunks");
  if (bytes == nullptr) return fail_null(error, "bytes");
  if (bytes->length == 0) return TAMIS_OK;
  if (out == nullptr) return fail_null(error, "out");
  uint64_t byte_count = 0;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < bytes->chunk_count; ++i) {
    if (chunks[i].bytes == nullptr && chunks[i].byte_count != 0)
      return fail(error, TAMIS_INVALID, "chunks[%" PRIu64 "].bytes is NULL", i);
    byte_count += chunks[i].byte_count;
  }
  if (bytes->range_count == 0 || byte_count != bytes->row_count) {
    return fail(error, TAMIS_INVALID,
                "bytes must be the result of tamis_take_string_offsets for these chunks");
  }
  copy_ranges({&chunks->bytes}, {&chunks->byte_count}, 1, *bytes, static_cast<uint8_t*>(out));
  return TAMIS_OK;
}

extern "C" tamis_status tamis_take_type_ids(const tamis_array* type_ids,
                                            const tamis_indices* indices, int8_t null_type_id,
                                            int8_t* out, tamis_error* error) {
  static constexpr TypeSet kTypes = {1U << TAMIS_INT8, "TAMIS_INT8"};
  const tamis_status status =
      take_values(type_ids, "type_ids", kTypes, indices, null_type_id, out, error);
  if (status == TAMIS_OK) fill_null_rows(indices->validity, indices->length, null_type_id, out);
  return status;
}

}  // namespace tamis::take
