load("@rules_cc//cc:defs.bzl", "cc_library")

exports_files([
    "LICENSE",
    "WORKSPACE",
    "rust-sys/bindings.rs",
])

# What another project depends on, as @tamis. Its header is included as "tamis.h".
cc_library(
    name = "tamis",
    hdrs = ["include/tamis.h"],
    includes = ["include"],
    visibility = ["//visibility:public"],
    deps = ["//kernels:tamis"],
)

filegroup(
    name = "manual",
    srcs = glob([
        "*.md",
        "docs/*.md",
    ]),
    visibility = ["//tests:__subpackages__"],
)

# The release archive, less the files that //tools:release generates.
filegroup(
    name = "released",
    srcs = [
        "BUILD",
        "CMakeLists.txt",
        "Cargo.toml",
        "LICENSE",
        "MODULE.bazel",
        "include/tamis.h",
        "rust/Cargo.toml",
        "rust/LICENSE",
        ":manual",
        "//kernels:sources",
        "//tools:vendor_sources",
    ] + glob(
        [
            "rust-sys/*.rs",
            "rust/src/**",
            "rust/tests/**",
        ],
        exclude = ["rust/tests/packaging.rs"],  # It needs the Git repository.
    ),
    visibility = [
        "//tests:__subpackages__",
        "//tools/vendoring:__pkg__",
    ],
)
