#include "kernels/grouped_min_max/number_field.h"
#include "kernels/grouped_min_max/scalar.h"
#include "kernels/grouping/short_gather.h"

namespace tamis::grouped_min_max {
namespace {

// For shorter runs, reducing the lanes of 128-bit keys costs more than vectors save.
constexpr uint64_t kMinWideRunLength = 24;

template <class Key>
const KeyFunctions& get_key_functions(const FunctionTable& functions) {
  if constexpr (std::is_same_v<Key, int64_t>) {
    return functions.narrow;
  } else if constexpr (std::is_same_v<Key, Int128>) {
    return functions.wide;
  } else {
    return scalar::kFunctions<Key>;
  }
}

}  // namespace

const KeyFunctions& NumberAggregate::select_key_functions(const FunctionTable& functions) const {
  return *field_.visit_key_type([&]<class Key>(Key) { return &get_key_functions<Key>(functions); });
}

void NumberAggregate::add_rows(grouping::RowBlock& block) const {
  const FunctionTable& functions = cpu::select_functions(kVariants);
  const void* data = block.load_values();
  const uint64_t block_size = grouping::kBlockRows * field_.get_width() / 2;
  BlockValues values{data, field_.biases_, reinterpret_cast<uintptr_t>(data) + block_size};
  alignas(kCacheLine) uint64_t ordered[grouping::kBlockRows];
  if (field_.has_floats()) {
    functions.order_floats(data, block.get_row_count(), ordered);
    values.data = ordered;
  }
  select_key_functions(functions).add_rows(fields_, block, values);
}

void NumberAggregate::add_runs(uint64_t first_group, grouping::RunBlock& block) const {
  grouping::Runs runs = block.load_runs();
  const bool prefers_scalar =
      field_.type_ == TAMIS_DECIMAL128 && block.get_row_count() < kMinWideRunLength * runs.count;
  const FunctionTable& functions = prefers_scalar ? kPortable : cpu::select_functions(kVariants);
  alignas(kCacheLine) uint64_t ordered[grouping::RunBlock::kMaxRowCount + grouping::kLanes];
  if (field_.has_floats()) {
    functions.order_floats(runs.values, block.get_row_count() + grouping::kLanes, ordered);
    runs.values = ordered;
  }
  select_key_functions(functions).add_runs(fields_.slice(first_group, runs.count), runs,
                                           field_.biases_);
}

uint64_t NumberAggregate::try_add_lists(uint64_t first_group, const grouping::GatherSource& source,
                                        const grouping::ShortLists& lists) const {
  const auto find_function = cpu::select_functions(kVariants).find_short_list_function;
  // Concatenated lists have no branch on each length, so their cache misses overlap better.
  if (!can_gather() || find_function == nullptr || !lists.pairs.empty() ||
      source.row_limit * get_byte_width(source.type) > grouping::kMaxCachedColumnBytes)
    return 0;
  const ShortListFunction add_lists = find_function(source);
  if (add_lists == nullptr) return 0;
  return add_lists(source, lists, fields_.slice(first_group, lists.list_count), field_.biases_);
}

GatherFunction NumberAggregate::find_gather_function(const grouping::GatherSource& source) const {
  return can_gather() ? cpu::select_functions(kVariants).find_gather_function(source) : nullptr;
}

void NumberAggregate::add_field(uint64_t group, const uint8_t* source) const {
  field_.visit_key_type(
      [&]<class Key>(Key) { extend_field(fields_.get_field(group), load_range<Key>(source)); });
}

}  // namespace tamis::grouped_min_max
