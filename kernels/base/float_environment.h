// Makes float results independent of the caller's rounding mode, flush-to-zero flags and unmasked
// exceptions. A program gets flush-to-zero merely by being linked with -ffast-math.
#pragma once

#include <cstdint>

#include "kernels/base/memory.h"

#if !defined(__x86_64__) && !defined(__aarch64__) && !defined(__riscv_flen)
#include <cfenv>
#endif

namespace tamis {
namespace float_environment {

// Assembly, because its memory clobber keeps the loads and stores of floats inside the scope.
#ifdef __x86_64__

using State = uint32_t;                      // MXCSR
inline constexpr State kDefault = 0x1F80;    // All exceptions masked.
inline constexpr State kStatusFlags = 0x3F;  // They record exceptions, and control nothing.

TAMIS_INLINE void read_state(State& state) { __asm__ volatile("stmxcsr %0" : "=m"(state)); }
TAMIS_INLINE void write_state(State state) {
  __asm__ volatile("ldmxcsr %0" : : "m"(state) : "memory");
}
TAMIS_INLINE bool is_default(State state) { return (state & ~kStatusFlags) == kDefault; }
TAMIS_INLINE void write_default_state() { write_state(kDefault); }

#elif defined(__aarch64__) || defined(__riscv_flen)

using State = uint64_t;  // FPCR, or the rounding mode, which is all that RISC-V controls.

#ifdef __aarch64__
TAMIS_INLINE void read_state(State& state) { __asm__ volatile("mrs %0, fpcr" : "=r"(state)); }
TAMIS_INLINE void write_state(State state) {
  __asm__ volatile("msr fpcr, %0" : : "r"(state) : "memory");
}
#else
TAMIS_INLINE void read_state(State& state) { __asm__ volatile("frrm %0" : "=r"(state)); }
TAMIS_INLINE void write_state(State state) {
  __asm__ volatile("fsrm %0" : : "r"(state) : "memory");
}
#endif
TAMIS_INLINE bool is_default(State state) { return state == 0; }
TAMIS_INLINE void write_default_state() { write_state(0); }

#else

using State = std::fenv_t;

TAMIS_INLINE void read_state(State& state) { std::fegetenv(&state); }
TAMIS_INLINE void write_state(const State& state) { std::fesetenv(&state); }
TAMIS_INLINE bool is_default(const State& /*state*/) { return false; }  // fenv_t is opaque.
TAMIS_INLINE void write_default_state() { std::fesetenv(FE_DFL_ENV); }

#endif

}  // namespace float_environment

// Installs the default environment for its lifetime, if `is_needed` and the caller's differs.
class DefaultFloatScope {
 public:
  TAMIS_INLINE explicit DefaultFloatScope(bool is_needed) {
    if (!is_needed) return;
    float_environment::read_state(saved_state_);
    must_restore_ = !float_environment::is_default(saved_state_);
    if (must_restore_) float_environment::write_default_state();
  }

  TAMIS_INLINE ~DefaultFloatScope() {
    if (must_restore_) float_environment::write_state(saved_state_);
  }

  DefaultFloatScope(const DefaultFloatScope&) = delete;
  DefaultFloatScope& operator=(const DefaultFloatScope&) = delete;

 private:
  float_environment::State saved_state_{};
  bool must_restore_ = false;
};

}  // namespace tamis
