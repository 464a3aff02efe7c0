#include "reference/count.h"

namespace tamis::reference {
namespace {

uint64_t count_segment(Bits bits, const Integers& offsets, uint64_t i) {
  bits.offset += static_cast<uint64_t>(offsets[i]);
  return count({bits}, static_cast<uint64_t>(offsets[i + 1] - offsets[i]));
}

}  // namespace

uint64_t count(Mask mask, uint64_t length) {
  uint64_t set = 0;
  for (uint64_t i = 0; i < length; ++i) set += mask[i];
  return set;
}

void store_and(Bits a, Bits b, uint64_t length, MutableBits out) {
  for (uint64_t i = 0; i < length; ++i) out.set(i, a[i] && b[i]);
}

uint64_t count_segments(Bits bits, uint64_t length, Integers offsets, uint64_t segment_count,
                        MutableIntegers counts) {
  for (uint64_t i = 0; i < segment_count; ++i) {
    if (!is_range(offsets, i, length)) return i;
    counts.set(i, count_segment(bits, offsets, i));
  }
  return segment_count;
}

uint64_t filter_offsets(Bits bits, uint64_t length, Integers offsets, uint64_t segment_count,
                        MutableIntegers out) {
  uint64_t total = 0;
  out.set(0, total);
  for (uint64_t i = 0; i < segment_count; ++i) {
    if (!is_range(offsets, i, length)) return i;
    total += count_segment(bits, offsets, i);
    out.set(i + 1, total);
  }
  return segment_count;
}

}  // namespace tamis::reference
