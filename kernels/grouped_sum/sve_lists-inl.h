// Sums lists of int64_t or double by SVE gathers. The kLanes lanes are spread over kVectors
// vectors: 4 at 128 bits, 2 at 256 and 384 bits, and otherwise 1.
#ifndef TAMIS_GROUPED_SUM_SVE_LISTS_INL_H
#define TAMIS_GROUPED_SUM_SVE_LISTS_INL_H

#include <algorithm>
#include <type_traits>

#include "kernels/grouped_sum/list_sums.h"
#include "kernels/simd/simd.h"

#ifdef TAMIS_SVE
#if __has_include(<arm_neon_sve_bridge.h>)
#include <arm_neon_sve_bridge.h>
#define TAMIS_NEON_SVE_BRIDGE 1
#endif

TAMIS_BEGIN_ISA(grouped_sum)
TAMIS_BEGIN_TARGET(TAMIS_TARGET_SVE)

// An SVE vector cannot be a member, so the functions take the sums as arguments. For floats they
// are the lanes. For integers, `first` is the wrapped sum and the next two sum the top 16 bits.
template <class Value, class Index, bool kHasNulls, uint64_t kVectors>
class VectorGatherer {
 public:
  static constexpr bool kIsFloat = std::is_floating_point_v<Value>;
  static constexpr uint64_t kStride = kLanes / kVectors;

  TAMIS_INLINE explicit VectorGatherer(const GatherSource& source)
      : values_(reinterpret_cast<const uint64_t*>(source.values)),
        validity_(kHasNulls ? source.validity.data + source.validity.offset / 8 : nullptr),
        bit_offset_(source.validity.offset % 8),
        row_limit_(source.row_limit) {}

  // Returns true if it stopped only because it has added kMaxEntryCount entries.
  TAMIS_INLINE bool gather_long_list(uintptr_t& shared_prefetch_address, ListCursor& cursor) {
    const svbool_t active = svwhilelt_b64(uint64_t{0}, kStride);
    svuint64_t first = load_lanes(cursor.state, 0);
    svuint64_t second = load_lanes(cursor.state, 1);
    svuint64_t third = load_lanes(cursor.state, 2);
    svuint64_t fourth = load_lanes(cursor.state, 3);
    uintptr_t prefetch_address = shared_prefetch_address;
    const uint8_t* next = cursor.row_indices;
    const uint8_t* end =
        next + std::min<uint64_t>(cursor.remaining_count & -kLanes, kMaxEntryCount) * sizeof(Index);
    TAMIS_ROLLED
    for (; next != end && gather_entries<false>(next, kLanes, first, second, third, fourth);
         next = hide_value(next + kLanes * sizeof(Index)))
      grouping::prefetch_next_tile<Value, Index>(prefetch_address, next);
    if constexpr (kIsFloat) {
      svst1(active, cursor.state.lanes, svreinterpret_f64(first));
      if (kVectors > 1) svst1(active, cursor.state.lanes + kStride, svreinterpret_f64(second));
      if constexpr (kVectors > 2) {
        svst1(active, cursor.state.lanes + 2 * kStride, svreinterpret_f64(third));
        svst1(active, cursor.state.lanes + 3 * kStride, svreinterpret_f64(fourth));
      }
    } else {
      cursor.state.integer.low += reduce_integers(first, second, third).get_total();
    }
    const uint64_t entry_count = static_cast<uint64_t>(next - cursor.row_indices) / sizeof(Index);
    cursor.advance<Index>(entry_count, kHasNulls ? valid_count_ : entry_count);
    shared_prefetch_address = prefetch_address;
    return entry_count == kMaxEntryCount;
  }

  TAMIS_INLINE grouping::AddedLists gather_short_lists(const grouping::ShortLists& lists,
                                                       const ListRecords& shared_records) {
    const ListRecords records = shared_records;  // A copy, which no store can alias.
    uint64_t entry_count = 0;
    grouping::ShortListCursor cursor(lists, lists.max_length);
    TAMIS_ROLLED
    for (; cursor.find_list(); cursor.advance()) {
      const uint64_t length = cursor.get_list().length;
      if (!gather_short_list(cursor, records)) break;
      entry_count += length;
    }
    return {cursor.count_preceding_lists(), entry_count};
  }

