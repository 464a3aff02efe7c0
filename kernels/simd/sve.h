// SVE vectors have no compile-time size, so a kernel writes its SVE loops with intrinsics, and its
// generic code uses the NEON operations. Query the vector length on every call: a thread can change
// it.
//
// Only loops of intrinsics belong in an SVE region. Clang vectorises a scalar loop there as if the
// vector length were a power of two, and that code overruns its buffers at 384 bits.
#pragma once

#include "kernels/base/bits.h"
#include "kernels/cpu/target.h"
#include "kernels/simd/neon.h"

#ifdef TAMIS_SVE
TAMIS_BEGIN_TARGET(TAMIS_TARGET_SVE)
#include <arm_sve.h>

namespace tamis::simd {
namespace sve {

using namespace neon;

// Loads the `active` bytes of a bitmap, from byte `offset`, and accesses no others.
TAMIS_INLINE svuint8_t load_bits(svbool_t active, AlignedBits bits, uint64_t offset) {
  return svld1_u8(active, bits.data + offset);
}

TAMIS_INLINE svuint8_t load_bits(svbool_t active, ShiftedBits bits, uint64_t offset) {
  const auto shift = static_cast<uint8_t>(bits.shift);
  const svuint8_t low = svlsr_n_u8_x(active, svld1_u8(active, bits.data + offset), shift);
  const svuint8_t high = svlsl_n_u8_x(active, svld1_u8(active, bits.data + offset + 1),
                                      static_cast<uint8_t>(8 - shift));
  return svorr_u8_z(active, low, high);
}

}  // namespace sve

namespace sve2_bitperm = sve;

}  // namespace tamis::simd
TAMIS_END_TARGET
#endif
