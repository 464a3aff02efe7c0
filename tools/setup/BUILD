exports_files(["install"])

filegroup(
    name = "setup",
    srcs = glob(["*.sh"]) + ["install"],
    visibility = ["//tests/setup:__pkg__"],
)
