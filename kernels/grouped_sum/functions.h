// The inner loops that each variant provides.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/grouped_sum/state.h"
#include "kernels/grouping/aggregate.h"

namespace tamis::grouped_sum {

using grouping::GatherSource;
using grouping::kBlockRows;
using grouping::kLanes;
using grouping::kMaxLowCardinality;
using grouping::LowCardinalityBlock;
using grouping::Runs;

// These define the float addition order in api.h, which must not depend on the ISA.
inline constexpr uint64_t kMinLowCardinalityRows = 64;
static_assert(kLanes == 8 && kBlockRows == 1024 && kMaxLowCardinality == 32);

// `lanes` holds kLanes values, `stride` apart.
template <class T>
TAMIS_INLINE T fold_lanes(const T* lanes, size_t stride = 1) {
  const T even = (lanes[0] + lanes[4 * stride]) + (lanes[2 * stride] + lanes[6 * stride]);
  const T odd = (lanes[stride] + lanes[5 * stride]) + (lanes[3 * stride] + lanes[7 * stride]);
  return even + odd;
}

// Signed integers are summed as unsigned ones with the sign bit flipped, which adds it to each.
TAMIS_INLINE uint64_t get_sign_bit(tamis_type type) {
  return is_unsigned_integer(type) ? 0 : uint64_t{1} << 63;
}

// The total of `count` such integers, given their wrapped sum and the sum of their upper halves.
TAMIS_INLINE Int128 combine_halves(uint64_t wrapped, uint64_t upper, uint64_t count,
                                   uint64_t sign_bit) {
  return static_cast<Int128>((Uint128{upper} << 32) + (wrapped - (upper << 32)) -
                             Uint128{count} * sign_bit);
}

// Adds `value` to `low`, and returns the carry: -1, 0 or 1.
TAMIS_INLINE int64_t add_and_carry(Int128& low, Int128 value) {
  if (__builtin_add_overflow(low, value, &low)) [[unlikely]] {
    return value > 0 ? 1 : -1;
  }
  return 0;
}

// An integer of 192 bits: low + carry * 2^128.
struct WideTotal {
  Int128 low;
  int64_t carry;

  TAMIS_INLINE void add(Int128 value) { carry += add_and_carry(low, value); }

  // Adds lower + upper * 2^64.
  TAMIS_INLINE void add_words(Int128 lower, Int128 upper) {
    const auto shifted = static_cast<Int128>(static_cast<Uint128>(upper) << 64);
    carry += static_cast<int64_t>(upper >> 64) + (shifted < 0 ? 1 : 0);
    add(shifted);
    add(lower);
  }
};

// The total of part of a list.
union ListTotal {
  double lanes[kLanes];
  WideTotal integer;
};

using ListCursor = grouping::ListCursor<ListTotal>;
using GatherFunction = grouping::GatherFunction<ListTotal>;

class ListRecords;
using ShortGatherFunction = grouping::ShortGatherFunction<ListRecords>;

// The loops that keep groups in registers take a multiple of this many integers.
inline constexpr uint64_t kRegisterRowGranularity = 16;

// Whether sum_in_32_bits sets null values to zero, which saves a mask and the pass that redirects
// their slots. On x86 the further loops are not worth their code size.
inline constexpr bool kZeroesNullsIn32Bits = grouping::kIsAArch64;

// Writes each group's total, from values that are Widened from `type`. `validity` is present if the
// function is to set null values to zero. `mask_count` is the number of groups, less one if no row
// has a null slot. Returns false if a value is too large.
using SumIntegerGroupsFunction = bool (*)(const LowCardinalityBlock& block, uint32_t mask_count,
                                          tamis_type type, const void* values,
                                          const uint64_t* validity, Int128* totals);

// Rows to add to records that are not irregular.
struct Scatter {
  const void* slots;   // Unaligned uint32_t.
  const void* values;  // In their Widened type.
  uint64_t row_count;
  uintptr_t records;  // The address of slot 0, which need not exist.
  uint64_t stride;
  uint64_t count_offset;  // As get_count_offset.
  uint64_t sign_bit;      // As get_sign_bit.
  uint64_t copy_stride;   // Row i goes to the records at i % kCopyCount times this offset.
  // Records are prefetched. Without this, each must be less than 4 GiB from that of slot 0.
  bool is_far;
  grouping::NextIds next_ids;

