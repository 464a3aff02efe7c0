// Checks and writes the results of consecutive records that hold only a total.
#ifndef TAMIS_GROUPED_SUM_FINISH_INL_H
#define TAMIS_GROUPED_SUM_FINISH_INL_H

#include <utility>

#include "kernels/grouped_sum/lanes-inl.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(grouped_sum)

// The members of kU64Lanes consecutive cells.
struct CellLanes {
  TAMIS_INLINE explicit CellLanes(const uint8_t* cells) {
    const U64Vector first = load_vector(cells);
    const U64Vector second = load_vector(cells + kBytes);
    wrapped = extract_lanes<0, 2>(first, second);
    upper = extract_lanes<1, 2>(first, second);
  }

  U64Vector wrapped;
  U64Vector upper;
};

TAMIS_INLINE void store_results(void* sums, uint64_t group, const U64Vector* results) {
  TAMIS_UNROLL
  for (size_t i = 0; i < kVectorCount; ++i)
    store_vector(static_cast<uint8_t*>(sums) + 8 * group + i * kBytes, results[i]);
}

[[maybe_unused]] bool write_float_results(const uint8_t* records, uint64_t count, void* sums,
                                          uint8_t* validity) {
  U64Vector irregular{};
  TAMIS_ROLLED
  for (uint64_t group = 0; group != count; group += kLanes) {
    prefetch_ahead(records + 8 * group);
    U64Vector is_null[kVectorCount];
    U64Vector results[kVectorCount];
    TAMIS_UNROLL
    for (size_t i = 0; i < kVectorCount; ++i) {
      const U64Vector bits = load_vector(records + 8 * group + i * kBytes);
      is_null[i] = as<U64Vector>(bits == kNegativeZeroBits);
      irregular |= hide_vector(as<U64Vector>(bits == kValidNegativeZero));
      results[i] = bits & ~is_null[i];
    }
    store_results(sums, group, results);
    *validity++ = static_cast<uint8_t>(~find_nonzero_words(reinterpret_cast<uint8_t*>(is_null)));
  }
  return !any_set(irregular);
}

[[maybe_unused]] bool write_integer_results(const uint8_t* records, uint64_t count, void* sums,
                                            uint8_t* validity) {
  TAMIS_ROLLED
  for (uint64_t group = 0; group != count; group += kLanes) {
    const uint8_t* cells = records + group * sizeof(Cell);
    prefetch_ahead(cells);
    prefetch_ahead(cells + kCacheLine);
    U64Vector merged_words[kVectorCount];
    U64Vector results[kVectorCount];
    TAMIS_UNROLL
    for (size_t i = 0; i < kVectorCount; ++i) {
      const CellLanes lanes(cells + 2 * i * kBytes);
      merged_words[i] = lanes.wrapped | lanes.upper;
      results[i] = lanes.wrapped;
    }
    store_results(sums, group, results);
    *validity++ =
        static_cast<uint8_t>(find_nonzero_words(reinterpret_cast<uint8_t*>(merged_words)));
  }
  return true;
}

template <size_t kHalf, size_t... kLane>
TAMIS_INLINE U64Vector zip_words(U64Vector a, U64Vector b, std::index_sequence<kLane...>) {
  return __builtin_shufflevector(a, b,
                                 (kLane % 2 * kU64Lanes + kHalf * kU64Lanes / 2 + kLane / 2)...);
}

[[maybe_unused]] bool write_decimal_results(const uint8_t* records, uint64_t count, void* sums,
                                            uint8_t* validity) {
  constexpr std::make_index_sequence<kU64Lanes> kEachLane;
  constexpr uint64_t kRegularBound = uint64_t{1} << 61;
  static_assert(kRegularBound <= kWideOffset);
  U64Vector biased_uppers{};
  TAMIS_ROLLED
  for (uint64_t group = 0; group != count; group += kLanes) {
    U64Vector merged_words[kVectorCount];
    TAMIS_UNROLL
    for (size_t i = 0; i < kVectorCount; ++i) {
      const uint8_t* cells = records + 2 * sizeof(Cell) * group + 4 * i * kBytes;
      prefetch_ahead(cells);
      const CellLanes first(cells);
      const CellLanes second(cells + 2 * kBytes);
      const U64Vector low = extract_lanes<0, 2>(first.wrapped, second.wrapped);
      const U64Vector upper = extract_lanes<0, 2>(first.upper, second.upper);
      const U64Vector high = as<U64Vector>(as<Vector<int64_t>>(upper - (low >> 32)) >> 32) +
                             extract_lanes<1, 2>(first.wrapped, second.wrapped);
      biased_uppers |= upper + kRegularBound;
      merged_words[i] = low | upper;
      uint8_t* results = static_cast<uint8_t*>(sums) + 16 * group + 2 * i * kBytes;
      store_vector(results, zip_words<0>(low, high, kEachLane));
      store_vector(results + kBytes, zip_words<1>(low, high, kEachLane));
    }
    *validity++ =
        static_cast<uint8_t>(find_nonzero_words(reinterpret_cast<uint8_t*>(merged_words)));
  }
  return !any_set(biased_uppers & -(2 * kRegularBound));
}

[[maybe_unused]] bool are_cells_in_range(const uint8_t* records, uint64_t count,
                                         uint64_t sign_bit) {
  U64Vector excess{};  // Each lane's get_excess.
  TAMIS_ROLLED
  for (uint64_t group = 0; group != count; group += kLanes) {
    const uint8_t* cells = records + group * sizeof(Cell);
    prefetch_ahead(cells);
    prefetch_ahead(cells + kCacheLine);
    TAMIS_UNROLL
    for (size_t i = 0; i < kVectorCount; ++i) {
      const CellLanes lanes(cells + 2 * i * kBytes);
      excess |= lanes.upper + (sign_bit >> 32) - ((lanes.wrapped ^ sign_bit) >> 32);
    }
  }
  return !any_set(excess >> 32);
}

TAMIS_END_ISA
#endif  // TAMIS_GROUPED_SUM_FINISH_INL_H
