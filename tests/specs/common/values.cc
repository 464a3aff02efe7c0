#include "tests/specs/common/values.h"

#include <algorithm>

namespace tamis::specs {
namespace {

using reference::Uint128;

// Generates integers of one type: a center, plus noise of some number of bits, with either sign.
class IntegerSource {
 public:
  IntegerSource(InputSource& source, tamis_type type) {
    const uint64_t bits = 8 * get_byte_width(type);
    constexpr Int128 kTenToThe19 = 10'000'000'000'000'000'000U;
    const Int128 max_value = get_max_value(type);
    const Int128 power = Int128{1} << source.generate_index(bits - 1);
    // A block of 1,024 values from 2^53 on can overflow 64 bits.
    center_ = source.pick_value<Int128>({0, 0, 0, power, Int128{1} << 53, Int128{1} << 54,
                                         Int128{1} << 63, Int128{1} << 64, max_value, max_value / 2,
                                         kTenToThe19 * kTenToThe19, kTenToThe19 * kTenToThe19 / 2});
    noise_bits_ = center_ == 0 ? 1 + source.generate_size(bits - 1) : source.generate_index(3);
    negative_quarters_ = is_signed(type) ? source.pick_value({2, 0, 4, 2}) : 0;
  }

  Int128 generate_value(Random& random) const {
    const Uint128 high = random.generate_word();
    const Uint128 noise =
        (high << 64 | random.generate_word()) >> 1 >> (127 - std::min<uint64_t>(noise_bits_, 127));
    const Uint128 magnitude = center_ == 0 ? noise : center_ - noise + 1;
    return static_cast<Int128>(random.generate_index(4) < negative_quarters_ ? -magnitude
                                                                             : magnitude);
  }

 private:
  Int128 center_;
  uint64_t noise_bits_;
  uint64_t negative_quarters_;
};

uint64_t get_mantissa_bits(tamis_type type) {
  if (type == TAMIS_FLOAT16) return 10;
  return type == TAMIS_FLOAT32 ? 23 : 52;
}

// Generates the bits of floats of one type, from a range of exponents.
class FloatSource {
 public:
  FloatSource(InputSource& source, tamis_type type)
      : mantissa_bits_(get_mantissa_bits(type)),
        special_exponent_((uint64_t{1} << (8 * get_byte_width(type) - 1 - mantissa_bits_)) - 1) {
    const uint64_t any = source.generate_index(special_exponent_);
    // The exact mode works in limbs of 64 bits.
    exponent_ = source.pick_value({special_exponent_ / 2, special_exponent_ / 2, any, any / 64 * 64,
                                   any / 64 * 64 + 1, uint64_t{0}, special_exponent_ - 1});
    spread_ = source.pick_value<uint64_t>({30, 0, 1, 4, 60, 130, special_exponent_});
    // Few bits make ties, and none make zeros and infinities at the ends of the range.
    random_bits_ = source.pick_value<uint64_t>({mantissa_bits_, mantissa_bits_, 0, 1, 3});
    negative_quarters_ = source.pick_value({2, 0, 4, 2});
    if (source.generate_one_in(16)) {
      exponent_ = source.pick_value({uint64_t{0}, special_exponent_});
      spread_ = 0;
      random_bits_ = source.pick_value({0, 0, 2});
    }
  }

  Int128 generate_value(Random& random) const {
    const uint64_t exponent = exponent_ - random.generate_index(std::min(spread_, exponent_) + 1);
    const uint64_t mantissa = random.generate_index(uint64_t{1} << random_bits_)
                              << (mantissa_bits_ - random_bits_);
    const uint64_t sign = random.generate_index(4) < negative_quarters_ ? special_exponent_ + 1 : 0;
    return (sign | exponent) << mantissa_bits_ | mantissa;
  }

 private:
  uint64_t mantissa_bits_;
  uint64_t special_exponent_;  // The exponent of infinities and NaNs.
  uint64_t exponent_;
  uint64_t spread_;
  uint64_t random_bits_;
  uint64_t negative_quarters_;
};

Int128 negate_value(tamis_type type, Int128 value) {
  if (is_float(type)) return value ^ Int128{1} << (8 * get_byte_width(type) - 1);
  return static_cast<Int128>(-static_cast<Uint128>(value));
}

template <class Source>
void fill_values(InputSource& source, const Integers& data) {
  const Source typical(source, data.type);
  Random random = source.make_random();
  const bool cancels = is_signed(data.type) && source.generate_one_in(4);
  const uint64_t generated_count = cancels ? (data.count + 1) / 2 : data.count;
  for (uint64_t row = 0; row < generated_count; ++row)
    data.set(row, typical.generate_value(random));
  for (uint64_t row = generated_count; row < data.count; ++row) {
    data.set(row, negate_value(data.type, data[row - generated_count]));
  }
  while (data.count != 0 && source.generate_one_in(3)) {
    const Source outlier_source(source, data.type);
    for (uint64_t count = source.pick_value({1, 1, 2, 20}); count > 0; --count) {
      const uint64_t row = random.generate_index(data.count);
      data.set(row, outlier_source.generate_value(random));
    }
  }
}

// Each is a decimal128 times a power of two, with or without random low bits. 10^76 is about 2^252.
void fill_decimal256(InputSource& source, const Integers& data) {
  const Integers factors(source, TAMIS_DECIMAL128, data.count);
  fill_values<IntegerSource>(source, factors);
  const uint64_t shift = source.pick_value({0, 0, 60, 124, 125, 128});
  const bool has_low_bits = source.generate_one_in(2);
  Random random = source.make_random();
  const reference::MutableIntegers halves{data.buffer.data(), 16};
  for (uint64_t row = 0; row < data.count; ++row) {
    const Int128 factor = factors[row];
    const Uint128 low = shift == 128 ? 0 : static_cast<Uint128>(factor) << shift;
    const uint64_t noise = has_low_bits && shift != 0 ? random.generate_word() : 0;
    halves.set(2 * row, static_cast<Int128>(low | noise));
    halves.set(2 * row + 1, factor >> std::min<uint64_t>(128 - shift, 127));
  }
}

}  // namespace

Values generate_values(InputSource& source, tamis_type type, uint64_t length) {
  Values values{Integers(source, type, length),
                source.generate_one_in(2) ? generate_bitmap(source, length) : Bitmap()};
  if (type == TAMIS_DECIMAL256) {
    fill_decimal256(source, values.data);
    return values;
  }
  (is_float(type) ? fill_values<FloatSource> : fill_values<IntegerSource>)(source, values.data);
  if (source.generate_one_in(2)) {  // The maximum integer has the bits of a NaN.
    const reference::Bits validity = values.validity;
    for (uint64_t row = 0; row < length; ++row) {
      if (!validity[row]) values.data.set(row, get_max_value(type));
    }
  }
  return values;
}

}  // namespace tamis::specs
