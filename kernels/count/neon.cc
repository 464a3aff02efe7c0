#define TAMIS_ISA neon

#include "kernels/count/variants.h"

#ifdef TAMIS_NEON
#include "kernels/count/bytes-inl.h"
#include "kernels/count/functions-inl.h"

TAMIS_BEGIN_ISA(count)

// Eight vector operations for 64 bytes: four counts, three byte additions and one widening.
template <ByteSource Source>
TAMIS_INLINE uint16x8_t add_four_vectors(uint16x8_t sums, Source source, uint64_t offset) {
  const auto count_vector = [&](uint64_t i) {
    return vcntq_u8(as<uint8x16_t>(load_source(source, offset + i * kBytes)));
  };
  return vpadalq_u8(sums,
                    (count_vector(0) + count_vector(1)) + (count_vector(2) + count_vector(3)));
}

struct PopcountBlocks {
  static constexpr uint64_t kBlockBytes = 8 * kBytes;

  template <ByteSource Source>
  TAMIS_INLINE static U64Vector count_blocks(Source source, uint64_t& offset, uint64_t size) {
    constexpr uint64_t kBlocksPerFlush = UINT16_MAX / 64;  // A block adds at most 64 to a lane.
    uint64x2_t counts{};
    uint64_t block_count = (size - offset) / kBlockBytes;
    while (block_count > 0) {
      const uint64_t batch = block_count < kBlocksPerFlush ? block_count : kBlocksPerFlush;
      uint16x8_t first{};
      uint16x8_t second{};
      TAMIS_ROLLED
      for (const uint64_t end = offset + batch * kBlockBytes; offset < end; offset += kBlockBytes) {
        first = add_four_vectors(first, source, offset);
        second = add_four_vectors(second, source, offset + 4 * kBytes);
      }
      counts = vpadalq_u32(counts, vpadalq_u16(vpaddlq_u16(first), second));
      block_count -= batch;
    }
    return as<U64Vector>(counts);
  }
};

using Counter = VectorCounter<PopcountBlocks, kBytes>;

TAMIS_END_ISA

namespace tamis::count {
constinit const FunctionTable kNeon = neon::make_functions<neon::Counter>();
}  // namespace tamis::count
#endif
