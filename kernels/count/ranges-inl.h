// The functions of a bit range: each handles the unaligned ends, and loops over the whole bytes.
#ifndef TAMIS_COUNT_RANGES_INL_H
#define TAMIS_COUNT_RANGES_INL_H

#include <utility>

#include "kernels/count/sources.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(count)

// Counts a word at a time, with minimal set-up. `length` must not be 0.
TAMIS_INLINE uint64_t count_by_words(tamis_bits bits, uint64_t length) {
  const uint8_t* data = bits.data + bits.offset / 8;
  const uint64_t begin = bits.offset % 8;
  const uint64_t last = begin + length - 1;
  if (last < 8) return popcount(uint64_t{data[0]} >> begin << (64 - length));
  if (last < 64) return popcount(load_bytes(data, last / 8 + 1) >> begin << (64 - length));
  // The last load overlaps the previous one.
  const uint64_t tail = load<uint64_t>(data + last / 8 - 7) << ~last % 8 >> ~last % 64;
  uint64_t total = popcount(load<uint64_t>(data) >> begin) + popcount(tail);
  TAMIS_ROLLED
  for (uint64_t i = 1; i < last / 64; ++i) total += popcount(load<uint64_t>(data, i));
  return total;
}

template <ByteCounter Counter>
[[gnu::noinline]] uint64_t count_bits(tamis_bits bits, uint64_t length) {
  if (length <= 128) return count_by_words(bits, length);
  const uint8_t* data = bits.data + bits.offset / 8;
  const uint64_t begin = bits.offset % 8;
  const uint64_t last = begin + length - 1;
  // Count every byte that overlaps the range, and subtract the bits outside it.
  const uint64_t before = uint64_t{data[0]} << 56 << (8 - begin);
  const uint64_t after = uint64_t{data[last / 8]} >> 1 >> last % 8;
  return Counter::count_bytes(AlignedBits{data}, last / 8 + 1) - popcount(before | after);
}

// Counts `length` bits of a AND b, 1 to 64, from bit `first`.
template <bool kStore>
[[gnu::noinline]] uint64_t and_word(tamis_bits a, tamis_bits b, tamis_mutable_bits out,
                                    uint64_t first, uint64_t length) {
  const uint64_t word =
      read_bits(advance_bitmap(a, first), length) & read_bits(advance_bitmap(b, first), length);
  if constexpr (kStore) write_bits(advance_bitmap(out, first), word, length);
  return popcount(word);
}

template <ByteCounter Counter, bool kStore, ByteSource First, ByteSource Second>
// NOLINTNEXTLINE(readability-non-const-parameter): StoringSource writes through it.
TAMIS_INLINE uint64_t and_bytes(First a, Second b, uint8_t* out, uint64_t size) {
  if constexpr (kStore) {
    return Counter::count_bytes(StoringSource<AndSource<First, Second>>{{a, b}, out}, size);
  } else {
    return Counter::count_bytes(AndSource<First, Second>{a, b}, size);
  }
}

template <ByteCounter Counter, bool kStore>
TAMIS_INLINE uint64_t and_bits(tamis_bits a, tamis_bits b, uint64_t length,
                               tamis_mutable_bits out) {
  if (length <= 64) return and_word<kStore>(a, b, out, 0, length);
  // The head aligns the output, or else `a`, to a byte boundary.
  const uint64_t head = -(kStore ? out.offset : a.offset) % 8;
  const uint64_t size = (length - head) / 8;
  const uint64_t head_count = head == 0 ? 0 : and_word<kStore>(a, b, out, 0, head);
  if (size < 8) return head_count + and_word<kStore>(a, b, out, head, length - head);
  const uint64_t tail = (length - head) % 8;
  const uint64_t edge_count =
      tail == 0 ? head_count : head_count + and_word<kStore>(a, b, out, length - tail, tail);

  ShiftedBits first{a.data + (a.offset + head) / 8, (a.offset + head) % 8};
  ShiftedBits second{b.data + (b.offset + head) / 8, (b.offset + head) % 8};
  uint8_t* out_bytes = nullptr;
  if constexpr (kStore) {
    out_bytes = out.data + (out.offset + head) / 8;
    if (second.shift == 0) std::swap(first, second);
    if (first.shift != 0)
      return edge_count + and_bytes<Counter, true>(first, second, out_bytes, size);
  }
  const AlignedBits aligned{first.data};
  return edge_count +
         (second.shift == 0
              ? and_bytes<Counter, kStore>(aligned, AlignedBits{second.data}, out_bytes, size)
              : and_bytes<Counter, kStore>(aligned, second, out_bytes, size));
}

template <ByteCounter Counter>
uint64_t count_and(tamis_bits a, tamis_bits b, uint64_t length) {
  return and_bits<Counter, false>(a, b, length, {});
}

template <ByteCounter Counter>
uint64_t store_and(tamis_bits a, tamis_bits b, uint64_t length, tamis_mutable_bits out) {
  return and_bits<Counter, true>(a, b, length, out);
}

[[maybe_unused]] inline bool has_mismatch(tamis_bits bits, uint64_t length, uint64_t fill_value) {
  if (length <= 64) return read_bits(bits, length) != (fill_value & make_low_mask(length));
  if (read_bits(bits, 64) != fill_value) return true;
  // The first and last 64 bits are tested separately, so the loops need only whole bytes.
  const uint8_t* next = bits.data + (bits.offset + 64) / 8;
  const uint8_t* end = bits.data + (bits.offset + length) / 8;
  constexpr ptrdiff_t kStride = 4 * kBytes;
  if (end - next >= 2 * kStride) {
    if (any_set(load_vector(next) ^ fill_value)) return true;
    next += kBytes - reinterpret_cast<uintptr_t>(next) % kBytes;
  }
  TAMIS_ROLLED
  for (; end - next >= kStride; next += kStride) {
    U64Vector mismatches{};
    TAMIS_UNROLL
    for (size_t i = 0; i < kStride; i += kBytes) mismatches |= load_vector(next + i) ^ fill_value;
    if (any_set(mismatches)) return true;
  }
  uint64_t mismatches = read_bits(advance_bitmap(bits, length - 64), 64) ^ fill_value;
  TAMIS_ROLLED
  for (; end - next >= 8; next += 8) mismatches |= load<uint64_t>(next) ^ fill_value;
  return mismatches != 0;
}

TAMIS_END_ISA
#endif  // TAMIS_COUNT_RANGES_INL_H
