// What a *-inl.h file needs: generic code that is compiled once for each ISA.
//
// A variant's .cc file defines TAMIS_ISA, as one of the names in kernels/cpu/target.h, before its
// first #include. A *-inl.h file includes what it uses and wraps its code in TAMIS_BEGIN_ISA and
// TAMIS_END_ISA. It takes anything else from the variant as a template parameter.
//
// It has an include guard, not #pragma once: the unity source compiles the variants of one ISA
// together, and undefines the guards before the next.
#pragma once

#include "kernels/cpu/target.h"
#include "kernels/simd/neon.h"
#include "kernels/simd/portable.h"
#include "kernels/simd/sve.h"
#include "kernels/simd/x86.h"

#ifndef TAMIS_ISA
#define TAMIS_ISA portable
#endif

// Opens the target region of TAMIS_ISA and an unnamed namespace in tamis::kernel::TAMIS_ISA, in
// which that ISA's operations are visible. GCC drops the tokens that follow a target pragma in a
// macro, so the pragmas come last.
#define TAMIS_BEGIN_ISA(kernel)        \
  namespace tamis::kernel::TAMIS_ISA { \
  namespace {                          \
  using namespace simd::TAMIS_ISA;     \
  TAMIS_BEGIN_ISA_TARGET

#define TAMIS_END_ISA \
  }                   \
  }                   \
  TAMIS_END_ISA_TARGET
