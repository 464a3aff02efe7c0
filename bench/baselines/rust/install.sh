# shellcheck shell=bash
# The part of tools/setup/install that builds this Cargo workspace.

rust_sources="$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")"

# run_cargo TARGET_DIRECTORY RUSTFLAGS PACKAGE...: prints the directory of the built libraries.
# Target directories persist, so that an edit here rebuilds no dependency.
run_cargo() {
  local triple target="${cache:?}/rust-baselines-work/$1" flags="$2"
  shift 2
  command -v cargo >/dev/null || die "cargo 1.100 or later must be on PATH, to build $*"
  triple="$(rustc --print host-tuple)"
  RUSTFLAGS="$flags" cargo build --release --locked --manifest-path "$rust_sources/Cargo.toml" \
    --target "$triple" --target-dir "$target" "${@/#/--package=}" && echo "$target/$triple/release"
}

list_versions() {
  local crate
  for crate in arrow-select datafusion-functions-aggregate-common polars-compute; do
    cargo pkgid --manifest-path "$rust_sources/Cargo.toml" "$crate" | sed 's/.*#//; s/@/ /'
  done
  rustc --version | cut -d' ' -f1,2
}

build_rust_baselines() {
  local prefix="$1" built polars_flags=
  if [[ "$(uname -m)" == x86_64 ]]; then # The flags of Polars's released wheels.
    polars_flags="-Ztune-cpu=skylake -Ctarget-feature=+sse3,+ssse3,+sse4.1,+sse4.2,+popcnt"
    polars_flags+=",+cmpxchg16b,+avx,+avx2,+fma,+bmi1,+bmi2,+lzcnt,+pclmulqdq,+movbe"
  fi
  log "building arrow-rs, DataFusion and Polars into $prefix; the first time takes 10 CPU-minutes"
  mkdir -p "$prefix" &&
    built="$(run_cargo stable "" arrow_rs_baseline datafusion_baseline)" &&
    cp "$built/libarrow_rs_baseline.so" "$prefix/arrow_rs.so" &&
    cp "$built/libdatafusion_baseline.so" "$prefix/datafusion.so" &&
    built="$(run_cargo stable -Ctarget-cpu=native arrow_rs_baseline)" &&
    cp "$built/libarrow_rs_baseline.so" "$prefix/arrow_rs_native.so" &&
    # Polars's SIMD feature is unstable Rust. Allowing that in `stable` would rebuild all of it.
    built="$(RUSTC_BOOTSTRAP=1 run_cargo unstable "$polars_flags" polars_baseline)" &&
    cp "$built/libpolars_baseline.so" "$prefix/polars.so" &&
    list_versions >"$prefix/versions"
}

# The directory is named after the sources and the CPU, so a change to tamis rebuilds nothing.
install_rust_baselines() {
  local key
  key="$({
    cat "$rust_sources"/{Cargo.*,install.sh,*/*.rs,*/Cargo.toml}
    grep -m1 -E '^(flags|Features)' /proc/cpuinfo
  } | sha256sum | cut -c1-12)"
  install_in_cache build_rust_baselines "rust-baselines-$key" "the Rust baselines"
}

# Cargo decides whether the crate has changed.
install_rust_candidate() { run_cargo stable "" tamis_candidate; }
