// CRoaring's kernels require whole, aligned vectors, so it does not run sliced cases.

#include <roaring/bitset_util.h>
#include <roaring/containers/bitset.h>
#include <roaring/roaring_version.h>

#include "bench/harness/registry.h"

namespace bench {
namespace {

namespace croaring = roaring::internal;

constexpr uint64_t kContainerBits = 64 * croaring::BITSET_CONTAINER_SIZE_IN_WORDS;

croaring::bitset_container_t get_container(tamis_bits bits, uint64_t first_bit) {
  croaring::bitset_container_t container;
  container.cardinality = croaring::BITSET_UNKNOWN_CARDINALITY;
  container.words = reinterpret_cast<uint64_t*>(const_cast<uint8_t*>(bits.data)) + first_bit / 64;
  return container;
}

// On x86-64, the loop behind its containers, which is faster in one call on any number of vectors.
uint64_t count_bits(const BitmapPair& in) {
#ifdef __x86_64__
  static const int kSupport = croaring::croaring_hardware_support();
  if ((kSupport & croaring::ROARING_SUPPORTS_AVX512) != 0)
    return croaring::avx512_vpopcount(reinterpret_cast<const __m512i*>(in.first.data),
                                      in.length / 512);
  if ((kSupport & croaring::ROARING_SUPPORTS_AVX2) != 0)
    return croaring::avx2_harley_seal_popcount256(reinterpret_cast<const __m256i*>(in.first.data),
                                                  in.length / 256);
#endif
  uint64_t total = 0;
  uint64_t bit = 0;
  for (; bit + kContainerBits <= in.length; bit += kContainerBits) {
    const auto container = get_container(in.first, bit);
    total += croaring::bitset_container_compute_cardinality(&container);
  }
  for (; bit < in.length; bit += 64) total += roaring_hamming(*get_container(in.first, bit).words);
  return total;
}

uint64_t count_both(const BitmapPair& in) {
  uint64_t total = 0;
  for (uint64_t bit = 0; bit < in.length; bit += kContainerBits) {
    const auto first = get_container(in.first, bit);
    const auto second = get_container(in.second, bit);
    total += croaring::bitset_container_and_justcard(&first, &second);
  }
  return total;
}

template <auto kCount, uint64_t kBlockBits>
Runner prepare_count(Workload& workload) {
  for (const auto& [first, second] : workload.batches) {
    if (first.offset != 0 || second.offset != 0 || first.length % kBlockBits != 0) return nullptr;
  }
  return make_runner(workload, get_bitmaps, [](const BitmapPair& in) { return kCount(in); });
}

const Registration kRegistration([](Registry& registry) {
  registry.versions["CRoaring"] = ROARING_VERSION;
  registry.add_baseline("count", "CRoaring", prepare_count<count_bits, 512>);
  registry.add_baseline("count_and", "CRoaring", prepare_count<count_both, kContainerBits>);
});

}  // namespace
}  // namespace bench
