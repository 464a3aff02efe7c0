#include "reference/compress.h"

#include <cstring>

namespace tamis::reference {

uint64_t compress_word(uint64_t value, uint64_t mask) {
  uint64_t result = 0;
  for (int i = 0, selected = 0; i < 64; ++i) {
    if (mask >> i & 1) result |= (value >> i & 1) << selected++;
  }
  return result;
}

uint64_t expand_word(uint64_t value, uint64_t mask) {
  uint64_t result = 0;
  for (int i = 0, used = 0; i < 64; ++i) {
    if (mask >> i & 1) result |= (value >> used++ & 1) << i;
  }
  return result;
}

void compress_bits(Bits values, Mask mask, uint64_t length, MutableBits out) {
  for (uint64_t i = 0, selected = 0; i < length; ++i) {
    if (mask[i]) out.set(selected++, values[i]);
  }
}

void expand_bits(Bits values, Bits mask, uint64_t length, MutableBits out) {
  for (uint64_t i = 0, used = 0; i < length; ++i) out.set(i, mask[i] ? values[used++] : false);
}

void compress_values(const uint8_t* values, uint64_t width, Mask mask, uint64_t length,
                     uint8_t* out) {
  for (uint64_t i = 0, selected = 0; i < length && width != 0; ++i) {
    if (mask[i]) std::memcpy(out + selected++ * width, values + i * width, width);
  }
}

void expand_values(const uint8_t* values, uint64_t width, Bits mask, uint64_t length,
                   uint8_t* out) {
  for (uint64_t i = 0, used = 0; i < length && width != 0; ++i) {
    if (mask[i]) {
      std::memcpy(out + i * width, values + used++ * width, width);
    } else {
      std::memset(out + i * width, 0, width);
    }
  }
}

std::vector<Int128> mask_to_rows(Mask mask, uint64_t length, uint64_t base) {
  std::vector<Int128> rows;
  for (uint64_t i = 0; i < length; ++i) {
    if (mask[i]) rows.push_back(Int128{base} + i);
  }
  return rows;
}

SelectedStrings compress_strings(Integers offsets, const uint8_t* data, uint64_t data_size,
                                 Mask mask, uint64_t length) {
  return select_strings(list_rows(mask, length), offsets, data, data_size);
}

Rows list_rows(Mask mask, uint64_t length) {
  Rows rows;
  for (uint64_t i = 0; i < length; ++i) {
    if (mask[i]) rows.push_back(i);
  }
  return rows;
}

void append_range(uint64_t begin, uint64_t end, Rows& rows) {
  for (uint64_t row = begin; row < end; ++row) rows.push_back(row);
}

uint64_t select_bits(const Rows& rows, Bits values, MutableBits out) {
  uint64_t set_count = 0;
  for (uint64_t i = 0; i < rows.size(); ++i) {
    out.set(i, values[rows[i]]);
    set_count += values[rows[i]] ? 1 : 0;
  }
  return set_count;
}

void select_values(const Rows& rows, const uint8_t* values, uint64_t width, uint8_t* out) {
  for (uint64_t i = 0; i < rows.size() && width != 0; ++i)
    std::memcpy(out + i * width, values + rows[i] * width, width);
}

SelectedStrings select_strings(const Rows& rows, Integers offsets, const uint8_t* data,
                               uint64_t data_size) {
  SelectedStrings selected;
  for (const uint64_t i : rows) {
    if (!is_range(offsets, i, data_size)) return {.invalid_row_index = i};
    selected.data.insert(selected.data.end(), data + offsets[i], data + offsets[i + 1]);
    selected.offsets.push_back(selected.data.size());
  }
  return selected;
}

}  // namespace tamis::reference
