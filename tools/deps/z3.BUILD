load("@tamis//tools/deps:defs.bzl", "installed_library")

installed_library(
    name = "z3",
    libraries = ["z3"],
    prefix = "%{prefix}",
    root = "z3/",
)
