/* ---- Grouped min and max --------------------------------------------------------------------- */
#pragma once

/* The order of values for TAMIS_AGGREGATE_MIN and TAMIS_AGGREGATE_MAX:
 *
 *   integers, decimals   numeric
 *   booleans             false, then true
 *   floats               -infinity, negative numbers, -0.0, 0.0, positive numbers, infinity, NaN
 *   strings, binary      by unsigned bytes; a prefix precedes the longer string
 *
 * All NaNs are equal, and a NaN result is the positive quiet NaN with a zero payload. A result
 * depends neither on the order of the rows nor on the CPU or its floating-point environment. */
enum {
  /* Floats only: the result is NaN only if all of the group's valid values are NaN. */
  TAMIS_SKIP_NAN = 1 << 8
};
