load("@bazel_skylib//rules:write_file.bzl", "write_file")
load("@rules_python//python:defs.bzl", "py_library")
load(":defs.bzl", "CPUS_JSON")

write_file(
    name = "cpus",
    out = "cpus.json",
    content = [CPUS_JSON],
)

py_library(
    name = "emulators",
    srcs = ["cpu.py"],
    data = [
        "cpus.json",
        "//tools/bochs",
        "@qemu",
    ],
    tags = ["manual"],
    visibility = ["//tools:__subpackages__"],
)
