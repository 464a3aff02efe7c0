load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

cc_library(
    name = "acero",
    srcs = [
        "filter.cc",
        "status.h",
        "sum_function.cc",
        "sums.cc",
    ],
    hdrs = [
        "sums.h",
        "tamis_acero.h",
    ],
    tags = ["manual"],
    visibility = ["//visibility:public"],
    deps = [
        "//kernels:tamis",
        "@arrow",
    ],
)

cc_binary(
    name = "example",
    srcs = ["example.cc"],
    tags = ["manual"],
    deps = [
        ":acero",
        "@arrow",
    ],
)
