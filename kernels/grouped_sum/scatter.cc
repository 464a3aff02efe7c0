#include "kernels/grouped_sum/scatter.h"

namespace tamis::grouped_sum {
namespace {

[[gnu::noinline]] void count_rows(Scatter scatter) {
  if (scatter.count_offset == 0) return;
  TAMIS_ROLLED
  for (uint64_t row = 0; row < scatter.row_count; ++row) {
    uint8_t* record = scatter.get_record(load<uint32_t>(scatter.slots, row));
    add_to<uint64_t>(record + scatter.count_offset, 0, 1);
  }
}

// With `are_added`, it adds only the values of -0.0 again, which marks the totals that have no
// other.
[[gnu::noinline]] void scatter_irregular_floats(tamis_sum& sum, Scatter scatter, bool are_added) {
  TAMIS_ROLLED
  for (uint64_t row = 0; row < scatter.row_count; ++row) {
    const auto slot = load<uint32_t>(scatter.slots, row);
    if (are_added && load<uint64_t>(scatter.values, row) != kNegativeZeroBits) continue;
    add_float_value(sum, scatter.get_record(slot), load<double>(scatter.values, row),
                    slot < sum.group_count);
  }
}

TAMIS_COLD void scatter_irregular_cells(tamis_sum& sum, const Scatter& scatter) {
  const uint64_t cell_count = get_cell_count(sum.type);
  TAMIS_ROLLED
  for (uint64_t row = 0; row < scatter.row_count; ++row) {
    const auto slot = load<uint32_t>(scatter.slots, row);
    TAMIS_ROLLED
    for (uint64_t i = 0; i < cell_count && slot < sum.group_count; ++i) {
      const uint64_t sign_bit = i + 1 == cell_count ? scatter.sign_bit : 0;
      const auto word = load<uint64_t>(scatter.values, row * cell_count + i);
      add_to_any_cell(sum, scatter.get_record(slot) + i * sizeof(Cell),
                      Int128{word ^ sign_bit} - sign_bit);
    }
  }
}

}  // namespace

void scatter_rows(tamis_sum& sum, const FunctionTable& functions, const Scatter& scatter) {
  if (is_exact(sum.type, sum.flags)) {
    functions.add_exact(scatter.slots, scatter.values, scatter.row_count, scatter.get_record(0),
                        static_cast<uint32_t>(scatter.stride));
    count_rows(scatter);
  } else if (sum.has_irregular_records != 0) [[unlikely]] {
    if (has_float_total(sum.type)) {
      scatter_irregular_floats(sum, scatter, false);
    } else {
      scatter_irregular_cells(sum, scatter);
    }
    count_rows(scatter);
  } else if (!has_float_total(sum.type)) {
    scatter_cells(functions, sum.type, scatter);
  } else if (functions.scatter_floats(scatter)) {
    scatter_irregular_floats(sum, scatter, true);
  }
  update_bounds(sum, scatter.row_count, scatter.row_count);
}

}  // namespace tamis::grouped_sum
