// Exact sums, by Boost.Multiprecision.
#pragma once

#include <cstdint>
#include <span>

#include "reference/views.h"

namespace tamis::reference {

struct Int256 {
  Uint128 low;
  Int128 high;
};

bool has_at_most_76_digits(std::span<const Int256> terms);
bool is_sum_between(std::span<const Int128> terms, Int128 min_value, Int128 max_value);

// The low `width` bytes of the sum, little-endian and in two's complement.
void write_sum(std::span<const Int128> terms, uint64_t width, uint8_t* out);
void write_sum(std::span<const Int256> terms, uint64_t width, uint8_t* out);
// The same for the finite ones of `terms`, in units of 2^-1074.
void write_sum(std::span<const double> terms, uint64_t width, uint8_t* out);

// The IEEE sum of `terms`, with a zero for each finite one: -0.0 for -0.0, and else 0.0.
double sum_special_values(std::span<const double> terms);

// The nearest double to the sum, or the even one of two.
double compute_rounded_sum(std::span<const double> terms);

// Whether a finite `total` is within n - 1 times 2^-52 times the sum of the n terms' magnitudes.
bool is_within_bound(std::span<const double> terms, double total);

}  // namespace tamis::reference
