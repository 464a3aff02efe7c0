load("@rules_cc//cc:defs.bzl", "cc_library")
load(":defs.bzl", "COPTS", "PACKAGES")

exports_files([
    "tamis.h",
    "unity.cc",
])

cc_library(
    name = "tamis",
    srcs = ["describe.cc"],
    hdrs = [
        "tamis.h",
        "variant_tables.h",
    ],
    copts = COPTS,
    visibility = ["//visibility:public"],
    deps = ["//kernels/" + package for package in PACKAGES],
)

# All that is vendored or released.
filegroup(
    name = "sources",
    srcs = glob(["*"]) + ["//kernels/%s:sources" % package for package in PACKAGES],
    visibility = ["//visibility:public"],
)
