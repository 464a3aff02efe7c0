#include "reference/grouped_min_max.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tamis::reference {
namespace {

using namespace std::string_view_literals;

double read_float(std::string_view bytes) {
  const auto bits = static_cast<uint64_t>(
      Integers{reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()}[0]);
  if (bytes.size() == 8) return std::bit_cast<double>(bits);
  if (bytes.size() == 4) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<double>(bits & 1023);
  double magnitude = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

std::string_view get_quiet_nan(uint64_t size) {
  if (size == 2) return "\0\x7E"sv;
  return size == 4 ? "\0\0\xC0\x7F"sv : "\0\0\0\0\0\0\xF8\x7F"sv;
}

bool is_float(Ordering ordering) {
  return ordering == Ordering::kFloat || ordering == Ordering::kFloatSkippingNan;
}

bool is_less(Ordering ordering, std::string_view a, std::string_view b) {
  if (ordering == Ordering::kBytewise) return a < b;  // It compares unsigned bytes.
  if (is_float(ordering)) {
    const double x = read_float(a);
    const double y = read_float(b);
    if (std::isnan(x) || std::isnan(y)) return !std::isnan(x);
    return x == y ? std::signbit(x) && !std::signbit(y) : x < y;
  }
  const bool is_a_negative = ordering == Ordering::kSigned && static_cast<int8_t>(a.back()) < 0;
  const bool is_b_negative = ordering == Ordering::kSigned && static_cast<int8_t>(b.back()) < 0;
  if (is_a_negative != is_b_negative) return is_a_negative;
  return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend(),
                                      [](uint8_t x, uint8_t y) { return x < y; });
}

}  // namespace

void add_value(Ordering ordering, OptionalBytes value, MinMax& group) {
  if (!value) return;
  const bool is_nan = is_float(ordering) && std::isnan(read_float(*value));
  if (is_nan) value = get_quiet_nan(value->size());
  if (ordering == Ordering::kFloatSkippingNan && group.max) {
    if (is_nan) return;
    if (std::isnan(read_float(*group.max))) group = {};
  }
  if (!group.min || is_less(ordering, *value, *group.min)) group.min = value;
  if (!group.max || is_less(ordering, *group.max, *value)) group.max = value;
}

void add_values(Ordering ordering, const std::vector<OptionalBytes>& column,
                const Additions& additions, std::vector<MinMax>& groups) {
  for (const Addition& addition : additions.before_error) {
    for (const Addition::Entry& entry : addition.entries)
      add_value(ordering, column[entry.row], groups[addition.group]);
  }
}

}  // namespace tamis::reference
