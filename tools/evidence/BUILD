load("@rules_python//python:defs.bzl", "py_binary", "py_library")

package(default_visibility = [
    "//tests/matrix:__pkg__",
    "//tools:__pkg__",
])

py_library(
    name = "evidence",
    srcs = [
        "build_events.py",
        "logs.py",
        "report.py",
    ],
)

py_binary(
    name = "main",
    testonly = True,
    srcs = ["main.py"],
    data = ["//tests/matrix:variants"],
    deps = [":evidence"],
)
