load("@rules_cc//cc:defs.bzl", "cc_library")
load("//kernels:registry.bzl", "KERNELS")
load("//tools/matrix:specs.bzl", "require_files")

# Every kernel has a file here, and a layer may have one.
require_files("%s.cc", KERNELS)

cc_library(
    name = "kernels",
    srcs = glob(["*.cc"]),
    visibility = ["//bench:__subpackages__"],
    deps = [
        "//bench/harness:common",
        "//bench/harness:workloads",
    ],
    alwayslink = True,
)
