// Compresses each word of a vector in constant time, from pairs of bits up to whole words: the
// upper half of each field is shifted to follow the selected bits of the lower half.
#ifndef TAMIS_COMPRESS_NETWORK_INL_H
#define TAMIS_COMPRESS_NETWORK_INL_H

#include "kernels/compress/batch-inl.h"
#include "kernels/compress/bits-inl.h"
#include "kernels/compress/word-inl.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(compress)

// U64Vector, in an ISA that has byte shuffles.
template <class V>
concept ShuffleVector = requires(V words) {
  lookup(U8x16{}, as<U8Vector>(words));
  shift_left(as<U8Vector>(words), popcount_low_nibbles(words));
};

struct CompressedWords {
  U64Vector bits;
  U64Vector counts;
};

template <class Lane>
TAMIS_INLINE Vector<Lane> shift_lanes(Vector<Lane> lanes, Vector<Lane> counts) {
  if constexpr (sizeof(Lane) <= 2) {
    return shift_left(lanes, counts);
  } else {
    return lanes << counts;
  }
}

template <class Lane>
TAMIS_INLINE CompressedWords join_halves(CompressedWords halves) {
  constexpr int kHalf = 4 * sizeof(Lane);
  constexpr Lane kLowHalf = (Lane{1} << kHalf) - 1;
  const auto bits = as<Vector<Lane>>(halves.bits);
  const auto counts = as<Vector<Lane>>(halves.counts);
  const Vector<Lane> low_counts = counts & kLowHalf;
  const Vector<Lane> high = shift_lanes<Lane>(bits >> kHalf, low_counts);
  return {as<U64Vector>((bits & kLowHalf) | high), as<U64Vector>(low_counts + (counts >> kHalf))};
}

// Compresses the low nibble of each byte. `keys` has the upper pair above the lower pair's mask.
template <ShuffleVector V>
TAMIS_INLINE U8Vector join_pairs(V pairs, V keys) {
  constexpr U8x16 kShiftedPair{0, 0, 0, 0, 1, 2, 2, 4, 2, 4, 4, 8, 3, 6, 6, 12};
  return lookup(kShiftedPair, as<U8Vector>(keys) & 0x0F) | (as<U8Vector>(pairs) & 0x03);
}

template <ShuffleVector V>
TAMIS_INLINE CompressedWords compress_vector(V values, V masks) {
  const V pairs = compress_pairs(values, masks);
  const V keys = (pairs & 0xCC * kEveryByte) | (masks & 0x33 * kEveryByte);
  const U8Vector bytes = join_pairs(pairs, keys) |
                         shift_left(join_pairs(pairs >> 4, keys >> 4), popcount_low_nibbles(masks));
  return join_halves<uint64_t>(
      join_halves<uint32_t>(join_halves<uint16_t>({as<V>(bytes), popcount_bytes(masks)})));
}

// The inverse of join_halves: the upper half of each field receives the bits that follow those that
// the lower half consumes. `gaps` has the number of unselected bits in each lower half.
template <class Lane>
TAMIS_INLINE U64Vector split_halves(U64Vector words, U64Vector gaps) {
  constexpr Lane kLowHalf = (Lane{1} << 4 * sizeof(Lane)) - 1;
  const auto bits = as<Vector<Lane>>(words);
  const Vector<Lane> shifted = shift_lanes<Lane>(bits, as<Vector<Lane>>(gaps) & kLowHalf);
  return as<U64Vector>((bits & kLowHalf) | (shifted & static_cast<Lane>(~kLowHalf)));
}

template <ShuffleVector V>
TAMIS_INLINE V expand_vector(V values, V masks) {
  const V gaps8 = popcount_bytes(~masks);
  const V gaps16 = (gaps8 + (gaps8 >> 8)) & 0x00FF00FF00FF00FF;
  const V gaps32 = (gaps16 + (gaps16 >> 16)) & 0xFF;
  values = split_halves<uint32_t>(split_halves<uint64_t>(values, gaps32), gaps16);
  values = split_halves<uint16_t>(values, gaps8);
  return expand_nibbles(split_halves<uint8_t>(values, as<V>(popcount_low_nibbles(~masks))), masks);
}

template <ShuffleVector V>
struct NetworkCompressor : PlanarCompressor<NetworkCompressor<V>> {
  TAMIS_INLINE static void compress_words(const uint8_t* values, const uint8_t* masks,
                                          uint64_t count, WordBatch<false>& batch) {
    TAMIS_ROLLED
    for (uint64_t i = 0; i < count; i += kU64Lanes) {
      const CompressedWords compressed =
          compress_vector(load_vector<V>(values + 8 * i), load_vector<V>(masks + 8 * i));
      store_vector(&batch.first(i), compressed.bits);
      store_vector(&batch.second(i), compressed.counts);
    }
  }
};

// A WordCodec.
template <ShuffleVector V, BatchCompressor Compressor = NetworkCompressor<V>>
struct NetworkCodec : SparseExpander<NetworkCodec<V, Compressor>> {
  static constexpr auto& append_block = append_by_batch<Compressor>;

  static uint64_t compress_word(uint64_t value, uint64_t mask) {
    return compress_vector(V{value}, V{mask}).bits[0];
  }

  [[gnu::noinline]] static uint64_t expand_word(uint64_t value, uint64_t mask) {
    return expand_vector(V{value}, V{mask})[0];
  }

  TAMIS_INLINE static void expand_words(uint64_t* words, const uint8_t* masks, uint64_t count) {
    uint64_t i = 0;
    TAMIS_ROLLED
    for (; i + kU64Lanes <= count; i += kU64Lanes) {
      store_vector(words + i,
                   expand_vector(load_vector<V>(words + i), load_vector<V>(masks + 8 * i)));
    }
    TAMIS_ROLLED
    for (; i < count; ++i) words[i] = expand_word(words[i], load<uint64_t>(masks, i));
  }
};

TAMIS_END_ISA
#endif  // TAMIS_COMPRESS_NETWORK_INL_H
