// Sums lists, spans and runs.

#include <algorithm>
#include <cstring>

#include "kernels/grouped_sum/aggregate.h"
#include "kernels/grouped_sum/partials.h"
#include "kernels/grouped_sum/scatter.h"
#include "kernels/grouped_sum/total_adder.h"
#include "kernels/simd/portable.h"

namespace tamis::grouped_sum {
namespace {

using grouping::RunBlock;

// The scratch buffer replaces Runs::values, so it needs the same padding.
constexpr uint64_t kScratchLength = RunBlock::kMaxRowCount + kLanes;

// Converts runs.values to int64_t. Returns false if they are too large to be added unchecked.
bool try_load_small_runs(const tamis_sum& sum, const FunctionTable& functions, RunBlock& block,
                         Runs& runs, uint64_t* scratch) {
  const tamis_type type = block.get_value_type();
  // Narrower values cannot overflow 64 bits within a block.
  if (wraps(sum) || get_byte_width(type) < 8) return true;
  const uint64_t padded_count = (block.get_row_count() + kLanes - 1) / kLanes * kLanes;
  const void* values = functions.load_small_integers(type, runs.values, padded_count, scratch);
  if (values == nullptr && runs.validity != nullptr) {
    // Perhaps only the values of null rows are large.
    values = functions.load_small_integers(type, block.zero_null_values(runs.values), padded_count,
                                           scratch);
  }
  if (values != nullptr) runs.values = values;
  return values != nullptr;
}

// Adds rows `begin` to `end` - 1, integers of any size, to `total`. Returns their valid count.
uint32_t add_valid_integers(tamis_type type, const Runs& runs, uint64_t begin, uint64_t end,
                            WideTotal& total) {
  const tamis_bits validity{reinterpret_cast<const uint8_t*>(runs.validity), 0};
  const auto add_values = [&]<class Value>(Value) {
    WideTotal local_total = total;
    uint32_t valid_count = 0;
    TAMIS_ROLLED
    for (uint64_t first = begin; first < end; first += 64) {
      const uint64_t count = std::min<uint64_t>(64, end - first);
      uint64_t rows = runs.validity != nullptr && first % 64 == 0
                          ? runs.validity[first / 64] & make_low_mask(count)
                          : read_bits_or_set(advance_bitmap(validity, first), count);
      TAMIS_ROLLED
      for (; rows != 0; rows &= rows - 1, ++valid_count)
        local_total.add(load<Value>(runs.values, first + count_trailing_zeros(rows)));
    }
    total = local_total;
    return valid_count;
  };
  if (type == TAMIS_DECIMAL128) return add_values(Int128{});
  return type == TAMIS_UINT64 ? add_values(uint64_t{}) : add_values(int64_t{});
}

// Whether visiting the valid rows is faster than a pass over all. The first 64 are a sample.
bool is_sparse(const Runs& run) {
  constexpr uint64_t kMaxValidCount = 6;
  return run.validity != nullptr && simd::portable::popcount(run.validity[0]) <= kMaxValidCount;
}

template <class Total>
void add_totals(tamis_sum& sum, uint64_t first_group, const void* totals,
                const uint32_t* valid_counts, uint64_t count) {
  using Addend = std::conditional_t<std::is_integral_v<Total>, Int128, Total>;
  TotalAdder adder(sum);
  TAMIS_ROLLED
  for (uint64_t i = 0; i < count; ++i)
    adder.add(first_group + i, Addend{load<Total>(totals, i)}, valid_counts[i]);
}

[[gnu::noinline]] void add_large_total(tamis_sum& sum, uint64_t group, const WideTotal& total,
                                       uint64_t valid_count) {
  TotalAdder adder(sum);
  if (sum.type == TAMIS_DECIMAL128) {
    adder.add(group, total, valid_count);
  } else {
    adder.add(group, total.low, valid_count);
  }
}

void add_float_runs(tamis_sum& sum, const FunctionTable& functions, uint64_t first_group,
                    RunBlock& block, uint32_t* valid_counts) {
  double totals[RunBlock::kMaxRunCount];
  functions.sum_float_runs(block.load_runs(), totals, valid_counts);
  add_totals<double>(sum, first_group, totals, valid_counts, block.get_run_count());
}

void add_integer_runs(tamis_sum& sum, const FunctionTable& functions, uint64_t first_group,
                      RunBlock& block, uint32_t* valid_counts) {
  alignas(kCacheLine) uint64_t scratch[kScratchLength];
  Runs runs = block.load_runs();
  if (try_load_small_runs(sum, functions, block, runs, scratch)) {
    uint64_t totals[RunBlock::kMaxRunCount];
    functions.sum_integer_runs(runs, totals, valid_counts);
    return add_totals<int64_t>(sum, first_group, totals, valid_counts, runs.count);
  }
  for (uint64_t i = 0; i < runs.count; ++i) {
    WideTotal total{0, 0};
    valid_counts[i] = add_valid_integers(block.get_value_type(), runs,
                                         i == 0 ? 0 : runs.ends[i - 1], runs.ends[i], total);
    add_large_total(sum, first_group + i, total, valid_counts[i]);
  }
}

// For exact and decimal256 sums, which have no loops for runs. Adds run i to the total of group
// first_group + i, and writes its valid count.
void add_runs_by_slots(tamis_sum& sum, const FunctionTable& functions, uint64_t first_group,
                       RunBlock& block, uint32_t* valid_counts) {
  uint32_t slots[RunBlock::kMaxRowCount];
  block.write_slots(first_group, sum.group_count, slots, valid_counts);
  const Scatter scatter = make_scatter(sum, slots, block.load_runs().values, block.get_row_count());
  scatter_rows(sum, functions, scatter);
}

}  // namespace

void SumAggregate::add_runs(uint64_t first_group, RunBlock& block) const {
  uint32_t valid_counts[RunBlock::kMaxRunCount];
  if (!can_gather()) {
    add_runs_by_slots(sum_, functions_, first_group, block, valid_counts);
  } else if (has_float_total(sum_.type)) {
    add_float_runs(sum_, functions_, first_group, block, valid_counts);
  } else {
    add_integer_runs(sum_, functions_, first_group, block, valid_counts);
  }
}

void SumAggregate::start_list(ListState& state) const {
  start_gather(state.total);
  state.valid_count = 0;
  if (can_gather()) return;
  state.sum = make_sum(sum_.type, sum_.flags & ~uint32_t{TAMIS_SUM_COUNTS},
                       {state.records, get_total_width(sum_.type, sum_.flags), 1});
  std::memset(state.records, 0, 2 * state.sum.stride);
}

void SumAggregate::add_to_list(ListState& state, RunBlock& block) const {
  uint32_t valid_count = 0;
  if (!can_gather()) {
    add_runs_by_slots(state.sum, functions_, 0, block, &valid_count);
  } else if (has_float_total(sum_.type)) {
    valid_count = functions_.add_run_to_lanes(block.load_runs(), state.total.lanes);
  } else {
    alignas(kCacheLine) uint64_t scratch[kScratchLength];
    Runs run = block.load_runs();
    const tamis_type type = block.get_value_type();
    if (!is_sparse(run) &&
        (type != TAMIS_DECIMAL128 || try_load_small_runs(sum_, functions_, block, run, scratch))) {
      state.total.integer.add(
          functions_.sum_integer_run(run, get_sign_bit(sum_.type), valid_count));
    } else {
      valid_count = add_valid_integers(type, run, 0, run.ends[0], state.total.integer);
    }
  }
  state.valid_count += valid_count;
}

void SumAggregate::finish_list(uint64_t group, const ListState& state) const {
  if (can_gather()) return finish_gather(group, state.total, state.valid_count);
  if (state.valid_count == 0) return;
  Partial partial;
  read_partial(state.sum, state.records, &partial);
  uint8_t* record = get_records(sum_).get_field(group);
  add_partial(sum_, record, &partial);
  if (has_counts(sum_)) add_to(record + get_count_offset(sum_), 0, state.valid_count);
  update_bounds(sum_, state.valid_count, state.valid_count);
}

void SumAggregate::finish_gather(uint64_t group, const ListTotal& total,
                                 uint64_t valid_count) const {
  if (!has_float_total(sum_.type)) return add_large_total(sum_, group, total.integer, valid_count);
  TotalAdder(sum_).add(group, fold_lanes(total.lanes), valid_count);
}

}  // namespace tamis::grouped_sum
