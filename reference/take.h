// Take, one row at a time. Every column is a list of chunks.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "reference/views.h"

namespace tamis::reference {

struct Location {
  bool operator==(const Location&) const = default;

  uint64_t chunk;
  uint64_t row;
};

// An index that has been resolved, unless it is null.
using Index = std::optional<Location>;
using Indices = std::span<const Index>;
using Lengths = std::span<const uint64_t>;

enum class TakeStatus : uint8_t { kOk, kOutOfRange, kInvalid, kOverflow };

// On failure, `position` is that of the first failing index.
struct TakeResult {
  TakeStatus status = TakeStatus::kOk;
  uint64_t position = 0;
  std::vector<Index> indices = {};  // NOLINT(readability-redundant-member-init)
};

TakeResult locate_indices(Integers values, Bits validity, uint64_t length, Lengths chunk_lengths);
TakeResult fill_null_indices(Indices indices, Lengths chunk_lengths);

// Returns the number of clear bits in `out`.
uint64_t take_bits(std::span<const Bits> chunks, Indices indices, MutableBits out);

void take_values(std::span<const uint8_t* const> chunks, uint64_t width, Indices indices,
                 uint8_t fill_byte, uint8_t* out);

struct ViewChunk {
  const uint8_t* views;
  std::span<const int64_t> buffer_sizes;
  uint32_t first_buffer;
};

// From here on, `indices` is also null where the row is.
TakeResult take_views(std::span<const ViewChunk> chunks, Indices indices, uint8_t* out);

// The remaining functions return the indices into the child.

// `sizes` is empty except for list views.
TakeResult take_lists(std::span<const Integers> offsets, std::span<const Integers> sizes,
                      Lengths child_lengths, Indices indices, MutableIntegers out_offsets);

TakeResult take_fixed_size_lists(uint64_t list_size, Lengths chunk_lengths, Indices indices);

TakeResult take_dictionary_indices(std::span<const Integers> chunks, Lengths child_lengths,
                                   Indices indices);

TakeResult take_union_child(std::span<const Integers> offsets, Lengths child_lengths,
                            Indices indices, const uint8_t* taken_type_ids, uint8_t type_id,
                            MutableIntegers out_offsets);

TakeResult take_run_ends(std::span<const Integers> run_ends, Lengths first_rows,
                         Lengths child_lengths, Indices indices, MutableIntegers out_run_ends);

}  // namespace tamis::reference