  [[nodiscard]] TAMIS_INLINE uint8_t* get_record(uint64_t slot, uint64_t copy = 0) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<uint8_t*>(records + copy * copy_stride + slot * stride);
  }
};

inline constexpr uint64_t kCopyCount = 4;

// add_sorted takes a multiple of this many rows.
inline constexpr uint64_t kSortedChunkRows = 64;

struct FunctionTable {
  // For values of 1, 2 and 4 words.
  void (*scatter_integers)(const Scatter& scatter);
  void (*scatter_decimal128)(const Scatter& scatter);
  void (*scatter_decimal256)(const Scatter& scatter);
  // Returns true if a value was -0.0.
  bool (*scatter_floats)(const Scatter& scatter);
  // Adds 64-bit integers once for each run of equal slots, which are ignored where the optional
  // `validity` is clear. May be null.
  void (*add_sorted)(const Scatter& scatter, const uint64_t* validity);

  // Of kSortedChunkRows ids, sets the bit of each that equals the next.
  uint64_t (*find_repeats)(const void* ids);
  // Copies a multiple of kLanes ids, with first_slot + i % kLanes for each row i of `group`.
  void (*spread_group)(const void* ids, uint64_t row_count, uint32_t group, uint32_t first_slot,
                       uint32_t* slots);

  // The highest mask_count that each of the next two takes. They may be null.
  uint32_t max_masks_in_32_bits;
  uint32_t max_masks_in_64_bits;
  SumIntegerGroupsFunction sum_in_32_bits;
  SumIntegerGroupsFunction sum_in_64_bits;
  // Takes a multiple of kLanes rows.
  void (*sum_float_groups)(const LowCardinalityBlock& block, const void* values, double* totals);

  // Returns a multiple of kLanes values of a 64-bit or 128-bit integer type as int64_t, in place or
  // in `scratch`; or null if they are so large that a block's total might overflow.
  const void* (*load_small_integers)(tamis_type type, const void* values, uint64_t row_count,
                                     void* scratch);

  // Write each run's total and its valid count.
  void (*sum_float_runs)(const Runs& runs, double* totals, uint32_t* valid_counts);
  void (*sum_integer_runs)(const Runs& runs, uint64_t* totals, uint32_t* valid_counts);
  // Adds one run to kLanes lanes, and returns its valid count.
  uint32_t (*add_run_to_lanes)(const Runs& run, double* lanes);
  // The exact total of one run of 64-bit integers, given their get_sign_bit.
  Int128 (*sum_integer_run)(const Runs& run, uint64_t sign_bit, uint32_t& valid_count);

  // Adds doubles to the exact totals at their slots.
  void (*add_exact)(const void* slots, const void* values, uint64_t row_count, uint8_t* totals,
                    uint32_t stride);

  // For a multiple of kLanes records that hold only a total. These write the results and a bit for
  // each valid group. They return false, with unspecified results, if a record may be irregular.
  // All four may be null.
  bool (*write_float_results)(const uint8_t* records, uint64_t count, void* sums,
                              uint8_t* validity);
  bool (*write_integer_results)(const uint8_t* records, uint64_t count, void* sums,
                                uint8_t* validity);
  bool (*write_decimal_results)(const uint8_t* records, uint64_t count, void* sums,
                                uint8_t* validity);
  // Whether each of such cells has a total of 64 bits, given their get_sign_bit.
  bool (*are_cells_in_range)(const uint8_t* records, uint64_t count, uint64_t sign_bit);

  // Returns null for a type that the variant has no loop for.
  GatherFunction (*find_gather_function)(const GatherSource& source);
  // May be null, and may return null.
  ShortGatherFunction (*find_short_gather_function)(const GatherSource& source,
                                                    const grouping::ShortLists& lists);
};

}  // namespace tamis::grouped_sum
