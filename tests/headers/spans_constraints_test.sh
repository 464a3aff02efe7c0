#!/usr/bin/env bash
# Usage: spans_constraints_test.sh SOURCE
# Each compiler has types that the other lacks, and GNU mode makes __int128 an integral type.
set -euxo pipefail

g++ -std=gnu++23 -Wall -Wextra -Werror -fsyntax-only -I. "$1"
clang++ -std=c++23 -Wall -Wextra -Werror -fsyntax-only -I. "$1"
