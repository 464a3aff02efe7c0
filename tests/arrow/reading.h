// Reads any column one row at a time, as the Arrow format describes it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/tamis.h"

namespace tamis::arrow_test {

__extension__ using Int128 = __int128;

struct FixedWidthFormat {
  const char* format;
  uint64_t width;
};

// Every kind in the specification. Booleans are listed with a width of 1.
const std::vector<FixedWidthFormat>& fixed_width_formats();

// 8 for a format that is not listed.
uint64_t value_width(std::string_view format);

bool has_validity_buffer(tamis_column column);

// False for the null type; otherwise only the column's own validity bit.
bool is_valid(tamis_column column, int64_t row);

// Of a mask, in any encoding.
bool is_true(tamis_column column, int64_t row);

// Of a column of integers or decimals.
Int128 integer_at(tamis_column column, int64_t row);

// Of strings or lists.
int64_t offset_at(tamis_column column, int64_t row);

tamis_column child_of(tamis_column column, int64_t index);

// Two rows of one type have the same text exactly if they have the same value.
std::vector<std::string> row_texts(tamis_column column);

// The formats, names, metadata and flags at every level.
std::string schema_text(const ArrowSchema& schema);

}  // namespace tamis::arrow_test
