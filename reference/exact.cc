#include "reference/exact.h"

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <cmath>

namespace tamis::reference {
namespace {

namespace mp = boost::multiprecision;
// Unbounded, with inline storage for any sum of doubles, so that it seldom allocates.
using BigInteger = mp::number<mp::cpp_int_backend<2304>, mp::et_off>;

constexpr int kMinExponent = -1074;

BigInteger convert_to_subnormal_units(double value) {
  const int exponent = value == 0 ? 0 : std::max(std::ilogb(value) - 52, kMinExponent);
  BigInteger units = static_cast<uint64_t>(std::ldexp(std::abs(value), -exponent));
  units <<= exponent - kMinExponent;
  if (value < 0) units = -units;
  return units;
}

BigInteger sum_exactly(std::span<const Int128> terms) {
  BigInteger sum;
  for (const Int128 term : terms) sum += term;
  return sum;
}

BigInteger sum_exactly(std::span<const Int256> terms) {
  BigInteger sum;
  for (const Int256 term : terms) sum += term.high * (BigInteger(1) << 128) + term.low;
  return sum;
}

BigInteger sum_exactly(std::span<const double> terms) {
  BigInteger sum;
  for (const double term : terms) {
    if (std::isfinite(term)) sum += convert_to_subnormal_units(term);
  }
  return sum;
}

void write_integer(BigInteger number, uint64_t width, uint8_t* out) {
  number &=
      (BigInteger(1) << 8 * width) - 1;  // Boost takes a negative operand in two's complement.
  std::vector<uint64_t> words;
  export_bits(number, std::back_inserter(words), 64, false);
  words.resize(width / 8);
  for (uint64_t i = 0; i < width; ++i) out[i] = static_cast<uint8_t>(words[i / 8] >> i % 8 * 8);
}

}  // namespace

bool has_at_most_76_digits(std::span<const Int256> terms) {
  static const BigInteger kLimit = pow(BigInteger(10), 76);
  return abs(sum_exactly(terms)) < kLimit;
}

bool is_sum_between(std::span<const Int128> terms, Int128 min_value, Int128 max_value) {
  const BigInteger sum = sum_exactly(terms);
  return BigInteger(min_value) <= sum && sum <= BigInteger(max_value);
}

void write_sum(std::span<const Int128> terms, uint64_t width, uint8_t* out) {
  write_integer(sum_exactly(terms), width, out);
}

void write_sum(std::span<const Int256> terms, uint64_t width, uint8_t* out) {
  write_integer(sum_exactly(terms), width, out);
}

void write_sum(std::span<const double> terms, uint64_t width, uint8_t* out) {
  write_integer(sum_exactly(terms), width, out);
}

double sum_special_values(std::span<const double> terms) {
  double sum = -0.0;
  for (const double term : terms) sum += std::isfinite(term) && term != 0 ? 0.0 : term;
  return sum;
}

double compute_rounded_sum(std::span<const double> terms) {
  const double special = sum_special_values(terms);
  const BigInteger sum = sum_exactly(terms);
  if (special != 0 || sum == 0) return special;
  // The CPU rounds the leading 64 bits, the last of which stands for all that follow. Scaling is
  // then exact, since a subnormal sum has too few bits to have been rounded.
  const BigInteger magnitude = abs(sum);
  const int dropped = std::max(static_cast<int>(msb(magnitude)) - 63, 0);
  auto leading = static_cast<uint64_t>(magnitude >> dropped);
  if (static_cast<int>(lsb(magnitude)) < dropped) leading |= 1;
  return sum.sign() * std::ldexp(static_cast<double>(leading), dropped + kMinExponent);
}

bool is_within_bound(std::span<const double> terms, double total) {
  BigInteger error = convert_to_subnormal_units(total);
  BigInteger magnitudes;
  for (const double term : terms) {
    const BigInteger units = convert_to_subnormal_units(term);
    error -= units;
    magnitudes += abs(units);
  }
  return abs(error) << 52 <= magnitudes * (terms.size() - 1);
}

}  // namespace tamis::reference
