// The operations of SSE4, AVX2 or AVX-512. No include guard: x86.h includes this once for each.

#include "kernels/cpu/target.h"

#ifdef TAMIS_X86
#ifndef TAMIS_ISA
#define TAMIS_ISA sse4
#endif

#include <immintrin.h>

#include "kernels/simd/vector-inl.h"

TAMIS_BEGIN_ISA_TARGET
namespace tamis::simd::TAMIS_ISA {

#if TAMIS_VECTOR_BYTES == 16

// Byte i of the result is byte indices[i] of the 16 in `table`.
TAMIS_INLINE U8Vector lookup(U8x16 table, U8Vector indices) {
  return as<U8Vector>(_mm_shuffle_epi8(as<__m128i>(table), as<__m128i>(indices)));
}

TAMIS_INLINE U64Vector sum_bytes_in_words(U64Vector words) {
  return as<U64Vector>(_mm_sad_epu8(as<__m128i>(words), __m128i{}));
}

TAMIS_INLINE bool any_set(U64Vector words) {
  return _mm_testz_si128(as<__m128i>(words), as<__m128i>(words)) == 0;
}

TAMIS_INLINE uint64_t find_nonzero_words(const uint8_t* words) {
  // Saturating packs reduce each word to one byte, which is nonzero if the word is.
  const __m128i halves = _mm_packs_epi16(
      _mm_packs_epi32(load_vector<__m128i>(words), load_vector<__m128i>(words + 16)),
      _mm_packs_epi32(load_vector<__m128i>(words + 32), load_vector<__m128i>(words + 48)));
  const __m128i zero = _mm_cmpeq_epi8(_mm_packs_epi16(halves, __m128i{}), __m128i{});
  return static_cast<uint64_t>(_mm_movemask_epi8(zero) ^ 0xFFFF);
}

#elif TAMIS_VECTOR_BYTES == 32

TAMIS_INLINE U8Vector lookup(U8x16 table, U8Vector indices) {
  return as<U8Vector>(
      _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(as<__m128i>(table)), as<__m256i>(indices)));
}

TAMIS_INLINE U64Vector sum_bytes_in_words(U64Vector words) {
  return as<U64Vector>(_mm256_sad_epu8(as<__m256i>(words), __m256i{}));
}

TAMIS_INLINE bool any_set(U64Vector words) {
  return _mm256_testz_si256(as<__m256i>(words), as<__m256i>(words)) == 0;
}

// Lane i of the result is lane indices[i] of `lanes`, or unspecified if that is out of range.
TAMIS_INLINE U32Vector permute(U32Vector lanes, U32Vector indices) {
  return as<U32Vector>(_mm256_permutevar8x32_epi32(as<__m256i>(lanes), as<__m256i>(indices)));
}

TAMIS_INLINE uint64_t find_nonzero_words(const uint8_t* words) {
  const int low = _mm256_movemask_pd(as<__m256d>(load_vector(words) == 0));
  const int high = _mm256_movemask_pd(as<__m256d>(load_vector(words + 32) == 0));
  return static_cast<uint64_t>((low | high << 4) ^ 0xFF);
}

// Saturating packs reduce each of 16 words to 16 bits, which are nonzero if the word is.
TAMIS_INLINE __m256i pack_words(const uint8_t* words) {
  return _mm256_packs_epi16(
      _mm256_packs_epi32(load_vector<__m256i>(words), load_vector<__m256i>(words + 32)),
      _mm256_packs_epi32(load_vector<__m256i>(words + 64), load_vector<__m256i>(words + 96)));
}

TAMIS_INLINE uint64_t find_32_nonzero_words(const uint8_t* words) {
  // The packs leave alternate pairs of words in each half of the vector.
  const auto pairs =
      as<Vector<uint16_t>>(_mm256_packs_epi16(pack_words(words), pack_words(words + 128)));
  const auto bytes = as<U8Vector>(
      __builtin_shufflevector(pairs, pairs, 0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15));
  return ~static_cast<uint32_t>(_mm256_movemask_epi8(as<__m256i>(bytes == 0)));
}

#else

