load("@rules_python//python:defs.bzl", "py_test")
load("//tools/toolchain:defs.bzl", "get_driver")

py_test(
    name = "apt_test",
    size = "small",
    srcs = ["apt_test.py"],
    data = [
        "//tools/setup",
    ],
)

py_test(
    name = "guest_libraries_test",
    size = "small",
    srcs = ["guest_libraries_test.py"],
    env = {"CC": get_driver("clang", "x86_64")},
    deps = ["//tools/bochs:libraries"],
)
