// Keeps the unity build independent of the C++ runtime library, whatever the debugging, hardening
// and exception flags are, and of the system's headers. It must precede every standard header.
#pragma once

#include "kernels/base/stack_alignment.h"

#ifdef _WIN32
// A precompiled header may have included <windows.h>, which defines these names as macros.
#undef min
#undef max
#endif

// GCC checks formats as for the old msvcrt.dll, which lacks %zu. libstdc++ never selects that one.
#if defined(__MINGW32__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wformat"
#pragma GCC diagnostic ignored "-Wformat-extra-args"
#endif

// At -O3, GCC loses track of outputs that a function writes unless it returns an error.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#ifdef _MSC_VER
#ifndef _CRT_SECURE_NO_WARNINGS
#define _CRT_SECURE_NO_WARNINGS  // Microsoft's C library deprecates getenv.
#endif
#ifndef _USE_STD_VECTOR_ALGORITHMS
#define _USE_STD_VECTOR_ALGORITHMS 0  // Those of Microsoft's C++ library are in its runtime.
#endif
#endif

// libstdc++'s debug mode calls its runtime, so only the assertions that it implies remain.
#if defined(_GLIBCXX_DEBUG) && !defined(__GLIBCXX__)
#undef _GLIBCXX_DEBUG
#undef _GLIBCXX_ASSERTIONS
#define _GLIBCXX_ASSERTIONS 1
#endif

#include <cstddef>

// A failed assertion, which -O0 and -fhardened enable, traps instead of printing a message.
#ifdef _GLIBCXX_ASSERT_FAIL
#undef _GLIBCXX_ASSERT_FAIL
#define _GLIBCXX_ASSERT_FAIL(condition) __builtin_trap()
#endif

// Without -fno-exceptions, landing pads refer to these. They run only when something throws, and a
// program that can throw has the runtime, so weak references suffice.
#if defined(__cpp_exceptions) && defined(__ELF__)
__asm__(".weak __gxx_personality_v0, __cxa_begin_catch, _ZSt9terminatev");
#endif

// Last, since it includes a system header.
#include "kernels/base/gcc_passes.h"
