// Parses Arrow format strings.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/base/types.h"
#include "kernels/arrow/api.h"

namespace tamis::arrow {

// The physical layout. The order is relied on by the predicates below.
enum class Layout : uint8_t {
  kMalformed,    // a known format with invalid parameters
  kUnsupported,  // any other format that is not listed here
  kNull,
  kBoolean,
  kFixedWidth,
  kStrings,
  kViews,
  kList,
  kMap,
  kListView,
  kFixedSizeList,
  kStruct,
  kSparseUnion,
  kDenseUnion,
  kRunEnd,
};

// The meaning of a flat format's values. The comments give Format::type where it is not obvious.
enum class Kind : uint8_t {
  kNone,  // a nested, malformed or unsupported format
  kNull,
  kBoolean,
  kInteger,  // of 8 to 64 bits
  kInt128,   // Polars: TAMIS_DECIMAL128
  kUint128,  // Polars: TAMIS_FIXED_BINARY
  kFloat,
  kDecimal,
  kDate,                  // TAMIS_INT32 or TAMIS_INT64
  kTime,                  // TAMIS_INT32 or TAMIS_INT64
  kTimestamp,             // TAMIS_INT64
  kDuration,              // TAMIS_INT64
  kMonthInterval,         // TAMIS_INT32
  kDayTimeInterval,       // TAMIS_FIXED_BINARY: two int32
  kMonthDayNanoInterval,  // TAMIS_FIXED_BINARY: two int32 and an int64
  kString,
  kBinary,  // of a variable or a fixed size
};

inline constexpr tamis_type kNoType = 0;

// Small enough to be returned in registers.
struct Format {
  Layout layout = Layout::kUnsupported;
  Kind kind = Kind::kNone;
  uint32_t width = 0;  // the bytes of a value, offset or view; the items of a fixed-size list
  tamis_type type = kNoType;  // of a flat format, as in tamis_array
  int32_t scale = 0;          // of a decimal
};

// The formats of one ASCII character.
extern const std::array<Format, 128> kShortFormats;

// For a format of any other length.
Format parse_long_format(const char* text);

TAMIS_INLINE Format parse_format(const char* text) {
  const auto letter = static_cast<uint8_t>(text[0]);
  const bool is_short = letter != '\0' && letter < kShortFormats.size() && text[1] == '\0';
  return is_short ? kShortFormats[letter] : parse_long_format(text);
}

// The type ids that a union's format lists.
struct UnionTypes {
  static constexpr uint8_t kUnlisted = 0xFF;

  std::array<uint8_t, 128> child_indices;  // for each type id
  uint8_t child_count;
};

// `text` is a union's whole format. Returns false if it is malformed.
bool parse_union_types(const char* text, UnionTypes* types);

// The type id of child `child_index`. `text` is the valid format of a union.
int8_t get_type_id(const char* text, uint64_t child_index);

constexpr bool is_integer_format(const Format& format) { return format.kind == Kind::kInteger; }

// A layout without children, which a tamis_array can describe.
constexpr bool is_flat_format(const Format& format) { return format.type != kNoType; }

constexpr bool is_union_format(const Format& format) {
  return format.layout == Layout::kSparseUnion || format.layout == Layout::kDenseUnion;
}

constexpr bool has_validity_buffer(const Format& format) {
  return format.layout > Layout::kNull && format.layout < Layout::kSparseUnion;
}

constexpr bool has_list_offsets(const Format& format) {
  return format.layout == Layout::kList || format.layout == Layout::kMap;
}

// Of strings, lists, maps, list views and dense unions.
constexpr tamis_type get_offset_type(const Format& format) {
  return format.width == 4 ? TAMIS_INT32 : TAMIS_INT64;
}

// A struct, sparse union or fixed-size list, whose row index determines its child rows.
constexpr bool has_child_scale(const Format& format) {
  return format.layout >= Layout::kFixedSizeList && format.layout <= Layout::kSparseUnion;
}

// The number of child rows for each row of such a layout.
constexpr uint64_t get_child_scale(const Format& format) {
  return format.layout == Layout::kFixedSizeList ? format.width : 1;
}

}  // namespace tamis::arrow
