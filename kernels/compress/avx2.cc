#define TAMIS_ISA avx2

#include "kernels/compress/variants.h"

#ifdef TAMIS_X86
#include "kernels/compress/bits-inl.h"
#include "kernels/compress/functions-inl.h"
#include "kernels/compress/network-inl.h"
#include "kernels/compress/permute-inl.h"
#include "kernels/compress/strings-inl.h"

TAMIS_BEGIN_ISA(compress)

// The table for 8 rows holds bytes, so that it takes 2 KiB of the cache instead of 8.
template <size_t kRows, bool kExpand>
TAMIS_INLINE __m256i load_lane_indices(uint64_t bits) {
  if constexpr (kRows == 8) {
    return _mm256_cvtepi8_epi32(
        _mm_cvtsi64_si128(load<int64_t>(kShuffleTable<8, 1, kExpand>[bits].data())));
  } else {
    return load_vector<__m256i>(kShuffleTable<kRows, 8 / kRows, kExpand, int32_t>[bits].data());
  }
}

struct Permuter {
  template <size_t kWidth>
  using Rows = Vector<uint8_t, kWidth == 16 ? 16 : std::min<size_t>(8 * kWidth, 32)>;

  template <size_t kWidth, bool kExpand>
  TAMIS_INLINE static Rows<kWidth> permute_rows(Rows<kWidth> rows, uint64_t bits) {
    if constexpr (kWidth <= 2) {
      return ShufflePermuter::permute_rows<kWidth, kExpand>(rows, bits);
    } else {
      const auto indices = as<Vector<int32_t>>(load_lane_indices<32 / kWidth, kExpand>(bits));
      const U32Vector permuted = permute(as<U32Vector>(rows), as<U32Vector>(indices));
      return as<U8Vector>(kExpand ? permuted & ~as<U32Vector>(indices >> 31) : permuted);
    }
  }
};

// The shuffles of 8 bytes in the low half of a vector, and then in its high half. An entry is
// loaded as 16 bytes, so one in 8 crosses a cache line. After kFirstShuffle entries of padding,
// those are for masks that end in binary 101, which is rare in dense, sparse and clustered masks.
constexpr size_t kFirstShuffle = 2;
alignas(kCacheLine) constexpr auto kHalfShuffles = [] {
  std::array<std::array<int8_t, 8>, kFirstShuffle + size_t{2} * 256 + 1> table{};
  for (size_t i = 0; i < size_t{2} * 256; ++i) {
    table[kFirstShuffle + i] = kShuffleTable<8, 1, false>[i % 256];
    if (i < 256) continue;
    for (int8_t& index : table[kFirstShuffle + i]) index = static_cast<int8_t>(index + 8);
  }
  return table;
}();

// A DenseCompressor. The loop for bytes is limited by its instruction count, so one load serves two
// shuffles, which take their indices from memory operands.
struct DenseRows : PermutingCompressor<Permuter> {
  template <size_t kWidth>
  TAMIS_INLINE static uint8_t* compress_rows(const uint8_t* rows, const uint8_t* mask_word,
                                             uint8_t* out) {
    if constexpr (kWidth != 1) {
      return PermutingCompressor::compress_rows<kWidth>(rows, mask_word, out);
    } else {
      MaskReader<8> reader(mask_word);
      const auto* table = reinterpret_cast<const uint8_t*>(&kHalfShuffles) + 8 * kFirstShuffle;
      TAMIS_UNROLL
      for (size_t row = 0; row < 64; row += 16) {
        const auto bytes = load_vector<U8x16>(rows + row);
        TAMIS_UNROLL
        for (size_t half = 0; half < 2; ++half) {
          const uint64_t bits = reader.read_field(row + 8 * half);
          const U8x16 packed = shuffle(bytes, load_vector<U8x16>(table + 8 * (256 * half + bits)));
          std::memcpy(out, &packed, 8);
          out += popcount(bits);
        }
      }
      return out;
    }
  }
};

TAMIS_END_ISA

namespace tamis::compress {
constinit const BitFunctionTable kAvx2Bits =
    avx2::make_bit_functions<avx2::NetworkCodec<avx2::U64Vector>>();
constinit const StringFunctionTable kAvx2Strings = avx2::make_string_functions<avx2::Permuter>();
constinit const ValueFunctionTable kAvx2Values =
    avx2::make_value_functions<avx2::Permuter, avx2::DenseRows>(kAvx2Strings);
}  // namespace tamis::compress
#endif
