#pragma once

#include <cstdint>

#include "kernels/cpu/dispatch.h"
#include "kernels/count/api.h"

namespace tamis::count {

struct SegmentArguments {
  tamis_bits bits;  // `data` may be NULL.
  uint64_t max_offset;
  uint64_t offset_width;
  const uint8_t* offsets;
  uint64_t segment_count;
  bool is_cumulative;  // Write prefix sums instead of counts.
  uint8_t* out;
};

// Bitmap parameters are not NULL, and `length` is not 0.
struct FunctionTable {
  uint64_t (*count)(tamis_bits bits, uint64_t length);
  uint64_t (*count_and)(tamis_bits a, tamis_bits b, uint64_t length);
  uint64_t (*store_and)(tamis_bits a, tamis_bits b, uint64_t length, tamis_mutable_bits out);
  // Returns true if any bit differs from those of `fill_value`, which is 0 or kAllSet.
  bool (*has_mismatch)(tamis_bits bits, uint64_t length, uint64_t fill_value);
  // Returns the index of the first invalid segment, or segment_count if there is none.
  uint64_t (*count_segments)(const SegmentArguments& arguments);
};

extern const FunctionTable kPortable, kSse4, kAvx2, kAvx512Vpopcntdq, kNeon, kSve;

namespace sse4 {
// Up to kShortRangeBits, dispatch would cost as much as the count, so this is called directly.
inline constexpr uint64_t kShortRangeBits = 640;
uint64_t count_short_range(tamis_bits bits, uint64_t length);
}  // namespace sse4

namespace avx512_vpopcntdq {
// Likewise, from kMinRangeBits.
inline constexpr uint64_t kMinRangeBits = 256;
uint64_t count_range(tamis_bits bits, uint64_t length);
}  // namespace avx512_vpopcntdq

inline constexpr cpu::Variant<FunctionTable> kVariants[] = {
#ifdef TAMIS_X86
    {"avx512_vpopcntdq", cpu::kVpopcntdq, 0, &kAvx512Vpopcntdq},
    {"avx2", cpu::kAvx2, 0, &kAvx2},
    {"sse4", cpu::kSse4, 0, &kSse4},
#endif
#ifdef TAMIS_SVE
    {"sve", cpu::kSve, cpu::kWideSve, &kSve},
#endif
#ifdef TAMIS_NEON
    {"neon", cpu::kNeon, 0, &kNeon},
#endif
    {"portable", 0, 0, &kPortable},
};

constexpr void visit_variant_tables(auto&& visit) { visit("count", kVariants); }

}  // namespace tamis::count
