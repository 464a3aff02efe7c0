// Chooses how to sum a block of rows that have group ids.

#include <algorithm>
#include <cstring>

#include "kernels/grouped_sum/aggregate.h"
#include "kernels/grouped_sum/scatter.h"
#include "kernels/grouped_sum/total_adder.h"
#include "kernels/grouped_sum/variants.h"
#include "kernels/simd/portable.h"

namespace tamis::grouped_sum {
namespace {

using grouping::RowBlock;

// Samples a few values, so that large ones seldom cost a wasted pass.
bool may_fit_32_bit_lanes(const uint8_t* values, uint64_t width) {
  constexpr uint64_t kLimit = uint64_t{1} << 22;
  uint64_t biased = 0;
  TAMIS_UNROLL
  for (uint64_t row = 0; row < 8; ++row) biased |= load<uint64_t>(values + row * width) + kLimit;
  return biased < 2 * kLimit;
}

const uint8_t* get_id_sample(const void* ids, uint64_t row_count) {
  return static_cast<const uint8_t*>(ids) + 4 * ((row_count - kSortedChunkRows) / 2);
}

// Adds the sum of `copy_count` consecutive copies of a record to it.
TAMIS_INLINE void add_copies(uint8_t* record, uint64_t width, const uint8_t* copies,
                             uint64_t copy_stride, uint64_t copy_count) {
  TAMIS_ROLLED
  for (uint64_t word = 0; word < width / 8; ++word) {
    uint64_t total = 0;
    TAMIS_UNROLL
    for (uint64_t copy = 0; copy < copy_count; ++copy)
      total += load<uint64_t>(copies + copy * copy_stride, word);
    add_to(record, word, total);
  }
}

TAMIS_INLINE Scatter make_block_scatter(const tamis_sum& sum, const RowBlock& block,
                                        const void* slots, const void* values, uint64_t row_count) {
  Scatter scatter = make_scatter(sum, slots, values, row_count);
  const grouping::IdRange range = block.get_id_range();
  scatter.is_far |= (range.max - range.min) * sum.stride > kMinPrefetchedBytes;
  scatter.next_ids = block.get_next_ids();
  return scatter;
}

// Sums groups outside the state where that pays, so that no addition waits for the previous one.
// Each function returns the number of rows added, which is 0 if it declines.
class BlockAdder {
 public:
  BlockAdder(tamis_sum& sum, const FunctionTable& functions, RowBlock& block, const uint8_t* values)
      : sum_(sum),
        functions_(functions),
        block_(block),
        values_(values),
        id_span_(block.get_id_range().max - block.get_id_range().min) {}

  // This is part of the documented order.
  [[gnu::noinline]] uint64_t add_floats() {
    if (id_span_ >= kMaxLowCardinality || is_exact(sum_.type, sum_.flags)) return 0;
    const LowCardinalityBlock rows = block_.load_low_cardinality_block(kLanes);
    double totals[kMaxLowCardinality];
    functions_.sum_float_groups(rows, values_, totals);
    return add_group_totals(kLanes, totals);
  }

  [[gnu::noinline]] uint64_t add_integers() {
    if (sum_.has_irregular_records != 0) return 0;
    const uint64_t width = grouping::get_widened_width(sum_.type);
    if (width > 16) return id_span_ < kMaxLowCardinality ? add_to_copies() : 0;
    const uint32_t mask_count = id_span_ + (block_.get_validity() != nullptr ? 1 : 0);
    const uint64_t* zeroing_validity = kZeroesNullsIn32Bits ? block_.get_validity() : nullptr;
    const uint32_t narrow_mask_count = zeroing_validity != nullptr ? id_span_ : mask_count;
    if (narrow_mask_count <= functions_.max_masks_in_32_bits &&
        may_fit_32_bit_lanes(values_, width)) {
      if (const uint64_t count =
              add_in_registers(functions_.sum_in_32_bits, narrow_mask_count, zeroing_validity))
        return count;
    }
    const uint8_t* sample = get_id_sample(block_.get_ids(), block_.get_row_count());
    const uint64_t repeats = mask_count > 1 ? functions_.find_repeats(sample) : 0;
    const uint64_t repeat_count = simd::portable::popcount(repeats);
    const bool is_sorted = repeat_count >= kMinSortedRepeats;
    if (mask_count <= functions_.max_masks_in_64_bits && (!is_sorted || width == 16)) {
      if (const uint64_t count = add_in_registers(functions_.sum_in_64_bits, mask_count))
        return count;
    }
    if (const uint64_t count = is_sorted ? add_sorted() : 0) return count;
    if (id_span_ < kMaxLowCardinality) return add_to_copies();
    if (repeat_count < kMinSkewedRepeats || block_.get_validity() != nullptr) return 0;
    return add_skewed(load<uint32_t>(sample, count_trailing_zeros(repeats)));
  }

 private:
  uint64_t add_in_registers(SumIntegerGroupsFunction sum_groups, uint32_t mask_count,
                            const uint64_t* zeroing_validity = nullptr) {
    if (sum_groups == nullptr) return 0;
    const LowCardinalityBlock rows =
        zeroing_validity != nullptr ? block_.get_low_cardinality_ids(kRegisterRowGranularity)
                                    : block_.load_low_cardinality_block(kRegisterRowGranularity);
    Int128 totals[kMaxLowCardinality];
    if (!sum_groups(rows, mask_count, sum_.type, values_, zeroing_validity, totals)) return 0;
    return add_group_totals(kRegisterRowGranularity, totals);
  }

