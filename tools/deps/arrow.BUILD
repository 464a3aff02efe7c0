load("@tamis//tools/deps:defs.bzl", "installed_library")

installed_library(
    name = "arrow",
    libraries = [
        "arrow",
        "arrow_acero",
        "arrow_compute",
        "parquet",
    ],
    prefix = "%{prefix}",
)
