load("@tamis//tools/deps:defs.bzl", "installed_library")

installed_library(
    name = "gtest",
    cross = "@cross_googletest//:gtest",
    libraries = [
        "gmock",
        "gtest",
    ],
    prefix = "%{prefix}",
)

installed_library(
    name = "gtest_main",
    cross = "@cross_googletest//:gtest_main",
    libraries = [
        "gmock_main",
        "gmock",
        "gtest",
    ],
    prefix = "%{prefix}",
)
