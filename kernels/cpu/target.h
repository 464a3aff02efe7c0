// The instruction sets of this build, and the target regions that compile code for them.
//
// Include every header outside a region, and keep what a region defines in the namespace of its
// ISA. Otherwise the linker may select an AVX copy of a shared inline function for every CPU. GCC
// compiles a lambda in a region for the baseline, so pass vectors to named functions only.
#pragma once

#include "kernels/base/memory.h"

#ifdef __x86_64__
#define TAMIS_X86 1
#endif

#if defined(__aarch64__) && defined(__ARM_NEON)
#define TAMIS_NEON 1
#ifdef __linux__
#define TAMIS_SVE 1
#endif
#endif

#ifdef __clang__
#define TAMIS_BEGIN_TARGET(features) \
  TAMIS_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define TAMIS_END_TARGET TAMIS_PRAGMA(clang attribute pop)
#else
#define TAMIS_BEGIN_TARGET(features) \
  TAMIS_PRAGMA(GCC push_options) TAMIS_PRAGMA(GCC target(features))
#define TAMIS_END_TARGET TAMIS_PRAGMA(GCC pop_options)
#endif

#define TAMIS_TARGET_SVE "+sve"
#define TAMIS_TARGET_SVE2_BITPERM "+sve2+sve2-bitperm"

// One row for each value of TAMIS_ISA: the target features of its generic code, unless that is
// compiled for the baseline. The SVE levels have none, because their generic code is NEON code and
// only their intrinsics go in a region: see kernels/simd/sve.h.
#define TAMIS_ISA_portable(apply)
#define TAMIS_ISA_sse4(apply) apply("sse4.2,popcnt")
#define TAMIS_ISA_avx2(apply) apply("avx2,bmi,bmi2,popcnt")
#define TAMIS_ISA_avx2_pext(apply) TAMIS_ISA_avx2(apply)
#define TAMIS_ISA_avx512(apply) apply("avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2,popcnt")
#define TAMIS_ISA_avx512_vbmi2(apply) \
  apply("avx512vbmi2,avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2,popcnt")
#define TAMIS_ISA_avx512_vpopcntdq(apply) \
  apply("avx512vpopcntdq,avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2,popcnt")
#define TAMIS_ISA_neon(apply)
#define TAMIS_ISA_sve(apply)
#define TAMIS_ISA_sve2_bitperm(apply)

#define TAMIS_CONCAT(a, b) TAMIS_CONCAT_EXPANDED(a, b)
#define TAMIS_CONCAT_EXPANDED(a, b) a##b
#define TAMIS_END_TARGET_OF(features) TAMIS_END_TARGET

// The target region of TAMIS_ISA, if it has one.
#define TAMIS_BEGIN_ISA_TARGET TAMIS_CONCAT(TAMIS_ISA_, TAMIS_ISA)(TAMIS_BEGIN_TARGET)
#define TAMIS_END_ISA_TARGET TAMIS_CONCAT(TAMIS_ISA_, TAMIS_ISA)(TAMIS_END_TARGET_OF)
