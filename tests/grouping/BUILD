load("@rules_cc//cc:defs.bzl", "cc_test")

# The specs of the kernels test kernels/grouping on every platform. This tests its interface, and
# that they reach every row of its variant table.
cc_test(
    name = "grouping_test",
    size = "small",
    srcs = [
        "grouping_test.cc",
        "max_aggregate.h",
        "variants_test.cc",
    ],
    copts = ["-O0"],
    deps = [
        "//kernels/base",
        "//kernels/cpu",
        "//kernels/grouping",
        "//kernels/simd",
        "//tests/harness",
        "@googletest//:gtest_main",
    ],
)
