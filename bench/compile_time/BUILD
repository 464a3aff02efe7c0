load("@rules_python//python:defs.bzl", "py_binary")
load("//tools/platforms:defs.bzl", "ARCHS")
load("//tools/toolchain:defs.bzl", "get_driver")

BUILDS = [
    "%s, %s=%s" % (
        compiler,
        arch,
        get_driver(compiler, arch),
    )
    for compiler in [
        "gcc",
        "clang",
    ]
    for arch in ARCHS
]

py_binary(
    name = "compile_time",
    srcs = ["main.py"],
    data = [
        "//tests/vendor:tamis.cc",
        "//tests/vendor:tamis.h",
    ] + ["@toolchain_" + arch for arch in ARCHS],
    env = {
        "TAMIS_BUILDS": ";".join(BUILDS),
        "TAMIS_SOURCE": "$(rootpath //tests/vendor:tamis.cc)",
    },
    main = "main.py",
    deps = ["//bench/harness:reporting"],
)
