load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load("//tools/matrix:defs.bzl", "matrix_test")

cc_library(
    name = "properties",
    testonly = True,
    srcs = [
        "aggregate_properties.cc",
        "checked_call.cc",
        "coalescer_properties.cc",
        "corruption.cc",
        "corruption.h",
        "expression_inputs.cc",
        "expression_inputs.h",
        "expression_properties.cc",
        "group_by_properties.cc",
        "operand_properties.cc",
        "properties.cc",
        "reading.cc",
        "sum_program_properties.cc",
        "take_properties.cc",
        "tree.cc",
    ],
    hdrs = [
        "aggregate_properties.h",
        "borrowed_column.h",
        "checked_call.h",
        "expression_properties.h",
        "group_by_properties.h",
        "operand_properties.h",
        "properties.h",
        "reading.h",
        "sum_program_properties.h",
        "take_properties.h",
        "tree.h",
    ],
    copts = ["-O1"],
    visibility = ["//fuzz/arrow:__pkg__"],
    deps = [
        "//kernels:tamis",
        "//reference",
        "//tests/harness",
    ],
)

cc_library(
    name = "suite",
    testonly = True,
    srcs = [
        "aggregates_test.cc",
        "arithmetic_test.cc",
        "calls.cc",
        "calls.h",
        "coalescer_test.cc",
        "column.cc",
        "column.h",
        "compare_test.cc",
        "encodings_test.cc",
        "errors_test.cc",
        "expression_test.cc",
        "extension_test.cc",
        "filter_test.cc",
        "group_by_test.cc",
        "grouped_sum_test.cc",
        "hand_over_test.cc",
        "heap.cc",
        "heap.h",
        "layouts_test.cc",
        "list_memory_test.cc",
        "options_test.cc",
        "seeds.h",
        "take_test.cc",
    ],
    # The inputs are small, so optimising the tests would cost more time than it saves.
    copts = ["-O0"],
    # For heap.cc.
    linkopts = ["-Wl,--wrap=malloc,--wrap=free"],
    visibility = ["//tests/vendor:__pkg__"],
    deps = [
        ":properties",
        "//kernels:tamis",
        "//tests/harness",
        "//tests/harness:argument_test",
        "@googletest//:gtest_main",
    ],
    alwayslink = True,
)

# This layer has no code for SVE, so it omits the further vector lengths.
matrix_test(
    name = "arrow_test",
    size = "small",
    srcs = [],
    long_cpus = False,
    unsampled_cpus = ["native"],
    deps = [":suite"],
)

cc_test(
    name = "arrow_cpp_test",
    size = "small",
    srcs = [
        "aggregate_comparison.h",
        "arrow_cpp.h",
        "arrow_cpp_test.cc",
        "take_arrow_cpp.h",
        "take_arrow_cpp_test.cc",
    ],
    copts = ["-O0"],
    tags = ["manual"],
    deps = [
        ":properties",
        "//kernels:tamis",
        "@arrow",
        "@googletest//:gtest_main",
    ],
)

cc_test(
    name = "acero_test",
    size = "small",
    srcs = ["acero_test.cc"],
    copts = ["-O0"],
    tags = ["manual"],
    deps = [
        "//integrations/acero",
        "@arrow",
        "@googletest//:gtest_main",
    ],
)

# Takes a directory of Arrow IPC streams as its argument.
cc_binary(
    name = "check_streams",
    testonly = True,
    srcs = glob(["streams/*"]) + [
        "aggregate_comparison.h",
        "arrow_cpp.h",
        "take_arrow_cpp.h",
    ],
    copts = ["-O0"],
    tags = ["manual"],
    deps = [
        ":properties",
        "//kernels:tamis",
        "//tests/harness",
        "@arrow",
    ],
)
