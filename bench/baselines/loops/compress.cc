// Scalar loops over a mask: for bitmaps as arrow-rs does it, and three common methods for values.
// Each may write one word or one row past its result.

#include "bench/harness/bits.h"
#include "bench/harness/registry.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace bench {
namespace {

constexpr uint64_t kEachByte = 0x0101010101010101;

uint64_t compress_by_walk(uint64_t value, uint64_t mask) {
  uint64_t result = 0;
  for (int index = 0; mask != 0; mask &= mask - 1)
    result |= (value >> __builtin_ctzll(mask) & 1) << index++;
  return result;
}

// Runs the parallel-suffix network within each byte, and then joins the bytes.
uint64_t compress_by_network(uint64_t value, uint64_t mask) {
  uint64_t counts = mask - (mask >> 1 & 0x55 * kEachByte);
  counts = (counts & 0x33 * kEachByte) + (counts >> 2 & 0x33 * kEachByte);
  const uint64_t starts = ((counts + (counts >> 4)) & 0x0F * kEachByte) * kEachByte << 8;

  value &= mask;
  uint64_t gaps = ~mask << 1 & 0xFE * kEachByte;
#pragma GCC unroll 3
  for (int distance = 1; distance < 8; distance *= 2) {
    uint64_t parity = gaps ^ (gaps << 1 & 0xFE * kEachByte);
    parity ^= parity << 2 & 0xFC * kEachByte;
    parity ^= parity << 4 & 0xF0 * kEachByte;
    const uint64_t moving = parity & mask;
    mask = (mask ^ moving) | moving >> distance;
    value = (value & ~moving) | (value & moving) >> distance;
    gaps &= ~parity;
  }
  uint64_t result = 0;
#pragma GCC unroll 8
  for (int bit = 0; bit < 64; bit += 8) result |= (value >> bit & 0xFF) << (starts >> bit & 63);
  return result;
}

// `bit` has at most one bit set.
uint64_t remove_bit(uint64_t value, uint64_t bit) {
  return (value & (bit - 1)) | (value >> 1 & ~(bit - 1));
}

// Selects one of four methods by the number of set bits.
[[gnu::always_inline]] inline uint64_t compress_by_count(uint64_t value, uint64_t mask) {
  const int selected_count = std::popcount(mask);
  if (selected_count <= 2) {
    const uint64_t second = mask & (mask - 1);
    return uint64_t{(value & (mask ^ second)) != 0} | uint64_t{(value & second) != 0} << 1;
  }
  if (selected_count <= 16) return compress_by_walk(value, mask);
  if (selected_count < 62) return compress_by_network(value, mask);
  const uint64_t second = ~mask & (~mask - 1);
  return remove_bit(remove_bit(value & mask, second), ~mask ^ second);
}

template <auto kCompressWord>
[[gnu::always_inline]] inline uint64_t compress_words(BitmapPair in, uint8_t* out) {
  uint64_t pending = 0;
  uint64_t pending_count = 0;
  uint64_t word_count = 0;
  for_each_word(in.length, [&] [[gnu::always_inline]] (uint64_t i, uint64_t in_range) {
    const uint64_t mask = get_word(in.second, i) & in_range;
    if (mask == 0) return;
    const uint64_t bits = kCompressWord(get_word(in.first, i), mask);
    const uint64_t shift = pending_count;
    pending |= bits << shift;
    pending_count += std::popcount(mask);
    if (pending_count < 64) return;
    std::memcpy(out + 8 * word_count++, &pending, 8);
    pending_count -= 64;
    pending = bits >> 1 >> (63 - shift);
  });
  std::memcpy(out + 8 * word_count, &pending, 8);
  return 64 * word_count + pending_count;
}

template <auto kCompressWord>
[[gnu::noinline]] uint64_t compress_bits(BitmapPair in, uint8_t* out) {
  return compress_words<kCompressWord>(in, out);
}

#ifdef __x86_64__
[[gnu::target("bmi2")]] uint64_t compress_by_pext(uint64_t value, uint64_t mask) {
  return _pext_u64(value, mask);
}

[[gnu::target("bmi,bmi2,popcnt"), gnu::flatten]] uint64_t compress_bits_with_pext(BitmapPair in,
                                                                                  uint8_t* out) {
  return compress_words<compress_by_pext>(in, out);
}
#endif

// Gives each set bit of the mask the next value, without a branch on that value.
[[gnu::noinline]] uint64_t expand_bits(BitmapPair in, uint8_t* out) {
  uint64_t used_count = 0;
  for_each_word(in.length, [&](uint64_t i, uint64_t in_range) {
    uint64_t mask = get_word(in.second, i) & in_range;
    uint64_t next = get_word({in.first.data, in.first.offset + used_count}, 0);
    uint64_t result = 0;
    for (; mask != 0; mask &= mask - 1, next >>= 1, ++used_count)
      result |= mask & -mask & -(next & 1);
    std::memcpy(out + 8 * i, &result, 8);
  });
  return in.length;
}

template <auto kTransform>
Runner prepare_bits(Workload& workload) {
  uint8_t* out = workload.get_output(Workload::kValues, workload.batches[0].first.length / 8);
  return make_runner(workload, get_bitmaps,
                     [=](const BitmapPair& in) { return Column{"b", kTransform(in, out), out}; });
}

enum Method : uint8_t {
  kBranchFree,  // Visits every row, and advances past the selected ones.
  kRuns,        // Visits each run of selected rows.
  kWalk         // Visits each selected row.
};

// Calls visit(row, row_count, is_selected) on ranges of the mask's rows. Only kBranchFree visits
// rows that are not selected.
template <Method kMethod>
[[gnu::always_inline]] inline void for_each_range(tamis_bits mask, uint64_t length, auto visit) {
  if constexpr (kMethod == kWalk) {
    for_each_bit(mask, length, [&](uint64_t row) { visit(row, 1, 1); });
  } else if constexpr (kMethod == kBranchFree) {
    for_each_word(length, [&](uint64_t i, uint64_t in_range) {
      uint64_t word = get_word(mask, i);
      const uint64_t row_count = in_range == ~uint64_t{0} ? 64 : length % 64;
#pragma GCC unroll 8
      for (uint64_t k = 0; k < row_count; ++k, word >>= 1) visit(64 * i + k, 1, word & 1);
    });
  } else {
    uint64_t begin = 0;
    uint64_t is_inside = 0;
    for_each_word(length, [&](uint64_t i, uint64_t in_range) {
      const uint64_t word = get_word(mask, i) & in_range;
      for (uint64_t edges = word ^ (word << 1 | is_inside); edges != 0; edges &= edges - 1) {
        const uint64_t end = 64 * i + __builtin_ctzll(edges);
        if (is_inside != 0) visit(begin, end - begin, 1);
        begin = end;
        is_inside ^= 1;
      }
    });
    if (is_inside != 0) visit(begin, length - begin, 1);
  }
}

template <Method kMethod, uint64_t kWidth>
[[gnu::flatten]] uint64_t compress_values(const uint8_t* values, tamis_bits mask, uint64_t length,
                                          uint8_t* out) {
  uint64_t count = 0;
  for_each_range<kMethod>(
      mask, length, [&](uint64_t row, uint64_t row_count, uint64_t is_selected) {
        std::memcpy(out + count * kWidth, values + row * kWidth, row_count * kWidth);
        count += row_count * is_selected;
      });
  return count;
}

template <Method kMethod, uint64_t kWidth>
[[gnu::flatten]] uint64_t expand_values(const uint8_t* values, tamis_bits mask, uint64_t length,
                                        uint8_t* out) {
  static constexpr uint8_t kZero[kWidth] = {};
  if (kMethod != kBranchFree) std::memset(out, 0, length * kWidth);
  uint64_t count = 0;
  for_each_range<kMethod>(
      mask, length, [&](uint64_t row, uint64_t row_count, uint64_t is_selected) {
        const uint8_t* source =
            __builtin_unpredictable(is_selected != 0) ? values + count * kWidth : kZero;
        std::memcpy(out + row * kWidth, source, row_count * kWidth);
        count += row_count * is_selected;
      });
  return length;
}

template <Method kMethod>
[[gnu::flatten]] uint64_t convert_mask(const uint8_t*, tamis_bits mask, uint64_t length,
                                       uint8_t* out) {
  auto* rows = reinterpret_cast<uint32_t*>(out);
  uint64_t count = 0;
  for_each_range<kMethod>(mask, length,
                          [&](uint32_t row, uint32_t row_count, uint64_t is_selected) {
                            for (uint32_t i = 0; i < row_count; ++i) rows[count + i] = row + i;
                            count += row_count * is_selected;
                          });
  return count;
}

template <Method kMethod>
[[gnu::flatten, gnu::noinline]] Column compress_strings(const Batch& in, int32_t* out_offsets,
                                                        uint8_t* out_data) {
  const int32_t* offsets = in.first.get_values<int32_t>();
  const uint8_t* data = in.first.string_data;
  uint64_t count = 0;
  int32_t size = out_offsets[0] = 0;
  for_each_range<kMethod>(
      in.second.get_bits(), in.second.length, [&](uint64_t row, uint64_t row_count, uint64_t) {
        const uint64_t end = row + row_count;
        const int32_t shift = offsets[row] - size;
        std::memcpy(out_data + size, data + offsets[row], offsets[end] - offsets[row]);
        size = offsets[end] - shift;
        while (row < end) out_offsets[++count] = offsets[++row] - shift;
      });
  return {"z", count, out_offsets, nullptr, 0, out_data};
}

using ValueLoop = uint64_t (*)(const uint8_t*, tamis_bits, uint64_t, uint8_t*);

// `loops` has the loop for each width.
Prepare make_value_baseline(const std::map<uint64_t, ValueLoop>& loops) {
  return [=](Workload& workload) {
    const Column& values = workload.batches[0].first;
    uint8_t* out = workload.get_output(Workload::kValues, values.length * values.get_width());
    return make_runner(workload, [out, loop = loops.at(values.get_width())](const Batch& in) {
      return Column{in.first.format,
                    loop(in.first.get_bits().data, in.second.get_bits(), in.second.length, out),
                    out};
    });
  };
}

template <Method kMethod>
void add_method(Registry& registry, const char* name) {
  [&]<uint64_t... kWidths>(std::index_sequence<kWidths...>) {
    registry.add_baseline("compress_values", name,
                          make_value_baseline({{kWidths, compress_values<kMethod, kWidths>}...}));
    registry.add_baseline("expand_values", name,
                          make_value_baseline({{kWidths, expand_values<kMethod, kWidths>}...}));
  }(std::index_sequence<1, 2, 4, 8, 12, 16>{});
  registry.add_baseline("mask_to_rows", name, make_value_baseline({{4, convert_mask<kMethod>}}));
  if constexpr (kMethod != kBranchFree) {
    registry.add_baseline("compress_strings", name, [](Workload& workload) {
      const Column& strings = workload.batches[0].first;
      auto* offsets = workload.get_output<int32_t>(Workload::kValues, strings.length + 1);
      uint8_t* data = workload.get_output(Workload::kStringData, get_strings(strings).data_size);
      return make_runner(
          workload, [=](const Batch& in) { return compress_strings<kMethod>(in, offsets, data); });
    });
  }
}

const Registration kRegistration([](Registry& registry) {
  registry.add_baseline("compress_bits", "bit walk", prepare_bits<compress_bits<compress_by_walk>>);
  registry.add_baseline("compress_bits", "by count",
                        prepare_bits<compress_bits<compress_by_count>>);
  registry.add_baseline("expand_bits", "bit walk", prepare_bits<expand_bits>);
  add_method<kBranchFree>(registry, "branch-free");
  add_method<kRuns>(registry, "runs");
  add_method<kWalk>(registry, "bit walk");
#ifdef __x86_64__
  if (__builtin_cpu_supports("bmi2")) {
    registry.add_baseline("compress_bits", "pext loop", prepare_bits<compress_bits_with_pext>);
    return;
  }
#endif
  registry.unsupported_baselines.emplace_back("pext loop");
});

}  // namespace
}  // namespace bench
