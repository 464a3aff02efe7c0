#!/bin/sh
# A conformance test must fail, not pass or skip, when a variant that it should run is not there.
set -eu

run_test() { env "$@" "$program" --gtest_filter=Count.CommonSeeds >"$TEST_TMPDIR/log" 2>&1; }

expect_failure() {
  if run_test "$@" || grep '^evidence' "$TEST_TMPDIR/log"; then
    echo "the test passed with $*"
    exit 1
  fi
}

program="$1"
run_test TAMIS_DISABLE=all TAMIS_TEST_VARIANTS=portable
grep '^evidence kernel=count variant=portable' "$TEST_TMPDIR/log"
expect_failure TAMIS_DISABLE=all TAMIS_TEST_VARIANTS="portable neon sve"
expect_failure TAMIS_DISABLE=all TAMIS_TEST_VARIANTS=portable TAMIS_TEST_ONLY=sve
expect_failure TAMIS_DISABLE=all TAMIS_TEST_VARIANTS=portable TAMIS_TEST_SVE_BITS=100
expect_failure TAMIS_DISABLE=all TAMIS_TEST_VARIANTS=portable TAMIS_TEST_CPU_CLASS=haswell
expect_failure TAMIS_DISABLE=all TAMIS_TEST_VARIANTS=portable TAMIS_TEST_CHOSEN=count=avx2
expect_failure TAMIS_DISABLE=all TAMIS_TEST_VARIANTS=portable TAMIS_TEST_CHOSEN=cuont=portable
expect_failure TAMIS_DISABLE=all # The CPU has more than dispatch can see.
