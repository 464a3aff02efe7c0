// Converts lanes to packed keys and back, and packed keys to hashes or positions.
#ifndef TAMIS_KEY_TABLE_PACK_INL_H
#define TAMIS_KEY_TABLE_PACK_INL_H

#include "kernels/key_table/hash.h"
#include "kernels/key_table/operations-inl.h"
#include "kernels/key_table/variants.h"

TAMIS_BEGIN_ISA(key_table)

template <class Wide, class T>
TAMIS_INLINE Vector<Wide> load_extended(const void* data, uint64_t row) {
  using Extended = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<Wide>, Wide>;
  return as<Vector<Wide>>(
      load_widened<Extended, T>(static_cast<const uint8_t*>(data) + row * sizeof(T)));
}

template <class T, bool kIsMasked>
TAMIS_INLINE bool pack_field_of(Field field, const void* data, const RowSet* valid, uint64_t count,
                                uint64_t* words) {
  const uint64_t window = field.get_window();
  const uint64_t other_fields = field.is_first_in_word() ? 0 : kAllSet;
  // Shifts by a vector take fewer micro-operations than shifts by a scalar.
  const U64Vector shift = hide_vector(splat(uint64_t{field.shift}));
  const U64Vector position = hide_vector(splat(uint64_t{field.position}));
  U64Vector all_bits{};
  TAMIS_ROLLED
  for (uint64_t first = 0; first < count; first += 2 * kU64Lanes) {
    prefetch_next_block(data, first, sizeof(T));
    const uint64_t valid_bits = kIsMasked ? get_row_bits(*valid, first) : 0;
    TAMIS_UNROLL
    for (uint64_t lane = 0; lane < 2 * kU64Lanes; lane += kU64Lanes) {
      const uint64_t i = first + lane;
      U64Vector bits = load_extended<uint64_t, T>(data, i) - field.base;
      if constexpr (kIsMasked) bits = blend<uint64_t>(valid_bits >> lane, bits, U64Vector{});
      all_bits |= bits;
      store_vector(words + i,
                   (load_vector(words + i) & other_fields) | (bits & window) >> shift << position);
    }
  }
  return !any_set(all_bits & ~window);
}

inline bool pack_field(const Field& field, Lanes lanes, const RowSet* valid, uint64_t count,
                       uint64_t* words) {
  if (lanes.type == TAMIS_INT32) {
    return valid == nullptr ? pack_field_of<int32_t, false>(field, lanes.data, valid, count, words)
                            : pack_field_of<int32_t, true>(field, lanes.data, valid, count, words);
  }
  return valid == nullptr ? pack_field_of<int64_t, false>(field, lanes.data, valid, count, words)
                          : pack_field_of<int64_t, true>(field, lanes.data, valid, count, words);
}

inline void unpack_field(const Field& field, const uint64_t* keys, uint64_t word_count,
                         uint64_t count, uint64_t* lanes) {
  const Field copy = field;
  const uint64_t window = field.get_window();
  TAMIS_ROLLED
  for (uint64_t i = 0; i < count; i += kU64Lanes) {
    const U64Vector words = load_strided(keys + i * word_count + copy.word_index, 8 * word_count);
    store_vector(lanes + i, (words >> copy.position << copy.shift & window) + copy.base);
  }
}

template <class T>
TAMIS_INLINE void compute_positions_of(PositionMapping mapping, const void* data, uint64_t count,
                                       uint32_t* positions) {
  TAMIS_ROLLED
  for (uint64_t first_row = 0; first_row < count; first_row = advance_short_loop(first_row)) {
    U32Vector vectors[kShortLoopRows / kU32Lanes];
    TAMIS_UNROLL
    for (uint64_t lane = 0; lane < kShortLoopRows; lane += kU32Lanes) {
      const uint64_t i = first_row + lane;
      if (lane * sizeof(T) % kCacheLine == 0) prefetch_next_block(data, i, sizeof(T));
      U32Vector offsets;
      if constexpr (sizeof(T) == 8) {
        const U64Vector first = load_extended<uint64_t, T>(data, i) - mapping.base;
        const U64Vector second = load_extended<uint64_t, T>(data, i + kU64Lanes) - mapping.base;
        offsets = truncate_to_u32(first, second) |
                  as<U32Vector>(truncate_to_u32(first >> 32, second >> 32) != 0);
      } else {
        offsets = load_extended<uint32_t, T>(data, i) - static_cast<uint32_t>(mapping.base);
      }
      vectors[lane / kU32Lanes] =
          get_minimum(offsets, splat(mapping.max_offset)) + mapping.first_position;
    }
    store_vectors(positions + first_row, vectors);
  }
}

inline void compute_positions(const PositionMapping& mapping, Lanes lanes, uint64_t count,
                              uint32_t* positions) {
  switch (lanes.type) {
    case TAMIS_INT8:
      return compute_positions_of<int8_t>(mapping, lanes.data, count, positions);
    case TAMIS_UINT8:
      return compute_positions_of<uint8_t>(mapping, lanes.data, count, positions);
    case TAMIS_INT16:
      return compute_positions_of<int16_t>(mapping, lanes.data, count, positions);
    case TAMIS_UINT16:
      return compute_positions_of<uint16_t>(mapping, lanes.data, count, positions);
    case TAMIS_INT32:
    case TAMIS_UINT32:
      return compute_positions_of<int32_t>(mapping, lanes.data, count, positions);
    default:
      return compute_positions_of<int64_t>(mapping, lanes.data, count, positions);
  }
}

// The sum over the words of low half * high half, with a secret for each word, is the universal
// hash NH. Adding the word itself keeps a factor of zero from discarding the other half.
template <HashOperations Ops, uint64_t kWordCount, bool kIsContiguous>
TAMIS_INLINE void hash_words_of(HashSeed seed, KeyWords keys, uint64_t count, uint32_t* hashes) {
  const uint64_t word_count = kWordCount == 0 ? keys.word_count : kWordCount;
  TAMIS_ROLLED
  for (uint64_t i = 0; i < count; i += kU32Lanes) {
    U64Vector sums[2] = {};
    uint64_t secret = seed.state;
    for (uint64_t w = 0; w < word_count; ++w, secret = secret * kGoldenRatio + seed.secret) {
      TAMIS_UNROLL
      for (uint64_t half = 0; half < 2; ++half) {
        const uint64_t key = i + half * kU64Lanes;
        const uint64_t* column = keys.data + w * keys.word_stride;
        const U64Vector words =
            kIsContiguous ? load_vector(column + key)
                          : load_strided(column + key * keys.key_stride, 8 * keys.key_stride);
        sums[half] += Ops::multiply_halves(words ^ secret) + words;
      }
    }
    const U32Vector product = truncate_to_u32(sums[0] ^ sums[0] >> 32, sums[1] ^ sums[1] >> 32) *
                              uint32_t{kGoldenRatio >> 32};
    store_vector(hashes + i, (product ^ product >> 16) & seed.mask);
  }
}

template <HashOperations Ops>
void hash_words(const HashSeed& seed, const KeyWords& keys, uint64_t count, uint32_t* hashes) {
  if (keys.key_stride != 1) {
    hash_words_of<Ops, 0, false>(seed, keys, count, hashes);
  } else if (keys.word_count == 1) {
    hash_words_of<Ops, 1, true>(seed, keys, count, hashes);
  } else {
    hash_words_of<Ops, 0, true>(seed, keys, count, hashes);
  }
}

TAMIS_END_ISA

#endif
