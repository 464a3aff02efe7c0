// Rounding modes, unmasked exceptions and flush-to-zero, which no result may depend on.
#pragma once

#include <cfenv>
#include <functional>

#include "tests/harness/examples.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace tamis::harness {

#ifdef __x86_64__
inline uint64_t get_control_bits() { return _mm_getcsr() & ~0x3FU; }
inline void enable_flush_to_zero() { _mm_setcsr(_mm_getcsr() | 0x8040); }
#else
inline uint64_t get_control_bits() {
  uint64_t fpcr = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
  return fpcr;
}
inline void enable_flush_to_zero() { __asm__ volatile("msr fpcr, %0" : : "r"(uint64_t{1} << 24)); }
#endif

// MinGW has no feenableexcept, and its fesetenv need not reset MXCSR.
#ifdef _WIN32
inline void unmask_exceptions() { _mm_setcsr(_mm_getcsr() & ~_MM_MASK_MASK); }
inline void reset_float_environment() {
  std::fesetenv(FE_DFL_ENV);
  _mm_setcsr(_MM_MASK_MASK);
}
#else
inline void unmask_exceptions() { feenableexcept(FE_ALL_EXCEPT); }
inline void reset_float_environment() { std::fesetenv(FE_DFL_ENV); }
#endif

// Runs `check` on each variant, in each environment.
inline void for_each_float_environment(const Spec& spec, const std::function<void()>& check) {
  const std::function<void()> setters[] = {
      [] { std::fesetround(FE_UPWARD); }, [] { std::fesetround(FE_DOWNWARD); },
      [] { std::fesetround(FE_TOWARDZERO); }, unmask_exceptions, enable_flush_to_zero};
  struct Reset {
    ~Reset() { reset_float_environment(); }
  };
  for (const auto& set_environment : setters) {
    for_each_variant(spec, [&] {
      const Reset reset;
      std::feclearexcept(FE_ALL_EXCEPT);
      set_environment();
      const uint64_t control_bits = get_control_bits();
      check();
      expect_equal("the control bits", get_control_bits(), control_bits);
    });
  }
}

}  // namespace tamis::harness
