load("@rules_python//python:defs.bzl", "py_binary")

py_binary(
    name = "page",
    srcs = glob(["*.py"]) + ["//bench/arm:sources"],
    data = ["headlines.md"],
    main = "main.py",
    tags = ["manual"],
    visibility = ["//bench:__pkg__"],
    deps = [
        "//bench/harness:reporting",
        "@matplotlib",
    ],
)