 private:
  // The lower 48 bits of this many integers add up to less than 2^64.
  static constexpr uint64_t kMaxEntryCount = uint64_t{1} << 16;
  static_assert(grouping::ShortLists::kMaxLength <= kMaxEntryCount);

  // The last entries take one more iteration under predicates, instead of a branch on each.
  TAMIS_INLINE bool gather_short_list(const grouping::ShortListCursor& cursor,
                                      const ListRecords& records) {
    const tamis_span list = cursor.get_list();
    const uint64_t group_offset = cursor.get_group_offset();
    const grouping::IndexPrefetcher<Index> prefetcher(cursor);
    svuint64_t first = svdup_u64(kIsFloat ? kNegativeZeroBits : 0);
    svuint64_t second = first;
    svuint64_t third = first;
    svuint64_t fourth = first;
    valid_count_ = 0;
    const auto* next = static_cast<const uint8_t*>(list.rows);
    const uint64_t last_index = list.length - 1;
    const uint8_t* end = next + last_index / kLanes * kLanes * sizeof(Index);
    TAMIS_ROLLED
    while (next != end) {
      if (!gather_entries<false>(next, kLanes, first, second, third, fourth)) return false;
      next = hide_value(next + kLanes * sizeof(Index));
      prefetcher.prefetch_for(next);
    }
    if (!gather_entries<true>(next, last_index % kLanes + 1, first, second, third, fourth))
      return false;
    const uint64_t valid_count = kHasNulls ? valid_count_ : list.length;
    if constexpr (kIsFloat) {
      records.add_addend(group_offset, fold_floats(first, second, third, fourth), valid_count);
    } else {
      records.add_list(group_offset, reduce_integers(first, second, third), valid_count);
    }
    return true;
  }

  TAMIS_INLINE static svuint64_t load_lanes(const ListTotal& total, uint64_t vector) {
    if (!kIsFloat || vector >= kVectors) return svdup_u64(0);
    return svreinterpret_u64(
        svld1(svwhilelt_b64(uint64_t{0}, kStride), total.lanes + vector * kStride));
  }

  TAMIS_INLINE static svfloat64_t add_floats(svuint64_t a, svuint64_t b) {
    return svadd_x(svptrue_b64(), svreinterpret_f64(a), svreinterpret_f64(b));
  }

  // fold_lanes. FADDV has another order, and pads with +0.0.
  TAMIS_INLINE static double fold_floats(svuint64_t first, svuint64_t second, svuint64_t third,
                                         svuint64_t fourth) {
    const svbool_t all = svptrue_b64();
    svfloat64_t sum = add_floats(first, third);
    if constexpr (kVectors == 4) {
      sum = svadd_x(all, sum, add_floats(second, fourth));
    } else {
      sum = add_floats(first, kVectors == 2 ? second : svext(first, first, 4));
      sum = svadd_x(all, sum, svext(sum, sum, 2));
    }
    double pair[2];
    svst1(svptrue_pat_b64(SV_VL2), pair, sum);
    return pair[0] + pair[1];
  }

  TAMIS_INLINE static IntegerListSum<Value> reduce_integers(svuint64_t words, svuint64_t tops,
                                                            svuint64_t other_tops) {
    if constexpr (kVectors > 2) tops = svadd_x(svptrue_b64(), tops, other_tops);
    const uint64_t wrapped = svaddv(svptrue_b64(), words);
    const uint64_t top = svaddv(svptrue_b64(), tops);
    return {wrapped, {static_cast<int64_t>((top << 16) + ((wrapped - (top << 48)) >> 32))}};
  }

  // The lanes of a vector that hold one of `entry_count` entries.
  template <bool kIsLast>
  TAMIS_INLINE static svbool_t find_active_lanes(uint64_t vector, uint64_t entry_count) {
    if constexpr (!kIsLast) return svwhilelt_b64(uint64_t{0}, kStride);
    // The first of two vectors has spare lanes at 384 bits.
    const uint64_t end =
        kVectors == 2 && vector == 0 ? std::min(entry_count, kStride) : entry_count;
    return svwhilelt_b64(vector % kVectors * kStride, end);
  }

