load("//kernels:defs.bzl", "kernel_library")

kernel_library(
    name = "compress",
    deps = [
        "//kernels/base",
        "//kernels/count",
        "//kernels/cpu",
        "//kernels/simd",
    ],
)
