#!/bin/bash
# Each *-inl.h file compiles as the only include, with no TAMIS_ISA.
set -euo pipefail

headers=(kernels/*/*-inl.h)
printf '%s\n' "${headers[@]}" |
  xargs -P 2 -I '{}' clang++ -std=c++20 -Wall -Wextra -Werror -fsyntax-only -I. -include '{}' \
    -x c++ /dev/null
echo "${#headers[@]} headers compile alone"
