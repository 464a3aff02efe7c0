#include "tests/harness/inputs.h"

#include <algorithm>
#include <cstring>

namespace tamis::harness {
namespace {

// Each bit is set with probability `numerator` / 2^`digits`.
void fill_with_density(const Bitmap& bitmap, uint64_t begin, uint64_t end, uint64_t numerator,
                       uint64_t digits, Random& random) {
  for (uint64_t at = begin; at < end; at += 64) {
    uint64_t word = 0;
    for (uint64_t digit = 0; digit < digits; ++digit) {
      word = numerator >> digit & 1 ? word | random.generate_word() : word & random.generate_word();
    }
    bitmap.set_bits(at, word, std::min<uint64_t>(64, end - at));
  }
}

void fill_with_runs(InputSource& source, const Bitmap& bitmap, uint64_t begin, uint64_t end) {
  const bool is_periodic = source.generate_one_in(3);
  const uint64_t max_length[2] = {1 + source.generate_size(600), 1 + source.generate_size(600)};
  Random random = source.make_random();
  for (bool value = random.generate_index(2); begin < end; value = !value) {
    const uint64_t run =
        is_periodic ? max_length[value] : 1 + random.generate_index(max_length[value]);
    bitmap.fill(begin, std::min(end, begin + run), value);
    begin += run;
  }
}

void fill_with_shape(InputSource& source, const Bitmap& bitmap, uint64_t begin, uint64_t end) {
  enum Shape { kAnyDensity, kSparse, kDense, kRuns, kUniform, kOneOutlier, kOneWord };
  const Shape shape =
      source.pick_value({kAnyDensity, kAnyDensity, kAnyDensity, kSparse, kSparse, kDense, kDense,
                         kRuns, kRuns, kUniform, kOneOutlier, kOneWord});
  if (shape == kRuns) {
    fill_with_runs(source, bitmap, begin, end);
  } else if (shape == kUniform || shape == kOneOutlier) {
    const bool value = source.generate_one_in(2);
    bitmap.fill(begin, end, value);
    if (shape == kUniform || begin == end) return;
    const uint64_t distance = source.generate_size(end - begin - 1);
    bitmap.set(source.generate_one_in(2) ? begin + distance : end - 1 - distance, !value);
  } else if (shape == kOneWord) {
    const uint64_t word = source.generate_word();
    for (; begin < end; begin += 64)
      bitmap.set_bits(begin, word, std::min<uint64_t>(64, end - begin));
  } else {
    const uint64_t digits = shape == kAnyDensity ? 4 : source.generate_between(3, 11);
    uint64_t numerator = shape == kSparse ? 1 : (uint64_t{1} << digits) - 1;
    if (shape == kAnyDensity) numerator = 1 + (7 + source.generate_index(15)) % 15;
    Random random = source.make_random();
    fill_with_density(bitmap, begin, end, numerator, digits, random);
  }
}

}  // namespace

Bitmap::Bitmap(InputSource& source, uint64_t length, uint64_t offset)
    : buffer_(source, length == 0 ? 0 : (offset % 8 + length + 7) / 8), offset_(offset) {}

void Bitmap::set_bits(uint64_t first, uint64_t bits, uint64_t count) const {
  for (; count > 0 && (offset_ + first) % 8 != 0; --count, bits >>= 1) set(first++, bits & 1);
  for (; count >= 8; count -= 8, first += 8, bits >>= 8) {
    buffer_.data()[(offset_ % 8 + first) / 8] = static_cast<uint8_t>(bits);
  }
  for (; count > 0; --count, bits >>= 1) set(first++, bits & 1);
}

void Bitmap::fill(uint64_t begin, uint64_t end, bool value) const {
  while (begin < end && (offset_ + begin) % 8 != 0) set(begin++, value);
  while (begin < end && (offset_ + end) % 8 != 0) set(--end, value);
  if (begin == end) return;
  std::memset(buffer_.data() + (offset_ % 8 + begin) / 8, value ? 0xFF : 0, (end - begin) / 8);
}

uint8_t* Bitmap::get_base() const {
  if (is_null()) return nullptr;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie outside any object.
  return reinterpret_cast<uint8_t*>(reinterpret_cast<uintptr_t>(buffer_.data()) - offset_ / 8);
}

Bitmap generate_random_bitmap(InputSource& source, uint64_t length) {
  const uint64_t shift = source.generate_one_in(3) ? 0 : source.generate_index(8);
  const auto bytes = source.pick_value<uint64_t>({0, 0, 0, 1, 7, 8, 67, (uint64_t{1} << 30) + 3});
  return {source, length, 8 * bytes + shift};
}

Bitmap generate_bitmap(InputSource& source, uint64_t length) {
  Bitmap bitmap = generate_random_bitmap(source, length);
  uint64_t begin = 0;
  for (uint64_t region_count = source.pick_value({1, 1, 1, 2, 5}); region_count > 0;
       --region_count) {
    const uint64_t end = region_count == 1 ? length : source.generate_between(begin, length);
    fill_with_shape(source, bitmap, begin, end);
    begin = end;
  }
  return bitmap;
}

Bitmap generate_optional_bitmap(InputSource& source, uint64_t length, uint64_t null_period) {
  return source.generate_one_in(null_period) ? Bitmap() : generate_bitmap(source, length);
}

Mask generate_mask(InputSource& source, uint64_t length) {
  return {generate_optional_bitmap(source, length, 12),
          source.generate_one_in(3) ? generate_bitmap(source, length) : Bitmap()};
}

uint64_t generate_capacity(InputSource& source, uint64_t required_capacity) {
  if (!source.generate_one_in(3)) return required_capacity;
  if (required_capacity != 0 && source.generate_one_in(3))
    return required_capacity - 1 - source.generate_size(required_capacity - 1);
  return required_capacity + source.generate_size(300);
}

uint64_t get_byte_width(tamis_type type) {
  constexpr uint8_t kWidths[] = {0, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 4, 8, 16, 32, 2};
  return kWidths[type];
}

bool is_signed(tamis_type type) { return type < TAMIS_UINT8 || type > TAMIS_UINT64; }

Int128 get_max_value(tamis_type type) {
  return static_cast<Int128>(~__uint128_t{0} >> (128 - 8 * get_byte_width(type) + is_signed(type)));
}

Integers generate_offsets(InputSource& source, uint64_t count, uint64_t max_item_count) {
  const tamis_type type = source.pick_value({TAMIS_INT32, TAMIS_INT64, TAMIS_UINT32, TAMIS_UINT64});
  Integers offsets(source, type, count + 1);
  const uint64_t max_length =
      source.generate_size(max_item_count / std::max<uint64_t>(count, 1) + 1);
  const uint64_t min_length =
      source.generate_one_in(3) ? max_length - source.generate_size(max_length) : 0;
  // Some ranges of another size, in runs of ordinary ones.
  const uint64_t outlier = source.generate_one_in(3)
                               ? source.generate_size(std::min<uint64_t>(max_item_count, 3000))
                               : 0;
  const uint64_t outlier_period = 1 + count / source.generate_between(1, 4);
  uint64_t offset = source.generate_one_in(2) ? source.generate_size(200) : 0;
  Random random = source.make_random();
  for (uint64_t i = 0; i <= count; ++i) {
    offsets.set(i, offset);
    offset += random.generate_index(outlier_period) == 0 && outlier != 0
                  ? outlier
                  : min_length + random.generate_index(max_length - min_length + 1);
  }
  return offsets;
}

void corrupt_offsets(InputSource& source, const Integers& offsets, uint64_t end) {
  const uint64_t distance = source.generate_size(offsets.count - 1);
  const uint64_t i = source.generate_one_in(2) ? distance : offsets.count - 1 - distance;
  const Int128 original = offsets[i];
  const Int128 max_value = get_max_value(offsets.type);
  offsets.set(
      i, source.pick_value<Int128>({end + 1, offsets[i == 0 ? 0 : i - 1] - 1, original + 1,
                                    original + 31, 0, end, -1, -2, max_value, max_value + 1,
                                    original + (Int128{1} << 31), original + (Int128{1} << 32)}));
}

}  // namespace tamis::harness