TAMIS_INLINE U8Vector lookup(U8x16 table, U8Vector indices) {
  // The unmasked broadcast triggers GCC's -Wuninitialized inside <immintrin.h>.
  return as<U8Vector>(_mm512_shuffle_epi8(_mm512_maskz_broadcast_i32x4(0xFFFF, as<__m128i>(table)),
                                          as<__m512i>(indices)));
}

TAMIS_INLINE U64Vector sum_bytes_in_words(U64Vector words) {
  return as<U64Vector>(_mm512_sad_epu8(as<__m512i>(words), __m512i{}));
}

TAMIS_INLINE bool any_set(U64Vector words) {
  return _mm512_test_epi64_mask(as<__m512i>(words), as<__m512i>(words)) != 0;
}

TAMIS_INLINE U32Vector permute(U32Vector lanes, U32Vector indices) {
  return as<U32Vector>(
      _mm512_maskz_permutexvar_epi32(0xFFFF, as<__m512i>(indices), as<__m512i>(lanes)));
}

TAMIS_INLINE uint64_t find_nonzero_words(const uint8_t* words) {
  const auto vector = load_vector<__m512i>(words);
  return _mm512_test_epi64_mask(vector, vector);
}

TAMIS_INLINE __mmask16 find_16_nonzero_words(const uint8_t* words) {
  return _mm512_kunpackb(static_cast<__mmask16>(find_nonzero_words(words + 64)),
                         static_cast<__mmask16>(find_nonzero_words(words)));
}

// Joins the masks in their own registers. The barrier stops Clang from joining them in a vector.
TAMIS_INLINE uint64_t find_32_nonzero_words(const uint8_t* words) {
  return hide_value<uint64_t>(
      _mm512_kunpackw(find_16_nonzero_words(words + 128), find_16_nonzero_words(words)));
}

#endif

// Without the barrier, Clang vectorises adjacent counts into slower code.
TAMIS_INLINE uint64_t popcount(uint64_t word) {
  return hide_value(static_cast<uint64_t>(_mm_popcnt_u64(word)));
}

TAMIS_INLINE uint64_t popcount_byte(uint64_t byte) { return popcount(byte); }

// Byte i of the result is byte indices[i] of `bytes`.
TAMIS_INLINE U8x16 shuffle(U8x16 bytes, U8x16 indices) {
  return as<U8x16>(_mm_shuffle_epi8(as<__m128i>(bytes), as<__m128i>(indices)));
}

TAMIS_INLINE U8Vector popcount_low_nibbles(U64Vector words) {
  return lookup(U8x16{0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4}, as<U8Vector>(words) & 0x0F);
}

TAMIS_INLINE U64Vector popcount_bytes(U64Vector words) {
  return as<U64Vector>(popcount_low_nibbles(words) + popcount_low_nibbles(words >> 4));
}

// Templates, so that overload resolution prefers the native instructions of avx512_vpopcntdq.
template <class = void>
TAMIS_INLINE U32Vector popcount_u32(U32Vector lanes) {
  return as<U32Vector>(popcount_bytes(as<U64Vector>(lanes))) * 0x01010101 >> 24;
}

template <class = void>
TAMIS_INLINE U64Vector popcount_u64(U64Vector words) {
  return sum_bytes_in_words(popcount_bytes(words));
}

// x86 has no variable shift for 8- and 16-bit lanes, so shift_left multiplies by powers of two.
// Each count must be at most half the lane width.
TAMIS_INLINE U8Vector get_powers_of_two(U8Vector exponents) {
  return lookup(U8x16{1, 2, 4, 8, 16, 32, 64, 128}, exponents);
}

TAMIS_INLINE U8Vector shift_left(U8Vector bytes, U8Vector counts) {
  const auto pairs = as<Vector<uint16_t>>(bytes);
  const auto powers = as<Vector<uint16_t>>(get_powers_of_two(counts));
  return as<U8Vector>(((pairs * powers) & 0x00FF) | (pairs & 0xFF00) * (powers >> 8));
}

TAMIS_INLINE Vector<uint16_t> shift_left(Vector<uint16_t> lanes, Vector<uint16_t> counts) {
  // The upper byte looks up count - 8, and a negative index gives 0.
  return lanes *
         as<Vector<uint16_t>>(get_powers_of_two(as<U8Vector>((counts | counts << 8) - 0x0800)));
}

}  // namespace tamis::simd::TAMIS_ISA
TAMIS_END_ISA_TARGET
#endif
