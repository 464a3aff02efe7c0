// Included before each mutated source. One program holds all mutants, and TAMIS_MUTANT turns one
// on.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace tamis_mutants {

struct Switch {
  Switch() {
    if (const char* number = std::getenv("TAMIS_MUTANT")) on = std::atoi(number);
  }
  ~Switch() {
    for (int number = 0; on == 0 && number < kLimit; ++number) {
      if (reached[number]) std::printf("reached %d\n", number);
    }
  }

  static constexpr int kLimit = 1 << 16;
  static inline int on = 0;
  static inline bool reached[kLimit];
};

[[gnu::init_priority(101)]] inline Switch the_switch;

[[gnu::always_inline]] constexpr bool is_on(int number) {
  if (__builtin_is_constant_evaluated()) return false;
  Switch::reached[number] = true;
  return Switch::on == number;
}

}  // namespace tamis_mutants
