load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "multiprecision",
    # Without the rest of Boost, whose thousands of headers would slow down every sandbox.
    defines = ["BOOST_MP_STANDALONE"],
    includes = ["include"],
    textual_hdrs = glob([
        "include/boost/config/**",
        "include/boost/multiprecision/**",
    ]) + [
        "include/boost/config.hpp",
        "include/boost/version.hpp",
    ],
    visibility = ["//visibility:public"],
)
