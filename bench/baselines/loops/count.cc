// Counting as arrow-rs does it, and as two changes proposed for AArch64 do. Like a library's, no
// function is inlined into the loop over batches.

#include <algorithm>

#include "bench/harness/bits.h"
#include "bench/harness/registry.h"

#ifdef __aarch64__
#include <arm_neon.h>
#endif

namespace bench {
namespace {

[[gnu::always_inline]] inline uint64_t sum_words(const uint8_t* words, uint64_t word_count) {
  uint64_t total = 0;
  for (uint64_t i = 0; i < word_count; ++i) total += std::popcount(load_word(words + 8 * i));
  return total;
}

using U8Vector = uint8_t __attribute__((vector_size(16)));
using U16Vector = uint16_t __attribute__((vector_size(16)));

U8Vector count_lanes(const uint8_t* bytes) {
  U8Vector x;
  std::memcpy(&x, bytes, sizeof x);
#ifdef __aarch64__
  return vcntq_u8(x);
#else
  x -= x >> 1 & 0x55;
  x = (x & 0x33) + (x >> 2 & 0x33);
  return (x + (x >> 4)) & 0x0F;
#endif
}

// kAddLine adds the bit count of 64 bytes to two vectors, at most 32 to each lane.
template <auto kAddLine>
uint64_t sum_lines(const uint8_t* bytes, uint64_t word_count) {
  constexpr uint64_t kLinesPerFlush = 2000;
  uint64_t total = 0;
  for (uint64_t remaining = word_count / 8; remaining > 0;) {
    U16Vector low{};
    U16Vector high{};
    for (uint64_t lines = std::min(remaining, kLinesPerFlush); lines > 0;
         --lines, --remaining, bytes += 64)
      kAddLine(bytes, low, high);
    for (int lane = 0; lane < 8; ++lane) total += low[lane] + high[lane];
  }
  return total + sum_words(bytes, word_count % 8);
}

// Adds four vectors of byte counts before widening them.
void add_byte_lanes(const uint8_t* bytes, U16Vector& low, U16Vector& high) {
  const U8Vector sum = (count_lanes(bytes) + count_lanes(bytes + 16)) +
                       (count_lanes(bytes + 32) + count_lanes(bytes + 48));
  low +=
      __builtin_convertvector(__builtin_shufflevector(sum, sum, 0, 1, 2, 3, 4, 5, 6, 7), U16Vector);
  high += __builtin_convertvector(__builtin_shufflevector(sum, sum, 8, 9, 10, 11, 12, 13, 14, 15),
                                  U16Vector);
}

#ifdef __aarch64__
void add_neon_pairs(const uint8_t* bytes, U16Vector& even, U16Vector& odd) {
  even = vpadalq_u8(vpadalq_u8(even, count_lanes(bytes)), count_lanes(bytes + 32));
  odd = vpadalq_u8(vpadalq_u8(odd, count_lanes(bytes + 16)), count_lanes(bytes + 48));
}
#endif

// Masks the first and the last word, and passes those between them to kSumWords.
template <auto kSumWords>
[[gnu::always_inline]] inline uint64_t count_range(tamis_bits bits, uint64_t length) {
  if (length == 0) return 0;
  const uint8_t* words = bits.data + bits.offset / 64 * 8;
  const uint64_t last = bits.offset % 64 + length - 1;
  const uint64_t head = load_word(words) >> bits.offset % 64;
  if (last < 64) return std::popcount(head << (64 - length));
  const uint64_t tail = load_word(words + last / 64 * 8) << (63 - last % 64);
  return std::popcount(head) + std::popcount(tail) + kSumWords(words + 8, last / 64 - 1);
}

template <auto kSumWords>
[[gnu::noinline]] uint64_t count_bits(tamis_bits bits, uint64_t length) {
  return count_range<kSumWords>(bits, length);
}

#ifdef __x86_64__
[[gnu::target("popcnt")]]
#endif
[[gnu::noinline]] uint64_t count_with_popcnt(tamis_bits bits, uint64_t length) {
  return count_range<sum_words>(bits, length);
}

[[gnu::noinline]] bool has_set_bit(tamis_bits bits, uint64_t length) {
  for (uint64_t i = 0; i < length / 64; ++i) {
    if (get_word(bits, i) != 0) return true;
  }
  return (get_word(bits, length / 64) & make_low_mask(length % 64)) != 0;
}

template <bool kStores>
[[gnu::noinline]] uint64_t count_both(BitmapPair in, [[maybe_unused]] uint8_t* out) {
  uint64_t total = 0;
  for_each_word(in.length, [&](uint64_t i, uint64_t in_range) {
    const uint64_t word = get_word(in.first, i) & get_word(in.second, i) & in_range;
    if constexpr (kStores) std::memcpy(out + 8 * i, &word, 8);
    total += std::popcount(word);
  });
  return total;
}

template <auto kCount>
Runner prepare_count(Workload& workload) {
  return make_runner(workload, get_bitmaps,
                     [](const BitmapPair& in) { return kCount(in.first, in.length); });
}

template <auto kCount>
Runner prepare_segments(Workload& workload) {
  const auto prepare = [&]<class Offset>(Offset) {
    auto* counts =
        workload.get_output<Offset>(Workload::kValues, workload.batches[0].second.length);
    return make_runner(workload, [=](const Batch& in) {
      const uint8_t* bits = in.first.get_bits().data;
      const auto* offsets = in.second.get_values<Offset>();
      const uint64_t segment_count = in.second.length - 1;
      for (uint64_t i = 0; i < segment_count; ++i)
        counts[i] = kCount({bits, static_cast<uint64_t>(offsets[i])}, offsets[i + 1] - offsets[i]);
      return Column{in.second.format, segment_count, counts};
    });
  };
  return workload.batches[0].second.get_width() == 4 ? prepare(int32_t{}) : prepare(int64_t{});
}

const Registration kRegistration([](Registry& registry) {
  registry.add_baseline("count", "word loop", prepare_count<count_bits<sum_words>>);
  registry.add_baseline("count", "popcnt loop", prepare_count<count_with_popcnt>);
  registry.add_baseline("count", "byte lanes",
                        prepare_count<count_bits<sum_lines<add_byte_lanes>>>);
#ifdef __aarch64__
  registry.add_baseline("count", "NEON pairs",
                        prepare_count<count_bits<sum_lines<add_neon_pairs>>>);
#else
  registry.unsupported_baselines.emplace_back("NEON pairs");
#endif
  registry.add_baseline("any", "word loop", prepare_count<has_set_bit>);
  registry.add_baseline("count_segments", "word loop", prepare_segments<count_bits<sum_words>>);
  registry.add_baseline("count_segments", "popcnt loop", prepare_segments<count_with_popcnt>);
  registry.add_baseline("count_and", "word loop", [](Workload& workload) {
    return make_runner(workload, get_bitmaps,
                       [](const BitmapPair& in) { return count_both<false>(in, nullptr); });
  });
  registry.add_baseline("and", "word loop", [](Workload& workload) {
    uint8_t* out = workload.get_output(Workload::kValues, workload.row_count / 8);
    return make_runner(workload, get_bitmaps, [=](const BitmapPair& in) {
      return make_counted_bitmap(out, in.length, count_both<true>(in, out));
    });
  });
});

}  // namespace
}  // namespace bench
