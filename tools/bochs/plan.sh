#!/bin/sh
# Template of what a bochs_test runs in the guest. Its arguments go to every program.

RUNFILES_DIR="$(dirname "$PWD")"
export RUNFILES_DIR TEST_SRCDIR="$RUNFILES_DIR" TEST_TMPDIR=/tmp
failed=

# run LABEL COMMAND...
run() {
  label="$1"
  shift
  echo "bochs: running $label"
  "$@" || failed="$failed $label"
}

# %{programs}

[ -z "$failed" ] || echo "bochs: FAILED:$failed"
[ -z "$failed" ]
