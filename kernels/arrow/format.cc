#include "kernels/arrow/format.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace tamis::arrow {
namespace {

constexpr Format kMalformedFormat = {Layout::kMalformed};

constexpr Format make_fixed_width(Kind kind, tamis_type type, int32_t scale = 0) {
  return {Layout::kFixedWidth, kind, static_cast<uint32_t>(get_byte_width(type)), type, scale};
}

constexpr Format make_fixed_binary(Kind kind, uint32_t width) {
  return {Layout::kFixedWidth, kind, width, TAMIS_FIXED_BINARY};
}

constexpr Format make_nested(Layout layout, uint32_t width = 0) {
  return {layout, Kind::kNone, width};
}

// Reads `separator` and then an integer, and moves `text` past them. std::from_chars is too slow
// for every batch.
TAMIS_INLINE bool consume_parameter(const char*& text, char separator, int32_t* value) {
  if (*text != separator) return false;
  const bool is_negative = *++text == '-';
  if (is_negative) ++text;
  const char* first = text;
  int64_t number = 0;
  while (*text >= '0' && *text <= '9' && number <= INT32_MAX)
    number = 10 * number + (*text++ - '0');
  if (is_negative) number = -number;
  *value = static_cast<int32_t>(number);
  return text != first && *value == number;
}

// ":precision,scale" or ":precision,scale,bits".
Format parse_decimal(const char* text) {
  int32_t precision = 0;
  int32_t scale = 0;
  int32_t bits = 128;
  const bool is_well_formed =
      consume_parameter(text, ':', &precision) && consume_parameter(text, ',', &scale) &&
      (*text == '\0' || consume_parameter(text, ',', &bits)) && *text == '\0';
  if (!is_well_formed || precision < 1) return kMalformedFormat;
  if (bits == 32) return make_fixed_width(Kind::kDecimal, TAMIS_DECIMAL32, scale);
  if (bits == 64) return make_fixed_width(Kind::kDecimal, TAMIS_DECIMAL64, scale);
  if (bits == 128) return make_fixed_width(Kind::kDecimal, TAMIS_DECIMAL128, scale);
  if (bits == 256) return make_fixed_width(Kind::kDecimal, TAMIS_DECIMAL256, scale);
  return kMalformedFormat;
}

// ":size", which becomes the width of `format`.
Format parse_fixed_size(Format format, const char* text) {
  int32_t width = 0;
  if (!consume_parameter(text, ':', &width) || *text != '\0' || width < 0) return kMalformedFormat;
  format.width = static_cast<uint32_t>(width);
  return format;
}

// A letter for the kind and one for the unit. A timestamp continues with ":" and a time zone.
Format parse_temporal(const char* text) {
  struct Temporal {
    char letter;
    char units[5];
    Format format;
  };
  static constexpr Temporal kTemporals[] = {
      {'s', "smun", make_fixed_width(Kind::kTimestamp, TAMIS_INT64)},
      {'d', "D", make_fixed_width(Kind::kDate, TAMIS_INT32)},
      {'d', "m", make_fixed_width(Kind::kDate, TAMIS_INT64)},
      {'t', "sm", make_fixed_width(Kind::kTime, TAMIS_INT32)},
      {'t', "un", make_fixed_width(Kind::kTime, TAMIS_INT64)},
      {'D', "smun", make_fixed_width(Kind::kDuration, TAMIS_INT64)},
      {'i', "M", make_fixed_width(Kind::kMonthInterval, TAMIS_INT32)},
      {'i', "D", make_fixed_binary(Kind::kDayTimeInterval, 8)},
      {'i', "n", make_fixed_binary(Kind::kMonthDayNanoInterval, 16)},
  };
  for (const auto& [letter, units, format] : kTemporals) {
    if (text[0] == letter && text[1] != '\0' && std::find(units, units + 4, text[1]) != units + 4) {
      return text[2] == (letter == 's' ? ':' : '\0') ? format : kMalformedFormat;
    }
  }
  return {};
}

// `text` follows the "+". A union's type ids are parsed only where they are needed.
Format parse_nested(const char* text) {
  if (text[0] == '\0') return {};
  if (text[0] == 'w') return parse_fixed_size(make_nested(Layout::kFixedSizeList), text + 1);
  if (text[1] == '\0') {
    if (text[0] == 's') return make_nested(Layout::kStruct);
    if (text[0] == 'l') return make_nested(Layout::kList, 4);
    if (text[0] == 'L') return make_nested(Layout::kList, 8);
    if (text[0] == 'm') return make_nested(Layout::kMap, 4);
    return text[0] == 'r' ? make_nested(Layout::kRunEnd) : Format{};
  }
  if (text[0] == 'u' && text[1] == 's') return make_nested(Layout::kSparseUnion);
  if (text[0] == 'u' && text[1] == 'd') return make_nested(Layout::kDenseUnion, 4);
  if (text[0] != 'v' || text[2] != '\0') return {};
  if (text[1] == 'l') return make_nested(Layout::kListView, 4);
  return text[1] == 'L' ? make_nested(Layout::kListView, 8) : Format{};
}

constexpr Format decode_letter(char letter) {
  // clang-format off
  switch (letter) {
    case 'n': return {Layout::kNull, Kind::kNull, 0, TAMIS_NULL};
    case 'b': return {Layout::kBoolean, Kind::kBoolean, 0, TAMIS_BOOLEAN};
    case 'c': return make_fixed_width(Kind::kInteger, TAMIS_INT8);
    case 's': return make_fixed_width(Kind::kInteger, TAMIS_INT16);
    case 'i': return make_fixed_width(Kind::kInteger, TAMIS_INT32);
    case 'l': return make_fixed_width(Kind::kInteger, TAMIS_INT64);
    case 'C': return make_fixed_width(Kind::kInteger, TAMIS_UINT8);
    case 'S': return make_fixed_width(Kind::kInteger, TAMIS_UINT16);
    case 'I': return make_fixed_width(Kind::kInteger, TAMIS_UINT32);
    case 'L': return make_fixed_width(Kind::kInteger, TAMIS_UINT64);
    case 'e': return make_fixed_width(Kind::kFloat, TAMIS_FLOAT16);
    case 'f': return make_fixed_width(Kind::kFloat, TAMIS_FLOAT32);
    case 'g': return make_fixed_width(Kind::kFloat, TAMIS_FLOAT64);
    case 'u': return {Layout::kStrings, Kind::kString, 4, TAMIS_BINARY};
    case 'z': return {Layout::kStrings, Kind::kBinary, 4, TAMIS_BINARY};
    case 'U': return {Layout::kStrings, Kind::kString, 8, TAMIS_LARGE_BINARY};
    case 'Z': return {Layout::kStrings, Kind::kBinary, 8, TAMIS_LARGE_BINARY};
    case 'd': case 'w': return kMalformedFormat;
    default: return {};
  }
  // clang-format on
}

}  // namespace

