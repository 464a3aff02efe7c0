load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/matrix:defs.bzl", "matrix_test")

package(default_testonly = True)

# A library, since the objects of a test would conflict with those that //tools/adequacy builds.
cc_library(
    name = "choice",
    srcs = ["choice_test.cc"],
    copts = ["-O0"],
    deps = [
        "//kernels:tamis",
        "//kernels/cpu",
        "//tests/harness",
        "//tests/specs",
        "@googletest//:gtest_main",
    ],
    alwayslink = True,
)

matrix_test(
    name = "choice_test",
    size = "small",
    srcs = [],
    long_cpus = False,
    deps = [":choice"],
)

sh_test(
    name = "missing_variant_test",
    size = "small",
    srcs = ["missing_variant_test.sh"],
    args = ["$(rootpath //tests/conformance:count_test)"],
    data = ["//tests/conformance:count_test"],
)
