/* ---- Dispatch -------------------------------------------------------------------------------- */
#pragma once

#include "../base/api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Disables CPU features, and those that depend on them, for every later call. `feature_names` is a
 * case-insensitive list such as "avx512,pext", from: sse4 avx2 pext avx512 neon sve sve2 all.
 *
 * Each call replaces the previous list; NULL or "" disables nothing. The features in the
 * environment variable TAMIS_DISABLE are disabled as well. An unknown name gives TAMIS_INVALID, and
 * the known names still apply. */
tamis_status tamis_disable(const char* feature_names, tamis_error* error);

/* Writes a line such as "count=avx2 compress_bits=avx2_pext compress_values=avx2 grouped_sum=avx2",
 * followed by " unknown=NAME,NAME" if a feature list had unknown names. Like snprintf, it writes at
 * most `size` bytes including the terminating NUL, and returns the length of the whole line. */
size_t tamis_describe(char* buffer, size_t size);

#ifdef __cplusplus
}
#endif
