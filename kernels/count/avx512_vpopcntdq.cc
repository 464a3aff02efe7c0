#define TAMIS_ISA avx512_vpopcntdq

#include "kernels/count/variants.h"

#ifdef TAMIS_X86
#include "kernels/count/bytes-inl.h"
#include "kernels/count/functions-inl.h"

TAMIS_BEGIN_ISA(count)

struct PopcountBlocks {
  static constexpr uint64_t kBlockBytes = 4 * kBytes;

  template <ByteSource Source>
  TAMIS_INLINE static U64Vector count_blocks(Source source, uint64_t& offset, uint64_t size) {
    U64Vector counts[4] = {};
    TAMIS_ROLLED
    for (; offset + kBlockBytes <= size; offset += kBlockBytes) {
      TAMIS_UNROLL
      for (uint64_t i = 0; i < 4; ++i)
        counts[i] += popcount_u64(load_source(source, offset + i * kBytes));
    }
    return counts[0] + counts[1] + counts[2] + counts[3];
  }
};

using Counter = VectorCounter<PopcountBlocks, kBytes>;

// Counts whole bytes with little set-up, and with no regard to their alignment.
TAMIS_INLINE uint64_t count_unaligned_bytes(const uint8_t* data, uint64_t size) {
  U64Vector counts{};
  TAMIS_ROLLED
  for (; size >= 4 * kBytes; size -= 4 * kBytes, data += 4 * kBytes) {
    counts +=
        hide_vector(popcount_u64(load_vector(data)) + popcount_u64(load_vector(data + kBytes))) +
        hide_vector(popcount_u64(load_vector(data + 2 * kBytes)) +
                    popcount_u64(load_vector(data + 3 * kBytes)));
  }
  TAMIS_ROLLED
  for (; size >= kBytes; size -= kBytes, data += kBytes) counts += popcount_u64(load_vector(data));
  if (size != 0) {
    const uint64_t byte_mask = _bzhi_u64(kAllSet, static_cast<unsigned>(size));
    counts += popcount_u64(as<U64Vector>(_mm512_maskz_loadu_epi8(byte_mask, data)));
  }
  return sum_lanes(counts);
}

TAMIS_END_ISA

TAMIS_BEGIN_ISA_TARGET
namespace tamis::count {

uint64_t avx512_vpopcntdq::count_range(tamis_bits bits, uint64_t length) {
  const uint8_t* data = bits.data + bits.offset / 8;
  // In a long range, loads that cross cache lines cost more than aligning them.
  if (length > 16384) [[unlikely]] {
    if (reinterpret_cast<uintptr_t>(hide_value(data)) % kCacheLine != 0)
      return count_bits<Counter>(bits, length);
  }
  if ((bits.offset | length) % 8 != 0) return count_bits<Counter>(bits, length);
  return count_unaligned_bytes(data, length / 8);
}

}  // namespace tamis::count
TAMIS_END_ISA_TARGET

namespace tamis::count {
constinit const FunctionTable kAvx512Vpopcntdq =
    avx512_vpopcntdq::make_functions<avx512_vpopcntdq::Counter>();
}  // namespace tamis::count
#endif
