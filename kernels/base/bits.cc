#include "kernels/base/bits.h"

#include <algorithm>
#include <cstring>

namespace tamis {

void copy_bits(tamis_bits from, uint64_t length, tamis_mutable_bits to) {
  if (length == 0) return;
  uint8_t* out = to.data + to.offset / 8;
  const auto copy_within_byte = [&](uint64_t shift, uint64_t count) {
    const uint64_t bits = read_bits_or_set(from, count);
    merge_byte(*out++, bits << shift, make_low_mask(count) << shift);
    from = advance_bitmap(from, count);
    length -= count;
  };
  if (const uint64_t shift = to.offset % 8; shift != 0) {
    copy_within_byte(shift, std::min(8 - shift, length));
  }

  const uint64_t bytes = length / 8;
  if (from.data == nullptr) {
    std::memset(out, 0xFF, bytes);
  } else if (const uint8_t* in = from.data + from.offset / 8; from.offset % 8 == 0) {
    std::memcpy(out, in, bytes);
  } else {
    const ShiftedBits bits{in, from.offset % 8};
    uint64_t at = 0;
    for (; at + 8 <= bytes; at += 8) store(out + at, 0, bits.word(at));
    TAMIS_ROLLED
    for (; at < bytes; ++at) out[at] = static_cast<uint8_t>(load<uint16_t>(in + at) >> bits.shift);
  }
  out += bytes;
  from = advance_bitmap(from, 8 * bytes);
  length %= 8;

  if (length != 0) copy_within_byte(0, length);
}

}  // namespace tamis