constinit const std::array<Format, 128> kShortFormats = [] {
  std::array<Format, 128> formats;
  for (size_t i = 0; i < formats.size(); ++i) formats[i] = decode_letter(static_cast<char>(i));
  return formats;
}();

Format parse_long_format(const char* text) {
  if (text[0] == '\0') return kMalformedFormat;
  if (text[0] == 'd') return parse_decimal(text + 1);
  if (text[0] == 'w') return parse_fixed_size(make_fixed_binary(Kind::kBinary, 0), text + 1);
  if (text[0] == 't') return parse_temporal(text + 1);
  if (text[0] == '+') return parse_nested(text + 1);
  if (text[0] == 'v' && (text[1] == 'u' || text[1] == 'z') && text[2] == '\0') {
    return {Layout::kViews, text[1] == 'u' ? Kind::kString : Kind::kBinary, 16, TAMIS_BINARY_VIEW};
  }
  if (std::strcmp(text, "_pli128") == 0) return make_fixed_width(Kind::kInt128, TAMIS_DECIMAL128);
  return std::strcmp(text, "_plu128") == 0 ? make_fixed_binary(Kind::kUint128, 16) : Format{};
}

bool parse_union_types(const char* text, UnionTypes* types) {
  types->child_indices.fill(UnionTypes::kUnlisted);
  types->child_count = 0;
  text += sizeof "+us" - 1;
  if (text[0] == ':' && text[1] == '\0') return true;
  do {
    int32_t type_id = 0;
    if (!consume_parameter(text, types->child_count == 0 ? ':' : ',', &type_id)) return false;
    if (type_id < 0 || type_id > INT8_MAX) return false;
    uint8_t& child_index = types->child_indices[static_cast<size_t>(type_id)];
    if (child_index != UnionTypes::kUnlisted) return false;
    child_index = types->child_count++;
  } while (*text != '\0');
  return true;
}

[[gnu::noinline]] int8_t get_type_id(const char* text, uint64_t child_index) {
  UnionTypes types;
  parse_union_types(text, &types);
  size_t type_id = 0;
  while (type_id < INT8_MAX && types.child_indices[type_id] != child_index) ++type_id;
  return static_cast<int8_t>(type_id);
}

}  // namespace tamis::arrow
