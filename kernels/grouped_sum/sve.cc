#define TAMIS_ISA sve

#include "kernels/grouped_sum/variants.h"

#ifdef TAMIS_SVE
#include <algorithm>

#include "kernels/grouped_sum/sve_lists-inl.h"

TAMIS_BEGIN_ISA(grouped_sum)
TAMIS_BEGIN_TARGET(TAMIS_TARGET_SVE)

struct PredicatedSummer {
  static constexpr uint32_t kMaxGroups = 4;

  // Lanes are independent, so a vector shorter than kLanes makes another pass for the rest.
  template <uint32_t kGroups>
  static void sum_groups(LowCardinalityBlock block, const void* values, double* totals) {
    double lanes[kMaxGroups][kLanes];
    for (uint64_t lane = 0; lane < kLanes; lane += svcntd()) {
      const svbool_t active = svwhilelt_b64(lane, kLanes);
      auto first = svdup_f64(kIdentity<double>);
      auto second = first;
      auto third = first;
      auto fourth = first;
      for (uint64_t row = lane; row < block.row_count; row += kLanes) {
        const svuint64_t slot =
            svld1uw_u64(active, static_cast<const uint32_t*>(block.slots) + row);
        const auto value = svld1(active, static_cast<const double*>(values) + row);
        first = svadd_m(svcmpeq_n_u64(active, slot, block.first_group), first, value);
        second = svadd_m(svcmpeq_n_u64(active, slot, block.first_group + 1), second, value);
        if constexpr (kGroups > 2) {
          third = svadd_m(svcmpeq_n_u64(active, slot, block.first_group + 2), third, value);
          fourth = svadd_m(svcmpeq_n_u64(active, slot, block.first_group + 3), fourth, value);
        }
      }
      svst1(active, lanes[0] + lane, first);
      svst1(active, lanes[1] + lane, second);
      svst1(active, lanes[2] + lane, third);
      svst1(active, lanes[3] + lane, fourth);
    }
    for (uint32_t group = 0; group < kGroups; ++group) totals[group] = fold_lanes(lanes[group]);
  }
};

// The exact totals of group block.first_group + first and the next.
void sum_two_groups(const LowCardinalityBlock& block, uint32_t first, uint64_t sign_bit,
                    const void* values, Int128* totals) {
  const uint64_t group = uint64_t{block.first_group} + first;
  svuint64_t wrapped0 = svdup_u64(0);
  svuint64_t wrapped1 = wrapped0;
  svuint64_t upper0 = wrapped0;
  svuint64_t upper1 = wrapped0;
  const uint64_t upper_mask = sign_bit != 0 ? UINT64_MAX : UINT32_MAX;
  for (uint64_t row = 0; row < block.row_count; row += svcntd()) {
    const svbool_t active = svwhilelt_b64(row, block.row_count);
    const svuint64_t slot = svld1uw_u64(active, static_cast<const uint32_t*>(block.slots) + row);
    const svint64_t value = svld1(active, static_cast<const int64_t*>(values) + row);
    const svuint64_t upper =
        svand_n_u64_x(active, svreinterpret_u64(svasr_n_s64_x(active, value, 32)), upper_mask);
    const svbool_t is_first = svcmpeq_n_u64(active, slot, group);
    const svbool_t is_second = svcmpeq_n_u64(active, slot, group + 1);
    wrapped0 = svadd_m(is_first, wrapped0, svreinterpret_u64(value));
    upper0 = svadd_m(is_first, upper0, upper);
    wrapped1 = svadd_m(is_second, wrapped1, svreinterpret_u64(value));
    upper1 = svadd_m(is_second, upper1, upper);
  }
  const svbool_t all = svptrue_b64();
  totals[0] = decode_cell({svaddv(all, wrapped0), svaddv(all, upper0) + kBlockRows});
  totals[1] = decode_cell({svaddv(all, wrapped1), svaddv(all, upper1) + kBlockRows});
}

uint64_t get_vector_bytes() { return svcntb(); }

TAMIS_END_TARGET

// Predicated additions pay only if they take more rows at once than NEON's, and at least two for
// each group.
void sum_scalable_float_groups(const LowCardinalityBlock& block, const void* values,
                               double* totals) {
  if (get_vector_bytes() < kBytes * std::max(block.group_count, 2U) ||
      block.group_count > PredicatedSummer::kMaxGroups)
    return kNeon.sum_float_groups(block, values, totals);
  (block.group_count <= 2 ? PredicatedSummer::sum_groups<2>
                          : PredicatedSummer::sum_groups<4>)(block, values, totals);
}

