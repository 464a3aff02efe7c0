"""What the BUILD files of installed C++ libraries share."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/platforms:defs.bzl", "HOST_ONLY")

def installed_library(name, prefix, libraries, cross = None, root = ""):
    """Declares shared libraries for the host, which are linked and loaded where they are installed.

    Args:
      name: the name of the target.
      prefix: the installed directory.
      libraries: their names, as for -l.
      cross: the target to use for other platforms. Without one, that is incompatible.
      root: the subdirectory of `prefix` that has include/ and lib/, with a trailing slash.
    """
    directory = "%s/%slib" % (prefix, root)
    cc_library(
        name = name + "_host" if cross else name,
        includes = [root + "include"],
        linkopts = ["'%s/lib%s.so'" % (directory, library) for library in libraries] +
                   ["'-Wl,-rpath,%s'" % directory],
        target_compatible_with = HOST_ONLY,
        textual_hdrs = native.glob([root + "include/**"]),
        visibility = ["//visibility:public"],
    )
    if cross:
        native.alias(
            name = name,
            actual = select({
                Label("//tools/platforms:is_host"): name + "_host",
                "//conditions:default": cross,
            }),
            visibility = ["//visibility:public"],
        )
