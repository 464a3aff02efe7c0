load("@rules_python//python:defs.bzl", "py_test")
load("//tools/platforms:defs.bzl", "ARCHS")
load("//tools/toolchain:defs.bzl", "get_driver")

# Frames are largest at -O0; the contract test measures optimized builds.
# GCC reports the size of an SVE frame only for a fixed vector length.
[
    py_test(
        name = "%s_%s_test" % (compiler, arch),
        size = "small",
        srcs = [
            "call_graph.py",
            "stack_test.py",
        ],
        args = [
            get_driver(compiler, arch),
            "-O0",
        ] + (["-msve-vector-bits=2048"] if (compiler, arch) == ("gcc", "aarch64") else []),
        data = [
            "//kernels:sources",
            "@toolchain_" + arch,
        ],
        main = "stack_test.py",
    )
    for compiler in [
        "clang",
        "gcc",
    ]
    for arch in ARCHS
]
