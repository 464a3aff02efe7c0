"""The conformance test of one spec."""

load("@bazel_skylib//rules:write_file.bzl", "write_file")
load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/matrix:defs.bzl", "matrix_test")
load("//tools/platforms:defs.bzl", "HOST_ARCH")

# With the host, they run every variant but those of AVX-512.
_UNSAMPLED_CPUS = ["sve2_384"] + ([] if HOST_ARCH == "x86_64" else ["haswell"])

def conformance_test(name):
    """Declares the matrix_test `name_test`, and the library `name` that holds its tests.

    They are the tests that every spec has, and those in the directory `name`, if there is one.

    Args:
      name: one of SPECS.
    """
    files = native.glob([name + "/*"], allow_empty = True)
    sources = ["tests/harness/driver.h"] + [
        native.package_name() + "/" + file
        for file in files
        if file.endswith(".cc")
    ]
    suite_name = "".join([word.capitalize() for word in name.split("_")])

    # One translation unit, because parsing GoogleTest's headers takes most of the compile time.
    write_file(
        name = name + "_source",
        out = name + "_tests.cc",
        content = ['#include "%s"' % source for source in sources] + [
            "[[gnu::used]] static const bool kIsRegistered =",
            '    tamis::harness::register_spec_tests("%s", "%s");' % (suite_name, name),
            "",
        ],
    )
    cc_library(
        name = name,
        srcs = [name + "_source"],
        copts = ["-O0"],  # The run time is spent in the spec, which is optimized.
        data = ["//fuzz:corpus/%s.txt" % name],
        textual_hdrs = files,
        deps = ["//tests/harness:driver", "//tests/specs:" + name],
        alwayslink = True,
    )
    matrix_test(
        name = name + "_test",
        srcs = [],
        unsampled_cpus = _UNSAMPLED_CPUS,
        visibility = ["//visibility:public"],
        deps = [name],
    )
