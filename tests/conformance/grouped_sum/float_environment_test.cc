// Float sums neither depend on the caller's floating-point environment nor change it.

#include <gtest/gtest.h>

#include <cfenv>
#include <cfloat>
#include <cmath>
#include <functional>
#include <vector>

#include "tests/conformance/grouped_sum/guarded_sum.h"
#include "tests/harness/float_environments.h"
#include "tests/specs/grouped_sum.h"

namespace tamis::specs {
namespace {

// Adds `a` and `b` by ids, in a short batch, by a run, by a merge and by an import.
template <class T>
void expect_total(T a, T b, double expected) {
  constexpr tamis_type kType = sizeof(T) == 4 ? TAMIS_FLOAT32 : TAMIS_FLOAT64;
  constexpr uint64_t kLength = 72;
  std::vector<T> values(kLength, -T{0});
  values[0] = a;
  values[1] = b;
  const std::vector<uint8_t> ids(kLength);
  for_each_float_environment(kGroupedSumSpec, [&] {
    for (const uint32_t flags : {0, int{TAMIS_SUM_EXACT}}) {
      for (const tamis_groups& groups :
           {tamis_by_ids(TAMIS_UINT8, ids.data()), tamis_ungrouped()}) {
        GuardedSum sum(kType, flags, 1);
        sum.add(values.data(), {}, kLength, groups);
        sum.expect({expected});
      }
      const uint32_t short_batch_ids[2] = {};
      GuardedSum short_batch(kType, flags, 1);
      short_batch.add(values.data(), {}, 2, tamis_by_ids(TAMIS_UINT32, short_batch_ids));
      short_batch.expect({expected});
      GuardedSum merged(kType, flags, 1);
      GuardedSum imported(kType, flags, 1);
      for (const T* value : {&a, &b}) {
        GuardedSum part(kType, flags, 1);
        part.add(value, {}, 1, tamis_ungrouped());
        expect_ok(tamis_sum_merge(merged.get(), part.get(), {}, nullptr));
        uint8_t partial[280];
        const tamis_sum_output out{partial, {}, nullptr, 1};
        expect_ok(tamis_sum_export(part.get(), &out, nullptr));
        expect_ok(tamis_sum_import(imported.get(), {partial, {}, nullptr, 1}, {}, nullptr));
      }
      merged.expect({expected});
      imported.expect({expected});
    }
  });
}

TEST(GroupedSumFloatEnvironment, SubnormalsAreAdded) {
  expect_total(DBL_TRUE_MIN, DBL_TRUE_MIN, 0x1p-1073);
  expect_total(FLT_TRUE_MIN, FLT_TRUE_MIN, 0x1p-148);
}

TEST(GroupedSumFloatEnvironment, TotalsRoundToNearest) {
  expect_total(1.0, 0x1p-60, 1.0);
  expect_total(1.0, -0x1p-60, 1.0);
  expect_total(1.0, -1.0, 0.0);
  expect_total(-0.0, -0.0, -0.0);
}

TEST(GroupedSumFloatEnvironment, OverflowDoesNotTrap) { expect_total(DBL_MAX, DBL_MAX, INFINITY); }

}  // namespace
}  // namespace tamis::specs