// NEON's 32-bit lanes take as many rows at once as a vector of twice its width.
bool sum_in_32_bits(const LowCardinalityBlock& block, uint32_t mask_count, tamis_type type,
                    const void* values, const uint64_t* validity, Int128* totals) {
  return (get_vector_bytes() <= 2 * kBytes || type == TAMIS_DECIMAL128) &&
         kNeon.sum_in_32_bits(block, mask_count, type, values, validity, totals);
}

bool sum_in_64_bits(const LowCardinalityBlock& block, uint32_t mask_count, tamis_type type,
                    const void* values, const uint64_t* validity, Int128* totals) {
  if (get_vector_bytes() == kBytes || type == TAMIS_DECIMAL128) {
    return mask_count <= kNeonMaxMasksIn64Bits &&
           kNeon.sum_in_64_bits(block, mask_count, type, values, validity, totals);
  }
  TAMIS_ROLLED
  for (uint32_t first = 0; first < block.group_count; first += 2)
    sum_two_groups(block, first, get_sign_bit(type), values, totals + first);
  return true;
}

// Decimals take fewer cycles in NEON vectors on the cores with SVE of up to 256 bits, and in scalar
// registers on the others.
template <class Index>
using DecimalGatherer = grouping::ScalarGatherer<VectorDecimalListSum, Index, /*kHasNulls=*/false>;

struct LongListFunctions {
  template <class Value, class Index, bool kHasNulls>
  static constexpr GatherFunction kFunction = []() -> GatherFunction {
    if constexpr (sizeof(Value) == 8) return gather_long_list<Value, Index, kHasNulls>;
    return kHasNulls ? nullptr : &DecimalGatherer<Index>::template gather_long_list<ListTotal>;
  }();
};

struct ShortListFunctions {
  template <class Value, class Index, bool kHasNulls>
  static constexpr ShortGatherFunction kFunction = []() -> ShortGatherFunction {
    if constexpr (sizeof(Value) == 8) return gather_short_lists<Value, Index, kHasNulls>;
    return kHasNulls ? nullptr : &DecimalGatherer<Index>::template gather_lists<ListRecords>;
  }();
};

template <class Function, class Functions>
Function find_vector_function(const GatherSource& source) {
  if (source.row_limit > UINT32_MAX - 7) return nullptr;  // A bit's index must fit a 32-bit lane.
  if (source.type == TAMIS_DECIMAL128 && get_vector_bytes() > 2 * kBytes) return nullptr;
  return grouping::find_specialization<Function, Functions, int64_t, double, Int128>(source);
}

GatherFunction find_gather_function(const GatherSource& source) {
  const auto gather = find_vector_function<GatherFunction, LongListFunctions>(source);
  return gather != nullptr ? gather : kNeon.find_gather_function(source);
}

// The scalar loops prefetch the values of a large column, and at 128 bits take fewer cycles for a
// few entries. The first list is a sample.
ShortGatherFunction find_short_gather_function(const GatherSource& source,
                                               const grouping::ShortLists& lists) {
  constexpr uint64_t kMinLengthAt128Bits = 48;
  if (!lists.pairs.empty() || lists.span_count == 0 ||
      source.row_limit * sizeof(uint64_t) > grouping::kMaxCachedColumnBytes ||
      (get_vector_bytes() == kBytes && load<tamis_span>(lists.spans).length < kMinLengthAt128Bits &&
       source.type != TAMIS_DECIMAL128))
    return nullptr;
  return find_vector_function<ShortGatherFunction, ShortListFunctions>(source);
}

TAMIS_END_ISA

namespace tamis::grouped_sum {
constinit const FunctionTable kSve = []() consteval {
  FunctionTable functions = delegate_functions<kNeon>();
  functions.max_masks_in_32_bits = kNeonMaxMasksIn32Bits;
  functions.max_masks_in_64_bits = sve::PredicatedSummer::kMaxGroups;
  functions.sum_in_32_bits = sve::sum_in_32_bits;
  functions.sum_in_64_bits = sve::sum_in_64_bits;
  functions.sum_float_groups = sve::sum_scalable_float_groups;
  functions.find_gather_function = sve::find_gather_function;
  functions.find_short_gather_function = sve::find_short_gather_function;
  return functions;
}();
}  // namespace tamis::grouped_sum
#endif
