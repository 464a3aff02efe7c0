# shellcheck shell=bash
# One installer per package source. Each returns quickly when it has nothing to do.

cache="${TAMIS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tamis}"

log() { echo "tamis: $*" >&2; }

die() {
  log "$@"
  exit 1
}

[[ "$cache" == /* ]] || die "the cache directory must be an absolute path, got $cache"

# from_apt PACKAGE=FILE...: installs each PACKAGE whose FILE is missing. It never removes a package.
from_apt() {
  local entry packages=() missing=""
  for entry; do
    if [[ ! -e "${entry#*=}" ]]; then
      packages+=("${entry%%=*}")
      missing+=$'\n'"  ${entry%%=*} (${entry#*=})"
    fi
  done
  ((${#packages[@]})) || return 0

  command -v apt-get >/dev/null || die "apt-get is not on PATH; install these packages:$missing"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "apt-get needs root or sudo; install these packages:$missing"
    if ! sudo true; then
      # Bazel's server has no terminal for a password. tools/bazel reads this file and retries.
      printf '%s\n' "$@" >>"${TAMIS_APT_REQUESTS:-/dev/null}"
      die "sudo failed; install these packages:$missing"
    fi
    apt=(sudo "${apt[@]}")
  fi

  log "installing with apt: ${packages[*]}"
  mkdir -p "$cache"
  (
    flock 9 # Bazel fetches repositories in parallel, and apt-get update does not wait for a lock.
    # One broken source fails the update, though the others may have every package.
    "${apt[@]}" update || log "could not update every package list; continuing"
    "${apt[@]}" install --yes --no-remove --no-install-recommends \
      -o APT::Get::AutomaticRemove=false "${packages[@]}"
  ) </dev/null >&2 9>"$cache/apt.lock" ||
    die "apt-get failed, or would have had to remove a package; install these packages:$missing"
}

# from_conda DIRECTORY SPEC...
from_conda() { install_in_cache create_conda_prefix "$@"; }

# from_pip DIRECTORY SPEC...: for the interpreter that install_python provides.
from_pip() { install_in_cache run_pip "$@"; }

install_python() { from_conda python python=3.15 pip; }

# install_in_cache INSTALLER DIRECTORY SPEC...: fills DIRECTORY unless it already has these SPECs,
# and prints its path.
install_in_cache() {
  local installer="$1" prefix="$cache/$2"
  shift 2
  if ! is_installed "$prefix" "$*"; then
    mkdir -p "$cache"
    (
      flock 9
      is_installed "$prefix" "$*" && exit # Another process installed it while this one waited.
      rm -rf "$prefix"
      "$installer" "$prefix" "$@" </dev/null >&2 || die "could not install $*"
      echo "$*" >"$prefix/.installed" # Last, so that an interrupted installation is repeated.
    ) 9>"$prefix.lock" || return
  fi
  echo "$prefix"
}

is_installed() { [[ -f "$1/.installed" && "$(<"$1/.installed")" == "$2" ]]; }

# create_conda_prefix PREFIX SPEC...
create_conda_prefix() {
  local prefix="$1" client output
  shift
  # An activated client is often a shell function, whose executable these variables name.
  client="$(type -P micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}" | head -n 1)"
  [[ -n "$client" ]] || die "micromamba, mamba or conda must be on PATH, to install $*"
  log "installing from conda-forge into $prefix: $*"
  # The lock protects the client's package cache. --quiet would also hide the cause of a failure.
  output="$(flock "$cache/conda.lock" "$client" create --yes --prefix "$prefix" \
    --override-channels --channel conda-forge "$@" 2>&1)" || die "$output"
}

# run_pip PREFIX SPEC...
run_pip() {
  local prefix="$1" python
  shift
  python="$(install_python)/bin/python3" || return
  log "installing from PyPI into $prefix: $*"
  PIP_ROOT_USER_ACTION=ignore \
    "$python" -m pip install --quiet --only-binary :all: --target "$prefix" "$@"
}

# unpack_packages PREFIX ARCH PACKAGE...: extracts apt's packages for ARCH, which needs no root.
# PACKAGE+ also takes the first dependency of PACKAGE, whose name differs between releases.
unpack_packages() {
  local prefix="$1" work="$1/work" package packages=()
  # Private lists: the system's may name versions that are gone, or be another architecture's.
  local options=(-o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work"
    -o "APT::Sandbox::User=$(id -un)" -o "APT::Architecture=$2" -o "APT::Architectures=$2"
    -o Dir::State::status=/dev/null)
  log "unpacking from apt into $prefix: ${*:3} for $2"
  mkdir -p "$work/lists/partial" && cd "$work" || return
  apt-get -qq "${options[@]}" update || log "could not update every package list; continuing"
  for package in "${@:3}"; do
    packages+=("${package%+}")
    [[ "$package" != *+ ]] || packages+=("$(LC_ALL=C apt-cache "${options[@]}" depends \
      "${package%+}" | awk '$1 == "Depends:" && !count++ { print $2 }')")
  done
  apt-get -qq "${options[@]}" download "${packages[@]}" || return
  for package in *.deb; do dpkg-deb --extract "$package" "$prefix" || return; done
  cd "$prefix" && rm -r work
}

# unpack_guest PREFIX KERNEL BUSYBOX: keeps only vmlinuz and busybox of these x86-64 packages.
unpack_guest() {
  unpack_packages "$1/files" amd64 "${@:2}" && cd "$1" || return
  find files -type f -name 'vmlinuz-*' -exec mv {} vmlinuz ';'
  find files -type f -path '*bin/busybox' -exec mv {} busybox ';'
  rm -r files && [[ -f vmlinuz && -f busybox ]]
}
