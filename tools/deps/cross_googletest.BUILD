load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

ROOT = "usr/src/googletest/"

# conda-forge's GoogleTest is a binary for the host, so this one is built from Debian's sources.
cc_library(
    name = "gtest",
    srcs = [
        ROOT + "googlemock/src/gmock-all.cc",
        ROOT + "googletest/src/gtest-all.cc",
    ],
    hdrs = glob([ROOT + "*/include/**/*.h"]),
    # The framework's own speed does not matter.
    copts = [
        "-O0",
        "-std=c++17",
        "-w",
    ],
    includes = [
        ROOT + "googlemock",
        ROOT + "googlemock/include",
        ROOT + "googletest",
        ROOT + "googletest/include",
    ],
    textual_hdrs = glob([ROOT + "*/src/*"]),
)

cc_library(
    name = "gtest_main",
    srcs = [ROOT + "googlemock/src/gmock_main.cc"],
    copts = [
        "-std=c++17",
        "-w",
    ],
    deps = [":gtest"],
)
