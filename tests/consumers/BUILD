load("@rules_python//python:defs.bzl", "py_test")
load("//tools/platforms:defs.bzl", "HOST_ARCH")
load("//tools/toolchain:defs.bzl", "TEST_PATH")

filegroup(
    name = "programs",
    srcs = [
        "consumer.c",
        "consumer.cc",
    ],
    visibility = ["//tests/vendor:__subpackages__"],
)

py_test(
    name = "examples_test",
    srcs = ["examples_test.py"],
    args = ["$(rootpath //tests/vendor:host_object)"],
    data = [
        "//:manual",
        "//tests/vendor:host_object",
        "//tests/vendor:tamis.h",
    ],
    env = {"PATH": TEST_PATH},
)

py_test(
    name = "rust_bindings_test",
    size = "small",
    srcs = ["rust_bindings_test.py"],
    deps = ["//tools/registry"],
)

TOOLS = [
    "//tools:release",
    "//tools:vendor",
]

sh_test(
    name = "release_test",
    size = "small",
    srcs = ["release_test.sh"],
    args = ["$(rootpath %s)" % tool for tool in TOOLS],
    data = TOOLS,
    env = {"PATH": TEST_PATH},
)

# These run other build systems, which need the user's caches. Cargo also needs its registry.
[
    sh_test(
        name = way + "_test",
        size = "large",
        srcs = ["outside_test.sh"],
        args = [way],
        data = TOOLS + [
            ":programs",
            "//:WORKSPACE",
            "//tools:bazel",
            "@build_systems",
            "@toolchain_" + HOST_ARCH,
        ],
        env = {"TOOL_PATH": TEST_PATH},
        env_inherit = [
            "CARGO_HOME",
            "HOME",
            "PATH",
            "RUSTUP_HOME",
            "TAMIS_CACHE",
            "XDG_CACHE_HOME",
        ],
        tags = [
            "local",
            "long",
        ],
    )
    for way in [
        "bazel_archive",
        "bazel_module",
        "bazel_workspace",
        "cargo_git",
        "cargo_path",
        "cmake_fetch",
        "cmake_install",
        "pair",
    ]
]
