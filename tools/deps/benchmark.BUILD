load("@tamis//tools/deps:defs.bzl", "installed_library")

installed_library(
    name = "benchmark",
    cross = "@cross_benchmark",
    libraries = ["benchmark"],
    prefix = "%{prefix}",
)
