load("//kernels:defs.bzl", "kernel_library")

kernel_library(name = "grouped_min_max")
