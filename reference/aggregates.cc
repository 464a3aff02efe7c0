#include "reference/aggregates.h"

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <cfloat>
#include <cmath>
#include <cstring>

#include "reference/exact.h"

namespace tamis::reference {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<512>,
                                              boost::multiprecision::et_off>;
using Aggregate = Aggregates::Aggregate;
using Result = Aggregates::Result;
using Type = Aggregates::Type;

enum FloatPart { kAll, kSmall, kLarge };

template <class T>
T read_value(const std::string& bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

template <class T>
std::string write_value(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

double read_float(const std::string& bytes) {
  if (bytes.size() == 8) return read_value<double>(bytes);
  if (bytes.size() == 4) return read_value<float>(bytes);
  const auto bits = read_value<uint16_t>(bytes);
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double magnitude =
      std::ldexp(exponent == 0 ? fraction : 1024 + fraction, std::max(exponent, 1) - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

double get_part(double value, int part) {
  const bool is_large = std::isfinite(value) && std::abs(value) >= 0x1p959;
  if (part == kLarge) return is_large ? std::ldexp(value, -65) : 0.0;
  return part == kSmall && is_large ? 0.0 : value;
}

Integer read_integer(const std::string& bytes, const Type& type) {
  if (type.kind == Type::kBoolean) return bytes[0] != 0 ? 1 : 0;
  Integer value = 0;
  for (size_t i = bytes.size(); i-- > 0;) value = value << 8 | static_cast<uint8_t>(bytes[i]);
  const bool is_negative = type.kind != Type::kUnsigned && (bytes.back() & 0x80) != 0;
  return is_negative ? value - (Integer(1) << 8 * bytes.size()) : value;
}

// Modulo 2^(8 * width).
std::string write_integer(Integer value, uint64_t width) {
  value += Integer(1) << 400;
  std::string bytes;
  for (; bytes.size() < width; value >>= 8)
    bytes += static_cast<char>(static_cast<int>(value & 255));
  return bytes;
}

Integer add_integers(const std::vector<std::string>& values, const Type& type, uint64_t offset,
                     uint64_t width) {
  Integer total = 0;
  for (const std::string& value : values) total += read_integer(value.substr(offset, width), type);
  return total;
}

Result sum_integers(const Aggregate& aggregate, const Type& type,
                    const std::vector<std::string>& values) {
  if (type.kind == Type::kInterval) {
    Result result{""};
    for (uint64_t offset = 0; offset < type.width; offset = result.value->size()) {
      const uint64_t width = offset == 8 ? 8 : 4;
      const Integer total = add_integers(values, type, offset, width);
      *result.value += write_integer(total, width);
      result.overflows |= read_integer(write_integer(total, width), type) != total;
    }
    return result;
  }
  const Integer total = add_integers(values, type, 0, type.width);
  if (type.kind == Type::kDecimal) {
    const bool is_wide = type.width == 32;
    return {write_integer(total, is_wide ? 32 : 16),
            abs(total) >= pow(Integer(10), is_wide ? 76 : 38)};
  }
  if (aggregate.widens && type.width <= 8) return {write_integer(total, 16)};
  const std::string bytes = write_integer(total, std::max<uint64_t>(type.width, 8));
  const Type total_type{type.kind == Type::kSigned ? Type::kSigned : Type::kUnsigned, bytes.size()};
  return {bytes, !aggregate.wraps && read_integer(bytes, total_type) != total};
}

// The sum, divided by `divisor`.
double sum_floats(const Aggregate& aggregate, const Aggregates::Values& column, bool is_split,
                  double divisor) {
  const auto get_total = [&](FloatPart part) {
    if (!aggregate.is_exact) return column.totals[part];
    std::vector<double> terms;
    terms.reserve(column.values.size());
    for (const std::string& value : column.values)
      terms.push_back(get_part(read_float(value), part));
    return compute_rounded_sum(terms);
  };
  if (!is_split) return get_total(kAll) / divisor;
  if (get_total(kLarge) == 0) return get_total(kSmall) / divisor;
  const double quotient = (std::ldexp(get_total(kSmall), -65) + get_total(kLarge)) / divisor;
  const double result = std::ldexp(quotient, 65);
  const bool is_finite_mean = aggregate.function == Aggregate::kMean && std::isfinite(quotient);
  return is_finite_mean ? std::clamp(result, -DBL_MAX, DBL_MAX) : result;
}

bool is_less(const std::string& a, const std::string& b, const Type& type) {
  if (type.kind == Type::kBytes) return a < b;
  if (type.kind != Type::kFloat) return read_integer(a, type) < read_integer(b, type);
  const double x = read_float(a);
  const double y = read_float(b);
  if (std::isnan(x) || std::isnan(y)) return !std::isnan(x);
  return x < y || (x == y && std::signbit(x) && !std::signbit(y));
}

std::string find_extremum(const Aggregate& aggregate, const Type& type,
                          std::vector<std::string> values) {
  const auto is_nan = [&](const std::string& value) {
    return type.kind == Type::kFloat && std::isnan(read_float(value));
  };
  if (aggregate.skips_nan && !std::ranges::all_of(values, is_nan)) std::erase_if(values, is_nan);
  const auto compare = [&](const auto& a, const auto& b) { return is_less(a, b, type); };
  std::string value = aggregate.function == Aggregate::kMin ? std::ranges::min(values, compare)
                                                            : std::ranges::max(values, compare);
  if (type.kind == Type::kBoolean) return write_integer(read_integer(value, type), 1);
  if (!is_nan(value)) return value;
  if (type.width == 2) return write_value(uint16_t{0x7E00});
  return type.width == 4 ? write_value(uint32_t{0x7FC} << 20) : write_value(uint64_t{0x7FF8} << 48);
}

}  // namespace

void Aggregates::Group::merge(const Group& other) {
  row_count += other.row_count;
  for (size_t c = 0; c < columns.size(); ++c) {
    const Values& source = other.columns[c];
    columns[c].values.insert(columns[c].values.end(), source.values.begin(), source.values.end());
    for (const int part : {kAll, kSmall, kLarge}) columns[c].totals[part] += source.totals[part];
  }
}

void Aggregates::grow(uint64_t group_count) {
  if (group_count > groups.size()) groups.resize(group_count, {std::vector<Values>(types.size())});
}

void Aggregates::add(const std::vector<std::vector<Value>>& columns, const Addition& addition) {
  Group& group = groups[addition.group];
  group.row_count += addition.entries.size();
  for (size_t c = 0; c < types.size(); ++c) {
    for (const auto [lane, row] : addition.entries) {
      if (const Value& value = columns[c][row]) group.columns[c].values.push_back(*value);
    }
    if (types[c].kind != Type::kFloat) continue;
    for (const int part : {kAll, kSmall, kLarge}) {
      double lanes[kLanes] = {-0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -0.0};
      for (const auto [lane, row] : addition.entries) {
        if (const Value& value = columns[c][row]) lanes[lane] += get_part(read_float(*value), part);
      }
      group.columns[c].totals[part] += ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) +
                                       ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]));
    }
  }
}

