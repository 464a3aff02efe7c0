load("@tamis//tools/deps:defs.bzl", "installed_library")

installed_library(
    name = "baselines",
    libraries = [
        "hwy",
        "roaring",
    ],
    prefix = "%{prefix}",
)
