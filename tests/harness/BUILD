load("@rules_cc//cc:defs.bzl", "cc_library")

package(
    default_testonly = True,
    default_visibility = [
        "//fuzz:__subpackages__",
        "//tests:__subpackages__",
    ],
)

# Lists and forces variants, for the benchmarks too.
cc_library(
    name = "variants",
    testonly = False,
    srcs = ["variants.cc"],
    hdrs = ["variants.h"],
    visibility = ["//bench:__subpackages__"],
    deps = [
        "//kernels:tamis",
        "//kernels/cpu",
    ],
)

# What specs are written with. It does not depend on GoogleTest, so that fuzzers can use it.
cc_library(
    name = "harness",
    srcs = [
        "assertions.cc",
        "buffer.cc",
        "cpu_class.cc",
        "input_source.cc",
        "inputs.cc",
        "operating_system_posix.cc",
        "operating_system_windows.cc",
        "platform.cc",
        "spec.cc",
    ],
    hdrs = [
        "assertions.h",
        "buffer.h",
        "cpu_class.h",
        "input_source.h",
        "inputs.h",
        "operating_system.h",
        "platform.h",
        "spec.h",
    ],
    deps = [
        ":variants",
        "//kernels:tamis",
        "//kernels/cpu",
        "//reference:views",
    ],
)

# Runs specs under GoogleTest, checks the platform and prints the evidence.
cc_library(
    name = "argument_test",
    hdrs = ["argument_test.h"],
    deps = [
        "//kernels:tamis",
        "@googletest//:gtest",
    ],
)

cc_library(
    name = "driver",
    srcs = [
        "driver.cc",
        "examples.cc",
        "main.cc",
    ],
    hdrs = [
        "driver.h",
        "examples.h",
        "float_environments.h",
    ],
    copts = ["-O0"],  # Nothing here is hot.
    deps = [
        ":argument_test",
        ":harness",
        "@googletest//:gtest",
    ],
)
