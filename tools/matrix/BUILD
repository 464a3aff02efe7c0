# The matrix of emulated CPUs: see defs.bzl.