  // Inactive lanes are 0.
  TAMIS_INLINE static svuint64_t load_rows(svbool_t active, const uint8_t* indices,
                                           uint64_t vector) {
    const auto* first = reinterpret_cast<const Index*>(indices) + vector % kVectors * kStride;
    if constexpr (sizeof(Index) == 4) {
      return svld1uw_u64(active, first);
    } else {
      return svld1_u64(active, first);
    }
  }

  // For 128 bits. A lane is below row_limit_ if and only if that of both operands is. NEON's
  // maximum of the 32-bit halves overwrites no operand, so it needs no copy.
  TAMIS_INLINE static svuint64_t bound_rows(svuint64_t a, svuint64_t b) {
#ifdef TAMIS_NEON_SVE_BRIDGE
    return svreinterpret_u64(svset_neonq(
        svundef_u32(),
        vmaxq_u32(svget_neonq(svreinterpret_u32(a)), svget_neonq(svreinterpret_u32(b)))));
#else
    return svmax_x(svptrue_b64(), a, b);
#endif
  }

  // In the first byte of each active lane, tests bit `positions` % 8 by shifting it to the sign.
  TAMIS_INLINE static svbool_t test_bits(svbool_t active, svuint8_t bytes, svuint8_t positions) {
    const svuint8_t shifts = svbic_x(active, svdup_u8(7), positions);
    return svcmplt(active, svreinterpret_s8(svlsl_x(active, bytes, shifts)), 0);
  }

  // Clears the lanes of null rows. Two vectors share one gather, in 32-bit lanes.
  TAMIS_INLINE void exclude_nulls(svuint64_t rows0, svuint64_t rows1, svbool_t& active0,
                                  svbool_t& active1) {
    const svbool_t all = svptrue_b32();
    const svbool_t active = svuzp1_b32(active0, active1);
    const svuint32_t bits =
        svadd_x(all, svuzp1(svreinterpret_u32(rows0), svreinterpret_u32(rows1)), bit_offset_);
    const svuint32_t bytes = svld1ub_gather_offset_u32(active, validity_, svlsr_x(all, bits, 3));
    const svbool_t valid = test_bits(active, svreinterpret_u8(bytes), svreinterpret_u8(bits));
    valid_count_ += svcntp_b32(valid, valid);
    active0 = svunpklo(valid);
    active1 = svunpkhi(valid);
  }

  TAMIS_INLINE void exclude_nulls(svuint64_t rows, svbool_t& active) {
    const svbool_t all = svptrue_b64();
    const svuint64_t bits = svadd_x(all, rows, bit_offset_);
    const svuint64_t bytes = svld1ub_gather_offset_u64(active, validity_, svlsr_x(all, bits, 3));
    active = test_bits(active, svreinterpret_u8(bytes), svreinterpret_u8(bits));
    valid_count_ += svcntp_b64(active, active);
  }

  // Adds the top 16 bits of the lanes of `a`, and with several vectors those of `b`.
  TAMIS_INLINE static svuint64_t add_top_bits(svuint64_t tops, svuint64_t a, svuint64_t b) {
    const svbool_t all = svptrue_b64();
    const svuint32_t uppers = svuzp2(svreinterpret_u32(a), svreinterpret_u32(b));
    const svuint32_t weights = svdup_u32(1U << 16);
    const svint64_t sums = svreinterpret_s64(tops);
    return svreinterpret_u64(
        kVectors == 1 ? svadd_x(all, sums, svasr_x(all, svreinterpret_s64(a), 48))
                      : svdot(sums, svreinterpret_s16(uppers), svreinterpret_s16(weights)));
  }

  // Inactive lanes are 0.
  TAMIS_INLINE svuint64_t gather_words(svbool_t active, svuint64_t rows) const {
    return svld1_gather_index(active, values_, rows);
  }

  TAMIS_INLINE static void add_to_lanes(svbool_t active, svuint64_t& lanes, svuint64_t words) {
    lanes = svreinterpret_u64(svadd_m(active, svreinterpret_f64(lanes), svreinterpret_f64(words)));
  }

