# shellcheck shell=bash
# The C++ toolchain of one architecture: conda-forge's GCC, and Debian's Clang on that GCC's
# libstdc++. Debian's own GCC is too old, and its cross GCC conflicts with gcc-multilib.

llvm=/usr/lib/llvm-22

# install_toolchain ARCH: prints a directory whose drivers/ has gcc, g++, clang and clang++ for ARCH.
install_toolchain() {
  local platform="linux-${1/x86_64/64}" host
  host="$(uname -m)"
  from_apt \
    clang-22="$llvm/bin/clang" \
    libc6-dev="/usr/include/$host-linux-gnu/gnu/stubs.h" \
    libclang-rt-22-dev="$llvm/lib/clang/22/lib/linux/libclang_rt.fuzzer-$host.a" \
    lld-22="$llvm/bin/ld.lld" \
    llvm-22="$llvm/bin/llvm-ar"
  if [[ "$1" == "$host" ]]; then
    install_in_cache create_toolchain "toolchain-$1" "gxx_impl_$platform=16.2"
  else
    # No cross GCC 16 is packaged. Debian 13's sanitizer runtimes need glibc 2.38 or later.
    install_in_cache create_toolchain "toolchain-$1" "gxx_impl_$platform=15.2" \
      "sysroot_$platform=2.39"
  fi
}

# create_toolchain PREFIX SPEC...
create_toolchain() {
  local prefix="$1" arch="${1##*-}" sysroot libraries driver
  create_conda_prefix "$@" || return
  local triple="$arch-conda-linux-gnu"
  local gcc_directory=("$prefix/lib/gcc/$triple"/*)
  if [[ "$arch" == "$(uname -m)" ]]; then
    # The system's C library, which Debian's sanitizer runtimes were built against.
    sysroot=/ libraries="$prefix/lib"
  else
    sysroot="$prefix/$triple/sysroot" libraries="${gcc_directory[0]}"
  fi

  mkdir "$prefix/drivers" && cd "$prefix/drivers" || return
  # In a configuration file, Clang does not warn about options that a command leaves unused.
  printf '"%s"\n' "--target=$arch-linux-gnu" "--sysroot=$sysroot" -fuse-ld=lld \
    "--gcc-install-dir=${gcc_directory[0]}" "-L$libraries" "-Wl,-rpath,$libraries" >clang.cfg
  for driver in clang clang++; do
    write_driver "$driver" "$llvm/bin/$driver" "--config=$PWD/clang.cfg"
  done
  for driver in gcc g++; do
    write_driver "$driver" "$prefix/bin/$triple-$driver" "--sysroot=$sysroot" \
      "-Wl,-rpath,$libraries"
  done
  ln -s gcc cc && ln -s g++ c++
}

# install_windows_toolchain: the same for Windows on x86-64, with MinGW's GCC and libraries.
install_windows_toolchain() {
  install_toolchain "$(uname -m)" >/dev/null # For Clang.
  install_in_cache create_windows_toolchain toolchain-windows gxx_impl_win-64=15.2
}

# create_windows_toolchain PREFIX SPEC...
create_windows_toolchain() {
  local prefix="$1" triple=x86_64-w64-mingw32 driver
  create_conda_prefix "$@" || return
  local gcc_directory=("$prefix/lib/gcc/$triple"/*) sysroot="$prefix/$triple/sysroot/usr"
  mkdir "$prefix/drivers" && cd "$prefix/drivers" || return
  # Clang's MinGW driver does not know conda-forge's layout.
  printf '"%s"\n' "--target=$triple" "--sysroot=$sysroot" -fuse-ld=lld "-L${gcc_directory[0]}" \
    "-stdlib++-isystem${gcc_directory[0]}/include/c++"{,"/$triple"} >clang.cfg
  for driver in clang clang++; do
    write_driver "$driver" "$llvm/bin/$driver" "--config=$PWD/clang.cfg"
  done
  for driver in gcc g++; do write_driver "$driver" "$prefix/bin/$triple-$driver"; done
}

# write_driver FILE COMMAND...
write_driver() {
  # shellcheck disable=SC2016 # "$@" is for the script that is written.
  printf '#!/bin/bash\nexec %s"$@"\n' "$(printf '%q ' "${@:2}")" >"$1" && chmod +x "$1"
}
