load("@bazel_skylib//rules:write_file.bzl", "write_file")
load("@rules_cc//cc:defs.bzl", "cc_library")
load("@rules_python//python:defs.bzl", "py_binary")
load("//tools/bochs:defs.bzl", "bochs_test")
load("//tools/fuzzing:defs.bzl", "fuzz_test")
load("//tools/matrix:cpus.bzl", "ALL_AVX512")
load("//tools/matrix:specs.bzl", "SPECS", "reject_unknown_specs")
load("//tools/platforms:defs.bzl", "ARCHS")

CORPORA = ["corpus/%s.txt" % spec for spec in SPECS]

COMMITTED_CORPORA = glob(["corpus/*"])

reject_unknown_specs(
    COMMITTED_CORPORA,
    prefix = "corpus/",
)

exports_files(
    COMMITTED_CORPORA,
    visibility = ["//tests/conformance:__pkg__"],
)

# Until a spec has a committed corpus, its corpus is one input: a zero byte.
[
    write_file(
        name = corpus.removesuffix(".txt"),
        out = corpus,
        content = ["00"],
        visibility = ["//tests/conformance:__pkg__"],
    )
    for corpus in CORPORA
    if corpus not in COMMITTED_CORPORA
]

cc_library(
    name = "fuzzer",
    testonly = True,
    srcs = ["fuzzer.cc"],
    tags = ["manual"],
    deps = ["//tests/harness"],
    alwayslink = True,
)

[
    fuzz_test(
        name = spec,
        srcs = [],
        runs = 1000,
        deps = [
            ":fuzzer",
            "//tests/specs:" + spec,
        ],
    )
    for spec in SPECS
]

# The host's fuzzers, since they are built anyway.
bochs_test(
    name = "icelake_test",
    args = ["-runs=30"],
    cpu = "icelake",
    env = ALL_AVX512,
    tags = ["long"],
    target_compatible_with = ["@platforms//cpu:x86_64"],
    tests = [spec + "_test" for spec in SPECS],
)

py_binary(
    name = "continuous",
    testonly = True,
    srcs = ["//tools/fuzzing:continuous.py"],
    data = SPECS + CORPORA + ["//fuzz/arrow"] + ["%s_%s" % (spec, arch) for spec in SPECS for arch in ARCHS],
    env = {
        "FUZZERS": " ".join(SPECS + ["arrow/arrow"]),
        "NATIVE_ONLY": "arrow",  # It has no variants of its own.
    },
    tags = ["manual"],
    deps = ["//tools/fuzzing:turns"],
)
