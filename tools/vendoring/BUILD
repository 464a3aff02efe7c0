load("@rules_python//python:defs.bzl", "py_binary", "py_library")

package(default_visibility = [
    "//tests:__subpackages__",
    "//tools:__pkg__",
])

filegroup(
    name = "sources",
    srcs = glob(
        ["*.py"],
        exclude = ["release.py"],
    ),
)

py_library(
    name = "vendoring",
    srcs = [":sources"],
    deps = [
        "//tools:user_paths",
        "//tools/registry",
    ],
)

genrule(
    name = "released_list",
    srcs = ["//:released"],
    outs = ["released.txt"],
    cmd = "echo $(rootpaths //:released) >$@",
)

py_binary(
    name = "release",
    srcs = ["release.py"],
    data = [
        "released.txt",
        "//:released",
    ],
    deps = [":vendoring"],
)
