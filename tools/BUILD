load("@rules_python//python:defs.bzl", "py_binary", "py_library", "py_test")

exports_files(["bazel"])

py_library(
    name = "user_paths",
    srcs = ["user_paths.py"],
    visibility = ["//:__subpackages__"],
)

py_binary(
    name = "vendor",
    srcs = ["vendor.py"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//tools/vendoring"],
)

# What the release archive needs in order to run vendor.py.
filegroup(
    name = "vendor_sources",
    srcs = [
        "__init__.py",
        "user_paths.py",
        "vendor.py",
        "//tools/registry:sources",
        "//tools/vendoring:sources",
    ],
    visibility = [
        "//:__pkg__",
        "//tests:__subpackages__",
    ],
)

alias(
    name = "release",
    actual = "//tools/vendoring:release",
    visibility = ["//tests:__subpackages__"],
)

alias(
    name = "evidence",
    testonly = True,
    actual = "//tools/evidence:main",
)

py_test(
    name = "generate_test",
    size = "small",
    srcs = ["generate.py"],
    args = ["--check"],
    data = ["//:rust-sys/bindings.rs"],
    main = "generate.py",
    deps = ["//tools/registry"],
)
