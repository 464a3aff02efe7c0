// SVE has the 64-bit multiplications that NEON lacks. All other loops are NEON's, since Neoverse
// cores have the same total vector width in both.
#define TAMIS_ISA sve

#include "kernels/arithmetic/variants.h"

#ifdef TAMIS_SVE
#include <algorithm>
#include <bit>

#include "kernels/arithmetic/loop_table.h"
#include "kernels/simd/simd.h"

TAMIS_BEGIN_ISA(arithmetic)
TAMIS_BEGIN_TARGET(TAMIS_TARGET_SVE)

// Returns the low words. Raises `magnitudes` to theirs, and sets bits of `excess` in each row that
// needs more than 64 bits.
template <class T>
TAMIS_INLINE svint64_t load_factors(svbool_t active, const uint8_t* data, svuint64_t& magnitudes,
                                    svint64_t& excess) {
  const auto* words = reinterpret_cast<const int64_t*>(data);
  svint64_t low;
  if constexpr (sizeof(T) == 16) {
    const svint64x2_t rows = svld2(active, words);
    low = svget2(rows, 0);
    excess = svorr_x(active, excess, sveor_x(active, svget2(rows, 1), svasr_x(active, low, 63)));
  } else {
    low = svld1(active, words);
  }
  magnitudes = svmax_x(active, magnitudes, svreinterpret_u64(svabs_x(active, low)));
  return low;
}

// Products of 64-bit values, which are exact if that of the largest magnitudes is in range.
template <class Left, class Right, class Result>
uint64_t multiply_rows(const Rows& rows, const Limits& limits) {
  // A power of two divides a chunk, and a longer vector would pass the end of a scalar's broadcast.
  const uint64_t lane_count = std::bit_floor(std::min<uint64_t>(svcntd(), kBroadcastSize / 16));
  const svbool_t active = svwhilelt_b64(uint64_t{0}, lane_count);
  auto [left, right, out, count] = rows;
  count &= -lane_count;
  svuint64_t left_magnitudes = svdup_u64(0);
  svuint64_t right_magnitudes = svdup_u64(0);
  svint64_t excess = svdup_s64(0);
  TAMIS_ROLLED
  for (const uint8_t* end = out + count * sizeof(Result); out != end;
       out += lane_count * sizeof(Result)) {
    const svint64_t a = load_factors<Left>(active, left.data, left_magnitudes, excess);
    const svint64_t b = load_factors<Right>(active, right.data, right_magnitudes, excess);
    auto* words = reinterpret_cast<int64_t*>(out);
    if constexpr (sizeof(Result) == 16) {
      svst2(active, words, svcreate2(svmul_x(active, a, b), svmulh_x(active, a, b)));
    } else {
      svst1(active, words, svmul_x(active, a, b));
    }
    left.data += left.stride * lane_count;
    right.data += right.stride * lane_count;
  }
  const Uint128 bound = Uint128{svmaxv(active, left_magnitudes)} * svmaxv(active, right_magnitudes);
  return svorv(active, excess) == 0 && bound <= limits.max.low ? count : 0;
}

// With shorter vectors, NEON's first loops take fewer modelled cycles.
bool has_long_vectors() { return svcntb() >= 64; }

TAMIS_END_TARGET

struct SveFamily {
  template <tamis_operator kOp, class Left, class Right, class Result>
  static consteval Loop select_loops() {
    constexpr bool kIsMixable = std::is_same_v<Result, Int128> || std::is_same_v<Result, int64_t>;
    if constexpr (kOp == TAMIS_MULTIPLY && kIsMixable) return multiply_rows<Left, Right, Result>;
    return nullptr;
  }
};

[[gnu::noinline]] VectorLoops find_product_loops(Signature signature) {
  const bool is_wide = signature.result == TAMIS_DECIMAL128;
  const bool is_preferred = has_long_vectors();
  if (is_wide && !is_preferred) return kNeon.find_loops(signature);
  const VectorLoops neon_loops = kNeon.find_loops(signature);
  const Loop loop = look_up_loops<SveFamily>(signature);
  if (loop == nullptr) return neon_loops;
  if (!is_preferred) return {neon_loops.first, loop};
  // Only NEON has the loop for factors of 128 bits.
  return {loop, is_wide ? neon_loops.second : nullptr};
}

VectorLoops find_loops(Signature signature) {
  return signature.op == TAMIS_MULTIPLY ? find_product_loops(signature)
                                        : kNeon.find_loops(signature);
}

TAMIS_END_ISA

namespace tamis::arithmetic {
constinit const FunctionTable kSve = {
    sve::find_loops, cpu::delegate_to<kNeon, &FunctionTable::compute_narrow_sum, const Rows&,
                                      const Limits&, NarrowSum>};
}  // namespace tamis::arithmetic
#endif
