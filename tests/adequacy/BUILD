load("@rules_python//python:defs.bzl", "py_test")

py_test(
    name = "rules_test",
    size = "small",
    srcs = ["rules_test.py"],
    deps = [
        "//tools/adequacy:rules",
        "//tools/registry",
    ],
)
