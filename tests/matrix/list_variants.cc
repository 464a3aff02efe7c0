// Prints every row of this architecture's variant tables, whether or not this CPU can run it.
#include <cstdio>

#include "tests/harness/variants.h"

int main() {
  for (const auto& [kernel_name, variants] : tamis::harness::get_variant_tables()) {
    for (const auto& variant : variants) std::printf("%s %s\n", kernel_name, variant.name);
  }
}
