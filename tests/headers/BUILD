load("@rules_cc//cc:defs.bzl", "cc_test")
load("@rules_python//python:defs.bzl", "py_test")
load("//tools/platforms:defs.bzl", "HOST_ARCH")
load("//tools/toolchain:defs.bzl", "TEST_PATH")

py_test(
    name = "include_order_test",
    size = "small",
    srcs = ["include_order_test.py"],
    args = ["$(rootpath //tools:vendor)"],
    data = [
        "//tools:vendor",
        "@toolchain_" + HOST_ARCH,
    ],
    env = {"PATH": TEST_PATH},
)

sh_test(
    name = "inl_test",
    srcs = ["inl_test.sh"],
    data = [
        "//kernels:sources",
        "@toolchain_" + HOST_ARCH,
    ],
    env = {"PATH": TEST_PATH},
)

sh_test(
    name = "spans_constraints_test",
    size = "small",
    srcs = ["spans_constraints_test.sh"],
    args = ["$(rootpath spans_constraints.cc)"],
    data = [
        "spans_constraints.cc",
        "//kernels:sources",
        "@toolchain_" + HOST_ARCH,
    ],
    env = {"PATH": TEST_PATH},
)

cc_test(
    name = "spans_test",
    size = "small",
    srcs = ["spans_test.cc"],
    copts = ["-O0"],
    deps = [
        "//kernels:tamis",
        "@googletest//:gtest_main",
    ],
)
