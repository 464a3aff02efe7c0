#include "reference/grouped_sum.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace tamis::reference {
namespace {

template <class T>
T load_value(const Column& column, uint64_t row) {
  T value{};
  std::memcpy(&value, column.data + row * sizeof value, sizeof value);
  return value;
}

double decode_float16(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int mantissa = bits & 1023;
  const double sign = bits >> 15 != 0 ? -1 : 1;
  if (exponent == 31) return mantissa == 0 ? sign * INFINITY : NAN;
  return sign *
         (exponent == 0 ? std::ldexp(mantissa, -24) : std::ldexp(1024 + mantissa, exponent - 25));
}

double load_float(const Column& column, uint64_t row) {
  if (column.width == 2) return decode_float16(load_value<uint16_t>(column, row));
  return column.width == 4 ? load_value<float>(column, row) : load_value<double>(column, row);
}

void write_float(const Group& group, double value, uint8_t* out) {
  if (group.count() == 0) value = 0.0;
  std::memcpy(out, &value, sizeof value);
}

}  // namespace

void Group::merge(const Group& other) {
  integers.insert(integers.end(), other.integers.begin(), other.integers.end());
  wide_integers.insert(wide_integers.end(), other.wide_integers.begin(), other.wide_integers.end());
  floats.insert(floats.end(), other.floats.begin(), other.floats.end());
  ordered_total += other.ordered_total;
}

void Sum::add(const Column& column, const Addition& addition) {
  Group& group = groups[addition.group];
  std::array<double, kLanes> lanes{};
  lanes.fill(-0.0);
  for (const auto [lane, row] : addition.entries) {
    if (!column.validity[row]) continue;
    if (kind == kFloat) {
      group.floats.push_back(load_float(column, row));
      lanes[lane] += group.floats.back();
    } else if (kind == kDecimal256) {
      group.wide_integers.push_back(load_value<Int256>(column, row));
    } else {
      group.integers.push_back(Integers{column.data, column.width, kind != kUnsigned}[row]);
    }
  }
  group.ordered_total += ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) +
                         ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]));
}

bool Sum::overflows(const Group& group) const {
  if (kind == kDecimal256) return !has_at_most_76_digits(group.wide_integers);
  if (kind == kDecimal) {
    Int128 nines = 0;
    for (int digit = 0; digit < 38; ++digit) nines = 10 * nines + 9;
    return !is_sum_between(group.integers, -nines, nines);
  }
  if (kind == kFloat || wraps || widens) return false;
  return kind == kSigned ? !is_sum_between(group.integers, INT64_MIN, INT64_MAX)
                         : !is_sum_between(group.integers, 0, UINT64_MAX);
}

uint64_t Sum::get_total_width() const {
  if (kind == kDecimal256) return 32;
  return kind == kDecimal || (widens && kind != kFloat) ? 16 : 8;
}

void Sum::write_total(const Group& group, uint8_t* out) const {
  if (kind == kFloat) {
    write_float(group, is_exact ? compute_rounded_sum(group.floats) : group.ordered_total, out);
  } else if (kind == kDecimal256) {
    write_sum(group.wide_integers, get_total_width(), out);
  } else {
    write_sum(group.integers, get_total_width(), out);
  }
}

uint64_t Sum::get_partial_width() const {
  if (kind == kFloat) return is_exact ? 280 : 8;
  if (kind == kDecimal256) return 64;
  return kind == kDecimal ? 32 : 16;
}

void Sum::write_partial(const Group& group, uint8_t* out) const {
  if (kind == kFloat && is_exact) {
    write_sum(group.floats, 272, out);
    write_float(group, sum_special_values(group.floats), out + 272);
  } else if (kind == kFloat || wraps) {
    write_total(group, out);
    if (kind != kFloat) MutableIntegers{out, 16}.set(0, Integers{out, 8, kind == kSigned}[0]);
  } else if (kind == kDecimal256) {
    write_sum(group.wide_integers, get_partial_width(), out);
  } else {
    write_sum(group.integers, get_partial_width(), out);
  }
}

}  // namespace tamis::reference
