load("@rules_cc//cc:defs.bzl", "cc_library")
load("//kernels:registry.bzl", "KERNELS")
load("//tools/matrix:specs.bzl", "require_files")

package(default_visibility = [
    "//fuzz:__subpackages__",
    "//tests:__subpackages__",
])

require_files("%s.h", KERNELS)

cc_library(
    name = "views",
    hdrs = ["views.h"],
)

# It must not depend on kernels/.
cc_library(
    name = "reference",
    srcs = glob(["*.cc"]),
    hdrs = glob(
        ["*.h"],
        exclude = ["views.h"],
    ),
    # Emulated tests spend most of their time here. It hoists the NULL checks out of the loops.
    copts = ["-O3"],
    deps = [
        ":views",
        "@boost//:multiprecision",
    ],
)
