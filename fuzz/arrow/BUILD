load("//tools/fuzzing:defs.bzl", "fuzz_test")

fuzz_test(
    name = "arrow",
    srcs = ["arrow.cc"],
    runs = 2000,
    deps = [
        "//tests/arrow:properties",
        "//tests/harness",
    ],
)
