#define TAMIS_ISA avx2

#include "kernels/take/variants.h"

#ifdef TAMIS_X86
#include "kernels/take/functions-inl.h"

TAMIS_BEGIN_ISA(take)

// Loads 32 bits from each of eight byte offsets. VPGATHERDD takes 1.5x as long on Zen 3, and far
// longer on Intel CPUs with the Downfall microcode.
TAMIS_INLINE __m256 load_words(const uint8_t* bytes, IndexSpan<IndexKind::kRows32> offsets) {
  __m256 words[8];
  TAMIS_UNROLL
  for (uint64_t i = 0; i < 8; i += 2) {
    const auto [first, second] = offsets.load_pair(i);
    words[i] = hide_vector(_mm256_set1_ps(load<float>(bytes + first)));
    words[i + 1] = hide_vector(_mm256_set1_ps(load<float>(bytes + second)));
  }
  TAMIS_UNROLL
  for (uint64_t i = 0; i < 8; i += 2) words[i] = _mm256_blend_ps(words[i], words[i + 1], 0xAA);
  return _mm256_blend_ps(_mm256_blend_ps(words[0], words[2], 0xCC),
                         _mm256_blend_ps(words[4], words[6], 0xCC), 0xF0);
}

template <class Index>
TAMIS_INLINE U32Vector load_rows(const uint8_t* rows) {
  if constexpr (sizeof(Index) == 4) return load_vector<U32Vector>(rows);
  return truncate_to_u32(load_vector(rows), load_vector(rows + kBytes));
}

// Gathers the bits of `block`, whose length is a multiple of 8, from a bitmap of at least 32 bits.
// The offsets of the words pass through memory, from which they are cheaper to extract.
template <class Index>
void gather_bytes(tamis_bits bits, IndexBlock block, uint8_t* out) {
  const uint8_t* bytes = bits.data + bits.offset / 8;
  const auto bit_offset = static_cast<uint32_t>(bits.offset % 8);
  const U32Vector max_offset =
      splat(static_cast<uint32_t>((bit_offset + block.row_count + 7) / 8 - 4));
  alignas(kBytes) uint8_t offsets[4 * kBlockLength];
  TAMIS_UNROLL_BY(2)
  for (uint64_t i = 0; i < block.length; i += 8) {
    const U32Vector positions = load_rows<Index>(block.data + i * sizeof(Index)) + bit_offset;
    const U32Vector aligned_offset = positions >> 5 << 2;
    store_vector(offsets + 4 * i, aligned_offset < max_offset ? aligned_offset : max_offset);
    prefetch(reinterpret_cast<uintptr_t>(bytes) + load<Index>(block.data, i) / 8);
  }
  TAMIS_ROLLED
  for (uint64_t i = 0; i < block.length; i += 8) {
    const U32Vector shifts = (load_vector<U32Vector>(offsets + 4 * i) << 3) + (31 - bit_offset) -
                             load_rows<Index>(block.data + i * sizeof(Index));
    const U32Vector signs = as<U32Vector>(load_words(bytes, {offsets + 4 * i})) << shifts;
    out[i / 8] = static_cast<uint8_t>(_mm256_movemask_ps(as<__m256>(signs)));
  }
}

void gather_bit_vectors(tamis_bits bits, const IndexBlock& block, uint8_t* out) {
  if (block.row_count > kMaxRowCount32 || block.row_count < 32)
    return gather_single_bits(bits, block, out);
  IndexBlock whole_bytes = block;
  whole_bytes.length -= block.length % 8;
  if (block.kind == IndexKind::kRows32) {
    gather_bytes<uint32_t>(bits, whole_bytes, out);
  } else {
    gather_bytes<uint64_t>(bits, whole_bytes, out);
  }
  if (whole_bytes.length == block.length) return;
  uint32_t last_bits = 0;
  TAMIS_ROLLED
  for (uint64_t i = block.length; i-- > whole_bytes.length;)
    last_bits += last_bits + (get_bit(bits.data, bits.offset + block[i]) ? 1 : 0);
  out[whole_bytes.length / 8] = static_cast<uint8_t>(last_bits);
}

TAMIS_END_ISA

namespace tamis::take {
constinit const FunctionTable kAvx2 = avx2::make_functions(avx2::gather_bit_vectors);
}  // namespace tamis::take
#endif
