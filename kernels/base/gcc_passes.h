// Disables two analyses that take an eighth of GCC's time on this library: the propagation of value
// ranges, and of known bits. Few of its loops change without them.
#pragma once

#if !defined(__clang__) && __GNUC__ >= 15 && defined(__OPTIMIZE__)
// The pragma slows each later declaration, and the intrinsics are thousands.
#ifdef __x86_64__
#include <immintrin.h>
#endif

// It precedes all inline functions, since GCC does not inline one that has it into one that lacks
// it.
#pragma GCC optimize("no-tree-vrp", "no-tree-bit-ccp")
#endif
