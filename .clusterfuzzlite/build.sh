#!/usr/bin/env bash
# Builds the fuzzers with ClusterFuzzLite's own compiler and flags, and so without Bazel.
set -euo pipefail
shopt -s extglob nullglob

read -ra compile <<<"$CXX $CXXFLAGS -std=c++23 -I."
read -ra engine <<<"$LIB_FUZZING_ENGINE"

# archive NAME SOURCE...
archive() {
  local sources=("${@:2}")
  mkdir -p "${sources[@]/#/$WORK/$1/}"
  printf '%s\n' "${sources[@]}" |
    xargs -P "$(nproc)" -I @ "${compile[@]}" -c @ -o "$WORK/$1/@/object.o"
  find "$WORK/$1" -name object.o -exec ar qc "$WORK/$1.a" {} +
}

archive kernels kernels/describe.cc kernels/*/*.cc
archive harness reference/*.cc tests/harness/!(driver|examples|main).cc tests/specs/common/*.cc

for spec in tests/specs/*.cc; do
  name="$(basename "$spec" .cc)"
  "${compile[@]}" fuzz/fuzzer.cc "$spec" "tests/specs/$name"/*.cc "$WORK"/{harness,kernels}.a \
    "${engine[@]}" -o "$OUT/$name"
  if [[ -f "fuzz/corpus/$name.txt" ]]; then
    python3 tools/fuzzing/corpus.py "fuzz/corpus/$name.txt" "$WORK/corpus/$name"
    zip -qjr "$OUT/${name}_seed_corpus.zip" "$WORK/corpus/$name"
  fi
done
