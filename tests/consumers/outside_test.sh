#!/usr/bin/env bash
# Follows the manual in an empty directory, as a new user would. Usage: outside_test.sh WAY
# Build files come from the manual's own code blocks, with a local repository for the URL.
set -euxo pipefail

PATH="${TOOL_PATH%:/usr/bin:/bin}:$PATH" # Cargo is on the user's own PATH.
root="$PWD"
origin="$TEST_TMPDIR/tamis.git"

# A repository of all that is released, under the project's own WORKSPACE.
mkdir "$origin" "$TEST_TMPDIR/user"
cp -rL BUILD CMakeLists.txt LICENSE MODULE.bazel WORKSPACE ./*.md include kernels rust docs "$origin"
cp -rL Cargo.toml rust-sys "$origin"
git -C "$origin" init --quiet --initial-branch=main
git -C "$origin" add .
git -C "$origin" -c user.name=test -c user.email=test@example.com commit --quiet --message=tamis
commit="$(git -C "$origin" rev-parse HEAD)"
cd "$TEST_TMPDIR/user"
cp -L "$root/tests/consumers/consumer.c" main.c
cp -L "$root/tests/consumers/consumer.cc" main.cc
cat >>main.c <<'END'
#if __has_include("count/api.h")
#error "with kernels/ on the include path, its arrow/api.h shadows the one of Arrow C++"
#endif
END

# block PAGE TEXT: prints the first code block of docs/PAGE.md that holds TEXT.
block() {
  awk -v text="$2" '
    /^```/ { if (inside && index(code, text)) { printf "%s", code; found = 1; exit }
             inside = !inside; code = ""; next }
    { code = code $0 "\n" }
    END { exit !found }' "$root/docs/$1.md" |
    sed "s|https://example.com/tamis.git|file://$origin|; s|COMMIT|$commit|"
}

follow() { block "$@" | bash -eux; }

build_with_cmake() {
  cmake -B build "$@"
  cmake --build build
  build/main
}

pair() {
  python3 "$root/tools/vendor.py" third_party/tamis
  follow vendoring "-c third_party/tamis/tamis.cc"
  follow vendoring "main.cc tamis.o"
}

cmake_fetch() {
  block vendoring FetchContent_Declare >CMakeLists.txt
  CXX=clang++ build_with_cmake -DCMAKE_CXX_FLAGS="-ffast-math -fno-honor-nans"
}

# From the release archive, so that this tests the archive too.
cmake_install() {
  "$root/tools/vendoring/release" .
  tar -xf tamis-*.tar.gz
  export PREFIX="$PWD/first"
  (cd tamis-*/ && follow vendoring "cmake --install")
  mv first moved
  PREFIX="$PWD/moved"
  block vendoring find_package >CMakeLists.txt
  build_with_cmake -DCMAKE_PREFIX_PATH="$PREFIX"
  follow vendoring "pkg-config --cflags"
}

# There may be no network, so what Bazel itself would download comes from local directories.
tools="$(dirname "$(realpath "$root/tools/bazel")")"

run_with_bazel() {
  block vendoring cc_binary >BUILD
  "$tools/bazel" --batch --ignore_all_rc_files --output_base="$TEST_TMPDIR/out" \
    run --repository_disable_download --jobs=1 --copt=-ffast-math "$@" //:main
}

bazel_workspace() {
  block vendoring git_repository >WORKSPACE
  # Bazel's own Java toolchains load these rules, but nothing that tamis builds uses them.
  local stub="$TEST_TMPDIR/rules_python"
  mkdir -p "$stub/python"
  touch "$stub/WORKSPACE" "$stub/python/BUILD"
  printf 'def %s(**kwargs): pass\n' py_binary py_test >"$stub/python/defs.bzl"
  printf 'local_repository(name = "%s", path = "%s")\n' \
    rules_cc /usr/share/bazel/rules/cc \
    bazel_skylib /usr/share/bazel/tools/skylib \
    rules_python "$stub" >>WORKSPACE
  run_with_bazel --noenable_bzlmod
}

run_as_module() {
  local name modules="$TEST_TMPDIR/modules" options=("--registry=file://$TEST_TMPDIR/no_registry")
  for name in apple_support buildozer platforms protobuf rules_cc rules_java rules_license \
    rules_proto rules_python zlib; do
    mkdir -p "$modules/$name"
    echo "module(name = \"$name\")" >"$modules/$name/MODULE.bazel"
    options+=("--override_module=$name=$modules/$name")
  done
  cp -r /usr/share/bazel/rules/cc/cc "$modules/rules_cc"
  cp -r "$("$tools/setup/install" bazel)"/share/bazel/install/*/platforms/* "$modules/platforms"
  cat >>"$modules/platforms/MODULE.bazel" <<'END'
use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")
END
  run_with_bazel --enable_bzlmod --noenable_workspace "${options[@]}" "$@"
}

bazel_module() {
  block vendoring git_override >MODULE.bazel
  run_as_module -c opt --repo_env=CC=clang --copt=-fno-honor-nans
}

# With the rule on globs that is the default from Bazel 8 on.
bazel_archive() {
  "$root/tools/vendoring/release" .
  local archive=(tamis-*.tar.gz)
  block vendoring git_override | grep bazel_dep >MODULE.bazel
  printf 'archive_override(module_name = "tamis", urls = ["%s"], strip_prefix = "%s")\n' \
    "file://$PWD/${archive[0]}" "${archive[0]%.tar.gz}" >>MODULE.bazel
  run_as_module --norepository_disable_download --incompatible_disallow_empty_glob
}

# create_cargo_project EDITION DEPENDENCY_TEXT PROGRAM_TEXT: the texts select blocks of docs/rust.md.
create_cargo_project() {
  cargo init --quiet --name=user --vcs=none --edition="$1"
  block rust "$2" | grep -v '^\[dependencies\]' >>Cargo.toml
  block rust "$3" >src/main.rs
}

# The build uses only the vendored copy of the Git dependency.
cargo_git() {
  create_cargo_project 2024 "git = " "tamis::arrow::filter"
  cargo check
  mkdir .cargo
  cargo vendor >vendor.toml
  mv vendor.toml .cargo/config.toml
  rm -rf "$origin"
  cargo run --offline
}

# From the release archive, inside a workspace. Fast math would lose the NaN in the program.
cargo_path() {
  "$root/tools/vendoring/release" .
  mkdir -p third_party/tamis
  tar -xf tamis-*.tar.gz --strip-components=1 -C third_party/tamis
  create_cargo_project 2021 "path = " "Sum::<f64>"
  echo '[workspace]' >>Cargo.toml
  CXXFLAGS="-std=c++17 -O0 -ffast-math -fexceptions -D_GLIBCXX_ASSERTIONS" cargo run
  if [[ "$(uname -m)" == x86_64 ]]; then
    if CXXFLAGS=-mfpmath=387 cargo build 2>errors; then exit 1; fi
    grep "#error.*-mfpmath" errors
    if grep "TEST_TMPDIR=" errors; then exit 1; fi # The log must not contain the environment.
  fi
}

"$1"
