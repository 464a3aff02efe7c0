// Rejects the float flags that Clang shows only to its optimiser. A call to a function with the
// `error` attribute fails the build unless it is optimised away, even under -w.
#include "kernels/base/compiler.h"

#if defined(__clang__) && defined(__OPTIMIZE__)
namespace tamis {

[[gnu::error("tamis needs IEEE arithmetic: add -fno-fast-math after -fno-honor-*")]] void
reject_finite_math();
[[gnu::error("tamis needs IEEE arithmetic: add -fdenormal-fp-math=ieee")]] void
reject_flush_to_zero();

[[gnu::used]] static void check_float_flags(double value) {
  if (__builtin_constant_p(__builtin_isnan(value)) ||
      __builtin_constant_p(__builtin_isinf(value))) {
    reject_finite_math();
  }
  double subnormal = __DBL_DENORM_MIN__;  // Not const, or the front end would fold the sum.
  const bool is_flushed = subnormal + subnormal == 0;
  if (__builtin_constant_p(is_flushed) && is_flushed) reject_flush_to_zero();
}

}  // namespace tamis
#endif
