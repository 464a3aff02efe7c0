load("@rules_python//python:defs.bzl", "py_library")

exports_files([
    "continuous.py",
    "launcher.sh",
])

py_library(
    name = "turns",
    srcs = [
        "corpus.py",
        "turns.py",
    ],
    tags = ["manual"],
    visibility = ["//fuzz:__pkg__"],
    deps = [
        "//tools:user_paths",
        "//tools/emulators",
    ],
)
