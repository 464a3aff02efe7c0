#include "tests/harness/input_source.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace tamis::harness {

void Random::fill(uint8_t* data, uint64_t size) {
  for (; size >= 8; size -= 8, data += 8) {
    const uint64_t word = generate_word();
    std::memcpy(data, &word, 8);
  }
  for (uint64_t word = generate_word(); size > 0; --size, word >>= 8)
    *data++ = static_cast<uint8_t>(word);
}

uint64_t InputSource::generate_index(uint64_t count) {
  if (count <= 1) return 0;
  return random_ ? random_->generate_index(count)
                 : consume_bytes((std::bit_width(count - 1) + 7) / 8) % count;
}

uint64_t InputSource::generate_size(uint64_t max) {
  const uint64_t scale = uint64_t{1} << generate_index(std::bit_width(max));
  if (!generate_one_in(3)) return generate_index(std::min(2 * scale, max) + 1);
  const uint64_t multiple = scale * generate_between(1, 3);
  const int64_t step =
      pick_value({0, 1, -1, 2, -2, 7, -7, 8, -8, 9, -9, 63, -63, 64, -64, 65, -65});
  const uint64_t candidate = multiple + step;
  return candidate <= max ? candidate : std::min(scale, max);
}

uint64_t InputSource::consume_bytes(size_t byte_count) {
  uint64_t value = 0;
  for (size_t i = 0; i < byte_count && !bytes_.empty(); ++i, bytes_ = bytes_.subspan(1)) {
    value |= uint64_t{bytes_.front()} << 8 * i;
  }
  return value;
}

}  // namespace tamis::harness
