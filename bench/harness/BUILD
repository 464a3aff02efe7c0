load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("@rules_python//python:defs.bzl", "py_binary", "py_library", "py_test")

package(default_visibility = ["//bench:__subpackages__"])

exports_files(["cli.py"])

cc_library(
    name = "workloads",
    srcs = [
        "inputs.cc",
        "keys.cc",
        "registry.cc",
        "workload.cc",
    ],
    hdrs = [
        "bits.h",
        "inputs.h",
        "keys.h",
        "registry.h",
        "workload.h",
    ],
    deps = ["//kernels:tamis"],
)

cc_library(
    name = "case_runner",
    srcs = ["case_runner.cc"],
    hdrs = ["case_runner.h"],
    linkopts = ["-pthread"],
    deps = [
        ":workloads",
        "//tests/harness:variants",
    ],
)

cc_library(
    name = "main",
    srcs = ["main.cc"],
    deps = [
        ":case_runner",
        "//tests/harness:variants",
        "@benchmark",
    ],
)

cc_library(
    name = "common",
    srcs = ["common.cc"],
    deps = [":workloads"],
    alwayslink = True,
)

cc_library(
    name = "forwarding",
    srcs = ["forwarding.cc"],
    hdrs = ["forwarding.h"],
    linkopts = ["-ldl"],
    deps = [":workloads"],
    alwayslink = True,
)

py_binary(
    name = "generate_forwarding",
    srcs = ["generate_forwarding.py"],
    deps = ["//tools/registry"],
)

# A program that defines every function of the C API links no object file of the kernels.
genrule(
    name = "forwarded_functions",
    outs = ["forwarded_functions.cc"],
    cmd = "$(execpath :generate_forwarding) >$@",
    tools = [":generate_forwarding"],
)

py_library(
    name = "reporting",
    srcs = glob(
        ["*.py"],
        exclude = [
            "*_test.py",
            "generate_forwarding.py",
        ],
    ),
    deps = [
        "//tools:user_paths",
        "@tabulate",
    ],
)

cc_test(
    name = "case_runner_test",
    size = "small",
    srcs = ["case_runner_test.cc"],
    deps = [
        ":case_runner",
        "@googletest//:gtest_main",
    ],
)

py_test(
    name = "results_test",
    size = "small",
    srcs = ["results_test.py"],
    deps = [":reporting"],
)

py_test(
    name = "cli_test",
    size = "small",
    srcs = ["cli_test.py"],
    deps = [":reporting"],
)