  // Adds kLanes entries, or if kIsLast `entry_count`, unless one is out of range.
  template <bool kIsLast>
  TAMIS_INLINE bool gather_entries(const uint8_t* indices, uint64_t entry_count, svuint64_t& first,
                                   svuint64_t& second, svuint64_t& third, svuint64_t& fourth) {
    const svbool_t all = svptrue_b64();
    // With fewer than four vectors, the unused ones compile to nothing.
    svbool_t active0 = find_active_lanes<kIsLast>(0, entry_count);
    svbool_t active1 = find_active_lanes<kIsLast>(1, entry_count);
    svbool_t active2 = find_active_lanes<kIsLast>(2, entry_count);
    svbool_t active3 = find_active_lanes<kIsLast>(3, entry_count);
    const svuint64_t rows0 = load_rows(active0, indices, 0);
    const svuint64_t rows1 = load_rows(active1, indices, 1);
    const svuint64_t rows2 = load_rows(active2, indices, 2);
    const svuint64_t rows3 = load_rows(active3, indices, 3);
    svuint64_t max_row = kVectors == 2 ? svmax_x(all, rows0, rows1) : rows0;
    if constexpr (kVectors > 2)
      max_row = bound_rows(bound_rows(rows0, rows1), bound_rows(rows2, rows3));
    if (svptest_any(all, svcmpge(all, max_row, row_limit_))) [[unlikely]] {
      return false;
    }
    if constexpr (kHasNulls && kVectors == 1) exclude_nulls(rows0, active0);
    if constexpr (kHasNulls && kVectors > 1) exclude_nulls(rows0, rows1, active0, active1);
    if constexpr (kHasNulls && kVectors > 2) exclude_nulls(rows2, rows3, active2, active3);
    const svuint64_t words0 = gather_words(active0, rows0);
    const svuint64_t words1 = kVectors > 1 ? gather_words(active1, rows1) : words0;
    const svuint64_t words2 = kVectors > 2 ? gather_words(active2, rows2) : words0;
    const svuint64_t words3 = kVectors > 2 ? gather_words(active3, rows3) : words0;
    if constexpr (kIsFloat) {
      add_to_lanes(active0, first, words0);
      if constexpr (kVectors > 1) add_to_lanes(active1, second, words1);
      if constexpr (kVectors > 2) add_to_lanes(active2, third, words2);
      if constexpr (kVectors > 2) add_to_lanes(active3, fourth, words3);
    } else {
      first = svadd_x(all, first, kVectors > 1 ? svadd_x(all, words0, words1) : words0);
      second = add_top_bits(second, words0, words1);
      if constexpr (kVectors > 2) {
        first = svadd_x(all, first, svadd_x(all, words2, words3));
        third = add_top_bits(third, words2, words3);
      }
    }
    return true;
  }

  const uint64_t* values_;
  const uint8_t* validity_;
  uint32_t bit_offset_;
  uint64_t row_limit_;
  uint64_t valid_count_ = 0;
};

// A GatherFunction.
template <class Value, class Index, bool kHasNulls>
void gather_long_list(GatherSource& source, ListCursor& cursor) {
  uintptr_t& address = source.prefetch_address;
  TAMIS_ROLLED
  for (bool has_more = true; has_more;) {
    if (svcntd() >= kLanes) {
      has_more =
          VectorGatherer<Value, Index, kHasNulls, 1>(source).gather_long_list(address, cursor);
    } else if (svcntd() >= kLanes / 2) {
      has_more =
          VectorGatherer<Value, Index, kHasNulls, 2>(source).gather_long_list(address, cursor);
    } else {
      has_more =
          VectorGatherer<Value, Index, kHasNulls, 4>(source).gather_long_list(address, cursor);
    }
  }
}

// A ShortGatherFunction for a batch without pairs.
template <class Value, class Index, bool kHasNulls>
grouping::AddedLists gather_short_lists(const GatherSource& source,
                                        const grouping::ShortLists& lists,
                                        const ListRecords& records) {
  if (svcntd() >= kLanes)
    return VectorGatherer<Value, Index, kHasNulls, 1>(source).gather_short_lists(lists, records);
  if (svcntd() >= kLanes / 2)
    return VectorGatherer<Value, Index, kHasNulls, 2>(source).gather_short_lists(lists, records);
  return VectorGatherer<Value, Index, kHasNulls, 4>(source).gather_short_lists(lists, records);
}

TAMIS_END_TARGET
TAMIS_END_ISA
#endif  // TAMIS_SVE
#endif  // TAMIS_GROUPED_SUM_SVE_LISTS_INL_H
