load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "fuzzer",
    srcs = glob(["**/libclang_rt.fuzzer-*64.a"]),
)

filegroup(
    name = "profiler",
    srcs = glob(["**/libclang_rt.profile-*64.a"]),
)
