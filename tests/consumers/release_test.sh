#!/usr/bin/env bash
# Checks the release archive without building it. Usage: release_test.sh RELEASE_TOOL VENDOR_TOOL
set -euxo pipefail

release="$PWD/$1" vendor="$PWD/$2"
version="$(sed -n 's/^#define TAMIS_VERSION "\(.*\)"/\1/p' kernels/tamis.h)"
name="tamis-$version"
cd "$TEST_TMPDIR"

"$release" one
"$release" two
"$release" two
cmp {one,two}/"$name.tar.gz"
echo mine >"two/$name.tar.gz"
if "$release" two; then exit 1; fi
[[ "$(<"two/$name.tar.gz")" == mine ]]

tar -xf "one/$name.tar.gz"
"$vendor" --check "$name"
# The archive's own copy of the tool writes the same pair.
python3 "$name/tools/vendor.py" pair
cmp {pair,"$name"}/tamis.cc
grep -q "Apache License" "$name/LICENSE"
cmp "$name/LICENSE" "$name/rust/LICENSE"
[[ -z "$(find "$name" -type l)" ]]
# Bazel and Cargo cannot read the version from the header.
grep -qF "version = \"$version\"," "$name/MODULE.bazel"
grep -qxF "version = \"$version\"" "$name/Cargo.toml"
grep -qxF "version = \"$version\"" "$name/rust/Cargo.toml"
