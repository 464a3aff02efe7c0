load("@rules_python//python:defs.bzl", "py_library", "py_test")
load("//tools/matrix:specs.bzl", "CONFORMANCE_TESTS", "CONTRACT_TEST")
load("//tools/platforms:defs.bzl", "ARCHS")
load(":defs.bzl", "test_parts")

package(default_testonly = True)

[
    test_parts(
        name = arch,
        arch = arch,
        tags = ["manual"],
        tests = CONFORMANCE_TESTS.values() + [
            CONTRACT_TEST,
            "//tests/arrow:arrow_test",
            "//tests/dispatch:choice_test",
        ],
    )
    for arch in ARCHS
]

py_library(
    name = "suite",
    srcs = ["suite.py"],
    data = ARCHS,
    tags = ["manual"],
    deps = [
        "//tools:user_paths",
        "//tools/emulators",
        "//tools/registry",
    ],
)

py_library(
    name = "rules",
    srcs = ["rules.py"],
    visibility = ["//tests/adequacy:__pkg__"],
)

py_test(
    name = "mutants",
    size = "enormous",
    srcs = ["mutants.py"],
    data = [
        "equivalent_mutants.toml",
        "switch.h",
    ],
    tags = ["long"],
    deps = [
        ":rules",
        ":suite",
    ],
)

py_test(
    name = "coverage",
    size = "enormous",
    srcs = ["coverage.py"],
    data = [
        "coverage_gaps.toml",
        "@cross_runtimes//:profiler",
    ],
    tags = ["long"],
    deps = [":suite"],
)