  // Spreads the rows of one frequent group over the null slots, which this block does not need.
  [[gnu::noinline]] uint64_t add_skewed(uint32_t group) {
    static_assert(kNullSlotCount == kLanes);
    alignas(kCacheLine) uint32_t slots[kBlockRows];
    const uint64_t row_count = block_.get_row_count() & -kLanes;
    const Accumulators records = get_records(sum_);
    const Accumulators copies = records.slice(records.group_count, kNullSlotCount);
    initialize_records(sum_.type, sum_.flags, copies);
    functions_.spread_group(block_.get_ids(), row_count, group,
                            static_cast<uint32_t>(records.group_count), slots);
    scatter_cells(functions_, sum_.type,
                  make_block_scatter(sum_, block_, slots, values_, row_count));
    add_copies(records.get_field(group), get_record_width(sum_.type, sum_.flags), copies.data,
               copies.stride, kNullSlotCount);
    update_bounds(sum_, row_count, row_count);
    return row_count;
  }

  [[gnu::noinline]] uint64_t add_sorted() {
    if (functions_.add_sorted == nullptr) return 0;
    alignas(kCacheLine) uint64_t scratch[kBlockRows];
    const uint64_t row_count = block_.get_row_count() & -kSortedChunkRows;
    Scatter scatter = make_block_scatter(sum_, block_, block_.get_ids(), values_, row_count);
    if (sum_.type == TAMIS_DECIMAL128)
      scatter.values = functions_.load_small_integers(sum_.type, values_, row_count, scratch);
    if (scatter.values == nullptr) return 0;
    functions_.add_sorted(scatter, block_.get_validity());
    update_bounds(sum_, row_count, row_count);
    return row_count;
  }

  // Keeps kCopyCount copies of each record, so that consecutive rows of a group use different ones.
  [[gnu::noinline]] uint64_t add_to_copies() {
    constexpr uint64_t kMaxWidth = get_record_width(TAMIS_DECIMAL256, TAMIS_SUM_COUNTS);
    alignas(kCacheLine) uint8_t copies[(kMaxLowCardinality + 1) * kCopyCount * kMaxWidth];
    const LowCardinalityBlock rows = block_.load_low_cardinality_block(1);
    const uint64_t width = get_record_width(sum_.type, sum_.flags);
    Scatter scatter = make_block_scatter(sum_, block_, rows.slots, values_, rows.row_count);
    scatter.stride = kCopyCount * width;
    scatter.copy_stride = width;
    scatter.records = reinterpret_cast<uintptr_t>(copies) - rows.first_group * scatter.stride;
    scatter.is_far = (rows.first_group + uint64_t{kMaxLowCardinality}) * scatter.stride >> 32 != 0;
    const uint64_t slot_count =
        block_.get_validity() != nullptr ? kMaxLowCardinality + 1 : rows.group_count;
    std::memset(copies, 0, slot_count * scatter.stride);
    scatter_cells(functions_, sum_.type, scatter);

    const Accumulators records = get_records(sum_).slice(rows.first_group, rows.group_count);
    TAMIS_ROLLED
    for (uint64_t g = 0; g < records.group_count; ++g)
      add_copies(records.get_field(g), width, copies + g * scatter.stride, width, kCopyCount);
    update_bounds(sum_, rows.row_count, rows.row_count);
    return rows.row_count;
  }

  template <class Total>
  [[gnu::noinline]] uint64_t add_group_totals(uint64_t granularity, const Total* totals) {
    const LowCardinalityBlock rows = block_.get_low_cardinality_ids(granularity);
    uint64_t counts[kMaxLowCardinality];
    if (has_counts(sum_)) {
      block_.count_groups(block_.load_low_cardinality_block(granularity), counts);
    } else {
      // A total other than the identity implies a valid row, which usually saves a pass.
      bool has_identity = false;
      TAMIS_ROLLED
      for (uint32_t g = 0; g < rows.group_count; ++g)
        has_identity |= load<uint64_t>(&totals[g]) == load<uint64_t>(&kIdentity<Total>);
      const uint32_t nonempty =
          has_identity ? block_.find_nonempty_groups(block_.load_low_cardinality_block(granularity))
                       : UINT32_MAX;
      TAMIS_ROLLED
      for (uint32_t g = 0; g < rows.group_count; ++g) counts[g] = nonempty >> g & 1;
      update_bounds(sum_, rows.row_count, rows.row_count);
    }
    TotalAdder adder(sum_);
    TAMIS_ROLLED
    for (uint32_t g = 0; g < rows.group_count; ++g)
      adder.add(rows.first_group + g, totals[g], counts[g]);
    return rows.row_count;
  }

  tamis_sum& sum_;
  const FunctionTable& functions_;
  RowBlock& block_;
  const uint8_t* values_;
  uint32_t id_span_;
};

}  // namespace

uint64_t count_sampled_repeats(const void* ids, uint64_t row_count) {
  return simd::portable::popcount(
      cpu::select_functions(kVariants).find_repeats(get_id_sample(ids, row_count)));
}

void SumAggregate::add_rows(RowBlock& block) const {
  const uint8_t* values = block.load_values();
  uint64_t added_count = 0;
  if (block.get_row_count() >= kMinLowCardinalityRows) {
    BlockAdder adder(sum_, functions_, block, values);
    added_count = has_float_total(sum_.type) ? adder.add_floats() : adder.add_integers();
    if (added_count == block.get_row_count()) return;
  }
  scatter_rows(sum_, functions_,
               make_block_scatter(sum_, block, block.load_slots(added_count),
                                  values + added_count * grouping::get_widened_width(sum_.type),
                                  block.get_row_count() - added_count));
}

}  // namespace tamis::grouped_sum
