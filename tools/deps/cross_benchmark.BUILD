load("@rules_cc//cc:defs.bzl", "cc_library")
load("@tamis//tools/platforms:defs.bzl", "ARCHS", "HOST_ARCH")

DIRECTORY = "%{prefix}/usr/lib/" + [arch for arch in ARCHS if arch != HOST_ARCH][0] + "-linux-gnu"

# Debian's Google Benchmark for the other architecture, with its own headers.
cc_library(
    name = "cross_benchmark",
    hdrs = glob(["usr/include/benchmark/*.h"]),
    includes = ["usr/include"],
    linkopts = [
        "'%s/libbenchmark.so'" % DIRECTORY,
        "'-Wl,-rpath,%s'" % DIRECTORY,
    ],
    visibility = ["//visibility:public"],
)
