filegroup(
    name = "guest",
    srcs = [
        "busybox",
        "vmlinuz",
    ],
    visibility = ["//visibility:public"],
)
