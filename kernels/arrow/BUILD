load("//kernels:defs.bzl", "kernel_library")

kernel_library(
    name = "arrow",
    deps = [
        "//kernels/base",
        "//kernels/compress",
        "//kernels/count",
        "//kernels/grouped_sum",
    ],
)
