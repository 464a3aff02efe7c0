#include "reference/take.h"

#include <algorithm>
#include <numeric>

namespace tamis::reference {
namespace {

Int128 get_max_offset(MutableIntegers offsets) {
  return (Int128{1} << (8 * offsets.width - 1)) - 1;
}

// Appends the child row that `index` refers to. Returns false if it is out of range.
bool append_reference(std::span<const Integers> chunks, Lengths child_lengths, const Index& index,
                      std::vector<Index>& child) {
  if (!index) {
    child.emplace_back();
    return true;
  }
  const Int128 row = chunks[index->chunk][index->row];
  child.emplace_back(Location{index->chunk, static_cast<uint64_t>(row)});
  return 0 <= row && row < child_lengths[index->chunk];
}

}  // namespace

TakeResult locate_indices(Integers values, Bits validity, uint64_t length, Lengths chunk_lengths) {
  std::vector<uint64_t> ends(chunk_lengths.size());
  std::partial_sum(chunk_lengths.begin(), chunk_lengths.end(), ends.begin());
  TakeResult result;
  for (uint64_t i = 0; i < length; ++i) {
    if (!validity[i]) {
      result.indices.emplace_back();
      continue;
    }
    if (values[i] < 0 || values[i] >= ends.back()) return {TakeStatus::kOutOfRange, i};
    const auto row = static_cast<uint64_t>(values[i]);
    const auto chunk = static_cast<uint64_t>(std::ranges::upper_bound(ends, row) - ends.begin());
    result.indices.emplace_back(Location{chunk, row - (ends[chunk] - chunk_lengths[chunk])});
  }
  return result;
}

TakeResult fill_null_indices(Indices indices, Lengths chunk_lengths) {
  uint64_t first_chunk = 0;
  while (first_chunk < chunk_lengths.size() && chunk_lengths[first_chunk] == 0) ++first_chunk;
  TakeResult result;
  for (const Index& index : indices) {
    if (first_chunk == chunk_lengths.size()) return {TakeStatus::kOutOfRange, 0};
    result.indices.emplace_back(index.value_or(Location{first_chunk, 0}));
  }
  return result;
}

uint64_t take_bits(std::span<const Bits> chunks, Indices indices, MutableBits out) {
  uint64_t clear_count = 0;
  for (uint64_t i = 0; const Index& index : indices) {
    const bool bit = index && chunks[index->chunk][index->row];
    out.set(i++, bit);
    clear_count += bit ? 0 : 1;
  }
  return clear_count;
}

void take_values(std::span<const uint8_t* const> chunks, uint64_t width, Indices indices,
                 uint8_t fill_byte, uint8_t* out) {
  for (const Index& index : indices) {
    out = index ? std::copy_n(chunks[index->chunk] + index->row * width, width, out)
                : std::fill_n(out, width, fill_byte);
  }
}

TakeResult take_views(std::span<const ViewChunk> chunks, Indices indices, uint8_t* out) {
  for (uint64_t i = 0; i < indices.size(); ++i, out += 16) {
    const Index& index = indices[i];
    std::fill_n(out, 16, 0);
    if (!index) continue;
    const ViewChunk& chunk = chunks[index->chunk];
    std::copy_n(chunk.views + 16 * index->row, 16, out);
    const Integers fields{out, 4, true};
    const Int128 length = fields[0];
    const Int128 buffer = fields[2];
    const Int128 offset = fields[3];
    if (0 <= length && length <= 12) continue;
    if (length < 0 || offset < 0 || buffer < 0 || buffer >= chunk.buffer_sizes.size() ||
        offset + length > chunk.buffer_sizes[static_cast<uint64_t>(buffer)]) {
      return {TakeStatus::kInvalid, i};
    }
    MutableIntegers{out, 4}.set(2, buffer + chunk.first_buffer);
  }
  return {};
}

TakeResult take_lists(std::span<const Integers> offsets, std::span<const Integers> sizes,
                      Lengths child_lengths, Indices indices, MutableIntegers out_offsets) {
  TakeResult result;
  out_offsets.set(0, 0);
  for (uint64_t i = 0; i < indices.size(); ++i) {
    if (const Index& index = indices[i]) {
      const auto [chunk, row] = *index;
      const Int128 begin = offsets[chunk][row];
      const Int128 end = sizes.empty() ? offsets[chunk][row + 1] : begin + sizes[chunk][row];
      if (begin < 0 || end < begin || end > child_lengths[chunk]) return {TakeStatus::kInvalid, i};
      if (result.indices.size() + end - begin > get_max_offset(out_offsets))
        return {TakeStatus::kOverflow, i};
      for (Int128 item = begin; item < end; ++item)
        result.indices.emplace_back(Location{chunk, static_cast<uint64_t>(item)});
    }
    out_offsets.set(i + 1, result.indices.size());
  }
  return result;
}

TakeResult take_fixed_size_lists(uint64_t list_size, Lengths chunk_lengths, Indices indices) {
  TakeResult result;
  if (std::ranges::none_of(indices, &Index::has_value)) {
    result.indices.resize(indices.size() * list_size);
    return result;
  }
  for (const Index& index : fill_null_indices(indices, chunk_lengths).indices) {
    if (!index) continue;
    const Location list = *index;
    for (uint64_t item = 0; item < list_size; ++item)
      result.indices.emplace_back(Location{list.chunk, list.row * list_size + item});
  }
  return result;
}

TakeResult take_dictionary_indices(std::span<const Integers> chunks, Lengths child_lengths,
                                   Indices indices) {
  TakeResult result;
  for (uint64_t i = 0; i < indices.size(); ++i) {
    if (!append_reference(chunks, child_lengths, indices[i], result.indices))
      return {TakeStatus::kInvalid, i};
  }
  return result;
}

TakeResult take_union_child(std::span<const Integers> offsets, Lengths child_lengths,
                            Indices indices, const uint8_t* taken_type_ids, uint8_t type_id,
                            MutableIntegers out_offsets) {
  TakeResult result;
  for (uint64_t i = 0; i < indices.size(); ++i) {
    if (taken_type_ids[i] != type_id) continue;
    out_offsets.set(i, result.indices.size());
    if (!append_reference(offsets, child_lengths, indices[i], result.indices))
      return {TakeStatus::kInvalid, i};
  }
  return result;
}

TakeResult take_run_ends(std::span<const Integers> run_ends, Lengths first_rows,
                         Lengths child_lengths, Indices indices, MutableIntegers out_run_ends) {
  if (indices.size() > get_max_offset(out_run_ends))
    return {TakeStatus::kOverflow, static_cast<uint64_t>(get_max_offset(out_run_ends))};
  TakeResult result;
  for (uint64_t i = 0; i < indices.size(); ++i) {
    Index run;
    if (const Index& index = indices[i]) {
      const auto [chunk, row] = *index;
      run = Location{chunk, 0};
      while (run->row < child_lengths[chunk] &&
             run_ends[chunk][run->row] <= first_rows[chunk] + row)
        ++run->row;
      if (run->row == child_lengths[chunk]) return {TakeStatus::kInvalid, i};
    }
    if (i == 0 || run != result.indices.back()) result.indices.push_back(run);
    out_run_ends.set(result.indices.size() - 1, i + 1);
  }
  return result;
}

}  // namespace tamis::reference
