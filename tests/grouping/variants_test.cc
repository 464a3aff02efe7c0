// kernels/grouping has no spec, so a row of its variant table is tested only if the features that
// the harness forces for a variant of grouped_sum select it.

#include "kernels/grouping/variants.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "kernels/cpu/dispatch.h"
#include "tests/harness/variants.h"

namespace tamis::grouping {
namespace {

// It calls no kernel, so it also covers the variants that the host cannot run.
TEST(GroupingVariants, EveryRowIsSelectedByAVariantOfGroupedSum) {
  for (const auto& row : kVariants) {
    const auto selects_row = [&](const harness::Variant& variant) {
      return &cpu::select_variant(kVariants, variant.features) == &row;
    };
    EXPECT_TRUE(std::ranges::any_of(harness::get_variants("grouped_sum"), selects_row))
        << "no variant of grouped_sum selects the row '" << row.name << "' of grouping::kVariants";
  }
}

}  // namespace
}  // namespace tamis::grouping
