// SVE has the 64-bit maximum that NEON lacks, and predicates for the nulls and the ends of runs.
#define TAMIS_ISA sve

#include "kernels/grouped_min_max/variants.h"

#ifdef TAMIS_SVE
#include <algorithm>

#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(grouped_min_max)
TAMIS_BEGIN_TARGET(TAMIS_TARGET_SVE)

TAMIS_INLINE svint64_t add_bias(svuint64_t words, uint64_t bias) {
  return svreinterpret_s64(svadd_x(svptrue_b64(), words, bias));
}

void add_runs(grouping::Accumulators fields, const grouping::Runs& runs, Biases biases) {
  const uint64_t lane_count = svcntd();
  // Below 512 bits, that takes as many modelled cycles without nulls, and fewer with them.
  if (lane_count < 8 && try_add_key_run(fields, runs, biases)) return;
  const svbool_t all = svptrue_b64();
  const svuint64_t lane_bits = svlsl_x(all, svdup_u64(1), svindex_u64(0, 1));
  const auto* values = static_cast<const uint64_t*>(runs.values);
  const uint64_t* validity = runs.validity;
  uint64_t row = 0;
  TAMIS_ROLLED
  for (uint64_t run = 0; run < runs.count; ++run) {
    const uint64_t end = runs.ends[run];
    svint64_t min = svdup_s64(INT64_MAX);
    svint64_t max = svdup_s64(INT64_MIN);
    TAMIS_ROLLED
    for (; validity == nullptr && row + 2 * lane_count <= end; row += 2 * lane_count) {
      const svuint64_t a = svld1(all, values + row);
      const svuint64_t b = svld1_vnum(all, values + row, 1);
      min = svmin_x(all, min, svmin_x(all, add_bias(a, biases.min), add_bias(b, biases.min)));
      max = svmax_x(all, max, svmax_x(all, add_bias(a, biases.max), add_bias(b, biases.max)));
    }
    // The rest of the run, up to the end of a word of the validity at a time.
    TAMIS_ROLLED
    while (row < end) {
      const uint64_t count = std::min(64 - row % 64, end - row);
      const uint64_t bits = validity == nullptr ? kAllSet : validity[row / 64] >> row % 64;
      svuint64_t remaining_bits = svdup_u64(bits & make_low_mask(count));
      TAMIS_ROLLED
      for (uint64_t i = 0; i < count; i += lane_count) {
        const svbool_t valid = svcmpne(all, svand_x(all, remaining_bits, lane_bits), 0);
        const svuint64_t words = svld1(valid, values + row + i);
        min = svmin_m(valid, min, add_bias(words, biases.min));
        max = svmax_m(valid, max, add_bias(words, biases.max));
        remaining_bits = svlsr_x(all, remaining_bits, lane_count);
      }
      row += count;
    }
    extend_field<int64_t>(fields.get_field(run), {~svminv(all, min), svmaxv(all, max)});
  }
}

TAMIS_END_TARGET

TAMIS_END_ISA

namespace tamis::grouped_min_max {
constinit const FunctionTable kSve = {
    cpu::delegate_to<kNeon, &FunctionTable::order_floats>,
    {delegate_key_function<kNeon, &FunctionTable::narrow, &KeyFunctions::add_rows>, sve::add_runs},
    {delegate_key_function<kNeon, &FunctionTable::wide, &KeyFunctions::add_rows>,
     delegate_key_function<kNeon, &FunctionTable::wide, &KeyFunctions::add_runs>},
    cpu::delegate_to<kNeon, &FunctionTable::find_gather_function>,
    cpu::delegate_to<kNeon, &FunctionTable::find_short_list_function>};
}  // namespace tamis::grouped_min_max
#endif
