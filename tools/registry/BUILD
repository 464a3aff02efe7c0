load("@rules_python//python:defs.bzl", "py_library")

filegroup(
    name = "sources",
    srcs = glob(["*.py"]),
    visibility = ["//tools:__pkg__"],
)

py_library(
    name = "registry",
    srcs = [":sources"],
    data = ["//kernels:sources"],
    visibility = [
        "//bench/harness:__pkg__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
)
