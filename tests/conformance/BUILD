load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/matrix:defs.bzl", "matrix_test")
load("//tools/matrix:specs.bzl", "SPECS", "reject_unknown_specs")
load(":defs.bzl", "conformance_test")

package(default_testonly = True)

reject_unknown_specs(glob(["*/*"]))

[conformance_test(name = spec) for spec in SPECS]

cc_library(
    name = "contract",
    srcs = ["contract_test.cc"],
    copts = ["-O0"],
    deps = [
        "//tests/harness:driver",
        "//tests/specs",
    ],
    alwayslink = True,
)

matrix_test(
    name = "contract_test",
    srcs = [],
    visibility = ["//visibility:public"],
    deps = ["contract"],
)

# All the tests, to link with another build of the kernels.
cc_library(
    name = "suite",
    visibility = ["//tests/vendor:__subpackages__"],
    deps = SPECS + ["contract"],
)
