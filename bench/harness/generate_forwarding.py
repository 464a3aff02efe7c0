"""Prints a source file with one BENCH_FORWARD for each function of the C API."""

from tools.registry.registry import parse_registry
from tools.registry.sources import find_api_functions, read_sources

if __name__ == "__main__":
    sources = read_sources()
    print('#include "bench/harness/forwarding.h"')
    for name in sorted(find_api_functions(sources, parse_registry(sources).api_directories)):
        print(f"BENCH_FORWARD({name})")
