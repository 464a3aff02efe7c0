// The compress and expand functions of tamis.h, one row at a time. Outputs are big enough, and
// overlap no input.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "reference/views.h"

namespace tamis::reference {

uint64_t compress_word(uint64_t value, uint64_t mask);
uint64_t expand_word(uint64_t value, uint64_t mask);

void compress_bits(Bits values, Mask mask, uint64_t length, MutableBits out);
void expand_bits(Bits values, Bits mask, uint64_t length, MutableBits out);

void compress_values(const uint8_t* values, uint64_t width, Mask mask, uint64_t length,
                     uint8_t* out);
void expand_values(const uint8_t* values, uint64_t width, Bits mask, uint64_t length, uint8_t* out);

std::vector<Int128> mask_to_rows(Mask mask, uint64_t length, uint64_t base);

struct SelectedStrings {
  std::optional<uint64_t> invalid_row_index;
  std::vector<uint64_t> offsets = {0};
  std::vector<uint8_t> data;
};

SelectedStrings compress_strings(Integers offsets, const uint8_t* data, uint64_t data_size,
                                 Mask mask, uint64_t length);

// A selection is the list of its rows.
using Rows = std::vector<uint64_t>;

Rows list_rows(Mask mask, uint64_t length);
void append_range(uint64_t begin, uint64_t end, Rows& rows);

// Returns the number of set bits written.
uint64_t select_bits(const Rows& rows, Bits values, MutableBits out);
void select_values(const Rows& rows, const uint8_t* values, uint64_t width, uint8_t* out);
SelectedStrings select_strings(const Rows& rows, Integers offsets, const uint8_t* data,
                               uint64_t data_size);

}  // namespace tamis::reference
