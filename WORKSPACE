workspace(name = "tamis")

load("//tools/deps:repositories.bzl", "cache_repository", "installed_repository")

# Bazel loads these before any target, so tools/bazel installs the first two.

local_repository(
    name = "rules_cc",
    path = "/usr/share/bazel/rules/cc",
)

local_repository(
    name = "bazel_skylib",
    path = "/usr/share/bazel/tools/skylib",
)

local_repository(
    name = "rules_python",
    path = "tools/deps/rules_python",
)

cache_repository(name = "cache")

# tools/setup/install installs each of the others when a target first needs it.

[
    installed_repository(name = name)
    for name in [
        "build_systems",
        "python",
        "qemu",
        "riscv_gcc",
        "toolchain_aarch64",
        "toolchain_windows",
        "toolchain_x86_64",
        "wine",
        "zig",
    ]
]

installed_repository(
    name = "bochs",
    build_file = "//tools/deps:bochs.BUILD",
    links = [
        "busybox",
        "vmlinuz",
    ],
)

installed_repository(
    name = "plugin_qemu",
    build_file = "//tools/deps:plugin_qemu.BUILD",
    links = ["bin/qemu-execve-aarch64"],
)

installed_repository(
    name = "googletest",
    build_file = "//tools/deps:googletest.BUILD",
    links = [
        "include/gmock",
        "include/gtest",
    ],
)

installed_repository(
    name = "benchmark",
    build_file = "//tools/deps:benchmark.BUILD",
    links = ["include/benchmark"],
)

installed_repository(
    name = "boost",
    build_file = "//tools/deps:boost.BUILD",
    links = ["include/boost"],
)

installed_repository(
    name = "z3",
    build_file = "//tools/deps:z3.BUILD",
    links = ["z3/include"],
)

installed_repository(
    name = "dataframes",
    build_file = "//tools/deps:dataframes.BUILD",
)

installed_repository(
    name = "pandas",
    build_file = "//tools/deps:pandas.BUILD",
)

installed_repository(
    name = "tabulate",
    build_file = "//tools/deps:tabulate.BUILD",
)

# Libraries for the architecture that is not the host's.

installed_repository(
    name = "cross_googletest",
    build_file = "//tools/deps:cross_googletest.BUILD",
    links = [
        "usr/src/googletest/googlemock",
        "usr/src/googletest/googletest",
    ],
)

installed_repository(
    name = "cross_benchmark",
    build_file = "//tools/deps:cross_benchmark.BUILD",
    links = ["usr/include/benchmark"],
)

installed_repository(
    name = "cross_runtimes",
    build_file = "//tools/deps:cross_runtimes.BUILD",
    links = ["usr/lib/llvm-22/lib/clang/22/lib/linux"],
)

# Large downloads. Tag the targets that use them "manual", which keeps them out of //... .

installed_repository(
    name = "arrow",
    build_file = "//tools/deps:arrow.BUILD",
    links = [
        "include/arrow",
        "include/parquet",
    ],
)

installed_repository(
    name = "baselines",
    build_file = "//tools/deps:baselines.BUILD",
    links = [
        "include/hwy",
        "include/roaring",
    ],
)

installed_repository(
    name = "matplotlib",
    build_file = "//tools/deps:matplotlib.BUILD",
)

register_toolchains("//tools/toolchain:all")
