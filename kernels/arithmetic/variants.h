// The loops of arithmetic, for each ISA.
#pragma once

#include <cstdint>

#include "kernels/arithmetic/api.h"
#include "kernels/arithmetic/magnitude.h"
#include "kernels/cpu/dispatch.h"

namespace tamis::arithmetic {

// A scalar operand is repeated over this many bytes, which is the most that a vector loop loads
// before it advances.
inline constexpr uint64_t kBroadcastSize = 128;

struct Operand {
  const uint8_t* data;
  uint64_t stride;  // In bytes; 0 for a scalar.
};

struct Rows {
  Operand left;
  Operand right;
  uint8_t* out;
  uint64_t count;
};

// The range of a result, which lies within that of the loop's result type.
struct Limits {
  Uint256 max;
  Uint256 negated_min;
  bool wraps;  // Only for unsigned types.
};

// Computes leading rows, and returns their count. A loop ignores nulls, and may stop before any
// row, but never passes one whose result is out of range. It may overwrite the remaining outputs.
using Loop = uint64_t (*)(const Rows& rows, const Limits& limits);

// The types are those of storage: integers, TAMIS_FLOAT32, TAMIS_FLOAT64, and TAMIS_DECIMAL128 and
// TAMIS_DECIMAL256 for wider integers. They are equal, except that TAMIS_INT64 and TAMIS_DECIMAL128
// mix. Of those, a sum or a product has the wider operand on the left.
struct Signature {
  tamis_operator op;
  tamis_type left;
  tamis_type right;
  tamis_type result;
};

// Each may be null. The second is slower, and stops at fewer rows.
struct VectorLoops {
  Loop first;
  Loop second;
  Loop preliminary = nullptr;  // Tried before `first`: it is faster still, for small values.
};

// A 128-bit sum or difference in 64-bit lanes, which stops at values that need more. `left` is a
// column of 128 bits, and `right` is another, or a scalar of 64 bits.
struct NarrowSum {
  uint32_t left_factor;  // It rescales `left`.
  bool negates_left;
  bool negates_right;  // At most one operand is negated.
};

struct FunctionTable {
  VectorLoops (*find_loops)(Signature signature);
  // A Loop. It may be null.
  uint64_t (*compute_narrow_sum)(const Rows& rows, const Limits& limits, NarrowSum sum);
};

// Continues where the vector loops stop, on every ISA. For floats and wrapping integers, it
// computes all rows.
Loop find_scalar_loop(Signature signature);

extern const FunctionTable kPortable, kAvx2, kAvx512, kNeon, kSve;

inline constexpr cpu::Variant<FunctionTable> kVariants[] = {
#ifdef TAMIS_X86
    {"avx512", cpu::kAvx512, 0, &kAvx512}, {"avx2", cpu::kAvx2, 0, &kAvx2},
#endif
#ifdef TAMIS_SVE
    {"sve", cpu::kSve, 0, &kSve},
#endif
#ifdef TAMIS_NEON
    {"neon", cpu::kNeon, 0, &kNeon},
#endif
    {"portable", 0, 0, &kPortable},
};

constexpr void visit_variant_tables(auto&& visit) { visit("arithmetic", kVariants); }

}  // namespace tamis::arithmetic
