load("@bazel_skylib//rules:write_file.bzl", "write_file")
load("@rules_python//python:defs.bzl", "py_binary", "py_library")
load("//tools/platforms:defs.bzl", "HOST_ARCH", "qemu_command")
load("//tools/toolchain:defs.bzl", "LLVM")

exports_files(["plan.sh"])

write_file(
    name = "tools",
    out = "tools.json",
    content = [json.encode({
        "emulator": [] if HOST_ARCH == "x86_64" else qemu_command("x86_64"),
        "strip": LLVM + "/bin/llvm-strip",
    })],
)

py_library(
    name = "libraries",
    srcs = ["libraries.py"],
    data = [
        "tools.json",
        "@toolchain_x86_64",
    ] + ([] if HOST_ARCH == "x86_64" else ["@qemu"]),
    visibility = ["//tests/setup:__pkg__"],
)

py_binary(
    name = "bochs",
    srcs = [
        "guest.py",
        "main.py",
    ],
    data = [
        "bochsrc",
        "init.sh",
        "isolinux.cfg",
        "@bochs//:guest",
    ],
    main = "main.py",
    tags = ["bochs"],
    visibility = ["//visibility:public"],
    deps = [
        ":libraries",
        "//tools:user_paths",
    ],
)
