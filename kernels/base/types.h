// From a tamis_type at run time to the C++ type that it stands for.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "kernels/base/memory.h"
#include "kernels/base/api.h"

namespace tamis {

constexpr bool is_signed_integer(tamis_type type) {
  return type >= TAMIS_INT8 && type <= TAMIS_INT64;
}
constexpr bool is_unsigned_integer(tamis_type type) {
  return type >= TAMIS_UINT8 && type <= TAMIS_UINT64;
}
constexpr bool is_integer(tamis_type type) {
  return is_signed_integer(type) || is_unsigned_integer(type);
}
constexpr bool is_float(tamis_type type) { return type == TAMIS_FLOAT32 || type == TAMIS_FLOAT64; }
constexpr bool is_decimal(tamis_type type) {
  return type >= TAMIS_DECIMAL32 && type <= TAMIS_DECIMAL128;
}

// These two include the widths that visit_type has no C++ type for.
constexpr bool is_any_float(tamis_type type) { return is_float(type) || type == TAMIS_FLOAT16; }
constexpr bool is_any_decimal(tamis_type type) {
  return is_decimal(type) || type == TAMIS_DECIMAL256;
}

// Calls `visit` with a zero of the type in which values of `type` are stored.
template <class Visit>
TAMIS_INLINE constexpr auto visit_type(tamis_type type, Visit visit) {
  switch (type) {
    case TAMIS_INT8:
      return visit(int8_t{});
    case TAMIS_INT16:
      return visit(int16_t{});
    case TAMIS_INT32:
    case TAMIS_DECIMAL32:
      return visit(int32_t{});
    case TAMIS_INT64:
    case TAMIS_DECIMAL64:
      return visit(int64_t{});
    case TAMIS_UINT8:
      return visit(uint8_t{});
    case TAMIS_UINT16:
      return visit(uint16_t{});
    case TAMIS_UINT32:
      return visit(uint32_t{});
    case TAMIS_UINT64:
      return visit(uint64_t{});
    case TAMIS_FLOAT32:
      return visit(float{});
    case TAMIS_FLOAT64:
      return visit(double{});
    default:
      return visit(Int128{});
  }
}

// The same, for a type that is known to be an integer.
template <class Visit>
TAMIS_INLINE constexpr auto visit_integer(tamis_type type, Visit visit) {
  return visit_type(type, [&]<class T>(T) {
    constexpr bool kIsInteger = !std::is_floating_point_v<T> && sizeof(T) <= 8;
    return visit(std::conditional_t<kIsInteger, T, int64_t>{});
  });
}

inline constexpr auto kWidths = [] {
  std::array<uint8_t, TAMIS_FLOAT16 + 1> widths{};
  for (size_t type = 0; type < widths.size(); ++type) {
    widths[type] =
        visit_type(static_cast<tamis_type>(type), [](auto zero) { return uint8_t{sizeof zero}; });
  }
  widths[TAMIS_DECIMAL256] = 32;
  widths[TAMIS_FLOAT16] = 2;
  return widths;
}();

// For the types of tamis_values. array.h has the others.
constexpr uint64_t get_byte_width(tamis_type type) {
  return kWidths[static_cast<size_t>(type) % kWidths.size()];
}

// What a value is widened to before it is added.
template <class T>
using Widened = std::conditional_t<
    std::is_floating_point_v<T>, double,
    std::conditional_t<sizeof(T) == 16, T,
                       std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>>;

// Adding it changes nothing. For floats that is -0.0, since -0.0 + 0.0 is 0.0.
template <class T>
inline constexpr T kIdentity = std::is_floating_point_v<T> ? static_cast<T>(-0.0) : T{};

// Element i of an array of integers. A negative one comes out at 2^63 or more, so one unsigned
// comparison finds every index that is out of range.
TAMIS_INLINE uint64_t load_index(tamis_type type, const void* array, uint64_t i) {
  if (type == TAMIS_UINT64 || type == TAMIS_INT64) return load<uint64_t>(array, i);
  if (type == TAMIS_UINT32) return load<uint32_t>(array, i);
  if (type == TAMIS_INT32) return static_cast<uint64_t>(load<int32_t>(array, i));
  if (type == TAMIS_UINT16) return load<uint16_t>(array, i);
  if (type == TAMIS_INT16) return static_cast<uint64_t>(load<int16_t>(array, i));
  if (type == TAMIS_UINT8) return load<uint8_t>(array, i);
  return static_cast<uint64_t>(load<int8_t>(array, i));
}

// The inverse for a type of at least 16 bits. It truncates `value`.
TAMIS_INLINE void store_index(tamis_type type, void* array, uint64_t i, uint64_t value) {
  const uint64_t width = get_byte_width(type);
  if (width == 4) return store(array, i, static_cast<uint32_t>(value));
  if (width == 8) return store(array, i, value);
  store(array, i, static_cast<uint16_t>(value));
}

constexpr bool is_offset_type(tamis_type type) {
  return is_integer(type) && get_byte_width(type) >= 4;
}

// The highest value of an integer type.
constexpr uint64_t get_max_value(tamis_type type) {
  return ~uint64_t{0} >> (64 - 8 * get_byte_width(type) + (is_signed_integer(type) ? 1 : 0));
}

// The bound on indices of `type` that are read as unsigned integers: `limit`, or less if a negative
// index would otherwise be below it.
constexpr uint64_t clamp_index_limit(tamis_type type, uint64_t limit) {
  const uint64_t max_index = get_max_value(type);
  return limit <= max_index ? limit : max_index + 1;
}

// An index as its owner wrote it, for a message's "%s%" PRIu64.
struct SignedIndex {
  const char* sign;
  uint64_t magnitude;
};

constexpr SignedIndex split_sign(tamis_type type, uint64_t index) {
  if (is_signed_integer(type) && static_cast<int64_t>(index) < 0) return {"-", -index};
  return {"", index};
}

}  // namespace tamis