Result Aggregates::compute_result(const Aggregate& aggregate, const Group& group) const {
  if (aggregate.function == Aggregate::kCountRows) return {write_value(group.row_count)};
  const Type& type = types[aggregate.column];
  const Values& column = group.columns[aggregate.column];
  const uint64_t count = column.values.size();
  if (aggregate.function == Aggregate::kCount) return {write_value(count)};
  if (count == 0) return {};
  if (aggregate.function >= Aggregate::kMin) return {find_extremum(aggregate, type, column.values)};

  const bool is_mean = aggregate.function == Aggregate::kMean;
  if (type.kind == Type::kFloat) {
    const bool shares_mean =
        !aggregate.is_exact && std::ranges::any_of(list, [&](const Aggregate& other) {
          return other.function == Aggregate::kMean && other.column == aggregate.column &&
                 !other.is_exact;
        });
    return {write_value(sum_floats(aggregate, column, is_mean || shares_mean,
                                   is_mean ? static_cast<double>(count) : 1))};
  }
  if (!is_mean) return sum_integers(aggregate, type, column.values);
  const auto total = add_integers(column.values, type, 0, type.width).convert_to<long double>();
  return {write_value(static_cast<double>(total / count / std::pow(10.0L, type.scale)))};
}

}  // namespace tamis::reference
