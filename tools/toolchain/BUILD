load("@bazel_skylib//rules:common_settings.bzl", "string_flag")
load("//tools/platforms:defs.bzl", "ARCHS")
load(":flavors.bzl", "DEFAULT_FLAVOR", "FLAVORS")
load(":toolchain.bzl", "toolchain")

string_flag(
    name = "flavor",
    build_setting_default = DEFAULT_FLAVOR,
    values = FLAVORS.keys(),
    visibility = ["//visibility:public"],
)

[
    config_setting(
        name = flavor,
        flag_values = {":flavor": flavor},
    )
    for flavor in FLAVORS
]

[
    toolchain(
        name = "%s_%s" % (flavor, arch),
        arch = arch,
        flavor = flavor,
    )
    for flavor in FLAVORS
    for arch in ARCHS
]

toolchain(
    name = "windows",
    arch = "windows",
    flavor = DEFAULT_FLAVOR,
)
