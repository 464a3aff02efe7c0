"""What every package of kernels/ has in common."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load(":registry.bzl", "CORE", "KERNELS", "LAYERS")

# A project that depends on tamis may build its own code with another standard or with fast math.
COPTS = ["-std=c++20", "-fno-fast-math"]

# The dependencies of each package of kernels/.
PACKAGES = CORE | {name: list(CORE) + deps for name, deps in (KERNELS | LAYERS).items()}

def kernel_library(name):
    """Declares a library of the package's C++ files, and the filegroup `sources` for vendoring.

    Args:
      name: the name of the directory, as in registry.bzl.
    """
    if name not in PACKAGES:
        fail("kernels/%s is not in kernels/registry.bzl" % name)
    textual_headers = native.glob(["*-inl.h"], allow_empty = True)
    cc_library(
        name = name,
        srcs = native.glob(["*.cc"], allow_empty = True),
        hdrs = native.glob(["*.h"], exclude = textual_headers),
        copts = COPTS,
        textual_hdrs = textual_headers,
        # Tests and benchmarks read the variant tables.
        visibility = ["//bench:__subpackages__", "//kernels:__subpackages__", "//tests:__subpackages__"],
        deps = ["//kernels/" + package for package in PACKAGES[name]],
    )
    native.filegroup(
        name = "sources",
        srcs = native.glob(["*"]),
        visibility = ["//kernels:__pkg__"],
    )
