load(":defs.bzl", "ARCHS", "HOST_ARCH", "HOST_ONLY")

package(default_visibility = ["//visibility:public"])

[
    platform(
        name = arch,
        constraint_values = [
            "@platforms//cpu:" + arch,
            "@platforms//os:linux",
        ],
    )
    for arch in ARCHS
]

# For //tests/vendor/systems.
platform(
    name = "windows",
    constraint_values = [
        "@platforms//cpu:x86_64",
        "@platforms//os:windows",
    ],
)

config_setting(
    name = "is_host",
    constraint_values = HOST_ONLY + ["@platforms//os:linux"],
)

platform(
    name = "host",
    parents = [HOST_ARCH],
)
