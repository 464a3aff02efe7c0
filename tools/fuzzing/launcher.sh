#!/bin/sh
# Template of a fuzzer's launcher. libFuzzer reads corpora from, and writes findings to, its
# working directory: make that the user's, or under `bazel test` the one that Bazel keeps.
set -eu

fuzzer="$(realpath "${RUNFILES_DIR:-$0.runfiles}/%{fuzzer}")"
export ASAN_SYMBOLIZER_PATH="%{llvm}/bin/llvm-symbolizer"
export UBSAN_OPTIONS="print_stacktrace=1:${UBSAN_OPTIONS:-}"
cd "${BUILD_WORKING_DIRECTORY:-${TEST_UNDECLARED_OUTPUTS_DIR:-.}}"
exec "$fuzzer" "$@"
